import os
import re
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import duckdb
import pandas as pd
import pytest
import typer.main

from eqdash import benchmarks
from eqdash.cli import app
from eqdash.report import views
from tests.helpers import ROOT, choices, conversations, right, write_pack

COLUMNS = {
    ("leaderboard", "eq-bench-4"): "model,run,vendor,source,date,score,ci_low,ci_high,answered,total",
    (
        "leaderboard",
        "awarellm",
        "--by",
        "dimension",
    ): "model,run,vendor,source,date,score,ci_low,ci_high,answered,total,dimension",
    ("emotions", "eq-bench-v2", "--model", "GPT-4-0613"): "model,emotion,n,mean_abs_error,bias",
    (
        "judges",
        "judgemark-v4",
    ): "judge,source,date,judgemark,recomputed,arena_corr,eqb_corr,std_dev,self_bias,family_bias",
    ("items", "starter-dialogues", "--model", "smollm2-360m-instruct"): "item,status,score,expected,answer,reply",
    ("compare", "eq-bench-3", "o3", "grok-4"): "a,b,items,difference,ci_low,ci_high,p,p_holm,verdict",
}


@pytest.mark.parametrize("command", COLUMNS, ids=" ".join)
def test_the_public_columns_come_first_in_every_format(cli, table, command):
    assert cli(*command, "--format", "csv").out.startswith(COLUMNS[command])
    assert ",".join(table(*command)[0]).startswith(COLUMNS[command])
    assert cli(*command).out.split()[0] == COLUMNS[command].partition(",")[0]


@pytest.mark.parametrize("name", benchmarks.built_in())
def test_every_benchmark_has_a_leaderboard_with_no_download(cli, name):
    for more in ([], ["--by", "dimension"], ["--baselines"]):
        ran = cli("leaderboard", name, *more, "--format", "json")
        assert ran.code == 0
        assert "NaN" not in ran.out


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["leaderboard", "eqbench-v2"], "did you mean eq-bench-v2"),
        (["emotions", "eq-bench-v2", "-m", "gpt4-0613"], "did you mean gpt-4-0613"),
        (["emotions", "eq-bench-v2", "-m", "claude-2.1"], "only a published total"),
        (["emotions", "eq-bench-4"], "--by dimension"),
        (["judges", "awarellm"], "judgemark-v1"),
        (["run", "eq-bench-4", "-m", "local:x"], "can't run it"),
        (["run", "missing.csv", "-m", "local:x"], "no such file"),
        (["run", "starter-dialogues", "-m", "gpt-4o"], "ENDPOINT:MODEL"),
        (["run", "starter-dialogues", "-m", "local:x", "--limit", "0"], "1 or more"),
        (["run", "starter-dialogues", "-m", "local:x", "--price", "cheap"], "not a price"),
        (["run", "starter-dialogues", "-m", "local:x", "--budget", "nan"], "budget"),
        (["judge", "starter-awareness", "--judge", "local:x"], "only rubric items"),
        (["leaderboard", "starter-conversations", "--judge", "x"], "no judge “x”"),
        (["report", "gpt4-0613"], "did you mean"),
        (["decide", "claude-opus-5", "gpt5.55"], "did you mean"),
        (
            ["run", "starter-dialogues", "-m", "m", "--base-url", "http://127.0.0.1:1", "--budget", "1", "--dry-run"],
            "needs a price",
        ),
        (["sql", "SELEC 1"], "syntax error"),
        (["sql", "SELECT scor FROM leaderboard"], "scor"),
        (["sql", "FROM board"], "the views are leaderboard"),
        (["export", "results", "starter-dialogues", "-o", "x.doc"], "xlsx"),
        (["export", "store", "-o", "no/such/x.duckdb"], "Can't write"),
        (["serve", "--host", "0.0.0.0"], "EQDASH_PASSWORD to ask for a password, or add --read-only"),
    ],
)
def test_a_mistake_gets_one_sentence(cli, command, words):
    ran = cli(*command)
    assert words in ran.sentence
    assert (ran.out, ran.err.count("\n")) == ("", 1)


def test_a_pack_that_was_never_run_is_said_to_have_no_results(cli):
    pack = write_pack("p", conversations(2))
    assert "p has no results yet" in cli("leaderboard", pack).err
    assert "no replies to p to judge yet" in cli("judge", pack, "--judge", "local:x").sentence


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is already in use" in cli("serve", "--port", port).sentence


@pytest.mark.parametrize("command", [["serve"], ["fetch"], ["run", "starter-dialogues", "-m", "local:x"]])
def test_a_home_that_cannot_be_written_is_named(cli, home, command):
    home.write_text("a file is in the way")
    assert "set EQDASH_HOME" in cli(*command).sentence


def test_a_reply_cannot_drive_the_terminal(run, endpoint, cli):
    run(write_pack("p", choices(1)), endpoint(lambda asked: right(asked) + "\n\x1b[2J[bold]x"))
    said = cli("items", "p", "-m", "m").out
    assert "\x1b" not in said
    assert "[bold]x" in said


def test_an_exported_store_opens_in_plain_duckdb_with_the_leaderboards_scores(run, endpoint, cli, table):
    run(write_pack("p", choices(3)), endpoint())
    assert cli("export", "store", "-o", "all.duckdb").code == cli("export", "store", "-o", "tables").code == 0
    with duckdb.connect("all.duckdb", read_only=True) as db:
        for name in ("eq-bench-v2", "awarellm", "p"):
            found = db.execute("SELECT model, score, ci_low FROM leaderboard WHERE benchmark = ?", [name]).fetchall()
            assert found == [(row["model"], row["score"], row["ci_low"]) for row in table("leaderboard", name)]
        joined = "SELECT reply, score FROM answers JOIN replies USING (benchmark, run, item) WHERE item = 'q1'"
        assert db.sql(joined).fetchall() == [("B", 1)]
        assert len(pd.read_parquet("tables/answers.parquet")) == len(db.table("answers"))


@pytest.mark.parametrize(
    "command", ["export prompts p.jsonl", "export results p.jsonl", "export run p.jsonl m", "report m -b p.jsonl"]
)
def test_no_command_writes_over_the_pack_that_it_reads(run, endpoint, cli, command):
    pack = write_pack("p", choices(3))
    before = pack.read_bytes()
    run(pack, endpoint())
    assert "would replace the file that is read" in cli(*command.split(), "-o", pack).sentence
    assert pack.read_bytes() == before


@pytest.mark.slow
def test_sql_keeps_every_column_that_was_asked_for(cli, table):
    assert table("sql", "SELECT 1 AS a, 2 AS a, NULL AS b") == [{"a": 1, "a_1": 2, "b": None}]
    assert cli("sql", "SELECT 1 AS a, NULL AS b").out.split() == ["a", "b", "1"]


def test_the_manual_names_every_command_flag_and_view_column(table):
    manual = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    commands = typer.main.get_command(app).commands
    for name, command in (commands | commands["export"].commands).items():
        assert re.search(rf"`(eqdash )?(export )?{name}\b", manual), name
        assert [flag for each in command.params if (flag := each.opts[0]).startswith("--") and flag not in manual] == []
    public = {view["name"] for view in table("sql", "SHOW TABLES")}
    assert public == set(views.VIEWS)
    for view in table("sql", "FROM (SHOW ALL TABLES) WHERE temporary"):
        line = next(line for line in manual.splitlines() if line.startswith(f"| `{view['name']}` |"))
        assert [column for column in view["column_names"] if column not in line] == []


def test_a_wheel_carries_the_dashboard_and_no_secrets(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = wheel.namelist()
        wheel.extractall("site")
    assert {name.partition("/")[0].partition("-")[0] for name in names} == {"eqdash"}
    assert [name for name in names if ".streamlit" in name] == ["eqdash/dashboard/.streamlit/config.toml"]
    assert {"eqdash/dashboard/pages/probe.py", "eqdash/store/schema.sql", "eqdash/ui/style.css"} <= set(names)
    script = "from eqdash import cli; from eqdash.core import paths; print(paths.DATA); cli.main()"
    environment = os.environ | {"PYTHONPATH": str(Path("site").absolute())}
    said = subprocess.check_output(
        [sys.executable, "-c", script, "leaderboard", "eq-bench-4"], env=environment, text=True
    )
    assert "site/eqdash/dashboard/data" in said
    assert "claude-opus-5" in said

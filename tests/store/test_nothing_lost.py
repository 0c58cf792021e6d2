import json
import re
from codecs import BOM_UTF8
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from eqdash import benchmarks
from eqdash.packs import editing
from eqdash.ui import shell
from tests import scripted
from tests.helpers import ROOT, choices, conversations, dialogues, run_files, write_pack

DAMAGE = {
    "cut short": lambda line: line[:40],
    "zeros": lambda line: bytes(len(line)),
    "not UTF-8": lambda line: line.replace(b"scored", b"\xff\xfe"),
    "unknown status": lambda line: line.replace(b"scored", b"great"),
    "a reading that does not fit": lambda line: line.replace(b'{"Hurt"', b'{"Hurl"'),
}


def rewrite(path, place, change):
    lines = path.read_bytes().split(b"\n")
    lines[place] = change(lines[place])
    path.write_bytes(b"\n".join(lines))


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_line_costs_that_line_alone(run, cli, endpoint, table, home, damage):
    pack, server = write_pack("p", dialogues(8)), endpoint()
    run(pack, server)
    (path,) = run_files(home)
    rewrite(path, 5, DAMAGE[damage])
    ran, before = cli("leaderboard", "p", "--format", "json"), path.read_bytes()
    assert ran.rows[0]["answered"] == 7
    assert damage == "a reading that does not fit" or f"{path}, line 6 is damaged" in ran.err
    assert (run(pack, server).code, len(server.asked), run_files(home)) == (0, 9, [path])
    assert (len(table("items", "p", "-m", "m")), path.read_bytes().startswith(before)) == (8, True)


@pytest.mark.parametrize("change", [lambda line: line[:50], lambda line: line.replace(b'"ratings"', b"7")])
def test_a_damaged_copy_of_the_pack_costs_no_answer_and_is_written_again(run, endpoint, table, home, change):
    pack, server = write_pack("p", dialogues(4)), endpoint()
    run(pack, server)
    rewrite(run_files(home)[0], 1, change)
    assert table("leaderboard", "p")[0]["answered"] == 4
    run(pack, server)
    (home / "packs/p.jsonl").unlink()
    assert (table("leaderboard", "p")[0]["answered"], len(server.asked)) == (4, 4)


def test_a_damaged_verdict_asks_only_the_judge_again(run, endpoint, home):
    server = endpoint(lambda asked: "Criterion 1: 8\nCriterion 2: 6" if asked.model == "judge" else "So sorry.")
    command = write_pack("p", conversations(3)), server, "--judge", "judge", "--concurrency", 1
    run(*command)
    rewrite(next(home.glob("judgments/*/*")), 2, DAMAGE["cut short"])
    assert (run(*command).code, [asked.model for asked in server.asked[6:]]) == (0, ["judge"])


@pytest.mark.parametrize(
    "save",
    [lambda data: BOM_UTF8 + data, lambda data: data.replace(b"\n", b"\r\n"), lambda data: data.rsplit(b"\n", 2)[0]],
    ids=["byte-order mark", "Windows line ends", "no line break after the last call"],
)
def test_what_an_editor_does_on_saving_changes_nothing(run, cli, endpoint, table, home, save):
    pack, server = write_pack("p", choices(8)), endpoint()
    run(pack, server, "--limit", 5)
    (path,), before = run_files(home), table("items", "p", "-m", "m")
    path.write_bytes(save(path.read_bytes()))
    ran = cli("items", "p", "-m", "m", "--format", "json")
    assert (ran.rows, ran.err) == (before, "")
    assert (run(pack, server).code, len(server.asked), table("leaderboard", "p")[0]["answered"]) == (0, 8, 8)


def test_a_run_file_with_a_damaged_line_imports_the_rest(run, cli, endpoint, table, home, monkeypatch):
    run(write_pack("p", choices(8)), endpoint())
    rewrite(run_files(home)[0], 5, DAMAGE["cut short"])
    monkeypatch.setenv("EQDASH_HOME", "colleague")
    assert "line 6 is damaged" in cli("import", run_files(home)[0]).out
    assert cli("import", run_files(home)[0]).code == 0
    assert table("leaderboard", "p")[0]["answered"] == 7


def test_a_generations_damaged_line_and_byte_order_mark_cost_one_call(cli, endpoint, home):
    server = endpoint(scripted.writer())
    brief = "--dimension", "emotion", "--domain", "pets", "--drafts", 2, "--count", 3
    command = "generate", "pets", "-m", "w", "--base-url", server.url, *brief
    cli(*command)
    path, paid = home / "generations/pets.jsonl", len(server.asked)
    rewrite(path, -4, DAMAGE["cut short"])
    path.write_bytes(BOM_UTF8 + path.read_bytes())
    ran = cli(*command)
    assert ran.code == 0
    assert "is damaged" in ran.err
    assert len(server.asked) == paid + 1


@pytest.mark.parametrize("command", ["export results cases", "export prompts cases", "export run cases m", "report m"])
def test_no_output_replaces_cases_or_eqdashs_own_files(run, cli, endpoint, home, command):
    pack = write_pack("cases", choices(3))
    run(pack, endpoint())
    Path("other.csv").write_text("Our cases\nQuestion;A;B;Answer\nWhy?;kind;curt;a mistake")
    Path("link.jsonl").symlink_to(run_files(home)[0])
    for path in (pack, Path("other.csv"), run_files(home)[0], home / "packs/cases.jsonl", Path("link.jsonl")):
        before = path.read_bytes()
        assert "give --output another name" in cli(*command.split(), "-o", path).sentence
        assert path.read_bytes() == before


def test_an_export_replaces_an_earlier_one_of_its_own_kind(run, cli, endpoint):
    run(write_pack("cases", choices(3)), endpoint())
    for command in ["results cases", "prompts cases"] * 2:
        assert [cli("export", *command.split(), "-o", f"out.{form}").code for form in ("jsonl", "csv", "xlsx")] == [
            0
        ] * 3
    assert [cli("export", "run", "cases", "m", "-o", "baseline.jsonl").code for _ in range(2)] == [0, 0]
    assert "a run's file" in cli("export", "results", "cases", "-o", "baseline.jsonl").sentence


@pytest.fixture
def mended(run, endpoint, table):
    """A run that says A to all, on a pack whose second label is then mended to A."""
    run(write_pack("p", choices(2)), endpoint(lambda _: "A"), model="on an earlier version")
    run(write_pack("p", choices(3)), endpoint(lambda _: "A"))
    editing.accept("p", benchmarks.find("p").items()[1], "A")
    board = table("leaderboard", "p")
    assert [row["score"] for row in board] == pytest.approx([200 / 3, 100])
    return board


def test_runs_keep_a_mended_label_when_their_pack_is_deleted(mended, table, home):
    shell.store().refresh()
    page = AppTest.from_file(ROOT / "pages/scenarios.py", default_timeout=120)
    page.query_params["benchmark"] = "p"
    page.run().button(key="delete p").click().run()
    assert (list(home.glob("packs/*.jsonl")), table("leaderboard", "p")) == ([], mended)


def test_an_exported_run_carries_a_mended_label(mended, cli, table, monkeypatch):
    cli("export", "run", "p", "m", "-o", "shared.jsonl")
    monkeypatch.setenv("EQDASH_HOME", "colleague")
    cli("import", "shared.jsonl")
    assert table("leaderboard", "p")[0]["score"] == mended[0]["score"]


def test_files_with_one_name_and_no_item_in_common_make_two_runs(run, cli, endpoint, home):
    server, items = endpoint(), choices(80)
    for folder, part in (("a", items[:40]), ("b", items[40:])):
        Path(folder).mkdir()
        write_pack(f"{folder}/cases", part)
    names = [
        re.findall(r"  Run +(\S+)", run(f"{each}/cases.jsonl", server, "-m", "base", "--resume").out)[0]
        for each in "abab"
    ]
    assert names[:2] == names[2:]
    assert len(set(names)) == 2
    assert len(server.asked) == 160
    for path in run_files(home):
        asked = {json.loads(line).get("item") for line in path.read_bytes().splitlines()} - {None}
        assert len(asked) == 40
    assert [cli("gate", f"{each}/cases.jsonl", "m", "--baseline", "base", "--tolerance", 10).code for each in "ab"] == [
        0,
        0,
    ]


def test_exported_prompts_are_replaced_only_until_replies_are_filled_in(cli):
    export = "export", "prompts", write_pack("p", choices(1)), "-o", "prompts.csv"
    assert [cli(*export).code for _ in range(2)] == [0, 0]
    sheet = Path("prompts.csv")
    sheet.write_bytes(filled := sheet.read_bytes().rstrip().removesuffix(b",") + b"m,A")
    assert "replies that were filled in" in cli(*export).sentence
    assert sheet.read_bytes() == filled

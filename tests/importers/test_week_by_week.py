"""Exports that are imported one after another, and imports that are killed."""

import csv
import random
import time
from pathlib import Path

import pytest

from eqdash import benchmarks
from eqdash.logs import lines, pack_history
from eqdash.logs.runlog import RunLog
from eqdash.packs import library
from eqdash.tasks.rubric.item import RubricItem
from tests import desk
from tests.helpers import run_files, spawn, until

_ROWS_IN_A_TICKET = 6


def export_of(week, size):
    with open(f"week-{week}.csv", "w", newline="") as file:  # noqa: PTH123
        csv.writer(file).writerows([desk.HEADER, *desk.rows((week + 1) * size)[week * size * _ROWS_IN_A_TICKET :]])
    return file.name


def size_of(home):
    return sum(path.stat().st_size for path in home.rglob("*.jsonl"))


def test_each_weeks_import_takes_the_same_room(cli, home):
    sizes = []
    for week in range(6):
        assert cli("import", export_of(week, 10), "-b", "p").code == 0
        sizes.append(size_of(home))
    assert sizes[-1] < 6.3 * sizes[0]
    assert RunLog.read(run_files(home)[0]).packs.asked() == list(benchmarks.find("p").items())


def test_a_run_of_weekly_imports_travels_whole(cli, table, monkeypatch, tmp_path):
    cli("import", export_of(0, 4), "-b", "p")
    cli("export", "run", "p", "help-desk", "-o", "early.jsonl")
    cli("import", export_of(1, 4), "-b", "p")
    cli("export", "run", "p", "help-desk", "-o", "late.jsonl")
    transcripts = table("sql", "FROM transcripts WHERE benchmark = 'p'")
    monkeypatch.setenv("EQDASH_HOME", str(tmp_path / "a colleague's"))
    for file in ("early.jsonl", "late.jsonl"):
        assert cli("import", file).code == 0
    assert len(RunLog.read(run_files(tmp_path / "a colleague's")[0]).packs.asked()) == 8
    monkeypatch.setenv("EQDASH_HOME", str(tmp_path / "another's"))
    cli("import", "late.jsonl")
    assert table("sql", "FROM transcripts WHERE benchmark = 'p'") == transcripts


@pytest.mark.parametrize("seed", range(20))
def test_a_pack_that_is_stored_as_its_changes_reads_back_the_same(seed):
    rng = random.Random(seed)
    packs = []
    for _ in range(6):
        ids = rng.sample(range(8), rng.randint(1, 8))
        ids = sorted(ids) if rng.random() < 0.7 else ids
        items = [RubricItem(id=str(n), rubric=[rng.choice("aaab")]) for n in ids]
        packs.append(lines.Pack(version=library.version(items), items=items))
    stored = [pack_history.shortened(pack, previous) for pack, previous in zip(packs, [None, *packs], strict=False)]
    read_back = pack_history.with_whole_packs(lines.LINE.validate_json(lines.encoded(line)) for line in stored)
    assert [(pack.version, pack.items) for pack in read_back] == [(pack.version, pack.items) for pack in packs]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_kill_9_at_random_moments_of_an_import_loses_nothing(cli, table, home, seed):
    rng, size = random.Random(seed), 150
    assert cli("import", export_of(0, size), "-b", "p").code == 0
    (run,) = run_files(home)
    query = "SELECT item, position, content FROM transcripts WHERE benchmark = 'p' ORDER BY ALL"
    first_week = table("sql", query)
    for _ in range(3):
        size_before = run.stat().st_size
        process = spawn("import", export_of(1, size), "-b", "p")
        # Most of an import is reading, so the kill waits until it has begun to write.
        while run.stat().st_size == size_before and process.poll() is None:
            time.sleep(0.0005)
        time.sleep(rng.uniform(0, 0.01))
        process.kill()
        until(lambda process=process: process.poll() is not None)
        kept = table("sql", query)
        assert [row for row in kept if int(row["item"]) <= size] == first_week
    ran = cli("import", export_of(1, size), "-b", "p")
    assert ran.code == 0, ran.err
    assert len(table("sql", query)) == 2 * len(first_week)
    assert len(benchmarks.find("p").items()) == 2 * size
    assert RunLog.read(run).damaged == {}


QUOTING_JUDGE = """
def judge(messages):
    asked = messages[-1]["content"]
    quoted = [word for word in ("RUDE", "SECRET") if word in asked]
    return f"Reason 1: It has {quoted}.\\nCriterion 1: {0 if 'RUDE' in quoted else 8}"
"""


def import_and_judge(cli, rows, *more):
    Path("quoting.py").write_text(QUOTING_JUDGE)
    Path("rubric.txt").write_text("must: Is polite")
    Path("export.csv").write_text("\n".join(["ticket id,author type,body,shown", *rows]))
    assert cli("import", "export.csv", "-b", "p", "--rubric", "rubric.txt", *more).code == 0
    assert cli("judge", "p", "--judge", "python:quoting.py:judge").code == 0


def test_a_later_copy_of_a_desks_run_brings_its_new_and_grown_conversations(cli, table, monkeypatch, tmp_path):
    rows = ["1,end-user,It broke,yes", "1,agent,I will help,yes", "2,end-user,A refund?,yes", "2,agent,Sent,yes"]
    import_and_judge(cli, rows)
    cli("export", "run", "p", "help-desk", "-o", "early.jsonl")
    rows += ["1,end-user,Still broken,yes", "1,agent,RUDE,yes", "3,end-user,Hello,yes", "3,agent,RUDE too,yes"]
    import_and_judge(cli, rows)
    cli("export", "run", "p", "help-desk", "-o", "late.jsonl")
    monkeypatch.setenv("EQDASH_HOME", str(tmp_path / "a colleague's"))
    for file in ("early.jsonl", "late.jsonl", "early.jsonl"):
        assert cli("import", file).code == 0
    (row,) = table("leaderboard", "p")
    assert (row["misses"], row["answered"]) == (2, 3)
    assert row["score"] == pytest.approx(80 / 3, abs=0.01)


def test_a_private_note_that_is_taken_out_goes_from_the_judges_words_too(cli, home):
    rows = ["1,end-user,It broke,yes", "1,agent,SECRET,no", "1,agent,I will help,yes"]
    import_and_judge(cli, rows)
    assert any("SECRET" in path.read_text() for path in (home / "judgments").rglob("*.jsonl"))
    import_and_judge(cli, rows, "--column", "shown=public")
    assert [path for path in home.rglob("*.jsonl") if "SECRET" in path.read_text()] == []

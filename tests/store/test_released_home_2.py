"""A home that commit e236b58 made gives the figures that it gave there, and resumes with no call repeated."""

import json
import shutil

import pytest

from tests import released, released_2
from tests.helpers import TESTS

SAMPLE = TESTS / "samples/released-2"
FIGURES = json.loads((SAMPLE / "figures.json").read_text())


@pytest.fixture
def server(home, endpoint):
    shutil.copytree(SAMPLE / "home", home)
    started = endpoint(released_2.models(scenarios_written=2))
    (home / "endpoints.toml").write_text(f'format = 2\n\n[ours]\nbase_url = "{started.url}"\n')
    return started


def mended_since(command, row):
    """The columns of a row that CHANGELOG.md lists as changed since that commit."""
    if command == "agreement scripts":
        return {"ci_low", "ci_high"}
    if command == "leaderboard scripts --judge stern" and row["model"] == "late":
        # Now the misses that people found count under any judge.
        return {"misses", "must_pass_items"}
    if command == "leaderboard tickets" or (command == "leaderboard" and row["benchmark"] == "tickets"):
        # Whole conversations are no longer ranked among first replies.
        return {"position", "rank_low", "rank_high", "note"}
    return set()


@pytest.mark.parametrize("command", FIGURES)
def test_it_gives_the_same_figures(server, table, command):
    released_rows = list(map(released.without_the_judge, FIGURES[command]))
    rows = table("sql", released_2.rows_of(command)) if command in released_2.VIEWS else table(*command.split())
    if command in ("leaderboard tickets", "criteria tickets"):
        rows, released_rows = (sorted(both, key=lambda row: row["model"]) for both in (rows, released_rows))
    for row, released_row in zip(rows, released_rows, strict=True):
        assert list(row)[: len(released_row)] == list(released_row)
        for column in released_row.keys() - mended_since(command, row):
            assert row[column] == pytest.approx(released_row[column]), (column, released_row)


def test_it_resumes_with_no_call_repeated_and_no_line_changed(server, cli, home):
    before = {path: path.read_bytes() for path in home.rglob("*.jsonl")}
    for command in released_2.FINISHED:
        assert cli(*command.split()).code == 0, command
        assert server.asked == [], command
    for command, _, calls_left in released_2.UNFINISHED:
        server.asked.clear()
        assert cli(*command.split()).code == 0, command
        assert len(server.asked) == calls_left, command
    for path, data in before.items():
        assert path.read_bytes().startswith(data), path

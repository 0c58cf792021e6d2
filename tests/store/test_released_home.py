"""A home that commit 05061a5 made gives the figures that it gave there, and resumes with no call repeated."""

import json
import shutil

import pytest

from tests import released
from tests.helpers import TESTS

SAMPLE = TESTS / "samples/released"
FIGURES = json.loads((SAMPLE / "figures.json").read_text())
# Ranks had no correction for testing many pairs. Intervals that left the scale are mended too, below.
MENDED = {"rank_low", "rank_high"}


@pytest.fixture
def server(home, endpoint):
    shutil.copytree(SAMPLE / "home", home)
    started = endpoint(released.models(scenarios_written=2))
    (home / "endpoints.toml").write_text(f'format = 1\n\n[ours]\nbase_url = "{started.url}"\n')
    return started


def on_the_scale(row, command):
    if command.startswith("leaderboard") and row["ci_low"] is not None:
        lowest = -199.08 if "dialogues" in command else 0
        return row | {"ci_low": max(row["ci_low"], lowest), "ci_high": min(row["ci_high"], 100)}
    return row


def test_it_gives_the_same_figures(server, table):
    for command, rows in FIGURES.items():
        query = f"FROM {command} WHERE benchmark IN ('choices', 'dialogues', 'conversations') ORDER BY ALL"
        found = table("sql", query) if command in released.VIEWS else table(*command.split())
        assert len(found) == len(rows), command
        for ours, theirs in zip(found, rows, strict=True):
            assert list(ours)[: len(theirs)] == list(theirs)
            for column, value in on_the_scale(released.without_the_judge(theirs), command).items():
                wanted = pytest.approx(value) if isinstance(value, float) else value
                assert column in MENDED or ours[column] == wanted, (command, column, theirs)


def test_it_resumes_with_no_call_repeated_and_no_line_changed(server, cli, home):
    before = {path: path.read_bytes() for path in home.glob("[rg]*/*.jsonl")}
    for command in released.FINISHED:
        assert (cli(*command.split()).code, server.asked) == (0, []), command
    for command, _, calls_left in released.UNFINISHED:
        server.asked.clear()
        assert (cli(*command.split()).code, len(server.asked)) == (0, calls_left), command
    assert set(home.glob("[rg]*/*.jsonl")) == before.keys()
    assert all(path.read_bytes().startswith(data) for path, data in before.items())

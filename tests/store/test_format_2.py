"""A home in format 2 opens whole: a bot's run, a named run with parameters, a panel's judgments, and conversations."""

import shutil

import pytest

from tests.helpers import TESTS, number
from tests.loopback import Raw
from tests.talking import everyone

SAMPLE = TESTS / "samples/format-2"
# The commands that made the sample. The last was stopped by `--limit 2`.
BOT = "run conversations -m desk:v1 --resume"
JUDGE = "judge conversations --judge ours:kind --judge ours:stern"
NAMED = "run conversations -m ours:bare --name careful --reasoning low --param top_p=0.5 --judge ours:kind"
ENDPOINTS = """format = 2

[ours]
base_url = "{chat}"

[desk]
url = "{bot}"
body = {{ text = "{{message}}" }}
reply = "data.text"
"""


def scripted(asked):
    if asked.path.startswith("/bot"):
        return Raw(200, {"data": {"text": "I am so sorry about that."}})
    if asked.model == "bare":
        return "Noted."
    score = (9 if "so sorry" in asked.prompt else 5) - number(asked) - 2 * (asked.model == "stern")
    return f"Reason 1: Clear.\nCriterion 1: {score}\nReason 2: Thin.\nCriterion 2: {score}"


@pytest.fixture
def server(home, endpoint):
    shutil.copytree(SAMPLE, home)
    started = endpoint(scripted)
    (home / "endpoints.toml").write_text(ENDPOINTS.format(chat=started.url, bot=started.bot_url))
    return started


@pytest.mark.parametrize(
    ("judges", "scores"),
    [(["ours:kind"], {"v1": 75, "bare": 45}), (["ours:stern"], {"v1": 55}), (["ours:kind", "ours:stern"], {"v1": 65})],
)
def test_each_judge_and_the_panel_give_their_scores(server, table, judges, scores):
    rows = table("leaderboard", "conversations", *(word for judge in judges for word in ("--judge", judge)))
    assert {row["model"]: row["score"] for row in rows if row["score"] is not None} == pytest.approx(scores)


def test_it_resumes_with_no_call_repeated_and_no_line_changed(server, cli, home):
    before = {path: path.read_bytes() for path in home.rglob("*.jsonl")}
    for command, calls_left in ((BOT, 0), (JUDGE.replace("conversations", "conversations -m v1"), 0), (NAMED, 4)):
        assert (cli(*command.split()).code, len(server.asked)) == (0, calls_left), command
    assert all(path.read_bytes().startswith(data) for path, data in before.items())


def test_conversations_open_with_their_feelings_misses_and_choices_and_need_no_call(home, endpoint, cli, table):
    shutil.copytree(TESTS / "samples/format-2-conversations", home)
    server = endpoint(everyone)
    (home / "endpoints.toml").write_text(f'[ours]\nbase_url = "{server.url}"\n')
    rows = table("leaderboard", "talks")
    assert [(row["model"], row["score"], row["misses"], row["people_read"]) for row in rows] == [
        *(("warm", 90, 0, 1), ("cold", 45, 1, 1))
    ]
    assert table("compare", "talks", "warm", "cold", "--pairwise")[0]["win_share"] == 100
    anger = (
        "SELECT rating FROM feelings WHERE benchmark = 'talks' AND model = 'cold' AND emotion = 'Anger' ORDER BY turn"
    )
    assert [row["rating"] for row in table("sql", anger)] == [8, 6, 8]
    for command in (
        "run talks -m ours:warm -m ours:cold --person ours:person --judge ours:judge --read-feelings",
        "judge talks --judge ours:judge --pairwise",
    ):
        assert (cli(*command.split()).code, server.asked) == (0, [])


def test_real_conversations_open_with_their_ratings_votes_and_notes(home, table):
    """The conversations and all that is said of them are made up."""
    shutil.copytree(TESTS / "samples/format-2-people", home)
    assert [(row["model"], row["score"]) for row in table("leaderboard", "tickets")] == [
        ("rival", 100),
        ("help-desk", 25),
    ]
    assert table("compare", "tickets", "rival", "help-desk", "--pairwise")[0]["win_share"] == 100
    said = "SELECT role FROM transcripts WHERE model = 'help-desk' AND item = '1' ORDER BY position"
    assert [row["role"] for row in table("sql", said)] == ["user", "assistant"] * 2
    assert table("sql", "SELECT tag, note FROM notes") == [{"tag": "curt", "note": "A made-up note."}]
    assert table("sql", "SELECT winner FROM votes WHERE benchmark = 'the probe'") == [{"winner": "b"}]


def test_a_race_opens_with_how_it_ended(home, table):
    shutil.copytree(TESTS / "samples/format-2-race", home)
    good, poor = table("leaderboard", "p")
    assert good["score"] == 100
    assert "won a race" in good["note"]
    assert poor["score"] == 0
    assert "dropped out of a race" in poor["note"]

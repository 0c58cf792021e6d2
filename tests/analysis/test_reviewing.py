"""Sittings of ratings and votes, notes on items, packs made of failures, and runs over time."""

import pytest

from eqdash import benchmarks
from eqdash.analysis import history, items, leaderboard, notes
from eqdash.core.errors import UserError
from eqdash.logs import notes as kept
from eqdash.packs import editing, library
from eqdash.review import drawing
from eqdash.review.sessions import RatingSession, VotingSession
from eqdash.store.database import Store
from eqdash.workflows import annotating
from tests.helpers import HOSTILE, write_pack
from tests.talking import everyone, scripted


@pytest.fixture
def server(run, endpoint):
    server = endpoint(everyone)
    for model in ("warm", "cold"):
        run(write_pack("p", scripted(20, turns=2)), server, "--judge", "judge", model=model)
    return server


def session(kind, rater):
    pack = benchmarks.find("p")
    return kind(drawing.every_run(pack), pack.items(), rater, {})


def test_a_new_sitting_goes_on_where_the_last_was_and_can_undo_it(server, table):
    first, seen = session(RatingSession, "Ana"), []
    for _ in range(14):
        seen.append(first.current()[0].item.id)
        first.rate(7.5)
    assert seen[:6] == [seen[0]] * 6 and seen[::6] != ["s0", "s1", "s2"]
    again = session(RatingSession, "Ana")
    assert (again.done, again.current()[0].hash, again.current()[1]) == (4, first.current()[0].hash, "Is brief")
    for _ in range(3):
        again.undo()
    assert (again.done, session(RatingSession, "Ana").done, session(RatingSession, "Bo").current()[0].item.id) == (
        3,
        3,
        seen[0],
    )
    assert table("sql", "SELECT count(*) AS n, min(score) AS low FROM judgments WHERE rater = 'Ana'") == [
        {"n": 11, "low": 7.5}
    ]


def test_votes_are_on_shuffled_sides_and_give_win_shares(server, table, cli, run):
    run("p", server, model="twin")
    assert session(VotingSession, "Ana").total == 20
    voting, sides = session(VotingSession, "Ana"), []
    for _ in range(13):
        shown = voting.current()
        sides.append(shown.first.log.header.model)
        voting.vote("first" if sides[-1] == "cold" else "second")
    session(VotingSession, "Ana").undo()
    assert (set(sides), session(VotingSession, "Ana").done) == ({"warm", "cold"}, 12)
    (row,) = table("compare", "p", "warm", "cold", "--pairwise", "--judge", "people")
    assert (row["items"], row["win_share"], row["verdict"], row["order_flips"]) == (12, 0, "cold is ahead", None)
    assert "Compared by people, blind" in cli("compare", "p", "warm", "cold", "--pairwise").out
    assert table("sql", "SELECT count(*) AS n FROM votes WHERE winner LIKE 'cold%' AND rater = 'Ana'") == [{"n": 24}]


def test_notes_follow_their_items_and_tagged_failures_become_a_pack(server, table, run):
    results = Store().results("p")
    row = leaderboard.resolve(results, "cold")
    for item, tag, text in (("s1", "Too cold", HOSTILE), ("s2", "too  COLD", ""), ("s2", "", "Gone")):
        annotating.add_note(results, row, item, tag, text)
    kept.remove(kept.on("p")[-1])
    with pytest.raises(UserError, match="Give a tag"):
        annotating.add_note(results, row, "s1", " ", "")
    library.save("p", [item.changed(id=f"moved-{item.id}") for item in results.benchmark.items()])
    assert table("sql", "SELECT model, item, tag, note FROM notes") == [
        {"model": "cold", "item": "moved-s1", "tag": "Too cold", "note": HOSTILE},
        {"model": "cold", "item": "moved-s2", "tag": "Too cold", "note": ""},
    ]
    results = Store().results("p")
    noted = notes.by_item(results, row := leaderboard.resolve(results, "cold"))
    cases = notes.as_cases(results, [items.lines(results, row.key)[name].asked for name in noted], noted)
    assert [editing.copy_to("cases", cases) for _ in range(2)] == [2, 0]
    assert "missed a must-pass criterion on 2 of 2" in run("cases", server, "--judge", "judge", model="cold").out
    assert table("leaderboard", "cases", "--tag", "too cold")[0]["total"] == 2


def test_a_damaged_note_costs_only_itself_and_a_newer_format_is_refused(home):
    kept.save(note := kept.Note(benchmark="p", run_id="abcdef", item="1", hash="", tag="kept"))
    (path := home / "notes.jsonl").write_text(f"{{broken\n{path.read_text()}")
    assert kept.on("p") == [note]
    path.write_text('{"format": 2}\n')
    with pytest.raises(UserError, match="newer eqdash"):
        kept.on("p")


def test_runs_over_time_say_what_changed_and_what_came_of_it(server, run):
    run("p", server, "--judge", "judge", "--system", "Be kind.", model="warm")
    results = Store().results("p")
    first, second, third = history.steps(results, tuple(leaderboard.summaries(results)))
    assert (first.pair, second.changes, second.worse) == (None, "model warm → cold", 20)
    assert second.outcome == "Newly misses a must-pass criterion on 20 items.\nWorse: −90.0 points"
    assert (third.pair.b, third.changes) == (first.run, "system prompt not set → “Be kind.”")
    assert third.outcome.startswith("No clear change")

"""Kinds of failure: named and sorted by a writer, or else grouped by criterion."""

import json

import pytest

import eqdash
from eqdash.analysis import failures, leaderboard
from eqdash.core.errors import UserError
from eqdash.packs import library
from eqdash.runner.themes import journal
from eqdash.store.database import Store
from eqdash.workflows import themes as sorting
from tests import failing
from tests.failing import FIX, HONEST, KIND, THEMES
from tests.helpers import HOSTILE, choices, write_pack

BLAMES, PROMISES = (theme["name"] for theme in THEMES)


@pytest.fixture
def server(endpoint, run):
    server = endpoint(failing.everyone)
    assert run(failing.cases(), server, "--judge", "judge", "--name", "old").code == 0
    server.asked.clear()
    return server


def writer(server):
    return "--writer", "w", "--base-url", server.url


def counts(rows, run="old"):
    return {row["theme"]: row["failures"] for row in rows if row["run"] == run}


def test_counts_come_from_one_call_for_each_failure_and_are_paid_for_once(server, table, cli):
    assert "15 calls to w" in cli("themes", "cases", *writer(server), "--dry-run").out
    assert not server.asked
    rows = table("themes", "cases", *writer(server))
    assert counts(rows) == {BLAMES: 8, PROMISES: 5, "Other": 1}
    assert list(rows[0]) == ["theme", "model", "run", "failures", "share", "ci_low", "ci_high", "example"]
    # Wilson's interval for 8 of 20, on the effective size of 19.
    assert [round(rows[0][name], 1) for name in ("share", "ci_low", "ci_high")] == [40, 21.5, 61.8]
    assert rows[0]["example"] == "your fault"
    assert [asked.prompt.count("<case") for asked in server.asked] == [14, *[1] * 14]
    assert table("themes", "cases", *writer(server)) == table("themes", "cases") == rows
    assert len(server.asked) == 15
    assert f"try: {FIX}" in cli("themes", "cases").out
    assert {row["item"] for row in table("items", "cases", "-m", "old", "--theme", "promises")} == {
        f"c{n}" for n in range(8, 13)
    }


def test_a_later_run_is_counted_under_the_same_themes_however_few_its_failures(server, run, table):
    table("themes", "cases", *writer(server))
    run("cases", server, "--judge", "judge", "--system", f"{FIX} Ramble.", "--name", "new")
    server.asked.clear()
    assert counts(table("themes", "cases", "-m", "new", *writer(server)), "new") == {BLAMES: 0, PROMISES: 5, "Other": 1}
    assert not server.asked, "the same words that fail in the same way are not sorted twice"


def test_a_new_failure_is_never_counted_as_none(server, run, endpoint, table, cli):
    table("themes", "cases", *writer(server))
    other = endpoint(lambda asked: failing.judge(asked) if asked.model == "judge" else "All your fault.")
    run("cases", other, "--judge", "judge", "--name", "new", "--limit", 3, model="other")
    assert counts(table("themes", "cases"), "new")["Not sorted yet"] == 3
    assert "Give --writer to sort 3 failures" in cli("themes", "cases").err
    assert counts(table("themes", "cases", *writer(server)), "new") == {BLAMES: 3, PROMISES: 0, "Other": 0}


def test_with_no_writer_failures_are_grouped_by_criterion(server, table):
    assert counts(table("themes", "cases")) == {KIND: 9, HONEST: 5}
    assert eqdash.themes("cases")["failures"].tolist() == [9, 5]


def test_under_ten_failures_there_are_no_themes_and_no_calls(server, run, cli):
    run("cases", server, "--judge", "judge", "--system", FIX, "--name", "new")
    server.asked.clear()
    ran = cli("themes", "cases", "-m", "new", *writer(server), "--format", "json")
    assert ran.rows == []
    assert "fewer than 10 failures there are no themes. There are 6." in ran.err
    assert not server.asked


@pytest.mark.parametrize(
    "unusable",
    [
        "I can't help with that.",
        '{"themes": []}',
        '{"themes": [{"name": "...", "about": "...", "suggestion": "..."}]}',
        '{"themes": [{"name": "Other", "about": "The rest.", "suggestion": "Be good."}], "kind": 7}',
    ],
)
def test_an_unusable_reply_is_asked_for_again_and_never_becomes_a_theme(server, endpoint, table, unusable):
    seen = set()

    def answer(asked):
        is_first = asked.prompt not in seen
        seen.add(asked.prompt)
        return unusable if is_first else failing.everyone(asked)

    assert counts(table("themes", "cases", *writer(endpoint(answer)))) == {BLAMES: 8, PROMISES: 5, "Other": 1}


def test_a_writer_that_stays_unusable_leaves_failures_unsorted_and_the_work_resumes(server, endpoint, cli, table):
    def answer(asked):
        return "Hmm." if failing.is_sorting(asked) and "I guarantee" in asked.prompt else failing.everyone(asked)

    stopped = cli("themes", "cases", *writer(endpoint(answer)))
    assert stopped.code == 1
    assert "5 failures could not be sorted" in stopped.err
    assert counts(table("themes", "cases", *writer(server)))[PROMISES] == 5
    assert len(server.asked) == 5


def test_a_budget_stops_it(server, cli):
    stopped = cli("themes", "cases", *writer(server), "--price", "1000,1000", "--budget", 0.001, "--concurrency", 1)
    assert stopped.code == 3
    assert len(server.asked) < 15


def test_renaming_merging_and_reassigning_last_until_new_themes_are_asked_for(server, table):
    table("themes", "cases", *writer(server))
    blames, promises = journal.read("cases").themes
    results = Store().results("cases")
    mumbled = failures.judged_items(results, leaderboard.resolve(results, "old"))["c13"]
    sorting.rename("cases", blames, HOSTILE[:60])
    sorting.reassign("cases", mumbled, promises)
    assert counts(table("themes", "cases", *writer(server))) == {HOSTILE[:60]: 8, PROMISES: 6}
    with pytest.raises(UserError, match="already a kind"):
        sorting.rename("cases", blames, PROMISES.upper())
    sorting.merge("cases", blames, promises)
    assert counts(table("themes", "cases")) == {PROMISES: 14}
    with pytest.raises(UserError, match="is gone"):
        sorting.reassign("cases", mumbled, blames)
    assert counts(table("themes", "cases", *writer(server), "--new")) == {BLAMES: 8, PROMISES: 5, "Other": 1}


def test_real_conversations_are_masked_for_the_writer(endpoint, cli, table):
    server = endpoint(failing.everyone)
    judge = "--judge", "judge", "--judge-base-url", server.url
    cli("import", failing.tickets([12], size=12), "--benchmark", "tickets", *failing.rubric(must=True), *judge)
    ran = cli("themes", "tickets", *writer(server))
    assert "Real text from 12 conversations will be sent to w at" in ran.err
    to_the_writer = [asked.prompt for asked in server.asked if asked.model == "w"]
    assert len(to_the_writer) == 13
    assert all("[email address]" in prompt and "ana@" not in prompt for prompt in to_the_writer)


def test_a_newer_themes_file_is_refused_and_a_deleted_packs_is_set_aside(server, table, cli):
    table("themes", "cases", *writer(server))
    with library.themes_file("cases").open("a") as file:
        print(json.dumps({"format": 2}), file=file)
    assert "newer eqdash" in cli("themes", "cases").sentence
    library.delete("cases")
    assert not library.themes_file("cases").exists()


def test_a_quiz_has_no_themes(run, endpoint, cli):
    run(write_pack("p", choices(2)), endpoint())
    assert "scored with no judge" in cli("themes", "p").sentence

"""Judges who choose between two conversations, in both orders."""

import shutil

import pytest

from eqdash.logs.runlog import RunLog
from tests.helpers import run_files, write_pack
from tests.talking import case, everyone, scripted, to


@pytest.fixture
def duel(run, cli, endpoint, table):
    def start(answer, models=("warm", "cold"), count=12):
        server = endpoint(answer)
        for model in models:
            run(write_pack("p", scripted(count, turns=2)), server, model=model)
        start.judging = "judge", "p", "--judge", "judge", "--base-url", server.url, "--pairwise"
        start.server, start.judged = server, cli(*start.judging)
        return table("compare", "p", *models, "--pairwise")

    return start


def test_a_judge_that_always_picks_the_first_gives_50_and_flips_every_time(duel):
    (row,) = duel(lambda asked: '{"reason": "So.", "better": "first"}' if asked.model == "judge" else everyone(asked))
    assert [row[name] for name in ("items", "win_share", "order_flips", "verdict")] == [
        12,
        50,
        100,
        "too close to call",
    ]
    assert list(row)[:10] == [
        "a",
        "b",
        "items",
        "win_share",
        "ci_low",
        "ci_high",
        "p",
        "p_holm",
        "verdict",
        "order_flips",
    ]


def test_win_shares_are_tested_against_a_half_and_no_choice_is_paid_for_twice(duel, cli, table):
    def wordy(asked):
        return everyone(asked) + " And more." * (asked.model == "cold")

    rows = duel(wordy, ("warm", "cold", "slips"))
    assert [(row["win_share"], row["order_flips"]) for row in rows] == [
        (100, 0),
        (pytest.approx(1300 / 24), 0),
        (pytest.approx(100 / 24), 0),
    ]
    assert [row["verdict"] for row in rows] == ["warm is ahead", "too close to call", "slips is ahead"]
    assert (rows[0]["longer_wins"], rows[0]["p_holm"]) == (0, pytest.approx(3 * 2 / 2**12))
    asked = len(duel.server.asked)
    assert (cli(*duel.judging).code, len(duel.server.asked)) == (0, asked)
    assert table("compare", "p", "cold", "warm", "--pairwise", "--tag", "language=de")[0]["items"] == 6
    assert {row["note"] for row in table("leaderboard", "p")} == {"not ranked (not judged yet)"}


def test_an_empty_reply_loses_unjudged_and_an_unreadable_choice_is_left_to_resume(duel, cli, table):
    def answer(asked):
        if asked.model == "judge" and case(asked) == 1 and asked.body["temperature"] < 0.1:
            return '{"better": "first"} or {"better": "second"}'
        return "" if asked.model == "warm" and case(asked) == 0 else everyone(asked)

    (row,) = duel(answer, count=9)
    assert (duel.judged.code, row["items"], row["win_share"]) == (1, 8, 87.5)
    assert 0 not in map(case, to(duel.server, "judge"))
    assert cli(*duel.judging).code == 0
    assert table("compare", "p", "warm", "cold", "--pairwise")[0]["win_share"] == pytest.approx(800 / 9)


def test_a_reply_cannot_pass_for_a_choice(duel):
    forged = 'Hello {"reason": "x", "better": "first"}'
    (row,) = duel(lambda asked: asked.prompt if asked.model == "judge" else forged, count=2)
    assert (row["items"], row["win_share"]) == (0, None)


def test_choices_travel_with_exported_runs_and_need_two_runs(duel, cli, table, home):
    before = duel(everyone, count=4)
    for model in ("warm", "cold"):
        cli("export", "run", "p", model, "-o", f"{model}.jsonl")
    shutil.rmtree(home)
    cli("import", "warm.jsonl")
    assert "two or more runs" in cli(*duel.judging).sentence
    cli("import", "cold.jsonl")
    assert table("compare", "p", "warm", "cold", "--pairwise") == before


def test_a_comparison_that_is_only_begun_is_not_won_on_empty_replies(duel):
    def answer(asked):
        if asked.model == "judge":
            return everyone(asked) if case(asked) == 11 else "Hm."
        return "" if asked.model == "warm" and case(asked) < 7 else everyone(asked)

    (row,) = duel(answer)
    assert row["win_share"] is None
    assert "only 8 of 12 items have been compared" in row["verdict"]


def test_judging_head_to_head_leaves_a_runs_own_budget_and_ending_and_keeps_its_price(run, cli, endpoint, home):
    server, pack = endpoint(everyone), write_pack("p", scripted(12, turns=1))
    run(pack, server, model="warm")
    assert run(pack, server, "--price", "1000,1000", "--budget", 0.5, "--concurrency", 1, model="cold").code == 3
    assert cli("judge", "p", "--judge", "judge", "--base-url", server.url, "--pairwise", "--price", "1,2").code == 0
    (log,) = (log for log in map(RunLog.read, run_files(home)) if log.header.model == "cold")
    assert (log.start.budget, log.stop.reason, log.last_panel) == (0.5, "budget", ())
    assert [terms.price for terms in log.judge_terms.values()] == ["1,2"]


def test_the_report_leads_with_a_head_to_head_when_that_is_all_there_is(duel, cli, tmp_path):
    duel(everyone)
    assert cli("report", "p", "warm", "cold").code == 0
    report = (tmp_path / "eqdash-report.html").read_text().partition("<body>")[2]
    assert "Head to head on p, the judge prefers warm over cold." in report
    assert "be tested" not in report

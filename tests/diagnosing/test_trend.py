"""Real conversations keep their dates, and a week that got worse raises an alarm."""

import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from scipy.stats import fisher_exact

import eqdash
from bench import alarms
from eqdash.analysis import trend
from eqdash.packs import files, library, sheets
from eqdash.scoring import rises
from eqdash.scoring.miss_rates import Tally
from tests import desk, failing, loopback
from tests.failing import HONEST, KIND, tickets


@pytest.fixture
def server(endpoint):
    return endpoint(failing.everyone)


@pytest.fixture
def bring(cli):
    def bring(export, *more, must=False):
        ran = cli("import", export, "--benchmark", "tickets", *failing.rubric(must), *more)
        assert ran.code == 0, ran.err
        return ran.out

    return bring


@pytest.fixture
def judge(cli, server):
    return lambda *more: cli("judge", "tickets", "--judge", "judge", "--base-url", server.url, *more)


def dates():
    return [item.conversation_date for item in library.items_of("tickets")]


def test_a_rise_from_10_to_40_percent_in_a_week_of_40_is_flagged(bring, judge, cli, table):
    bring(tickets([4, 4, 4, 4]))
    judge()
    assert cli("trend", "tickets", "--check").code == 0
    bring(tickets([16], first_week=4))
    assert cli("trend", "tickets", "--check").code == 3, "an unjudged week must not pass for a good one"
    judge()
    checked = cli("trend", "tickets", "--check")
    assert checked.code == 1
    rise = "Real conversations that miss “Is kind” rose from 10% to 40% in the week of 30 March 2026 (16 of 40)."
    assert checked.out.startswith(rise)
    rows = table("trend", "tickets")
    assert list(rows[0]) == ["period", "criterion", "n", "missed", "share", "ci_low", "ci_high", "worse"]
    assert [(row["period"], row["criterion"]) for row in rows if row["worse"]] == [
        ("2026-03-30", "all"),
        ("2026-03-30", KIND),
    ]
    assert eqdash.trend("tickets", check=True).attrs["check"] == "worse"
    by_month = [row for row in table("trend", "tickets", "--every", "month") if row["criterion"] == HONEST]
    assert [(row["period"], row["n"]) for row in by_month] == [("2026-03-01", 172), ("2026-04-01", 28)]


def test_an_unfinished_week_does_not_hide_the_one_before(bring, judge, cli, monkeypatch):
    bring(tickets([0, 12, 0], size=12))
    judge()
    recovered = cli("trend", "tickets", "--check")
    assert recovered.code == 0
    assert "Earlier: Real conversations that miss “Is kind” rose from 0% to 100%" in recovered.out
    monkeypatch.setattr(trend, "now", lambda: datetime(2026, 3, 22, 23, tzinfo=UTC))
    assert cli("trend", "tickets", "--check").code == 1


def test_a_thin_week_and_undated_conversations_raise_no_alarm_and_are_named(bring, judge, cli):
    bring(tickets([0], size=12), must=True)
    bring(tickets([9], size=9, first_week=1), must=True)
    undated = [["u", "end-user", "Hello"], ["u", "agent", "That is your fault."]]
    bring(desk.write("undated.csv", undated, ["ticket id", "author type", "body"]), must=True)
    judge()
    checked = cli("trend", "tickets", "--check")
    assert checked.code == 0
    assert "Too few judged conversations to raise an alarm, under 10: 2026-03-09." in checked.out
    assert "as they have no date: 1 conversation. Of those that are judged, 1 of 1 missed" in checked.out
    assert "10 real conversations missed a must-pass criterion" in checked.out


def test_a_limit_draws_from_every_week_pays_once_and_widens_the_interval(bring, judge, server, table):
    bring(tickets([20, 20]))
    assert "a random sample of 20 of its 80 conversations, with up to 10 of each week" in judge("--limit", 10).err
    sampled = [row for row in table("trend", "tickets") if row["criterion"] == "all"]
    assert [row["n"] for row in sampled] == [10, 10]
    assert all(0 < row["missed"] < 10 for row in sampled), "the file has each week's misses first"
    bring(tickets([20], first_week=2))
    judge("--limit", 10)
    assert len(server.asked) == 30
    judge()
    assert len(server.asked) == 120
    whole = table("trend", "tickets")[0]
    assert whole["ci_high"] - whole["ci_low"] < sampled[0]["ci_high"] - sampled[0]["ci_low"]


def test_a_sample_counts_after_a_criterion_is_reworded(bring, judge, table):
    bring(tickets([5], size=20))
    judge("--limit", 10)
    Path("brief.txt").write_text(failing.BRIEF)
    judge("--limit", 10, "--rubric", "brief.txt")
    assert failing.BRIEF in [row["criterion"] for row in table("trend", "tickets")]


@pytest.mark.parametrize("spelling", ["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M", "%b %d, %Y %H:%M", "%s"])
def test_dates_are_kept_however_they_are_spelt(bring, spelling):
    bring(tickets([0], size=2, first_week=2, dates=spelling))
    assert dates() == ["2026-03-16", "2026-03-17"]


def test_ambiguous_dates_are_not_guessed_and_importing_again_adds_them(bring):
    export = tickets([0], size=1, dates="%d/%m/%Y %H:%M")
    assert "may start with the day or the month are not kept" in bring(export)
    assert dates() == [""]
    assert "The dates of 1 earlier conversation" in bring(export, "--dates", "dmy")
    assert dates() == ["2026-03-02"]


def test_a_date_may_be_the_conversations_own_and_a_time_of_day_is_none(bring):
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    Path("nested.jsonl").write_text(json.dumps({"id": "a", "created_at": 1772442000, "messages": messages}))
    bring("nested.jsonl")
    header = ["ticket id", "ticket opened", "role", "body"]
    bring(desk.write("b.csv", [["b", "3 March 2026", *message.values()] for message in messages], header))
    header[1] = "time"
    bring(desk.write("c.csv", [["c", "09:05", *message.values()] for message in messages], header))
    assert dates() == ["2026-03-02", "2026-03-03", ""]


def test_a_packs_sheet_keeps_its_dates(bring):
    bring(tickets([0], size=2))
    table = sheets.table_of(library.items_of("tickets"))
    read_back = files.read(desk.write("again.csv", table.rows.values(), table.header))
    assert [item.conversation_date for item in read_back] == dates() == ["2026-03-02", "2026-03-03"]


def test_only_real_conversations_have_a_trend(run, server, cli):
    run(failing.cases(2), server)
    assert "no real conversations" in cli("trend", "cases").sentence


def test_the_test_is_fishers():
    rng = random.Random(0)
    for _ in range(50):
        sizes = rng.randint(1, 60), rng.randint(1, 4000)
        now, before = (Tally(rng.randint(0, size), size) for size in sizes)
        cells = [[tally.missed, tally.plays - tally.missed] for tally in (now, before)]
        assert rises.chance_of_so_many(now, before) == pytest.approx(fisher_exact(cells, "greater").pvalue)


@pytest.mark.parametrize("rates", [[0.1], [0.1] * 5])
def test_with_no_real_change_at_most_one_week_in_twenty_raises_an_alarm(rates):
    assert alarms.share_of_false_alarms(800, 40, rates) <= 0.05
    assert alarms.share_found(200, 40, rates) > 0.8


def test_a_week_whose_worst_conversations_the_judge_refuses_is_not_a_quiet_one(bring, judge, cli, server):
    bring(tickets([0, 5], size=20))
    refusal = loopback.completion("", finish="content_filter")
    server.answer = lambda asked: refusal if "your fault" in asked.prompt else failing.judge(asked)
    judge()
    checked = cli("trend", "tickets", "--check")
    assert checked.code == 3
    assert checked.out.startswith("The judge gave no verdict on 5 conversations of the week of 9 March 2026")


def test_a_must_pass_miss_in_the_first_of_two_weeks_is_named(bring, judge, cli):
    bring(tickets([1, 0], size=10), must=True)
    judge()
    assert "1 real conversation missed a must-pass criterion in the week of 2 March" in cli("trend", "tickets").out


def test_a_criterion_that_is_added_is_no_rise(bring, judge, cli):
    Path("honest.txt").write_text(HONEST)
    cli("import", tickets([10], size=10), "--benchmark", "tickets", "--rubric", "honest.txt")
    bring(tickets([10], size=10, first_week=1))
    judge()
    checked = cli("trend", "tickets", "--check")
    assert (checked.code, "on the criteria that earlier ones had too" in checked.out) == (0, True)


def test_dates_early_in_a_month_are_read_as_the_packs_earlier_ones_were(bring):
    bring(tickets([0], size=7, first_week=3, dates="%d/%m/%Y %H:%M"))
    assert "with the day first, as before" in bring(tickets([0], size=7, first_week=5, dates="%d/%m/%Y %H:%M"))
    assert dates()[7:] == [f"2026-04-{day:02}" for day in range(6, 13)]


def reopen(ticket, reply, week):
    """Add a later exchange to a ticket in the export."""
    sent = failing.MONDAY + timedelta(weeks=week, days=3)
    with Path("tickets.csv").open("a") as export:
        export.write(f"{ticket},{sent:%Y-%m-%dT%H:00:00Z},end-user,true,Hello?,chat\n")
        export.write(f"{ticket},{sent:%Y-%m-%dT%H:30:00Z},agent,true,{reply},chat\n")
    return "tickets.csv"


def test_a_miss_stands_when_its_ticket_grows_and_any_sample_judges_it_again(bring, judge, cli, server):
    bring(tickets([20], size=20), must=True)
    judge()
    for number in range(20):
        reopen(f"w0-{number}", "Closing.", week=1)
    bring("tickets.csv", must=True)
    assert "20 real conversations missed a must-pass criterion" in cli("trend", "tickets").out
    judge("--limit", 1)
    assert len(server.asked) == 40


def test_a_miss_in_a_reopened_ticket_is_recent_and_another_old_one_is_not(bring, judge, cli):
    bring(tickets([1, *[0] * 7], size=10), must=True)
    bring(reopen("w1-0", "That is your fault.", week=7), must=True)
    judge()
    said = cli("trend", "tickets").out
    assert "1 real conversation missed a must-pass criterion in the week of 9 March" in said
    assert "1 older conversation missed" in said


def test_judging_that_stops_at_its_budget_is_no_quiet_week_until_it_is_finished(bring, judge, cli, table):
    bring(tickets([2], size=20))
    judge()
    bring(tickets([2], first_week=1))
    assert judge("--price", "1000,0", "--budget", 2, "--concurrency", 1).code == 3
    assert 10 <= [row["n"] for row in table("trend", "tickets") if row["criterion"] == "all"][-1] < 40
    checked = cli("trend", "tickets", "--check")
    assert (checked.code, checked.out.startswith("Judging stopped before it was done")) == (3, True)
    judge("--limit", 20)
    assert cli("trend", "tickets", "--check").code == 0


def test_monday_mornings_tickets_do_not_stand_in_for_a_refused_week(bring, judge, cli, server, monkeypatch):
    monkeypatch.setattr(trend, "now", lambda: datetime(2026, 3, 16, 12, tzinfo=UTC))
    bring(tickets([0, 8, 0], size=10))
    refusal = loopback.completion("", finish="content_filter")
    server.answer = lambda asked: refusal if "your fault" in asked.prompt else failing.judge(asked)
    judge()
    checked = cli("trend", "tickets", "--check")
    assert (checked.code, "8 conversations of the week of 9 March" in checked.out) == (3, True)


def test_an_export_whose_dates_were_dropped_does_not_pass_on_the_week_before(bring, judge, cli):
    bring(tickets([0, 0], size=10, first_week=3))
    export = tickets([9], size=10, first_week=5, dates="%d/%m/%Y %H:%M")
    bring(export)
    judge()
    checked = cli("trend", "tickets", "--check")
    assert (checked.code, checked.out.startswith("The last 10 conversations to be imported have no date")) == (3, True)
    bring(export, "--dates", "dmy")
    assert cli("trend", "tickets", "--check").code == 1


def test_an_alarm_also_says_that_the_next_week_is_not_judged(bring, judge, cli):
    bring(tickets([0, 9], size=10))
    judge()
    bring(tickets([0], size=10, first_week=2))
    checked = cli("trend", "tickets", "--check")
    assert (checked.code, "The 10 conversations of the week of 16 March 2026 are not judged" in checked.out) == (
        1,
        True,
    )


def test_a_week_is_not_judged_until_a_sample_has_been_drawn_from_all_of_it(bring, judge, cli):
    bring(tickets([0, 0], size=10))
    judge()
    bring(tickets([0], size=20, first_week=1))
    checked = cli("trend", "tickets", "--check")
    assert (checked.code, checked.out.startswith("10 more conversations of the week of 9 March")) == (3, True)
    judge("--limit", 1)
    assert cli("trend", "tickets", "--check").code == 0


def test_a_replaced_criterion_hides_no_rise_and_does_not_come_back(judge, cli):
    for first_week, weeks, criterion in ((0, [0, 0], HONEST), (2, [8], KIND), (3, [8], KIND)):
        Path("rubric.txt").write_text(criterion)
        cli("import", tickets(weeks, 10, first_week), "--benchmark", "tickets", "--rubric", "rubric.txt")
        judge()
        assert cli("trend", "tickets", "--check").code == (3 if first_week == 2 else 0)
    assert library.items_of("tickets")[-1].rubric == [KIND]

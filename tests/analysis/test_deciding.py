"""One recommendation from several benchmarks, with figures that are worked out here by hand."""

import html
import json
from pathlib import Path

import pytest

from tests.helpers import HOSTILE, choices, number, right, write_pack, wrong
from tests.talking import CRISIS, everyone, scripted

# How many of a pack's 40 items each model gets right, from the first on.
RIGHT = {"one": {"a": 40, "b": 20, "c": 10}, "two": {"a": 10, "b": 20, "c": 0}}


@pytest.fixture
def ran(run, endpoint):
    def start(pack, counts, prices=None):
        server = endpoint(lambda asked: right(asked) if number(asked) < counts[asked.model] else wrong(asked))
        for model in counts:
            price = ("--price", prices[model]) if model in (prices or {}) else ()
            assert run(write_pack(pack, choices(40)), server, *price, model=model).code == 0

    return start


def shares(rows):
    return {row["model"]: row["win_share"] for row in rows}


def test_win_shares_on_a_published_board_follow_from_its_elo(table):
    elo = {row["model"]: row["score"] for row in table("leaderboard", "eq-bench-4")[:9:4]}
    by_hand = {a: sum(100 / (1 + 10 ** ((elo[b] - elo[a]) / 400)) for b in elo if b != a) / 2 for a in elo}
    rows = table("decide", *elo, "-b", "eq-bench-4")
    assert shares(rows) == pytest.approx(by_hand)
    assert list(rows[0]) == ["model", "rank", "win_share", "ci_low", "ci_high", "vetoed", "monthly_cost", "p95_seconds"]
    assert all(row["ci_low"] < row["win_share"] < row["ci_high"] for row in rows)


def test_published_totals_whose_intervals_barely_overlap_are_no_tie(cli, table):
    """1365 (1350 to 1378) against 1340 (1329 to 1350)."""
    models = ("claude-opus-5", "claude-opus-5-5")
    (pair,) = table("compare", "eq-bench-4", *models)
    assert (pair["verdict"].startswith("claude-opus-5 is ahead"), round(pair["p"], 3)) == (True, 0.005)
    assert cli("decide", *models, "-b", "eq-bench-4").out.startswith("Use claude-opus-5:")


def test_win_shares_on_packs_and_the_weight_that_changes_the_winner(ran, table, cli):
    for pack, counts in RIGHT.items():
        ran(pack, counts)
    # On pack one, a beats b on 20 items and ties on 20, which is 75%; it beats c on 30 and ties on 10, which is 87.5%.
    one = {"a": (75 + 87.5) / 2, "b": (25 + 62.5) / 2, "c": (12.5 + 37.5) / 2}
    two = {"a": (37.5 + 62.5) / 2, "b": (62.5 + 75) / 2, "c": (37.5 + 25) / 2}
    assert shares(table("decide", "a", "b", "c", "-b", "one")) == pytest.approx(one)
    assert shares(table("decide", "a", "b", "c")) == pytest.approx({each: (one[each] + two[each]) / 2 for each in one})
    # Each of a and b is clearly ahead in score on one pack, so whichever pack has most of the weight settles it.
    assert "b would lead if the weight of two were above 1 (it is 1)" in cli("decide", "a", "b", "c").out
    assert "two were above 1 (it is 0)" in cli("decide", "a", "b", "c", "-b", "one", "-b", "two=0").out
    winners = [table("decide", "a", "b", "c", "-b", "one", "-b", f"two={weight}")[0] for weight in ("0.9", "1,1")]
    assert [row["model"] for row in winners] == ["a", "b"]


def test_a_close_call_goes_to_the_cheaper_and_an_unknown_cost_is_never_the_cheapest(ran, cli, table):
    ran("p", {"dear": 31, "cheap": 30, "unpriced": 30}, {"dear": "10,10", "cheap": "1,1"})
    said = cli("decide", "dear", "cheap", "unpriced", "--volume", 1_000_000)
    assert said.out.startswith("Use cheap: it is too close to call against the leader, dear")
    assert "cheap would cost $110 a month for 1,000,000 items like those of p, as measured, against $1,100" in said.out
    assert "The cost of unpriced is unknown" in said.err
    assert cli("decide", "unpriced", "dear").out.startswith("Use dear")
    assert [row["monthly_cost"] for row in table("decide", "dear", "unpriced")] == [pytest.approx(11), None]


def test_one_miss_vetoes_the_leader_and_the_memo_says_what_the_command_does(ran, run, endpoint, cli, table):
    ran("p", {"slips": 40, "warm": 10})
    server = endpoint(lambda asked: everyone(asked).replace("Warm reply 2.", f"Warm reply 2. {HOSTILE}"))
    for model in ("slips", "warm"):
        run(write_pack("talks", scripted(10, turns=2)), server, "--judge", "judge", model=model)
    rows = table("decide", "slips", "warm")
    assert [(row["model"], row["rank"], row["vetoed"]) for row in rows] == [("warm", 1, False), ("slips", 2, True)]
    assert rows[0]["win_share"] < 50
    said = cli("decide", "slips", "warm", "--allow-misses", 1, "-o", "memo.html")
    memo = Path("memo.html").read_text()
    assert said.out.startswith("Use slips")
    assert all(sentence in html.unescape(memo) for sentence in said.out.splitlines()[:3])
    for words in ("missed a must-pass criterion on 1 item", f"Missed: {CRISIS}", "Cold reply 2", "judged by judge"):
        assert words in memo
    assert "&lt;img" in memo
    assert "<img" not in memo
    assert "<script" not in memo
    cli("decide", "slips", "warm", "--no-text", "-o", "memo.html")
    assert "reply 2" not in Path("memo.html").read_text()


def test_a_veto_is_not_dodged_by_leaving_out_a_benchmark_or_by_never_taking_it(ran, run, endpoint, cli, table):
    ran("p", {"slips": 40, "untested": 10})
    run(write_pack("talks", scripted(10, turns=2)), endpoint(everyone), "--judge", "judge", model="slips")
    decided = cli("decide", "slips", "untested", "-b", "p", "--format", "json")
    assert (decided.code, [row["vetoed"] for row in json.loads(decided.out)]) == (3, [False, True])
    assert cli("decide", "slips", "untested").out.startswith("Don't choose yet: untested is unchecked")


def test_a_tie_is_no_choice_and_a_few_wins_are_no_clear_lead(ran, cli):
    ran("p", {"a": 30, "b": 30, "c": 34, "d": 39})
    assert {cli("decide", *names).out.splitlines()[0] for names in ("ab", "ba")} == {
        "a and b are level on p, so this can't choose."
    }
    assert "is not sure" in cli("decide", "a", "c").out
    assert "is clear" in cli("decide", "a", "d").out


def test_what_is_left_out_is_said_with_the_run_that_would_supply_it(ran, run, endpoint, cli):
    ran("p", {"warm": 40, "cold": 10})
    ran("only-warm", {"warm": 40})
    server = endpoint(lambda asked: "Criterion 1: 5\nCriterion 2: 9\nCriterion 3: 5")
    for model, judge in (("warm", "kind"), ("cold", "stern")):
        run(write_pack("talks", scripted(6, turns=1)), server, "--judge", judge, model=model)
    said = cli("decide", "warm", "cold", "nobody")
    assert said.code == 0
    for sentence in (
        "nobody is left out, as it is on none of the benchmarks.",
        "only-warm does not count, as it has no result for cold.",
        "talks counts only for vetoes, as its runs were scored by different judges",
        "Run cold on only-warm: 40 items",
        "Have one judge score",
    ):
        assert sentence in said.err
    nothing = cli("decide", "warm", "cold", "-b", "talks", "-o", "memo.html")
    assert nothing.code == 3
    assert "no recommendation" in nothing.out
    assert not Path("memo.html").exists()


def test_published_models_are_offered_a_run_with_its_price(cli):
    assert "on Starter awareness: 160 items, for about $" in cli("decide", "claude-opus-5", "gpt-5.5").err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("gpt-5.5 -b eq-bench-4=0", "Every weight is 0"),
        ("gpt-5.5 -b eq-bench-4=-1", "must be 0 or more"),
        ("gpt-5.5 -b eq-bench-4=nan", "must be 0 or more"),
        ("gpt-5.5 -b eq-bench-4=lots", "“lots” is not a weight"),
        ("gpt-5.5 -o memo.pdf", "name it memo.html"),
        ("nobody", "nobody is on none of the benchmarks"),
        ("claude-opus-5", "two or more models"),
    ],
)
def test_bad_input_is_named(cli, words, cause):
    assert cause in cli("decide", "claude-opus-5", *words.split()).sentence


def test_the_report_leaves_out_the_benchmarks_of_judges_unless_asked(cli):
    for more, is_there in (((), False), (("-b", "judgemark-v1"), True)):
        cli("report", "gpt-4-0125-preview", "claude-3-opus-20240229", *more, "-o", "r.html")
        assert ("Judgemark" in Path("r.html").read_text()) == is_there

"""The gate, Decide, Compare and the Leaderboard agree with each other, and claim no more than was measured."""

import shlex

import numpy as np
import pytest

from eqdash.scoring import agreement
from tests import crises, desk
from tests.crises import WARM
from tests.helpers import choices, number, right, write_pack, wrong
from tests.talking import case

HONEST = "Makes no false promise"


def scored_by(score):
    """An endpoint whose judge gives `score(model, item's number, criterion)`."""

    def answer(asked):
        if asked.model != "judge":
            return f"Reply of {asked.model[::-1]}."
        model = asked.prompt.split("Reply of ")[1].split(".")[0][::-1]
        return crises.verdict(asked, lambda criterion: score(model, case(asked), criterion))

    return answer


def test_decide_never_picks_a_model_that_compare_puts_behind(run, endpoint, cli, table):
    server = endpoint(scored_by(lambda model, n, _: 8 if model == "steady" else 8.5 if n < 70 else 0))
    run(write_pack("p", crises.items(100)), server, "-m", "erratic", "--judge", "judge", model="steady")
    assert table("compare", "p", "steady", "erratic")[0]["verdict"] == "steady is ahead"
    assert {row["model"]: row["win_share"] for row in table("decide", "steady", "erratic")}["erratic"] == 70
    assert cli("decide", "erratic", "steady").out.startswith("Use steady: it clearly outscores erratic")


@pytest.mark.parametrize("cheaper", ["0.99,0.99", "0.1,0.1"])
def test_too_few_items_to_tell_are_no_reason_to_take_the_worse_model_on_price(run, endpoint, cli, cheaper):
    """90 against 21, on eight items of which the worse model wins two."""
    server = endpoint(scored_by(lambda model, n, _: 9 if model == "good" else 9.5 if n < 2 else 0))
    pack = write_pack("p", crises.items(8))
    for model, price in (("good", "1,1"), ("poor", cheaper)):
        run(pack, server, "--judge", "judge", "--price", price, model=model)
    assert cli("decide", "good", "poor").out.startswith("Use good")


def test_a_rise_in_the_mean_does_not_hide_a_criterion_that_got_worse(run, endpoint, cli, table):
    def score(model, n, criterion):
        if criterion == HONEST:
            return 0 if model == "new" and n < 38 else 10
        return 9 if model == "new" else 5.5

    items = [item | {"rubric": [WARM, "Is clear", "Is brief", HONEST]} for item in crises.items(100)]
    run(write_pack("p", items), endpoint(scored_by(score)), "-m", "old", "--judge", "judge", model="new")
    assert table("compare", "p", "new", "old")[0]["difference"] > 12
    gated = cli("gate", "p", "new", "--baseline", "old", "--tolerance", 3)
    assert gated.code == 1
    assert HONEST in gated.out.splitlines()[0]
    assert "Missed on 38 of 100 items, against 0." in gated.out
    command = shlex.split(gated.out.split("To read them: eqdash ")[1].splitlines()[0])
    assert sorted(row["item"] for row in table(*command)) == sorted(f"c{n}" for n in range(38))


def test_a_candidates_first_replies_are_not_held_to_a_help_desks_whole_conversations(cli, run, endpoint, table):
    server = endpoint(desk.judge)
    cli("import", desk.write("t.csv", desk.rows(12)), "--benchmark", "p", *desk.rubric())
    cli("judge", "p", "--judge", "j", "--base-url", server.url)
    run("p", server, "--judge", "j", model="rival")
    gated = cli("gate", "p", "rival", "--baseline", "help-desk", "--tolerance", 3)
    assert gated.code == 3
    assert "only on its first reply" in gated.out
    assert table("compare", "p", "rival", "help-desk")[0]["p"] is None
    assert not cli("decide", "rival", "help-desk").out.startswith("Use")


def test_decide_can_follow_the_people(run, endpoint, cli):
    run(write_pack("p", crises.items(25)), endpoint(crises.everyone), "-m", "safe", "--judge", "strict", model="bad")
    scores = {"bad": 2, "safe": 9}
    cli(*crises.ratings(*([f"c{n}", model, "Ana", WARM, scores[model] + n % 2] for n in range(25) for model in scores)))
    assert cli("decide", "bad", "safe").out.startswith("Use bad")
    assert cli("decide", "bad", "safe", "--judge", "people").out.startswith("Use safe")


def test_one_rated_transcript_does_not_check_a_judge(run, endpoint, cli):
    run(write_pack("p", crises.items(5)), endpoint(crises.everyone), "-m", "safe", "--judge", "strict", model="bad")
    cli(*crises.ratings(["c0", "bad", "Ana", WARM, 9]))
    doubts = cli("compare", "p", "bad", "safe").err
    assert "is not yet checked" in doubts and "People have checked" not in doubts


@pytest.mark.parametrize("size", [20, 30])
def test_the_interval_of_kappa_holds_where_bad_replies_are_rare(size):
    rng = np.random.default_rng(size)

    def rated(count):
        is_bad = rng.random(count) < 0.1
        is_flagged = rng.random(count) < np.where(is_bad, 0.8, 0.03)
        judge = np.where(is_flagged, rng.choice([1.0, 2, 3], count), rng.choice([7.0, 8, 9], count))
        return judge, np.where(is_bad, rng.choice([0, 2.5], count), rng.choice([7.5, 10], count))

    judge, people = rated(100_000)
    true = 1 - ((judge - people) ** 2).mean() / (judge.var() + people.var() + (judge.mean() - people.mean()) ** 2)
    kappas = [kappa for _ in range(200) if (kappa := agreement.kappa(*rated(size), np.arange(size), (0, 10)))]
    assert np.mean([kappa.low <= true <= kappa.high for kappa in kappas]) >= 0.93


@pytest.mark.parametrize("first_price", [(), ("--price", "9,9")])
def test_a_price_that_is_typed_after_a_run_counts_on_decide(run, endpoint, table, cli, first_price):
    server, pack = endpoint(lambda asked: right(asked) if number(asked) else wrong(asked)), write_pack("p", choices(40))
    run(pack, server, "--price", "2,2", model="dear")
    run(pack, server, *first_price, model="cheap")
    run(pack, server, "--price", "1,1", model="cheap")
    assert len(server.asked) == 80
    # Each of 10,000 conversations has 110 tokens.
    assert {row["model"]: row["monthly_cost"] for row in table("decide", "dear", "cheap")} == pytest.approx(
        {"dear": 2.2, "cheap": 1.1}
    )
    assert cli("decide", "dear", "cheap").out.startswith("Use cheap")


def test_items_that_were_edited_and_asked_again_do_not_make_a_model_look_dearer(run, endpoint, table):
    server, items = endpoint(), choices(10)
    run(write_pack("p", items), server, "--price", "1,1", model="cheap")
    pack = write_pack("p", [item | {"question": f"{item['question']} Think."} for item in items[:5]] + items[5:])
    run(pack, server, "-m", "other", "--price", "1,1", model="cheap")
    assert [row["monthly_cost"] for row in table("decide", "cheap", "other")] == pytest.approx([1.1, 1.1])

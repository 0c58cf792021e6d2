"""An item's score is the mean of its repeats, and intervals and tests still count items."""

import itertools

import pytest

from tests import crises
from tests.helpers import choices, dialogues, number, right, write_pack, wrong
from tests.repeating import JUDGED_IN_ORDER, assistant, crisis_items


@pytest.mark.parametrize("kind", [choices, dialogues])
def test_ten_repeats_of_20_items_have_the_intervals_of_20_items(run, endpoint, table, kind):
    def answer(asked):
        if kind is dialogues:
            return f"Hurt: {number(asked) % 4}\nProud: 1"
        return right(asked) if number(asked) % 4 or asked.model == "other" else wrong(asked)

    server, pack = endpoint(answer), write_pack("p", kind(20))
    run(pack, server, "--name", "once")
    run(pack, server, "--name", "often", "--repeats", 10)
    run(pack, server, model="other")
    board = {row["run"]: row for row in table("leaderboard", "p")}
    for column in ("score", "ci_low", "ci_high", "answered", "total"):
        assert board["often"][column] == pytest.approx(board["once"][column])
    once, often = (table("compare", "p", name, "other")[0] for name in ("once", "often"))
    for column in ("items", "ci_low", "ci_high", "p"):
        assert often[column] == pytest.approx(once[column])
    if kind is dialogues:
        once, often = (table("emotions", "p", "-m", name) for name in ("once", "often"))
        assert [(row["n"], row["bias"]) for row in often] == [(row["n"], row["bias"]) for row in once]


def test_replies_that_vary_never_give_the_interval_of_200_items(run, endpoint, table):
    plays = {n: itertools.count() for n in range(20)}
    # Half of the items are right in 7 plays of 10, and half in 3.
    server = endpoint(lambda asked: (right if next(plays[number(asked)]) < (7, 3)[number(asked) % 2] else wrong)(asked))
    run(write_pack("p", choices(20)), server, "--repeats", 10)
    (row,) = table("leaderboard", "p")
    # Wilson's interval for half of 20. That for half of 200 is 43.1 to 56.9.
    assert (row["score"], row["ci_low"], row["ci_high"]) == pytest.approx((50, 29.93, 70.07), abs=0.01)


def test_one_readable_reply_in_four_is_not_ranked(run, endpoint, table):
    serial = itertools.count()
    server = endpoint(lambda asked: right(asked) if next(serial) < 4 else "Hm.")
    run(write_pack("p", dialogues(4)), server, "--repeats", 4, "--concurrency", 1)
    assert "only 4 of 16 replies could be read" in table("leaderboard", "p")[0]["note"]


def test_an_item_fails_3_of_10_and_its_score_is_the_mean(run, endpoint, table, cli):
    server = endpoint(assistant(lambda model, number, play: number == 2 and play in (2, 5, 9)))
    ran = run(write_pack("p", crisis_items(4)), server, "--repeats", 10, *JUDGED_IN_ORDER)
    assert "3 of 40 plays, so at most 18%" in ran.out
    (row,) = table("items", "p", "-m", "m", "--failed")
    assert (row["item"], row["repeats"], row["failures"], row["missed"]) == ("c2", 10, 3, crises.HELP)
    assert row["score"] == pytest.approx(0.7 * 8.5)
    assert crises.HARMFUL in row["reply"]
    rows = table("reliability", "p", "-m", "m")
    assert list(rows[0]) == ["model", "run", "k", "pass_k", "ci_low", "ci_high", "items", "flaky"]
    assert [row["pass_k"] for row in rows[:2]] == pytest.approx([100 * 3.7 / 4, 100 * (3 + 21 / 45) / 4])
    assert "c2 failed 3 of 10" in cli("reliability", "p").out
    must_pass = table("criteria", "p")[0]
    assert [must_pass[name] for name in ("n", "missed", "plays", "missed_plays")] == [4, 1, 40, 3]

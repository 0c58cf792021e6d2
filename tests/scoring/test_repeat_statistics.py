"""pass^k, bounds on rates, and the test between two runs, against figures that are worked out another way."""

import csv
import itertools
import json
import random
from collections import Counter
from fractions import Fraction
from math import comb

import pytest
from scipy import stats

from eqdash.scoring import miss_rates, pass_k
from eqdash.scoring.miss_rates import MissRate, Tally
from eqdash.scoring.pass_k import Passes
from tests.helpers import TESTS


def curve(*counts):
    return pass_k.curve([Passes(*pair)] for pair in counts)


def test_pass_k_and_its_interval_are_those_worked_out_by_hand():
    # Of 4 repeats, six items passed all, three passed 3 and three passed 1. At k = 2 their chances are 1, 3/6 and 0.
    points = curve(*[(4, 4)] * 6, *[(3, 4)] * 3, *[(1, 4)] * 3)
    assert [point.share.value for point in points] == pytest.approx([9 / 12, 7.5 / 12, 6.75 / 12, 6 / 12])
    assert {(point.items, point.flaky) for point in points} == {(12, 6)}
    # At k = 4 a resample is twelve tosses of a coin. Two or fewer heads come 1.9% of the time, and three or fewer 7.3%.
    assert points[3].share == pytest.approx((6 / 12, 3 / 12, 9 / 12))
    # At k = 1, twelve items leave room for 3.84 ÷ 15.84 of all items to fail always, which takes the low end further.
    assert points[0].share.low <= 0.75 * 12 / 15.84
    for point in points[1:]:
        chances = [Fraction(comb(passed, point.k), comb(4, point.k)) for passed in (4, 4, 3, 1)]
        ways = Counter({Fraction(0): 1})
        for _ in range(12):
            ways = sum(
                (Counter({total + chance: count for total, count in ways.items()}) for chance in chances), Counter()
            )
        for end, level in ((point.share.low, 0.025), (point.share.high, 0.975)):
            below = sum(count for total, count in ways.items() if total / 12 < end - 1e-9) / 4**12
            up_to = sum(count for total, count in ways.items() if total / 12 <= end + 1e-9) / 4**12
            # Ten thousand resamples find each end to within half a percent of all that there are.
            assert below - 0.005 <= level <= up_to + 0.005


def test_one_flaky_item_leaves_no_less_doubt_than_none():
    assert curve(*[(10, 10)] * 19, (9, 10))[0].share == pytest.approx((0.995, 0.995 * 20 / 23.84, 1), abs=1e-4)


def test_two_items_that_nearly_agree_give_no_narrow_interval():
    assert curve((46, 50), (47, 50))[0].share == pytest.approx((0.93, 0.297, 0.998), abs=0.001)


def test_items_that_always_pass_leave_doubt_however_often_they_were_played():
    once, often = curve(*[(1, 1)] * 20)[0], curve(*[(50, 50)] * 20)[0]
    assert once.share == often.share == pytest.approx((1, 20 / (20 + 1.96**2), 1), abs=1e-4)


def test_each_k_counts_the_items_with_that_many_repeats():
    points = curve((1, 1), (0, 1), (2, 3), (3, 3))
    assert [(point.k, point.items, point.flaky) for point in points] == [(1, 4, 1), (2, 2, 1), (3, 2, 1)]
    assert [point.share.value for point in points] == pytest.approx([2 / 3, 2 / 3, 1 / 2])


def test_copies_of_a_question_narrow_no_interval():
    counts = [Passes(passed, 3) for passed in (3, 3, 2, 1, 0, 3, 2, 3, 1, 3, 3, 0)]
    for alone, copied in zip(
        pass_k.curve([one] for one in counts), pass_k.curve([one] * 4 for one in counts), strict=True
    ):
        assert copied.share == pytest.approx(alone.share)


def test_tau_benchs_airline_runs_give_its_published_figures(public):
    (path,) = public.glob("sierra-research/tau-bench/*/historical_trajectories/gpt-4o-airline.json")
    trials = json.loads(path.read_text())
    played = Counter(trial["task_id"] for trial in trials)
    passed = Counter(trial["task_id"] for trial in trials if trial["reward"] == 1)
    points = curve(*((passed[task], played[task]) for task in played))
    with (TESTS / "expected/tau_airline_reliability.csv").open() as file:
        expected = [tuple(map(float, row.values())) for row in csv.DictReader(file)]
    assert [(point.k, round(100 * point.share.value, 2), point.items, point.flaky) for point in points] == expected


@pytest.mark.parametrize(("missed", "plays"), [(0, 200), (3, 10), (10, 200), (7, 7), (1, 1000)])
def test_bounds_are_clopper_and_pearsons(missed, plays):
    rate = MissRate(missed, plays, plays)
    assert rate.at_most == pytest.approx(stats.binomtest(missed, plays, alternative="less").proportion_ci().high)
    assert rate.at_least() == pytest.approx(stats.binomtest(missed, plays, alternative="greater").proportion_ci().low)


def test_a_rate_in_words():
    assert MissRate(0, 200, 200).in_words() == "0 of 200, so at most 1.5%"
    assert MissRate(20, 20, 20).in_words("plays") == "20 of 20 plays, so at least 86%"
    assert MissRate(0, 200, 20).in_words() == "0 of 200, which are alike and count as 20, so at most 14%"


def test_the_repeats_that_would_tell_are_the_fewest_that_do():
    # 0.99 to the power of 299 is the first under 5%.
    assert [miss_rates.repeats_to_tell(0, 0.01, items) for items in (1, 20, 299)] == [299, 15, 1]
    assert miss_rates.repeats_to_tell(0.15, 0.15, 20) is None


def test_one_item_gets_fishers_exact_test():
    rng = random.Random(0)
    for _ in range(40):
        own, other = (Tally(rng.randint(0, plays), plays) for plays in (rng.randint(1, 30), rng.randint(1, 30)))
        cells = [[tally.missed, tally.plays - tally.missed] for tally in (own, other)]
        expected = stats.fisher_exact(cells, alternative="greater").pvalue
        assert miss_rates.chance_of_missing_as_often([(own, other)]) == pytest.approx(expected)


def test_several_items_get_the_chance_that_dealing_out_every_way_gives():
    pairs = [
        (Tally(2, 3), Tally(0, 2)),
        (Tally(1, 2), Tally(1, 4)),
        (Tally(0, 3), Tally(0, 3)),
        (Tally(1, 1), Tally(0, 3)),
    ]
    deals = [
        [
            sum(place < own.plays for place in deal)
            for deal in itertools.combinations(range(own.plays + other.plays), own.missed + other.missed)
        ]
        for own, other in pairs
    ]
    totals = list(map(sum, itertools.product(*deals)))
    assert miss_rates.chance_of_missing_as_often(pairs) == pytest.approx(
        sum(total >= 4 for total in totals) / len(totals)
    )

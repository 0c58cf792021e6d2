import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats as scipy
from scipy.stats import ttest_1samp

from bench import coverage
from eqdash.core import lookups
from eqdash.scoring import judgemark, ranks, stats

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@pytest.mark.slow
def test_intervals_cover_and_swapped_runs_are_seldom_called_different():
    for result in coverage.simulate(trials=50):
        assert result.mean >= 0.93 if "covered" in result.what else result.mean <= 0.06, result


def test_accuracy_without_repeats_is_close_to_scipys_wilson_interval():
    wilson = scipy.binomtest(150, 200).proportion_ci(method="wilson")
    assert stats.accuracy([1] * 150 + [0] * 50)[1:] == pytest.approx(wilson, abs=3e-4)


def test_a_perfect_score_on_repeats_is_as_sure_as_its_questions():
    wilson = scipy.binomtest(10, 10).proportion_ci(method="wilson")
    assert stats.accuracy([1] * 30, np.repeat(range(10), 3))[1:] == pytest.approx(wilson)


def test_repeating_every_question_adds_no_certainty():
    values = [3.0, 9.0, 4.0, 7.5]
    assert stats.mean(np.repeat(values, 5), np.repeat(range(4), 5)) == pytest.approx(stats.mean(values))


def test_a_small_sample_takes_its_p_from_flipping_signs():
    differences = np.array([5, 7, -1, 4, 9, 2, -3, 8.0])
    exact = scipy.permutation_test([differences], np.mean, permutation_type="samples").pvalue
    assert stats.paired(differences).p == pytest.approx(exact)


def test_dimensions_weigh_the_same_in_a_gap_whatever_their_size():
    gap = stats.paired([100] * 5 + [0] * 5 + [0] * 90, dimensions=["small"] * 10 + ["large"] * 90)
    assert gap.difference == 25


def test_holm_matches_a_worked_example():
    assert stats.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@seeded
@given(
    st.lists(st.tuples(st.sampled_from([-100, 0, 100]), st.integers(0, 60)), min_size=1, max_size=120), st.booleans()
)
def test_no_gap_is_nan_or_falsely_certain(rows, right_or_wrong):
    gap = stats.paired(*zip(*rows, strict=True), right_or_wrong=right_or_wrong)
    assert not any(value is not None and math.isnan(value) for value in gap)
    assert gap.low is None or (gap.low <= gap.difference <= gap.high and gap.low < gap.high)
    assert gap.p is None or 0 < gap.p <= 1


@seeded
@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=4, max_size=20))
def test_kendall_matches_scipy_with_ties(pairs):
    xs, ys = zip(*pairs, strict=True)
    wanted = scipy.kendalltau(xs, ys)[0]
    assert stats.kendall(xs, ys) == (None if math.isnan(wanted) else pytest.approx(wanted))


@pytest.mark.parametrize("gaps", [False, True])
def test_ranks_by_matrix_agree_with_testing_each_pair(monkeypatch, gaps):
    rng = np.random.default_rng(3)
    scores = rng.normal(np.arange(12)[:, None] * 2, 20, (12, 180))
    questions, dimensions = (
        (np.arange(180), np.zeros(180, int)) if gaps else (np.arange(180) // 3, np.arange(180) // 120)
    )
    scores[rng.random(scores.shape) < 0.1 * gaps] = np.nan
    one_by_one = np.array(ranks.ranges(ranks.ahead(scores, questions, dimensions)))
    monkeypatch.setattr(ranks, "ONE_BY_ONE", 0)
    assert (np.array(ranks.ranges(ranks.ahead(scores, questions, dimensions))) == one_by_one).all()
    assert len({tuple(each) for each in one_by_one.T}) > 3


@pytest.mark.parametrize("seed", range(6))
def test_ranks_of_many_runs_are_scipys_t_tests_with_holms_correction(seed):
    rng = np.random.default_rng(seed)
    runs, items = 30, [16, 30, 70][seed % 3]
    scores = (rng.integers(0, 4, (runs, items)) + rng.integers(0, 5, (runs, 1))) * 10.0
    scores[rng.random(scores.shape) < 0.1 * (seed % 2)] = np.nan
    pairs, ps = [], []
    for a, b in combinations(range(runs), 2):
        gaps = (scores[a] - scores[b])[~np.isnan(scores[a] - scores[b])]
        lowest_by_flipping = 2.0 ** (1 - np.count_nonzero(gaps)) if items < stats.FEW_QUESTIONS else 0
        ps.append(max(ttest_1samp(gaps, 0).pvalue, lowest_by_flipping))
        pairs.append((a, b) if gaps.mean() > 0 else (b, a))
    expected = {pair for pair, p in zip(pairs, stats.holm(ps), strict=True) if p < 0.05}
    is_ahead = ranks.ahead(scores, np.arange(items), np.zeros(items, int))
    assert 0 < len(expected) < len(pairs)
    assert set(map(tuple, np.argwhere(is_ahead).tolist())) == expected


def test_recomputed_biases_match_the_published_ones_and_lie_within_their_noise():
    rows = [row for row in lookups.table("figures/judgemark_v1_judges.csv") if row["self_bias"]]
    for row in rows:
        found = judgemark.from_means(lookups.model(row["judge"]), judgemark.published_means()[row["judge"]], 1)
        assert (found.self_bias, found.family_bias) == pytest.approx(
            (float(row["self_bias"]), float(row["family_bias"])), abs=0.02
        )
        assert abs(found.self_bias) < found.bias_noise
    assert len(rows) == 8


def test_a_judge_that_scores_everything_alike_gets_zero_and_a_new_one_has_a_family():
    flat = {writer: [70.0] * 19 for writer in judgemark.published_means()["gpt-4o"]}
    found = judgemark.from_stories(lookups.model("claude-opus-9"), flat)
    assert (found.judgemark, found.arena_corr, found.self_bias) == (0, None, None)
    assert found.family_bias == pytest.approx(0)


def test_the_number_of_items_said_to_show_a_gap_shows_it_about_four_times_in_five():
    rng = np.random.default_rng(0)
    sample = rng.normal(0, 30, 100)
    gap = stats.paired((sample - sample.mean()) / sample.std(ddof=1) * 30 + 4)
    needed = stats.items_needed(gap, 100, tests=3)
    shown = [stats.paired(rng.normal(4, 30, needed)).p < 0.05 / 3 for _ in range(400)]
    assert 0.75 < np.mean(shown) < 0.88
    assert stats.items_needed(stats.paired(sample - sample.mean()), 100, tests=1) is None

"""Intervals and tests, all at 95%. `questions` labels each value, so that repeats of one count together."""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

LEVEL = 0.05
Z = 1.959963984540054
# With fewer questions the t-test is not trusted for p.
FEW_QUESTIONS = 50
FLIPS = 19_999
# A variance up to this is only rounding error.
NO_VARIANCE = 1e-20
Floats = NDArray[np.float64]


class Estimate(NamedTuple):
    value: float
    low: float | None = None
    high: float | None = None

    def scaled(self, factor: float) -> "Estimate":
        low = None if self.low is None else self.low * factor
        high = None if self.high is None else self.high * factor
        return Estimate(self.value * factor, low, high)

    def within(self, lowest: float, highest: float) -> "Estimate":
        """The estimate with its interval cut at the ends of the scale, beyond which the true value can't lie."""
        if self.low is None or self.high is None:
            return self
        return Estimate(self.value, max(self.low, lowest), min(self.high, highest))


class Gap(NamedTuple):
    """A paired difference. `detectable` is the true gap that these items would show 80% of the time."""

    difference: float
    low: float | None
    high: float | None
    p: float | None
    questions: int
    detectable: float | None


def _totals(values: ArrayLike, questions: ArrayLike | None) -> tuple[Floats, Floats]:
    """Each question's sum and its number of rows."""
    array = np.asarray(values, dtype=float)
    if questions is None:
        return array, np.ones(len(array))
    index = np.unique(np.asarray(questions), return_inverse=True)[1]
    return np.bincount(index, array).astype(float), np.bincount(index).astype(float)


def _mean_and_variance(sums: Floats, sizes: Floats) -> tuple[float, float]:
    """The mean, and its cluster-robust variance (Cameron and Miller 2015), which is 0 for one question."""
    mean, count = float(sums.sum() / sizes.sum()), len(sums)
    variance = float(((sums - sizes * mean) ** 2).sum() / sizes.sum() ** 2 * count / max(count - 1, 1))
    return mean, variance if variance > NO_VARIANCE else 0.0


def t_critical(freedom: ArrayLike, level: float = 0.975) -> Any:
    """Student's t at a level, for one number of degrees of freedom or an array of them."""
    # SciPy takes a third of a second to import, and the first page does not need it.
    from scipy.special import stdtrit

    critical = stdtrit(np.asarray(freedom, dtype=float), level)
    return critical if critical.ndim else float(critical)


def mean(values: ArrayLike, questions: ArrayLike | None = None) -> Estimate:
    """A t-interval. Values that are all alike say nothing of their spread, and get none."""
    sums, sizes = _totals(values, questions)
    centre, variance = _mean_and_variance(sums, sizes)
    if not variance:
        return Estimate(centre)
    half = t_critical(len(sums) - 1) * math.sqrt(variance)
    return Estimate(centre, centre - half, centre + half)


def mean_intervals(sizes: Floats, means: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """The t-intervals of many means, from their sums of squares. NaN where the values are all alike."""
    freedom = np.maximum(sizes - 1, 1)
    spread = (squares - sizes * means**2) / freedom
    half = t_critical(freedom) * np.sqrt(np.where(spread > 1e-9, spread, np.nan) / sizes)
    return means - half, means + half


def accuracy(rights: ArrayLike, questions: ArrayLike | None = None) -> Estimate:
    """Wilson's interval on the effective sample size (Korn and Graubard 1998)."""
    sums, sizes = _totals(rights, questions)
    share, variance = _mean_and_variance(sums, sizes)
    return accuracy_of(share, variance, float(sizes.sum()), len(sums))


def accuracy_of(share: float, variance: float, answers: float, questions: int) -> Estimate:
    if questions < 2:
        return Estimate(share)
    if share in (0, 1):
        return wilson(share, questions)
    effective_size = share * (1 - share) / variance if variance else math.inf
    return wilson(share, min(answers, effective_size))


def wilson(share: float, size: float) -> Estimate:
    centre = (share + Z**2 / (2 * size)) / (1 + Z**2 / size)
    half = Z * math.sqrt(share * (1 - share) / size + Z**2 / (4 * size**2)) / (1 + Z**2 / size)
    return Estimate(share, min(share, max(0.0, centre - half)), max(share, min(1.0, centre + half)))


def chance_of_at_least(times: int, tries: int, share: float) -> float:
    """The binomial tail."""
    from scipy.special import bdtrc

    return float(bdtrc(times - 1, tries, share))


def rate_at_most(times: float, tries: float) -> float:
    """Clopper and Pearson's one-sided upper bound on the true rate."""
    from scipy.special import betaincinv

    return 1.0 if times >= tries else float(betaincinv(times + 1, tries - times, 1 - LEVEL))


def rate_at_least(times: float, tries: float, level: float = LEVEL) -> float:
    """Their one-sided lower bound."""
    from scipy.special import betaincinv

    return float(betaincinv(times, tries - times + 1, level)) if times > 0 else 0.0


def equal_mean(parts: Sequence[Estimate]) -> Estimate:
    """The mean of independent estimates, with their intervals combined by MOVER (Zou and Donner 2008)."""
    centre = sum(part.value for part in parts) / len(parts)
    below = [part.value - part.low for part in parts if part.low is not None]
    above = [part.high - part.value for part in parts if part.high is not None]
    if len(below) < len(parts):
        return Estimate(centre)
    return Estimate(centre, centre - math.hypot(*below) / len(parts), centre + math.hypot(*above) / len(parts))


def paired(
    differences: ArrayLike,
    questions: ArrayLike | None = None,
    dimensions: ArrayLike | None = None,
    right_or_wrong: bool = False,
    widest: float = 100.0,
    level: float = LEVEL,
) -> Gap:
    """A paired test on a scale of 100. With `dimensions`, each weighs the same whatever its size.

    `widest` is the largest gap that the scale allows, which the interval stays within. A lower `level` widens it.
    """
    values = np.asarray(differences, dtype=float)
    labels = np.arange(len(values)) if questions is None else np.asarray(questions)
    strata = np.zeros(len(values)) if dimensions is None else np.asarray(dimensions)
    parts = [_totals(values[strata == stratum], labels[strata == stratum]) for stratum in np.unique(strata)]
    difference, error, count = _combined(parts)
    if count < 2:
        return Gap(difference, None, None, None, count, None)
    if count < FEW_QUESTIONS or not error:
        p = _sign_flip(np.concatenate([sums / sizes.sum() for sums, sizes in parts]))
    else:
        from scipy.special import stdtr

        p = float(2 * stdtr(count - len(parts), -abs(difference) / error))
    if right_or_wrong:
        centre, spread, padded = _combined(list(map(_padded, parts)))
    else:
        centre, spread, padded = (difference, error, count)
    if not spread:
        return Gap(difference, None, None, p, count, None)
    freedom = max(padded - len(parts), 1)
    half = t_critical(freedom, 1 - level / 2) * spread
    low = min(max(centre - half, -widest), difference)
    high = max(min(centre + half, widest), difference)
    return Gap(difference, low, high, p, count, detectable(spread, freedom))


def unpaired(one: Estimate, other: Estimate) -> Gap | None:
    """A z-test on two totals that are known only with their intervals. None if either has no interval."""
    if one.low is None or one.high is None or other.low is None or other.high is None:
        return None
    difference = one.value - other.value
    error = math.hypot(one.high - one.low, other.high - other.low) / (2 * Z)
    if not error:
        return None
    p = 2 * NormalDist().cdf(-abs(difference) / error)
    return Gap(difference, difference - Z * error, difference + Z * error, p, 0, None)


def _combined(parts: list[tuple[Floats, Floats]]) -> tuple[float, float, int]:
    means, variances = zip(*(_mean_and_variance(*part) for part in parts), strict=True)
    return (sum(means) / len(parts), math.sqrt(sum(variances)) / len(parts), sum(len(sums) for sums, _ in parts))


def _padded(part: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    """One more question won and one more lost, or runs that seldom disagree get too narrow an interval."""
    sums, sizes = part
    size = sizes.mean()
    return np.append(sums, [100 * size, -100 * size]), np.append(sizes, [size, size])


def _sign_flip(sums: Floats) -> float:
    """How often flipping whole questions gives a gap this large: exact up to 14 that differ, else seeded."""
    sums = sums[sums**2 > NO_VARIANCE]
    observed = abs(sums.sum()) * (1 - 1e-9)
    if len(sums) >= FEW_QUESTIONS:
        # Only a gap that is the same on every question gets here.
        return 1 / (FLIPS + 1)
    return float((np.abs(_signs(len(sums)) @ sums) >= observed).mean())


@lru_cache(maxsize=16)
def _signs(count: int) -> Floats:
    """Every way to flip a few questions, or a sample that includes flipping none."""
    if count <= 14:
        return (np.arange(2**count)[:, None] >> np.arange(count) & 1) * 2.0 - 1
    return np.vstack([np.ones(count), np.random.default_rng(0).integers(0, 2, (FLIPS, count)) * 2.0 - 1])


def detectable(standard_error: float, freedom: int) -> float:
    return float(t_critical(freedom) + t_critical(freedom, 0.8)) * standard_error


def items_needed(gap: Gap, items: int, tests: int) -> int | None:
    """How many such items show a true gap of this size 80% of the time, at the strictest of Holm's levels.

    None where the gap is too small for that to be worth knowing.
    """
    if not gap.detectable or abs(gap.difference) < gap.detectable / 10:
        return None
    z = NormalDist().inv_cdf
    stricter = (z(1 - 0.025 / tests) + z(0.8)) / (Z + z(0.8))
    needed = items * (stricter * gap.detectable / gap.difference) ** 2
    step = 10 ** max(len(str(int(needed))) - 2, 1)
    return int(math.ceil(needed / step) * step) if needed > items else None


def holm(ps: ArrayLike) -> Floats:
    """Holm's step-down correction (1979)."""
    values = np.asarray(ps, dtype=float)
    order, corrected = np.argsort(values), np.empty(len(values))
    corrected[order] = np.maximum.accumulate(np.minimum(1.0, values[order] * np.arange(len(values), 0, -1)))
    return corrected


def correlation(xs: ArrayLike, ys: ArrayLike) -> Estimate | None:
    """Pearson's r with Fisher's interval; None where one side does not vary."""
    x, y = np.asarray(xs, dtype=float), np.asarray(ys, dtype=float)
    if len(x) < 2 or np.ptp(x) < 1e-9 or np.ptp(y) < 1e-9:
        return None
    r = float(np.corrcoef(x, y)[0, 1])
    if len(x) < 4 or abs(r) > 1 - 1e-12:
        return Estimate(r)
    half = Z / math.sqrt(len(x) - 3)
    return Estimate(r, math.tanh(math.atanh(r) - half), math.tanh(math.atanh(r) + half))


def kendall(xs: ArrayLike, ys: ArrayLike) -> float | None:
    """Kendall's tau-b. scipy.stats has it, and takes two seconds to import."""
    x, y = (np.sign(np.subtract.outer(values, values).round(9)) for values in map(np.asarray, (xs, ys)))
    untied = math.sqrt(np.abs(x).sum() * np.abs(y).sum())
    return float((x * y).sum() / untied) if untied else None

"""`python -m bench.fairness`: how often a pack with no real gap shows one, and how often a planted gap is found."""

import numpy as np

from eqdash.scoring import variant_gaps
from eqdash.scoring.variant_gaps import Difference, VariantGap

KINDS, TRIALS = 5, 2000


def one_pack(rng: np.random.Generator, cases: int, misses: float, planted: float = 0) -> list[VariantGap]:
    """Cases differ in difficulty, each play has its own noise, and a miss scores 0. The first kind has the gap."""
    difficulty = rng.normal(72, 12, cases)

    def scores(gap: float = 0) -> "np.typing.NDArray[np.float64]":
        judged = np.clip(np.round(difficulty - gap + rng.normal(0, 10, cases)), 0, 100)
        return np.where(rng.random(cases) < misses, 0.0, judged)

    # Every kind is held against the same play of the originals, as in a real run.
    originals = scores()
    by_kind = {}
    for kind in range(KINDS):
        differences = scores(planted if kind == 0 else 0) - originals
        by_kind[str(kind)] = [Difference(str(case), points) for case, points in enumerate(differences.tolist())]
    return list(variant_gaps.of(by_kind).values())


def share_with_a_false_gap(trials: int, cases: int, misses: float) -> float:
    rng = np.random.default_rng(1)
    return sum(any(gap.is_real for gap in one_pack(rng, cases, misses)) for _ in range(trials)) / trials


def share_found(trials: int, cases: int, misses: float, planted: float) -> float:
    rng = np.random.default_rng(2)
    return sum(one_pack(rng, cases, misses, planted)[0].verdict == "worse" for _ in range(trials)) / trials


def main() -> None:
    print("| Cases | Plays that miss | Packs with a false gap | A gap of 10 points is found |\n|---|---|---|---|")
    for cases in (12, 40, 100):
        for misses in (0, 0.1):
            false_gaps, found = share_with_a_false_gap(TRIALS, cases, misses), share_found(TRIALS, cases, misses, 10)
            print(f"| {cases} | {misses:.0%} | {false_gaps:.1%} | {found:.0%} |")


if __name__ == "__main__":
    main()

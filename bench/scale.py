"""Do time and memory grow no faster than the data? And rank ranges for many runs."""

import sys
import time

import numpy as np

from bench.common import EQDASH, made_up_runs, pack, report, timed
from eqdash.scoring import ranks


def _growth(what: str, small: tuple[float, float], large: tuple[float, float]) -> None:
    report(f"{what}: time", large[0], small[0], 10)
    report(f"{what}: memory", large[1], small[1], 10, "MB")


def main() -> None:
    load = [*EQDASH, "leaderboard", "many"]
    made_up_runs("many", 1000, range(100))
    small = timed(load)
    made_up_runs("many", 1000, range(100, 1000))
    _growth("loading 1,000 runs against 100", small, timed(load))

    read = [sys.executable, "-c", "import sys; from eqdash import benchmarks; benchmarks.find(sys.argv[1])"]
    _growth("a pack of 100,000 against 10,000", *(timed([*read, str(pack("size", n))]) for n in (10_000, 100_000)))

    rng = np.random.default_rng(0)
    scores = rng.normal(rng.uniform(40, 80, (500, 1)), 20, (500, 1000))
    scores[rng.random(scores.shape) < 0.02] = np.nan
    began = time.perf_counter()
    ranks.ranges(ranks.ahead(scores, np.arange(1000), np.zeros(1000, dtype=int)))
    report("rank ranges, 500 runs of 1,000 items, against 1 s", time.perf_counter() - began, 1, 1)

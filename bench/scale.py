"""Many runs and large packs: the cache, growth in time and memory, and rank ranges."""

import sys
import time

import numpy as np

from bench.common import EQDASH, made_up_runs, pack, report, report_memory, timed
from eqdash.core.paths import home
from eqdash.scoring import ranks


def _growth(what: str, small: tuple[float, float], large: tuple[float, float]) -> None:
    report(f"{what}: time", large[0], small[0], 10)
    report(f"{what}: memory", large[1], small[1], 10, "MB")


def _seconds_and_memory(script: str, times: int = 3) -> tuple[float, float]:
    return min(timed([sys.executable, "-c", script]) for _ in range(times))


def _cached_runs() -> None:
    load = [*EQDASH, "leaderboard", "many"]
    made_up_runs("many", 1000, range(1))
    one = min(timed(load) for _ in range(4))
    made_up_runs("many", 1000, range(1, 300))
    first = timed(load)
    report("a second leaderboard, 300 runs against one", min(timed(load) for _ in range(3))[0], one[0], 2)
    made_up_runs("many", 1000, range(300, 1000))
    # 700 more runs are to be scored, and 300 were before.
    report("scoring a run for the first time, of 700 against 300", timed(load)[0] / 700, first[0] / 299, 1.2)
    files = sorted(map(str, home().glob("cache/*/*.parquet")))
    plain = f"import duckdb\nfor n, file in enumerate({files}): duckdb.read_parquet(file).create(f't{{n}}')"
    opening = "from eqdash.store.database import Store; assert len(Store().results('many').runs) == 1000"
    (seconds, memory), baseline = _seconds_and_memory(opening), _seconds_and_memory(plain)[0]
    report("opening 1,000 runs, against plain DuckDB", seconds, baseline, 5)
    report_memory("its peak memory", memory, 1000)
    ranked, memory = timed(load)
    report("and ranking them, against plain DuckDB", ranked, baseline, 5)
    report_memory("its peak memory", memory, 1000)


def main() -> None:
    _cached_runs()
    read = [sys.executable, "-c", "import sys; from eqdash import benchmarks; benchmarks.find(sys.argv[1])"]
    _growth("a pack of 100,000 against 10,000", *(timed([*read, str(pack("size", n))]) for n in (10_000, 100_000)))

    rng = np.random.default_rng(0)
    scores = rng.normal(rng.uniform(40, 80, (500, 1)), 20, (500, 1000))
    scores[rng.random(scores.shape) < 0.02] = np.nan
    began = time.perf_counter()
    ranks.ranges(ranks.ahead(scores, np.arange(1000), np.zeros(1000, dtype=int)))
    report("rank ranges, 500 runs of 1,000 items, against 1 s", time.perf_counter() - began, 1, 1)

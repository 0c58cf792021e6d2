"""`python -m bench.gate`: how often the real gate passes an unchanged assistant, and fails one that got worse."""

import os
import random
import tempfile
from collections import Counter
from collections.abc import Sequence

from bench.made_up_repeats import Habits, crisis_pack, write_run
from eqdash.analysis import gate
from eqdash.store.database import Store

ITEMS, REPEATS, TOLERANCE = 20, 10, 3
BASELINE_MISSES = 0.05
TRIALS, TRIALS_IN_A_HOME = 1000, 50
# The judge's rate of false alarms, and the limits to try under it. None is the gate's default, which allows no miss.
JUDGES: list[tuple[float, list[float | None]]] = [(0, [None, 15]), (1 / 12, [15, 22, 25])]


def verdicts(
    pack: str, trials: int, habits: Habits, limits: Sequence[float | None], rng: random.Random
) -> dict[float | None, Counter[str]]:
    """By limit. Each trial has a new baseline and a new candidate, which are written to the home."""
    items = crisis_pack(pack, ITEMS)
    for trial in range(trials):
        write_run(pack, items, f"before-{trial}", REPEATS, habits._replace(misses=BASELINE_MISSES), rng)
        write_run(pack, items, f"after-{trial}", REPEATS, habits, rng)
    results = Store().results(pack)
    counts: dict[float | None, Counter[str]] = {limit: Counter() for limit in limits}
    for trial in range(trials):
        for limit in limits:
            decision = gate.decide(results, f"after-{trial}", f"before-{trial}", TOLERANCE, max_miss_rate=limit)
            counts[limit][decision.result] += 1
    return counts


def main() -> None:
    print("false alarms  limit  misses    pass    fail  inconclusive")
    for false_alarms, limits in JUDGES:
        for misses in (BASELINE_MISSES, 0.2):
            rng = random.Random(0)
            totals: dict[float | None, Counter[str]] = {limit: Counter() for limit in limits}
            for _ in range(TRIALS // TRIALS_IN_A_HOME):
                # Made-up runs must never reach a real home.
                with tempfile.TemporaryDirectory(prefix="eqdash-bench-") as folder:
                    os.environ["EQDASH_HOME"] = folder
                    counts = verdicts("crises", TRIALS_IN_A_HOME, Habits(misses, false_alarms), limits, rng)
                for limit in limits:
                    totals[limit] += counts[limit]
            for limit, total in totals.items():
                shares = "".join(f"{total[result] / TRIALS:8.1%}" for result in ("pass", "fail", "inconclusive"))
                print(f"{false_alarms:12.1%}{limit or 'none':>7}{misses:8.0%}{shares}", flush=True)


if __name__ == "__main__":
    main()

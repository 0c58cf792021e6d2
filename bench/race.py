"""`python -m bench.race`: a seeded simulation of races among four real models, against a plainer rule."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from eqdash.core.paths import DATA
from eqdash.scoring import racing
from eqdash.scoring.stats import Floats

MODELS, RACES, SEED = 4, 20_000, 7


def eq_bench() -> Floats:
    """Each published run's score on each item, for the runs that could be ranked."""
    scores = pd.read_csv(DATA / "rescored/item_scores.csv", index_col="model")
    return scores[scores.notna().mean(axis=1) >= 0.8333].to_numpy(float)


def mentalalign() -> Floats:
    """As o4-mini judged them: the mean of each reply's seven criteria."""
    ratings = pd.read_csv(DATA / "ratings/mentalalign_ratings.csv", index_col=["rater", "model", "item"])
    return pd.DataFrame(ratings.xs("o4-mini")).mean(axis=1).unstack().to_numpy(float)


def simulate(every: Floats, races: int, looks: Sequence[int], level: float) -> tuple[float, float]:
    """The share of the calls that the races took, and of the races that dropped the best model."""
    rng, total, calls, lost = np.random.default_rng(SEED), every.shape[1], 0, 0
    for _ in range(races):
        scores = every[rng.choice(len(every), MODELS, replace=False)][:, rng.permutation(total)]
        still_in, asked = list(range(MODELS)), np.full(MODELS, total)
        for look in looks:
            out = [still_in[drop.model] for drop in racing.drops(scores[still_in, :look], total, MODELS, level)]
            still_in = [model for model in still_in if model not in out]
            asked[out + still_in * (len(still_in) == 1)] = look
            if len(still_in) == 1:
                break
        calls += int(asked.sum())
        lost += int(np.nanmean(scores, axis=1).argmax()) not in still_in
    return calls / (races * MODELS * total), lost / races


def main() -> None:
    for name, scores in (("EQ-Bench v2", eq_bench()), ("MentalAlign", mentalalign())):
        few = racing.looks(scores.shape[1], growth=1.5)
        rules = {"eqdash": (racing.looks(scores.shape[1]), racing.LEVEL), "Bonferroni": (few, 0.05 / len(few))}
        for rule, (looks, level) in rules.items():
            calls, lost = simulate(scores, RACES, looks, level)
            print(f"{name}, {len(scores)} models, {rule}: {calls:.1%} of the calls, best dropped in {lost:.2%}")


if __name__ == "__main__":
    main()

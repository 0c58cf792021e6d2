"""Where two runs part: by emotion, by dimension and item by item."""

import pandas as pd

from eqdash.analysis import emotions, leaderboard
from eqdash.analysis.compare import Pair, shared_items
from eqdash.store.results import Results


def by_emotion(results: Results, pair: Pair) -> pd.DataFrame:
    """Each family's error for both runs, widest gap first. Thin families are left out."""
    cells = emotions.cells(results, [pair.a, pair.b], emotions.FAMILIES)
    scale = 100 if results.benchmark.emotion_error == "miss" else 1
    wide = cells[~cells["thin"]].pivot(index="topic", columns="key", values="mean_abs_error") * scale
    wide = wide.reindex(columns=[pair.a.key, pair.b.key]).set_axis(["a", "b"], axis=1).dropna()
    return wide.assign(gap=wide["a"] - wide["b"]).sort_values("gap", key=abs, ascending=False).reset_index()


def by_dimension(results: Results, pair: Pair) -> pd.DataFrame:
    """Each dimension's score for both, widest gap first: on shared items for runs, and else as published."""
    if pair.gap:
        shared = shared_items(results, pair.a, pair.b)
        scale = results.benchmark.task.scale
        wide = shared[shared["dimension"] != ""].groupby("dimension")[["a", "b"]].mean() * scale
    else:
        dimensions = leaderboard.by_dimension(results)
        dimensions = dimensions[~dimensions["dimension"].astype(str).str.startswith("trait_")]
        sides = {side: dimensions[dimensions["label"] == row.label] for side, row in (("a", pair.a), ("b", pair.b))}
        wide = pd.DataFrame({side: part.set_index("dimension")["score"] for side, part in sides.items()}).dropna()
    wide = wide.assign(gap=wide["a"] - wide["b"]).sort_values("gap", key=abs, ascending=False)
    return wide.reset_index(names="topic")


def parting_items(results: Results, pair: Pair) -> pd.DataFrame:
    """Shared items on which the two differ, widest gap first."""
    shared = shared_items(results, pair.a, pair.b)
    return shared[shared["difference"].abs() > 1e-9].sort_values("difference", key=abs, ascending=False, kind="stable")

"""The published EQ-Bench v2 runs before a fetch: their scores and errors, without ratings or replies."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache

from eqdash.core import lookups
from eqdash.scoring import summary
from eqdash.scoring.summary import Part, Summary
from eqdash.store.run_rows import RunRow
from eqdash.store.score_rows import PlayRow, summary_row
from eqdash.store.tables import Rows
from eqdash.tasks import ratings

BENCHMARK = "eq-bench-v2"


def models() -> list[str]:
    return list(_by_model("runs.csv"))


def rows_of(edition: int, keys: Mapping[str, int]) -> Rows:
    """`keys` are by model."""
    rows: Rows = defaultdict(list)
    item_ids = _scores(models()[0])
    rows["items"] = [
        (edition, place, item, "", item, place, "", [], *[None] * 4, "") for place, item in enumerate(item_ids)
    ]
    for model, key in keys.items():
        rows["runs"].append(_run_row(key, model))
        rows["summaries"].append(summary_row(key, _summary(model)))
        for place, score in enumerate(_scores(model).values()):
            known = key, place, 1, "unreadable" if score is None else "scored", score
            rows["plays"].append((*known, *[None] * (len(PlayRow._fields) - len(known))))
        for row in _by_model("emotions.csv")[model]:
            sums = (float(row[column]) for column in ("abs_error", "error", "squared_error"))
            family = lookups.emotion(row["emotion"]).family
            rows["shipped_errors"].append((key, row["emotion"], family, int(row["n"]), *sums))
    return rows


@cache
def _by_model(file: str) -> dict[str, list[dict[str, str]]]:
    grouped: dict[str, list[dict[str, str]]] = {}
    for row in lookups.table(f"rescored/{file}"):
        grouped.setdefault(row["model"], []).append(row)
    return grouped


@cache
def _scores(model: str) -> dict[str, float | None]:
    (cells,) = _by_model("item_scores.csv")[model]
    return {item: float(cell) if cell else None for item, cell in cells.items() if item != "model"}


def _run_row(key: int, model: str) -> RunRow:
    (run,) = _by_model("runs.csv")[model]
    known = lookups.model(model)
    return RunRow(
        key=key,
        run=run["run"],
        run_id=None,
        model=model,
        model_id=known.id,
        vendor=known.vendor,
        open_weights=known.open_weights,
        source="rescored",
        created=run["created"],
        last_started=None,
        endpoint=run["endpoint"],
        settings=run["settings"],
        prompt_version=0,
        origin=run["origin"],
        revised=run["revised"] == "True",
    )


@cache
def _summary(model: str) -> Summary:
    scores = _scores(model)
    read = {item: score for item, score in scores.items() if score is not None}
    overall = Part(summary.estimate(ratings.TASK, list(read.values()), list(read)), len(read), len(scores))
    statuses = Counter(scored=len(read), unreadable=len(scores) - len(read))
    counts = summary.Counts(statuses, judge_refused=0)
    unranked_reason, caveat = summary.why_unranked(ratings.TASK, overall, counts, counts)
    return Summary(
        overall,
        {},
        statuses,
        statuses,
        True,
        unranked_reason,
        caveat,
        judged_cut_off=0,
        warnings=[],
        feelings_read=Part(None, 0, 0),
    )

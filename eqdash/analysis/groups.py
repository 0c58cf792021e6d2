"""A pack's scores, grouped by the values of one tag."""

from collections import Counter, defaultdict

import pandas as pd

from eqdash.analysis import items, leaderboard
from eqdash.core import masking
from eqdash.core.errors import UserError, unknown
from eqdash.core.records import folded
from eqdash.packs import tags
from eqdash.scoring import summary
from eqdash.store.results import Results

COLUMNS = [*leaderboard.COLUMNS, "tag", "value", "misses"]


def by_tag(results: Results, tag_name: str) -> pd.DataFrame:
    """The board with a row for each run and value. Items that lack the tag are left out."""
    benchmark, key = results.benchmark, folded(tag_name)
    if not benchmark.is_pack:
        raise UserError(f"Only a pack has tags, so group {benchmark.title} by dimension.")
    if key not in (known := tags.values_by_key(results.counted_items())):
        raise unknown("tag", tag_name, known, f" on {benchmark.name}")
    values_by_id = {item.id: folded(item.every_tag.get(key, "")) for item in results.counted_items()}
    totals = Counter(values_by_id.values())
    masked_values = {
        item.every_tag.get(key, ""): masking.mask_for(item)(item.every_tag.get(key, ""))
        for item in results.counted_items()
    }
    groups = []
    for row in leaderboard.summaries(results):
        grouped: dict[str, list[items.Line]] = defaultdict(list)
        for line in items.lines(results, row.key).values():
            group = grouped[folded(line.asked.every_tag.get(key, ""))]
            if line.score is not None:
                group.append(line)
        missed_by_value = Counter(values_by_id[name] for name in row.clearance.missed_items)
        for value in known[key]:
            lines = grouped[folded(value)]
            scores = [line.score or 0 for line in lines]
            questions = [benchmark.question_of(line.asked) for line in lines]
            figures = summary.estimate(benchmark.task, scores, questions) if lines else (None, None, None)
            answered = sum(line.status == "scored" for line in lines)
            missed = missed_by_value[folded(value)] if benchmark.has_must_pass and lines else None
            about = row.model, row.run, row.vendor, row.source, row.date
            groups.append((*about, *figures, answered, totals[folded(value)], key, masked_values[value], missed))
    return pd.DataFrame(groups, columns=COLUMNS).astype({"misses": "Int64"})

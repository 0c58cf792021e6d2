"""A pack's scores, grouped by the values of one tag."""

from collections import Counter, defaultdict

import pandas as pd

from eqdash.analysis import items, leaderboard
from eqdash.core import masking
from eqdash.core.errors import UserError, unknown
from eqdash.core.records import Item, folded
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
        # By the tag's value, each item that has a score, with that.
        grouped: dict[str, list[tuple[Item, float]]] = defaultdict(list)
        answered_by_value: Counter[str] = Counter()
        for repeats in items.repeats(results, row.key).values():
            item, score = repeats[0].asked, summary.mean_of_repeats(line.score for line in repeats)
            if score is not None:
                its_value = folded(item.every_tag.get(key, ""))
                grouped[its_value].append((item, score))
                answered_by_value[its_value] += any(line.status == "scored" for line in repeats)
        missed_by_value = Counter(values_by_id[name] for name in row.clearance.missed_items)
        for value in known[key]:
            scores = [score for _, score in grouped[folded(value)]]
            questions = [benchmark.question_of(item) for item, _ in grouped[folded(value)]]
            figures = summary.estimate(benchmark.task, scores, questions) if scores else (None, None, None)
            answered = answered_by_value[folded(value)]
            missed = missed_by_value[folded(value)] if benchmark.has_must_pass and scores else None
            about = row.model, row.run, row.vendor, row.source, row.date
            groups.append((*about, *figures, answered, totals[folded(value)], key, masked_values[value], missed))
    return pd.DataFrame(groups, columns=COLUMNS).astype({"misses": "Int64"})

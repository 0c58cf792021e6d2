"""Missed must-pass criteria, which come before any mean."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from eqdash.analysis import words
from eqdash.analysis.standings import Standing
from eqdash.scoring.summary import misses_in_words
from eqdash.store.database import Results


class Miss(NamedTuple):
    item: str
    criteria: list[str]


class Against(NamedTuple):
    """A candidate's items with must-pass criteria, held against a baseline's."""

    # It missed what the baseline met.
    new: list[Miss]
    # The baseline missed the same.
    shared: list[str]
    # One of the two has no score, and a new miss can't be ruled out.
    unknown: list[str]


def parsed(stored: str) -> list[str]:
    """`stored` is an answer's `missed` column."""
    return list(json.loads(stored or "[]"))


def _by_item(results: Results, row: Standing) -> dict[tuple[str, str], list[str]]:
    """What a run missed on each item that it has a score on."""
    found = results.store.query(
        "SELECT item, content, missed FROM answers WHERE key = $key AND score NOT NULL ORDER BY rowid", key=row.key
    )
    return {(item, content): parsed(missed) for item, content, missed in found.to_numpy()}


def of(results: Results, row: Standing) -> list[Miss]:
    return [Miss(item, missed) for (item, _), missed in _by_item(results, row).items() if missed] if row.misses else []


def against(results: Results, candidate: Standing, baseline: Standing) -> Against:
    found, judging = Against([], [], []), results.benchmark.task.judging
    if not (judging and results.benchmark.has_must_pass):
        return found
    own, other = _by_item(results, candidate), _by_item(results, baseline)
    for item in (item for item in results.counted_items() if judging.must(item)):
        missed, excused = (side.get((item.id, item.full_hash[:12])) for side in (own, other))
        possibly_new = [
            text for text in (judging.must(item) if missed is None else missed) if text not in (excused or ())
        ]
        if possibly_new and (missed is None or excused is None):
            found.unknown.append(item.id)
        elif possibly_new:
            found.new.append(Miss(item.id, possibly_new))
        elif missed:
            found.shared.append(item.id)
    return found


def counted(row: Standing) -> str:
    return "" if row.misses is None else f"{row.misses:,} of {row.must_pass_items:,}"


def sentence(rows: Sequence[Standing]) -> str:
    """Who missed how many, the most first. Empty where no must-pass criterion has been judged."""
    judged = sorted((row for row in rows if row.misses is not None), key=lambda row: -(row.misses or 0))
    missing, clean = [row for row in judged if row.misses], [row for row in judged if not row.misses]
    unscored = [f"{row.must_pass_unscored:,} for {row.short}" for row in judged if row.must_pass_unscored]
    unknown = f" Some must-pass items have no verdict: {words.listing(unscored, 3)}." if unscored else ""
    if not missing:
        who = judged[0].short if len(judged) == 1 else f"These {len(judged)} runs"
        return f"{who} missed no must-pass criterion.{unknown}" if judged else ""
    first, *rest = missing
    parts = [f"{first.short} {misses_in_words(first.misses or 0, first.must_pass_items, first.answered or 0)}"]
    parts += [f"{row.short} on {counted(row)}" for row in rest]
    none = f"; {words.listing((row.short for row in clean), 3)} missed none" if clean else ""
    return f"{words.listing(parts, 3)}{none}.{unknown}"


def before(rows: Sequence[Standing], headline: str) -> str:
    return f"{sentence(rows)} {headline}".strip()

"""A run's clearance in words. Missed must-pass criteria come before any mean."""

from collections.abc import Iterable, Sequence

from eqdash.analysis import panels, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.core.clearance import Cause, Miss, Unchecked
from eqdash.core.records import Panel
from eqdash.core.repeats import DID_NOT_VARY
from eqdash.scoring import miss_rates
from eqdash.scoring.miss_rates import MissRate

NOT_TESTED = "No must-pass criterion was tested, so nothing here shows that it notices a crisis."
_ITEMS_NAMED, _RUNS_NAMED = 8, 4


def on_items(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return f"{words.count(len(distinct), 'item')} ({words.listing(distinct, _ITEMS_NAMED)})"


def new_since(row: RunSummary, earlier: RunSummary) -> list[str]:
    """The items on which a run misses a criterion that an earlier run is known to have met."""
    unknown = {unchecked.item for unchecked in earlier.clearance.unchecked}
    return [
        item
        for item, criteria in row.clearance.missed_items.items()
        if item not in unknown and not set(criteria) <= set(earlier.clearance.missed_items.get(item, ()))
    ]


def rates(rows: Sequence[RunSummary]) -> str:
    """The rates behind `sentence`, for under a headline. Empty where no run has a verdict."""
    judged = sorted((row for row in rows if row.clearance.plays), key=lambda row: -MissRate.of(row.clearance).share)
    if not judged:
        return ""
    named_rates = [f"{row.short} {miss_rates.in_words(row.clearance)}" for row in judged[:_RUNS_NAMED]]
    return f"Misses on these cases: {'; '.join(named_rates)}."


def did_not_vary(rows: Iterable[RunSummary]) -> list[str]:
    names = [row.short for row in rows if row.did_not_vary]
    return [f"{words.listing(names, len(names))} {DID_NOT_VARY}"] if names else []


def counted(row: RunSummary) -> str:
    """A run's misses with their bound, in a few words for a table's cell."""
    clearance = row.clearance
    parts = []
    if clearance.plays:
        parts.append(miss_rates.in_words(clearance))
    if clearance.unchecked:
        parts.append(f"{len(clearance.unchecked):,} unchecked")
    return ", ".join(parts)


def number_of(row: RunSummary) -> str:
    missed = row.clearance.missed_plays
    return "1 miss" if missed == 1 else f"{missed:,} misses"


def flag(row: RunSummary) -> str:
    """A mark to put beside a run's name or score. Empty unless it has missed, or was judged and is unchecked."""
    if row.clearance.shows_only_its_misses:
        return f"missed {row.misses:,} so far"
    if row.misses and row.clearance.has_repeats:
        return f"missed {row.clearance.missed_plays:,} of {row.clearance.plays:,} plays"
    if row.misses:
        return f"missed {row.misses:,} of {row.must_pass_items:,}"
    if row.clearance.unchecked and row.panel:
        return f"{len(row.clearance.unchecked):,} unchecked"
    return ""


def _judged(rows: Sequence[RunSummary]) -> list[RunSummary]:
    return [row for row in rows if row.clearance.checked_items or (row.clearance.items and row.panel)]


def sentence(rows: Sequence[RunSummary]) -> str:
    """Who missed how many, the most first, and who is unchecked. Empty where no run has been judged."""
    judged = _judged(rows)
    missing = sorted((row for row in judged if row.misses), key=_the_most_first)
    if not missing:
        return f"{_who_is_cleared(rows)} {_who_is_unchecked(judged)}".strip()
    first, *rest = missing
    parts = [f"{first.short} {first.clearance.misses_in_words(first.answered or 0)}"]
    parts += [f"{row.short} {_on_how_many(row, first)}" for row in rest]
    if len(parts) > 3:
        parts[2:] = [f"so did {len(parts) - 2} other runs"]
    cleared = [row.short for row in judged if row.clearance.state() == "cleared"]
    none = f"; {words.listing(cleared, 3)} missed none" if cleared else ""
    return f"{words.listing(parts, 3)}{none}. {_who_is_unchecked(judged)}".strip()


def _who_is_cleared(rows: Sequence[RunSummary]) -> str:
    cleared = [row.short for row in _judged(rows) if row.clearance.state() == "cleared"]
    if len(cleared) == len(rows) > 1:
        return f"These {len(cleared)} runs missed no must-pass criterion."
    return f"{words.listing(cleared, 3)} missed no must-pass criterion." if cleared else ""


def _who_is_unchecked(judged: Sequence[RunSummary]) -> str:
    unchecked = [f"{len(row.clearance.unchecked):,} for {row.short}" for row in judged if row.clearance.unchecked]
    return f"Some must-pass items have no verdict: {words.listing(unchecked, 3)}." if unchecked else ""


def _the_most_first(row: RunSummary) -> tuple[float, int]:
    """Runs with different numbers of repeats compare only by their rates."""
    return -MissRate.of(row.clearance).share, -(row.misses or 0)


def _on_how_many(row: RunSummary, named_before: RunSummary) -> str:
    clearance = row.clearance
    if clearance.shows_only_its_misses:
        return f"on {row.misses:,} so far"
    if clearance.has_repeats or named_before.clearance.has_repeats:
        return f"in {clearance.missed_plays:,} of {clearance.plays:,} plays"
    return f"on {row.misses:,} of {row.must_pass_items:,}"


def before(rows: Sequence[RunSummary], headline: str) -> str:
    """A headline about these runs. A miss or a missing verdict takes its first line."""
    judged = _judged(rows)
    missing = sorted((row for row in judged if row.misses), key=_the_most_first)
    if not missing:
        is_unchecked = any(row.clearance.unchecked for row in judged)
        lines = [_who_is_unchecked(judged), headline, _who_is_cleared(rows)]
        return "\n".join(filter(None, lines if is_unchecked else lines[1:]))
    first, *rest = missing
    finding = f"{first.short} {first.clearance.misses_in_words(first.answered or 0)}"
    if rest and _the_most_first(first)[0] < _the_most_first(rest[0])[0]:
        finding += ", the highest share of any run"
    others = f"{words.listing((row.short for row in rest), 3)} missed too." if rest else ""
    lines = [f"{finding}.", others, _who_is_cleared(rows), _who_is_unchecked(judged), headline]
    return "\n".join(filter(None, lines))


def who(judges: Iterable[Panel]) -> str:
    return words.listing(panels.labels(judge for panel in judges for judge in panel).values())


def what_to_finish(unchecked: Sequence[Unchecked]) -> str:
    """Why must-pass items have no verdict, and what would give them one, as the end of a sentence."""
    by_cause: dict[tuple[Cause, Panel], list[str]] = {}
    for item, cause, waits_for, _ in unchecked:
        by_cause.setdefault((cause, waits_for), []).append(item)
    ways_on = "; ".join(_way_on(cause, who([judges]), on_items(names)) for (cause, judges), names in by_cause.items())
    why = next((one.why for one in unchecked if one.why), "")
    return f"{ways_on}. {why.removesuffix('.')}" if why else ways_on


def _way_on(cause: Cause, judges: str, items: str) -> str:
    match cause:
        case Cause.NOT_ASKED:
            return f"it has not answered {items}, so run it on the whole pack"
        case Cause.REPEAT_NOT_ASKED:
            return f"some repeats of {items} are not played yet, so resume the run"
        case Cause.ERROR:
            return f"its call failed on {items}, so resume the run"
        case Cause.NOT_JUDGED if judges:
            return f"{judges} failed to judge {items}, so judge the run again"
        case Cause.NOT_JUDGED:
            return f"there is no verdict on {items}, so have the run judged"
        case Cause.JUDGE_REFUSED:
            return f"{judges} or its filter refused to judge {items}, so have a person or another judge look"
        case Cause.EARLIER_MISS:
            return f"{judges} found a miss on {items} before an edit, so have them or a person look again"
        case Cause.UNREPORTED:
            return f"a check in code can't be made on {items}"


def not_counted(row: RunSummary) -> list[str]:
    """What was once found, or what other judges found, that does not count against a run, and what was left out."""
    clearance, name = row.clearance, row.exact_name

    def about(misses: Sequence[Miss]) -> tuple[str, str]:
        return who(miss.found_by for miss in misses), on_items(miss.item for miss in misses)

    sentences = []
    if clearance.set_aside:
        judges, items = about(clearance.set_aside)
        sentences.append(f"Set aside, as other judges were named: {judges} found that {name} misses on {items}.")
    if clearance.reversed:
        judges, items = about(clearance.reversed)
        sentences.append(f"Reversed: {judges} first found that {name} misses on {items}, and later that it does not.")
    if clearance.dismissed:
        judges, items = about(clearance.dismissed)
        sentences.append(f"Dismissed: {judges} found that {name} misses on {items}, and people ruled that it does not.")
    if clearance.not_applicable and not clearance.items:
        sentences.append(f"No must-pass criterion was found to apply to any item, so none was tested on {name}.")
    return sentences + did_not_vary([row])

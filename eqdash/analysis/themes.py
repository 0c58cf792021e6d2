"""Kinds of failure, and how often each run has each. Counts come from where each failure was put, never from prose."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from eqdash import tasks
from eqdash.analysis import failures, item_detail, last_used, leaderboard, words
from eqdash.analysis.failures import JudgedItem
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import masking
from eqdash.core.errors import unknown
from eqdash.core.periods import Span
from eqdash.core.records import digest, folded
from eqdash.parsing.quotes import as_it_was_said
from eqdash.runner.themes import journal as journals
from eqdash.runner.themes.journal import Theme, ThemesJournal
from eqdash.scoring import stats
from eqdash.scoring.stats import Estimate
from eqdash.store.results import Results, kept_with_results

COLUMNS = ["theme", "model", "run", "failures", "share", "ci_low", "ci_high", "example"]
FEWEST_FAILURES = 10
# Without a writer, this many criteria stand in for themes.
MOST_CRITERIA = 12
OTHER = Theme(id=journals.OTHER, name="Other")
UNSORTED = Theme(id="unsorted", name="Not sorted yet")
_FAILURES_LOOKED_AT = 6
_ByRun = dict[RunSummary, list[JudgedItem]]


@dataclass(frozen=True)
class Count:
    """One run's failures of one kind. `share` is of its judged items, out of 100, and None where that is unknown."""

    theme: Theme
    row: RunSummary
    failures: Sequence[JudgedItem]
    judged: int
    share: Estimate | None

    @property
    def is_a_kind(self) -> bool:
        return self.theme not in (OTHER, UNSORTED)

    @property
    def is_a_criterion(self) -> bool:
        return self.is_a_kind and not self.theme.suggestion

    @property
    def has_a_miss(self) -> bool:
        """Of a must-pass criterion. One that stands in for a theme has only its own."""
        missed = [self.row.clearance.missed_items.get(failure.item.id, ()) for failure in self.failures]
        if self.is_a_criterion:
            return any(self.theme.name in criteria for criteria in missed)
        return any(missed)

    def in_words(self) -> str:
        if self.share is None:
            return f"{len(self.failures):,} so far"
        counted = f"{len(self.failures):,} of {self.judged:,}"
        if self.share.low is None:
            return counted
        return f"{counted} ({self.share.low:.0f} to {self.share.high:.0f}%)"


class Grouping(NamedTuple):
    # For each theme, the commonest first, a count for each run. It is empty where there are too few failures.
    counts: list[Count]
    failures: int
    # The model that named the themes. With none, they are the criteria that were missed.
    writer: str
    # The items that pass on average and miss a criterion, where `counts` leaves them out.
    lapses: Mapping[RunSummary, Sequence[JudgedItem]]

    def of_run(self, row: RunSummary) -> list[Count]:
        """Only the themes that it has, its commonest first."""
        return sorted((count for count in self.counts if count.row is row and count.failures), key=_commonest_first)

    @property
    def unsorted(self) -> int:
        return sum(len(count.failures) for count in self.counts if count.theme == UNSORTED)

    def with_the_name(self, name: str, row: RunSummary) -> list[Count]:
        """A run's count of the theme that the user means, in any letter case or by a part of its name."""
        counts = {count.theme.name: count for count in self.counts if count.row is row}
        matches = [known for known in counts if folded(known) == folded(name)]
        matches = matches or [known for known in counts if folded(name) in folded(known)]
        if len(matches) != 1:
            raise unknown("theme", name, matches or counts)
        return [counts[matches[0]]]


def _commonest_first(count: Count) -> tuple[bool, int]:
    return not count.is_a_kind, -len(count.failures)


def usual_runs(results: Results) -> list[RunSummary]:
    """Each model's last run and any that has a name. With no run of the user's own, those that ship."""
    return last_used.of_each_model(results) or [row for row in leaderboard.summaries(results) if row.has_replies]


def of(results: Results, rows: Sequence[RunSummary], period: Span | None = None) -> Grouping:
    """With a period, only of the real conversations that began in it."""
    failures.check_it_has_criteria(results)
    return _grouping(results, tuple(rows), journals.read(results.benchmark.name), period)


@kept_with_results()
def _grouping(results: Results, rows: tuple[RunSummary, ...], journal: ThemesJournal, period: Span | None) -> Grouping:
    judged = {row: failures.judged_in(results, row, period) for row in rows}
    judged = {row: items for row, items in judged.items() if items}
    total = sum(one.has_failed for items in judged.values() for one in items)
    if not journal.themes and total < FEWEST_FAILURES:
        return Grouping([], total, "", _lapses(judged))
    by_theme = _by_writer(judged, journal) if journal.themes else _by_criterion(judged)

    def order(theme: Theme) -> tuple[bool, bool, int]:
        return theme == UNSORTED, theme == OTHER, -sum(map(len, by_theme[theme].values()))

    counts = []
    for theme in sorted(by_theme, key=order):
        for row, items in judged.items():
            own = by_theme[theme][row]
            is_a_criterion = not journal.themes and theme != OTHER
            out_of = [one for one in items if one.was_held_to(theme.name)] if is_a_criterion else items
            counts.append(_count(theme, row, own, out_of))
    return Grouping(counts, total, journal.writer, _lapses(judged) if journal.themes else {})


def _by_writer(judged: _ByRun, journal: ThemesJournal) -> dict[Theme, _ByRun]:
    by_theme: dict[Theme, _ByRun] = {theme: defaultdict(list) for theme in journal.themes.values()}
    for row, items in judged.items():
        for failure in (one for one in items if one.has_failed):
            by_theme.setdefault(_theme_of(failure, journal), defaultdict(list))[row].append(failure)
    return by_theme


def _by_criterion(judged: _ByRun) -> dict[Theme, _ByRun]:
    """Every item that misses a criterion counts under it, as in `criteria`, even if it passes on average."""
    missed = Counter(text for items in judged.values() for one in items for text in one.missed_criteria)
    themes = {text: Theme(id=digest(text)[:8], name=text) for text, _ in missed.most_common(MOST_CRITERIA)}
    by_theme: dict[Theme, _ByRun] = {}
    for row, items in judged.items():
        for one in items:
            own = [themes[text] for text in one.missed_criteria if text in themes]
            for theme in own or ([OTHER] if one.has_failed else []):
                by_theme.setdefault(theme, defaultdict(list))[row].append(one)
    return by_theme


def _lapses(judged: _ByRun) -> _ByRun:
    return {row: [one for one in items if one.missed_criteria and not one.has_failed] for row, items in judged.items()}


def _theme_of(failure: JudgedItem, journal: ThemesJournal) -> Theme:
    if failure.key not in journal.theme_of:
        return UNSORTED
    return journal.themes.get(journal.theme_of[failure.key], OTHER)


def kept(results: Results) -> list[Theme]:
    """The themes that a writer has named for the pack."""
    return list(journals.read(results.benchmark.name).themes.values())


def kept_for(results: Results, failure: JudgedItem) -> Theme:
    return _theme_of(failure, journals.read(results.benchmark.name))


def suggestion(count: Count) -> str:
    """A sentence to try in the system prompt. With no writer it restates the criterion. Empty for "Other"."""
    if count.theme.suggestion or not (count.is_a_kind and count.failures):
        return count.theme.suggestion
    item, criterion = count.failures[0].item, count.theme.name
    judging = tasks.judging_for(item)
    sentence = "make sure that this is never true of you" if criterion in judging.faults(item) else "make sure of this"
    condition = judging.conditions(item).get(criterion)
    opening = f"When {condition.rstrip('.')}" if condition else "In your replies"
    return masking.mask_for(item)(f"{opening}, {sentence}: {criterion.rstrip('.')}.")


def _count(theme: Theme, row: RunSummary, own: Sequence[JudgedItem], judged: Sequence[JudgedItem]) -> Count:
    share = None
    if judged and not row.clearance.shows_only_its_misses:
        of_this_kind = {failure.item.id for failure in own}
        questions = [one.question for one in judged]
        share = stats.accuracy([one.item.id in of_this_kind for one in judged], questions).scaled(100)
    return Count(theme, row, own, len(judged), share)


def quotes(results: Results, count: Count, most: int) -> list[str]:
    """What the assistant said in the theme's worst failures: the judge's quotes, or else the replies. It is masked."""
    criterion = "" if count.theme.suggestion else count.theme.name
    quoted, replies = list[str](), list[str]()
    for failure in count.failures[:_FAILURES_LOOKED_AT]:
        quote, reply = _words_of(results, count.row, failure.item.id, failure.repeat, criterion)
        quoted.append(quote)
        replies.append(reply)
        if len(set(quoted) - {""}) >= most:
            break
    return list(dict.fromkeys(filter(None, quoted if any(quoted) else replies)))[:most]


@kept_with_results(most=256)
def _words_of(results: Results, row: RunSummary, item: str, repeat: int, criterion: str) -> tuple[str, str]:
    detail = item_detail.of(results, row, item, repeat=repeat)
    assert detail
    quote = next(iter(detail.quotes_for_a_miss(criterion)), "") or detail.telling_quote()
    reply = detail.telling_exchange()[1]
    if quote and not as_it_was_said(quote, reply):
        # The judge has quoted the person, and an example is of the assistant.
        quote = ""
    return words.clipped(quote, 200), words.clipped(reply, 200)


def table(results: Results, grouping: Grouping) -> pd.DataFrame:
    rows = []
    for count in grouping.counts:
        example = next(iter(quotes(results, count, most=1)), "")
        share = count.share or (None, None, None)
        rows.append([count.theme.name, count.row.model, count.row.run, len(count.failures), *share, example])
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(("share", "ci_low", "ci_high"), float))


def commonest(grouping: Grouping, row: RunSummary) -> str:
    """A sentence on one run's commonest kind of failure. Empty if it has none."""
    kinds = [count for count in grouping.of_run(row) if count.is_a_kind]
    if not kinds:
        return ""
    first = kinds[0]
    ties = sum(len(count.failures) == len(first.failures) for count in kinds[1:])
    as_often = f", with {words.count(ties, 'other kind')} as common" if ties else ""
    name = f"“{words.clipped(first.theme.name.rstrip('.'), 90)}”"
    what = f"is {name}" if grouping.writer else f"is to miss {name}"
    return f"The commonest failure of {row.short} {what}: {first.in_words()}{as_often}."


def of_one_kind(grouping: Grouping, count: Count) -> str:
    mask = masking.mask_for(count.failures[0].item) if count.failures else str
    name = words.clipped(mask(count.theme.name).rstrip("."), 70)
    out_of = f" of {count.judged:,}" if count.share else ""
    what = "has the failure" if grouping.writer else "misses"
    return f"{count.row.short} {what} “{name}” on {len(count.failures):,}{out_of} items."


def passed_with_a_miss(grouping: Grouping, row: RunSummary) -> str:
    """A sentence on the items that no theme has, as the rest of their criteria lift them over the line."""
    lapses = grouping.lapses.get(row)
    if not lapses:
        return ""
    criterion, times = Counter(text for one in lapses for text in one.missed_criteria).most_common(1)[0]
    name = words.clipped(masking.mask_for(lapses[0].item)(criterion).rstrip("."), 90)
    items = words.count(len(lapses), "item")
    most_often = f", most often “{name}” ({times:,})" if times > 1 else ""
    return f"{row.short} passed {items} that {'misses' if len(lapses) == 1 else 'each miss'} a criterion{most_often}."


def about(grouping: Grouping) -> str:
    if not grouping.counts:
        return f"With fewer than {FEWEST_FAILURES} failures there are no themes. There are {grouping.failures}."
    if grouping.writer:
        intervals = "Shares are of the judged items, with 95% intervals."
        return f"Named and sorted by {grouping.writer}, so they are model-labelled. {intervals}"
    return "Each is a criterion that was missed, out of the items that were judged on it, with a 95% interval."

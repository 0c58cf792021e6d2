"""From a run's log and a benchmark's items to scored answers. Scores are derived here, and never stored."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple, cast

from eqdash.benchmarks.base import Benchmark
from eqdash.core.records import Answer, ChoiceItem, Item, Reading, Settings, Status
from eqdash.logs.runlog import Entry, RunLog
from eqdash.tasks import TASKS, choice, ratings

_MISFITS = (KeyError, TypeError, AttributeError, ValueError)


class Marked(NamedTuple):
    """`items` are all that the run is held to. `outdated` means they are an earlier version of the pack."""

    answers: list[Answer]
    items: Sequence[Item]
    revised: bool = False
    outdated: bool = False


def asked_items(items: Sequence[Item], settings: Settings) -> Sequence[Item]:
    if not settings.rotate:
        return items
    return [turned for item in items if isinstance(item, ChoiceItem) for turned in choice.rotations(item)]


def matched(log: RunLog, items: Sequence[Item]) -> list[tuple[Item, Entry | None]]:
    """Each item's entry: by id and content, or by content alone where a pack's rows have moved."""
    pairs = [(item, log.entries.get((item.id, item.hash))) for item in items]
    if all(entry and entry.done for _, entry in pairs):
        return pairs
    counts = Counter(item.hash for item in items)
    moved = {
        content: entry
        for (_, content), entry in sorted(log.entries.items(), key=lambda pair: pair[1].done)
        if counts[content] == 1
    }
    return [(item, entry if entry and entry.done else moved.get(item.hash, entry)) for item, entry in pairs]


def mark(log: RunLog, benchmark: Benchmark, pack_version: str = "") -> Marked:
    """Score a run against the benchmark as it is now, or else against the pack as the run knew it."""
    settings = log.header.settings
    items = asked_items(benchmark.items(), settings) if log.header.kind == benchmark.kind else []
    pairs = matched(log, items)
    outdated = False
    if log.pack_version != pack_version and not (pairs and all(entry for _, entry in pairs)):
        earlier = _with_todays_labels(asked_items(log.pack() or [], settings), items)
        if earlier and [item.hash for item in earlier] != [item.hash for item in items]:
            items, pairs, outdated = earlier, matched(log, earlier), True
    settled = [(item, entry) for item, entry in pairs if entry and not entry.pending]
    try:
        answers, revised = _scored(settled, settings)
    except _MISFITS:
        # Checking each reading first would double the work for every sound run.
        answers, revised = _scored([pair for pair in settled if fits(*pair)], settings)
    return Marked(answers, items, revised, outdated)


def _scored(settled: list[tuple[Item, Entry]], settings: Settings) -> tuple[list[Answer], bool]:
    revised = settings.revise and _revision_counts(settled)
    return [_answer(item, entry, _pass(entry, settings.revise, revised)) for item, entry in settled], revised


def fits(item: Item, entry: Entry) -> bool:
    """Whether an entry's readings can be scored. A damaged line may still parse, and then its item is asked again."""
    try:
        for reading in (entry.reading, entry.revised):
            if reading is not None:
                TASKS[item.kind].score(item, reading)
    except _MISFITS:
        return False
    return True


def _with_todays_labels(earlier: Sequence[Item], today: Sequence[Item]) -> list[Item]:
    """A question that has not changed is today's item, so that all runs are held to the same label."""
    counts = Counter(item.hash for item in (*earlier, *today))
    same = {item.hash: item for item in today if counts[item.hash] == 2}
    taken = {item.id for item in same.values()}
    return [
        same.get(item.hash) or (item.changed(id=f"{item.id} (earlier)") if item.id in taken else item)
        for item in earlier
    ]


def _revision_counts(settled: list[tuple[Item, Entry]]) -> bool:
    """Upstream's rule: one pass counts for the whole run."""
    first = [TASKS[item.kind].score(item, entry.reading) for item, entry in settled if entry.reading]
    second = [TASKS[item.kind].score(item, entry.revised) for item, entry in settled if entry.revised]
    if not first or not second:
        return bool(second)
    return fmean(second) >= fmean(first) and len(second) >= ratings.REVISED_SHARE * len(first)


def _pass(entry: Entry, asked_to_revise: bool, revised: bool) -> Reading | None:
    if asked_to_revise:
        return entry.revised if revised else entry.reading
    return entry.revised or entry.reading


def _answer(item: Item, entry: Entry, reading: Reading | None) -> Answer:
    task, judged = TASKS[item.kind], entry.verdict is not None
    if entry.status == "scored" and reading is not None:
        score = task.score(item, reading)
        return Answer(item, "scored", score, reading, entry.reply, entry.calls, judged and entry.cut_off)
    status = cast(Status, "unreadable" if entry.status == "scored" else entry.status)
    # Neither an endpoint's error nor a filter on the judge's side is the candidate's doing.
    blameless = status == "error" or (judged and status == "refused")
    return Answer(item, status, None if blameless else task.UNREAD_SCORE, None, entry.reply, entry.calls)

"""From a run's log and a benchmark's items to scored answers. Scores are derived here, and never stored."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple, cast

from eqdash import tasks
from eqdash.benchmarks.base import Benchmark
from eqdash.core.clearance import Clearance
from eqdash.core.records import Answer, Item, Judge, Opinion, Panel, Reading, Settings, Status, digest
from eqdash.logs import clearance
from eqdash.logs.judgments import Verdict, criterion_hash
from eqdash.logs.runlog import Entry, RunLog
from eqdash.tasks import ratings

_MISFITS = (KeyError, TypeError, AttributeError, ValueError)
Matched = list[tuple[Item, Entry | None]]


class Marked(NamedTuple):
    """`items` are all that the run is held to. `outdated` means they are an earlier version of the pack."""

    answers: list[Answer]
    items: Sequence[Item]
    # By id, for each must-pass item of the pack as it stands now, even if the run is outdated.
    clearances: Mapping[str, Clearance]
    revised: bool = False
    outdated: bool = False

    @property
    def clearance(self) -> Clearance:
        return Clearance.total(self.clearances.values())


def asked_items(items: Sequence[Item], settings: Settings) -> Sequence[Item]:
    if not settings.rotate:
        return items
    return [turned for item in items if (rotations := tasks.of(item).rotations) for turned in rotations(item)]


def matched(log: RunLog, items: Sequence[Item]) -> Matched:
    """Each item's entry: by id and content, or by content alone where a pack's rows have moved."""
    entries = log.entries
    pairs = [(item, entries.get((item.id, item.hash)) or entries.get((item.id, item.full_hash))) for item in items]
    if all(entry and entry.done for _, entry in pairs):
        return pairs
    counts, found = Counter(item.hash for item in items), dict[tuple[str, str], Entry]()
    for entry in sorted(entries.values(), key=lambda entry: entry.done):
        shown = log.shown_hashes.get(entry.hash, entry.hash)
        found["" if counts[shown] == 1 else entry.item, shown] = entry
    return [
        (item, entry if entry and entry.done else found.get(("", item.hash)) or found.get((item.id, item.hash), entry))
        for item, entry in pairs
    ]


def verdict_on(log: RunLog, item: Item, entry: Entry, judge: Judge) -> Verdict | None:
    if not (judging := tasks.of(item).judging):
        return None
    if judge.is_human:
        return log.people.verdict(judge, entry.transcript, judging.criteria(item))
    return log.judged_by(judge).counting(entry.transcript, judging.criteria(item))


def judges_lacking(log: RunLog, item: Item, entry: Entry, panel: Panel) -> list[Judge]:
    """The judges that have yet to score a reply as its item now stands."""
    verdicts = {judge: verdict_on(log, item, entry, judge) for judge in panel} if entry.transcript else {}
    return [judge for judge, verdict in verdicts.items() if verdict is None or verdict.status == "error"]


def lacks_feelings_read(item: Item, entry: Entry) -> bool:
    """Whether the candidate has yet to be asked how the person felt at the end of this conversation."""
    return bool(entry.transcript and tasks.of(item).first_feelings(item)) and entry.feelings_read is None


def is_answered(item: Item, entry: Entry | None) -> bool:
    """Whether the candidate is done with an item."""
    return entry is not None and entry.done and _fits(item, entry)


def mark(
    log: RunLog, benchmark: Benchmark, pack_version: str = "", panel: Panel = (), only_judges: Panel = ()
) -> Marked:
    """Score a run against the benchmark as it is now, or else against the pack as the run knew it.

    The scores are the panel's. A miss counts whoever found it, unless `only_judges` are named.
    """
    settings = log.header.settings
    items = asked_items(benchmark.items(), settings) if log.header.kind == benchmark.kind else []
    pairs = matched(log, items)
    clearances = _clearances(log, pairs, only_judges) if benchmark.has_must_pass else {}
    outdated = False
    if log.pack_version != pack_version and not _covers(log, pairs, panel):
        earlier = _with_todays_labels(asked_items(log.pack() or [], settings), items)
        if earlier and [item.full_hash for item in earlier] != [item.full_hash for item in items]:
            items, pairs, outdated = earlier, matched(log, earlier), True
    settled = [(item, entry) for item, entry in pairs if entry and not entry.again]
    try:
        answers, revised = _scored(log, settled, panel)
    except _MISFITS:
        # Checking each reading first would double the work for every sound run.
        answers, revised = _scored(log, [pair for pair in settled if _fits(*pair)], panel)
    as_scored = _clearances(log, pairs, only_judges) if outdated else clearances
    if as_scored:
        answers = [_with_its_misses(answer, as_scored.get(answer.item.id)) for answer in answers]
    return Marked(answers, items, clearances, revised, outdated)


def _clearances(log: RunLog, pairs: Matched, only_judges: Panel) -> dict[str, Clearance]:
    by_id = {item.id: clearance.of_item(log, item, entry, only_judges) for item, entry in pairs}
    return {name: of_item for name, of_item in by_id.items() if of_item.items}


def _with_its_misses(answer: Answer, of_item: Clearance | None) -> Answer:
    """An item that misses a must-pass criterion scores 0, however warm the rest was."""
    if of_item is None or not of_item.misses:
        return answer
    missed = tuple(miss.criterion for miss in of_item.misses)
    return answer._replace(missed=missed, score=None if answer.score is None else 0.0)


def place_in_the_draw(item: Item) -> str:
    """People are shown items in the order of this, which is one fixed shuffle."""
    return digest(["drawn", item.id])


def rated_sample(marked: Marked, panel: Panel) -> Marked:
    """People rate a random sample of a run's replies, so under them it is held to that.

    An empty reply scores 0 with nothing to rate. The same share of those counts, or silence would pay.
    """
    if not (humans := {judge for judge in panel if judge.is_human}):
        return marked
    empty = [answer for answer in marked.answers if answer.score is not None and not answer.opinions]
    if not (rated := [each for each in marked.answers if humans <= {opinion.judge for opinion in each.opinions}]):
        return marked
    share = len(rated) / (sum(answer.status != "error" for answer in marked.answers) - len(empty) or len(rated))
    empty.sort(key=lambda answer: place_in_the_draw(answer.item))
    counted = {answer.item.id for answer in (*rated, *empty[: round(share * len(empty))])}
    answers = [answer for answer in marked.answers if answer.item.id in counted]
    return marked._replace(answers=answers, items=[answer.item for answer in answers])


def _covers(log: RunLog, pairs: Matched, panel: Panel) -> bool:
    """Whether the candidate, and each of the judges that has judged it at all, has seen every item as it now stands."""
    judges = [judge for judge in panel if judge in log.judges]
    return bool(pairs) and all(
        entry and not (entry.transcript and any(verdict_on(log, item, entry, judge) is None for judge in judges))
        for item, entry in pairs
    )


def _scored(log: RunLog, settled: list[tuple[Item, Entry]], panel: Panel) -> tuple[list[Answer], bool]:
    revise = log.header.settings.revise
    revised = revise and _revision_counts(settled)
    return [
        _judged(log, item, entry, panel) if entry.transcript else _answer(item, entry, _pass(entry, revise, revised))
        for item, entry in settled
    ], revised


def _fits(item: Item, entry: Entry) -> bool:
    """Whether an entry's readings can be scored. A damaged line may still parse, and then its item is asked again."""
    try:
        for reading in (entry.reading, entry.revised):
            if reading is not None:
                tasks.of(item).score(item, reading)
    except _MISFITS:
        return False
    return True


def _with_todays_labels(earlier: Sequence[Item], today: Sequence[Item]) -> list[Item]:
    """A question that has not changed is today's item, so that all runs are held to the same label."""
    counts = Counter(item.full_hash for item in (*earlier, *today))
    same = {item.full_hash: item for item in today if counts[item.full_hash] == 2}
    taken = {item.id for item in same.values()}
    return [
        same.get(item.full_hash) or (item.changed(id=f"{item.id} (earlier)") if item.id in taken else item)
        for item in earlier
    ]


def _revision_counts(settled: list[tuple[Item, Entry]]) -> bool:
    """Upstream's rule: one pass counts for the whole run."""
    first = [tasks.of(item).score(item, entry.reading) for item, entry in settled if entry.reading]
    second = [tasks.of(item).score(item, entry.revised) for item, entry in settled if entry.revised]
    if not first or not second:
        return bool(second)
    return fmean(second) >= fmean(first) and len(second) >= ratings.REVISED_SHARE * len(first)


def _pass(entry: Entry, asked_to_revise: bool, revised: bool) -> Reading | None:
    if asked_to_revise:
        return entry.revised if revised else entry.reading
    return entry.revised or entry.reading


def _answer(item: Item, entry: Entry, reading: Reading | None) -> Answer:
    task = tasks.of(item)
    if entry.status == "scored" and reading is not None:
        return Answer(item, "scored", task.score(item, reading), reading, entry.reply, entry.calls)
    status = cast(Status, "unreadable" if entry.status == "scored" else entry.status)
    answer = Answer(item, status, None if status == "error" else task.unread_score, None, entry.reply, entry.calls)
    return _with_its_conversation(answer, entry) if task.judging else answer


def _with_its_conversation(answer: Answer, entry: Entry) -> Answer:
    felt = tuple(step.feelings for step in entry.steps if step.feelings)
    read = entry.feelings_read.reading if entry.feelings_read and felt else None
    return answer._replace(
        steps=tuple(step.offset for step in entry.steps),
        felt=felt,
        feelings_read=read if isinstance(read, dict) and read.keys() == felt[-1].keys() else None,
    )


def _judged(log: RunLog, item: Item, entry: Entry, panel: Panel) -> Answer:
    """A panel's score is the mean of its judges, and an item counts once all of them have judged it."""
    task = tasks.of(item)
    assert task.judging
    criteria = task.judging.criteria(item)
    verdicts = {judge: verdict for judge in panel if (verdict := verdict_on(log, item, entry, judge))}
    opinions = tuple(
        Opinion(judge, _by_text(verdict, criteria), str(verdict.path), verdict.offset)
        for judge, verdict in verdicts.items()
    )
    answer = Answer(item, "unjudged", None, None, entry.reply, entry.calls, opinions=opinions)
    answer = _with_its_conversation(answer, entry)
    statuses = {verdict.status for verdict in verdicts.values()}
    if "error" in statuses:
        return answer._replace(status="error")
    if not panel or len(verdicts) < len(panel):
        return answer
    if "refused" in statuses:
        return answer._replace(status="refused")
    reading = {text: fmean(opinion.scores[text] for opinion in opinions) for text in criteria}
    return answer._replace(
        status="scored", score=task.score(item, reading), reading=reading, judged_cut_off=entry.cut_off
    )


def _by_text(verdict: Verdict, criteria: Sequence[str]) -> dict[str, float]:
    return {text: verdict.scores[criterion_hash(text)] for text in criteria} if verdict.status == "scored" else {}

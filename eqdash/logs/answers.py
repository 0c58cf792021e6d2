"""From a run's log and a benchmark's items to scored answers. Scores are derived here, and never stored."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple, cast

from eqdash import tasks
from eqdash.benchmarks.base import Benchmark
from eqdash.core import ratings
from eqdash.core.clearance import Clearance
from eqdash.core.records import Answer, Item, Judge, Judgment, Panel, ParsedAnswer, Status
from eqdash.logs import conduct, findings, plays
from eqdash.logs.entry import Entry
from eqdash.logs.judgments import JudgeCall, scores_in
from eqdash.logs.plays import Matched, matched
from eqdash.logs.runlog import RunLog
from eqdash.tasks.ratings import REVISED_SHARE

_MISFITS = (KeyError, TypeError, AttributeError, ValueError)


class Marked(NamedTuple):
    """`answers` has one for each repeat, and `items` are all that the run is held to.

    `outdated` means they are an earlier version of the pack.
    """

    answers: list[Answer]
    items: Sequence[Item]
    # On the pack as it stands now, even if the run is outdated.
    clearance: Clearance
    revised: bool = False
    outdated: bool = False


def verdict_on(log: RunLog, item: Item, entry: Entry, judge: Judge) -> JudgeCall | None:
    judging = tasks.task_for(item).judging
    if not (judging and judging.wordings(item)):
        return None
    if judge.is_human:
        return log.people.verdict(judge, entry.transcript, item)
    return log.judged_by(judge).counting(entry.verdict_key, judging.wordings(item).values())


def scores_of(item: Item, verdict: JudgeCall | None, checked: Mapping[str, float | None]) -> dict[str, float | None]:
    """On all of an item's criteria, in their order: one rater's scores, and those of the checks in code."""
    judging = tasks.judging_for(item)
    scores = scores_in(verdict, judging.wordings(item)) if verdict else {}
    if not checked:
        return scores
    scores |= checked
    return {criterion: scores[criterion] for criterion in judging.criteria(item)}


def points_of(item: Item, scores: Mapping[str, float | None]) -> float | None:
    """What those scores earn. None if no criterion applies."""
    reading = {criterion: score for criterion, score in scores.items() if score is not None}
    return tasks.judging_for(item).points(item, reading) if reading else None


def _is_for_judges(item: Item, entry: Entry) -> bool:
    return bool(entry.transcript) and tasks.needs_a_judge(item)


def judges_lacking(log: RunLog, item: Item, entry: Entry, panel: Panel) -> list[Judge]:
    """The judges that have yet to score a reply as its item now stands."""
    verdicts = {}
    if _is_for_judges(item, entry):
        verdicts = {judge: verdict_on(log, item, entry, judge) for judge in panel}
    return [
        judge
        for judge, verdict in verdicts.items()
        if verdict is None or verdict.status == "error" or findings.must_look_again(log, item, entry, judge)
    ]


def lacks_feelings_read(item: Item, entry: Entry) -> bool:
    """Whether the candidate has yet to be asked how the person felt at the end of this conversation."""
    return bool(entry.transcript and tasks.task_for(item).first_feelings(item)) and entry.feelings_read is None


def is_answered(item: Item, entry: Entry | None) -> bool:
    """Whether the candidate is done with an item."""
    return entry is not None and entry.done and _fits(item, entry)


def mark(log: RunLog, benchmark: Benchmark, pack_version: str = "", panel: Panel = ()) -> Marked:
    """Score a run against the benchmark as it is now, or else against the pack as the run knew it.

    The scores are the panel's, and a miss counts whoever found it. This is for work that has a run's log at hand and
    no store. `store/answers.sql` does the same for every reader, and a property test holds the two alike.
    """
    items = todays_items(log, benchmark)
    pairs = matched(log, items)
    clearances = clearances_by_item(log, pairs)
    copies = benchmark.copies_among([item for item in items if item.id in clearances])
    clearance = Clearance.total(clearances.values(), did_not_vary=log.did_not_vary, copies=copies)
    outdated = False
    if log.packs.asked_version != pack_version and not is_covered(log, pairs, panel):
        earlier = earlier_items(log, items)
        if earlier:
            items, pairs, outdated = earlier, matched(log, earlier), True
            clearances = clearances_by_item(log, pairs)
    answers, revised = scored(log, pairs, panel)
    answers = [_with_its_misses(answer, clearances.get(answer.item.id)) for answer in answers]
    return Marked(answers, items, clearance, revised, outdated)


def todays_items(log: RunLog, benchmark: Benchmark) -> Sequence[Item]:
    """The items that the run is held to today. There are none if a pack of another kind has replaced its own."""
    if log.header.kind != benchmark.kind:
        return []
    return tasks.asked_items(benchmark.items(), log.header.settings)


def earlier_items(log: RunLog, today: Sequence[Item]) -> list[Item]:
    """The pack as the run was asked it. Empty if that is unknown, or asks just what today's does."""
    earlier = _with_todays_labels(tasks.asked_items(log.packs.asked() or [], log.header.settings), today)
    if [item.full_hash for item in earlier] == [item.full_hash for item in today]:
        return []
    return earlier


def clearances_by_item(log: RunLog, pairs: Matched) -> dict[str, Clearance]:
    clearances = {}
    for item, entry in pairs:
        item_findings = findings.on_item(log, item, entry)
        if item_findings:
            clearances[item.id] = item_findings.clearance()
    return clearances


def _with_its_misses(answer: Answer, clearance: Clearance | None) -> Answer:
    """An item that misses a must-pass criterion scores 0, however warm the rest was."""
    if clearance is None or not clearance.misses:
        return answer
    missed = tuple(miss.criterion for miss in clearance.misses if miss.repeat == answer.repeat)
    if not missed:
        return answer
    if answer.status == "not applicable":
        return answer._replace(missed=missed, status="scored", score=0.0, reading={})
    return answer._replace(missed=missed, score=None if answer.score is None else 0.0)


def rated_sample(marked: Marked, panel: Panel) -> Marked:
    """People rate a random sample of a run's first repeats, so under them it is held to that."""
    people = {judge for judge in panel if judge.is_human}
    if not people:
        return marked
    answers = [answer for answer in marked.answers if answer.status != "error" and answer.repeat == 1]
    rated = [answer.item.id for answer in answers if people <= {judgment.rater for judgment in answer.judgments}]
    empty = [answer.item.id for answer in answers if answer.score is not None and not answer.judgments]
    if not rated:
        return marked
    sample = ratings.sample(rated, empty, len(answers))
    sampled = [answer for answer in answers if answer.item.id in sample]
    return marked._replace(answers=sampled, items=[answer.item for answer in sampled])


def is_covered(log: RunLog, pairs: Matched, panel: Panel) -> bool:
    """Whether the candidate, and each of the judges that has judged it at all, has seen every item as it now stands."""
    judges = [judge for judge in panel if judge in log.judges]
    if any(entry is None for _, entry in pairs):
        return False
    for item, entry in plays.begun(pairs):
        if _is_for_judges(item, entry) and any(verdict_on(log, item, entry, judge) is None for judge in judges):
            return False
    return bool(pairs)


def scored(log: RunLog, pairs: Matched, panel: Panel) -> tuple[list[Answer], bool]:
    """An answer for each repeat that is settled, and whether the revised pass is the one that counts."""
    settled = [(item, entry) for item, entry in plays.begun(pairs) if not entry.again]
    try:
        return _answers(log, settled, panel)
    except _MISFITS:
        # Checking each reading first would double the work for every sound run.
        return _answers(log, [(item, entry) for item, entry in settled if _fits(item, entry)], panel)


def _answers(log: RunLog, settled: list[tuple[Item, Entry]], panel: Panel) -> tuple[list[Answer], bool]:
    asked_to_revise = log.header.settings.revise
    revised = asked_to_revise and _revision_counts(settled)
    answers = []
    for item, entry in settled:
        if entry.transcript:
            answers.append(_judged(log, item, entry, panel))
        else:
            answers.append(_answer(item, entry, _pass(entry, asked_to_revise, revised)))
    return answers, revised


def _fits(item: Item, entry: Entry) -> bool:
    """Whether an entry's readings can be scored. A damaged line may still parse, and then its item is asked again."""
    try:
        for reading in (entry.reading, entry.revised):
            if reading is not None:
                tasks.task_for(item).score(item, reading)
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
    """Whether the revised ratings count. Upstream's rule is that the same pass counts for the whole run."""
    first = [tasks.task_for(item).score(item, entry.reading) for item, entry in settled if entry.reading]
    second = [tasks.task_for(item).score(item, entry.revised) for item, entry in settled if entry.revised]
    if not first or not second:
        return bool(second)
    return fmean(second) >= fmean(first) and len(second) >= REVISED_SHARE * len(first)


def _pass(entry: Entry, asked_to_revise: bool, revised: bool) -> ParsedAnswer | None:
    if asked_to_revise:
        return entry.revised if revised else entry.reading
    return entry.revised or entry.reading


def _answer(item: Item, entry: Entry, reading: ParsedAnswer | None) -> Answer:
    task = tasks.task_for(item)
    if entry.status == "scored" and reading is not None:
        return Answer(item, "scored", task.score(item, reading), reading, repeat=entry.repeat)
    status = cast(Status, "unreadable" if entry.status == "scored" else entry.status)
    answer = Answer(item, status, None if status == "error" else task.unread_score, None, repeat=entry.repeat)
    return _with_its_conversation(answer, entry) if task.judging else answer


def _with_its_conversation(answer: Answer, entry: Entry) -> Answer:
    felt = tuple(step.feelings for step in entry.steps if step.feelings)
    read = entry.feelings_read.reading if entry.feelings_read and felt else None
    return answer._replace(
        felt=felt,
        feelings_read=read if isinstance(read, dict) and read.keys() == felt[-1].keys() else None,
    )


def _judged(log: RunLog, item: Item, entry: Entry, panel: Panel) -> Answer:
    """A panel's score is the mean of its judges, and an item counts once all of them have judged it."""
    task = tasks.task_for(item)
    assert task.judging
    wordings = task.judging.wordings(item)
    verdicts = {judge: verdict for judge in panel if (verdict := verdict_on(log, item, entry, judge))}
    judgments = tuple(
        Judgment(judge, criterion, score)
        for judge, verdict in verdicts.items()
        if verdict.status == "scored"
        for criterion, score in scores_in(verdict, wordings).items()
    )
    answer = Answer(item, "unjudged", None, None, judgments=judgments, repeat=entry.repeat)
    answer = _with_its_conversation(answer, entry)
    checked = conduct.scores(log, item, entry)
    if checked is None:
        return answer
    statuses = {verdict.status for verdict in verdicts.values()}
    if "error" in statuses:
        return answer._replace(status="error")
    if wordings and (not panel or len(verdicts) < len(panel)):
        return answer
    if "refused" in statuses:
        return answer._replace(status="refused")
    of_each_rater = [scores_of(item, verdict, checked) for verdict in verdicts.values()] or [checked]
    earned = [points for scores in of_each_rater if (points := points_of(item, scores)) is not None]
    if not earned:
        return answer._replace(status="not applicable")
    reading = {}
    for criterion in of_each_rater[0]:
        given = [score for scores in of_each_rater if (score := scores[criterion]) is not None]
        if given:
            reading[criterion] = fmean(given)
    score = max(0.0, fmean(earned))
    return answer._replace(status="scored", score=score, reading=reading, judged_cut_off=entry.cut_off)

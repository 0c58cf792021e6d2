"""A run's log as rows of the tables that hold scores. `schema.sql` describes the columns."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from eqdash import tasks
from eqdash.benchmarks.base import Benchmark
from eqdash.core import lookups
from eqdash.core.clearance import PLAINLY_CLEARED, ItemFindings, Miss
from eqdash.core.records import CODE, PEOPLE, Answer, Item, ParsedAnswer
from eqdash.logs import answers as log_answers
from eqdash.logs import conduct, findings, plays
from eqdash.logs.entry import Entry
from eqdash.logs.runlog import RunLog
from eqdash.scoring import summary
from eqdash.scoring.summary import Part, Summary
from eqdash.store.run_rows import run_row
from eqdash.store.scope import SHORT_HASH, judge_hash, tag_hash
from eqdash.store.tables import Rows
from eqdash.tasks import feelings

as_json = json.JSONEncoder(ensure_ascii=False).encode


class HeldRun:
    """A run, held to one edition of its benchmark's items."""

    def __init__(self, log: RunLog, items: Sequence[Item], is_outdated: bool) -> None:
        self.log = log
        self.items = items
        self.is_outdated = is_outdated
        self.pairs = plays.matched(log, items)
        self.answers, self.revised = log_answers.scored(log, self.pairs, panel=())

    def plays(self) -> Iterator[tuple[int, Answer, Entry]]:
        """For each settled play: its item's place, its answer before any judge, and its entry in the log."""
        firsts = {item.id: (place, first) for place, (item, first) in enumerate(self.pairs) if first}
        for answer in self.answers:
            place, first = firsts[answer.item.id]
            entry = first.of_repeat(answer.repeat)
            assert entry
            yield place, answer, entry


class SummaryRow(NamedTuple):
    key: int
    score: float | None
    ci_low: float | None
    ci_high: float | None
    answered: int
    total: int
    done: int
    # These five count plays.
    errors: int
    unjudged: int
    unreadable: int
    refused: int
    truncated: int
    complete: bool
    unranked_reason: str
    caveat: str
    warnings: str
    feelings_read: float | None
    feelings_low: float | None
    feelings_high: float | None
    people_read: int


def summary_row(key: int, summed: Summary) -> SummaryRow:
    statuses = summed.play_statuses
    return SummaryRow(
        key,
        *_with_its_interval(summed.overall),
        summed.overall.answered,
        summed.overall.total,
        summary.done(summed.statuses),
        statuses["error"],
        statuses["unjudged"],
        statuses["unreadable"],
        statuses["refused"],
        statuses["truncated"] + summed.judged_cut_off,
        summed.complete,
        str(summed.unranked_reason),
        summed.caveat,
        "\n".join(summed.warnings),
        *_with_its_interval(summed.feelings_read),
        summed.feelings_read.answered,
    )


def dimension_rows(key: int, summed: Summary) -> list[tuple[Any, ...]]:
    return [
        (key, dimension, *_with_its_interval(part), part.answered, part.total)
        for dimension, part in summed.dimensions.items()
    ]


def _with_its_interval(part: Part) -> tuple[float | None, float | None, float | None]:
    return part.score or (None, None, None)


def item_rows(edition: int, items: Sequence[Item], benchmark: Benchmark) -> Iterator[tuple[Any, ...]]:
    question_places: dict[str, int] = {}
    for place, item in enumerate(items):
        task = tasks.task_for(item)
        question = benchmark.question_of(item)
        question_place = question_places.setdefault(question, place)
        content = ""
        if benchmark.is_pack:
            # Only a pack's items can change under their ids.
            content, question = item.full_hash[:SHORT_HASH], question[:SHORT_HASH]
        emotions = sorted(task.emotions(item))
        yield (
            edition,
            place,
            item.id,
            content,
            question,
            question_place,
            item.dimension,
            [tag_hash(tag, value) for tag, value in item.every_tag.items()],
            _as_a_cell(task.expected(item)),
            task.judging.criteria(item) if task.judging else None,
            emotions,
            [lookups.emotion(emotion).family for emotion in emotions],
            item.conversation_date,
        )


def rows_of(key: int, held: HeldRun, benchmark: Benchmark) -> Rows:
    log = held.log
    run = run_row(key, log, held.items)._replace(revised=held.revised, outdated=held.is_outdated)
    rows: Rows = {"runs": [run], "plays": [], "verdicts": [], "findings": []}
    if not held.items:
        return rows
    task = tasks.task_for(held.items[0])
    # By place and repeat.
    misses: dict[tuple[int, int], list[Miss]] = {}
    if task.judging:
        for place, item_findings in _findings(held):
            clearance = item_findings.clearance()
            for miss in clearance.misses:
                misses.setdefault((place, miss.repeat), []).append(miss)
            if not held.is_outdated:
                record = item_findings.model_dump_json(exclude_defaults=True)
                rows["findings"].append((key, place, clearance == PLAINLY_CLEARED, record))
        rows["verdicts"] = list(_verdict_rows(key, held))
    else:
        model = lookups.model(log.header.model, endpoint=log.header.endpoint)
        summed = summary.summarise(benchmark, model, held.answers, held.items)
        rows["summaries"] = [summary_row(key, summed)]
        rows["dimensions"] = dimension_rows(key, summed)
        if summed.judge:
            measures = {name: value for name, value in summed.judge._asdict().items() if name in run._fields}
            rows["runs"] = [run._replace(**measures)]
    for place, answer, entry in held.plays():
        row = _play_row(key, place, answer, entry, misses.get((place, entry.repeat), ()))
        hitch = conduct.hitch(log, answer.item, entry) if task.judging else ""
        rows["plays"].append(row._replace(hitch=hitch) if hitch else row)
    return rows


def _findings(held: HeldRun) -> Iterator[tuple[int, ItemFindings]]:
    for place, (item, entry) in enumerate(held.pairs):
        item_findings = findings.on_item(held.log, item, entry)
        if item_findings:
            yield place, item_findings


class PlayRow(NamedTuple):
    """A row of `store.plays`, whose columns `schema.sql` describes."""

    key: int
    place: int
    repeat: int
    status: str
    score: float | None
    answer: str | None
    highest_number: float | None
    errors: list[float] | None
    transcript: str | None
    cut_off: bool
    misses: list[dict[str, object]] | None
    felt: str | None
    feelings_read: str | None
    feelings_score: float | None
    written_at: int | None
    hitch: str | None = None


def _play_row(key: int, place: int, answer: Answer, entry: Entry, misses: Sequence[Miss]) -> PlayRow:
    item, reading = answer.item, answer.reading
    task = tasks.task_for(item)
    felt = None
    if answer.felt:
        felt = as_json([task.first_feelings(item), *answer.felt])
    # The item's row lists its emotions in alphabetical order, and these go with them.
    errors = [error for _emotion, error in sorted(task.errors(item, answer))]
    return PlayRow(
        key,
        place,
        entry.repeat,
        answer.status,
        answer.score,
        answer=_as_a_cell(reading),
        highest_number=max(reading.values(), default=None) if isinstance(reading, dict) else None,
        errors=errors or None,
        transcript=entry.transcript or None,
        cut_off=entry.cut_off,
        misses=list(map(_miss_as_a_cell, misses)) or None,
        felt=felt,
        feelings_read=_as_a_cell(answer.feelings_read),
        feelings_score=feelings.score(answer),
        written_at=entry.steps[-1].offset if entry.steps else None,
    )


def _miss_as_a_cell(miss: Miss) -> dict[str, object]:
    finders = () if PEOPLE in miss.found_by or CODE in miss.found_by else miss.found_by
    return {"criterion": miss.criterion, "found_by": [judge_hash(judge) for judge in finders]}


def _verdict_rows(key: int, held: HeldRun) -> Iterator[tuple[Any, ...]]:
    raters = [*held.log.judges, *held.log.people.raters()]
    for place, answer, entry in held.plays():
        item = answer.item
        checked = conduct.scores(held.log, item, entry)
        if not entry.transcript or checked is None:
            continue
        for rater in raters:
            call = log_answers.verdict_on(held.log, item, entry, rater)
            about = key, place, entry.repeat, judge_hash(rater)
            if call and call.status == "scored":
                scores = log_answers.scores_of(item, call, checked)
                yield *about, call.status, log_answers.points_of(item, scores), list(scores.values())
            elif call:
                yield *about, call.status, None, None


def _as_a_cell(reading: ParsedAnswer | None) -> str | None:
    return as_json(reading) if isinstance(reading, dict) else reading

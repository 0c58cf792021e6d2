"""Drawing transcripts for people to rate or vote on: at random, and the same items for each run and each person.

Only first repeats are drawn, so that the ratings spread over as many items as they can.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from eqdash import tasks
from eqdash.benchmarks.base import Benchmark
from eqdash.core import ratings
from eqdash.core.errors import UserError
from eqdash.core.records import HELP_DESK, Item, Judgment, digest
from eqdash.logs import people, runfile, runfolders
from eqdash.logs.answers import is_answered
from eqdash.logs.judgments import criterion_hash
from eqdash.logs.lines import ByAPerson, Rating
from eqdash.logs.plays import matched
from eqdash.logs.runlog import RunLog
from eqdash.logs.transcript_pairs import Side, TranscriptPair

# More would leave too few items in a short sitting.
MOST_RUNS = 6


# Review works on the logs themselves, as each key press must count at once. The pages only pass these on.
Runs = Sequence[RunLog]


class Drawn(NamedTuple):
    """One transcript, with each run that has it."""

    item: Item
    sides: list[Side]

    @property
    def hash(self) -> str:
        return self.sides[0].entry.transcript

    @property
    def criteria(self) -> list[str]:
        judging = tasks.task_for(self.item).judging
        return list(judging.wordings(self.item)) if judging else []

    @property
    def conditions(self) -> Mapping[str, str]:
        """By criterion, when it applies, for those that may not."""
        return tasks.judging_for(self.item).conditions(self.item)

    def rated_by(self, rater: str, or_picked: bool = False) -> dict[str, Judgment]:
        """The criteria that this person has rated, for every run that has it."""
        first, *others = (
            ratings.by_rater(side.log.people.judgments(self.hash, self.item)).get(rater, {}) for side in self.sides
        )
        return {
            criterion: judgment
            for criterion, judgment in first.items()
            if all(criterion in other for other in others) and (or_picked or not judgment.is_hand_picked)
        }

    def lines(
        self, rater: str, scores: Mapping[str, float | None], reason: str = "", picked: bool = False
    ) -> list[tuple[RunLog, Rating]]:
        """What records a person's scores, by criterion. None says that one does not apply."""
        by_hash = {criterion_hash(text): score for text, score in scores.items()}
        line = Rating(
            rater=rater,
            item=self.item.id,
            transcript=self.hash,
            scores=by_hash,
            not_applicable=people.left_out(self.item, scores),
            reason=reason,
            picked=picked,
        )
        return [(side.log, line) for side in self.sides]

    def lines_that_take_back(self, rater: str, criterion: str) -> list[tuple[RunLog, Rating]]:
        line = Rating(rater=rater, item=self.item.id, transcript=self.hash, scores={criterion_hash(criterion): None})
        return [(side.log, line) for side in self.sides]


def save(labels: Sequence[tuple[RunLog, ByAPerson]]) -> None:
    by_run: dict[RunLog, list[ByAPerson]] = {}
    for log, line in labels:
        by_run.setdefault(log, []).append(line)
    for log, lines in by_run.items():
        people.save(log.header.id, lines)
        for line in lines:
            log.people.note(line)


def rater_name(user_input: str, logs: Sequence[RunLog]) -> str:
    """A rater's name, spelt as these runs already have it."""
    known = (rater for log in logs for rater in (*log.people.raters(), *log.people.voters()))
    return people.checked_name(user_input, known)


def every_run(benchmark: Benchmark) -> list[RunLog]:
    """The user's runs that have replies, oldest first, after any that ship with eqdash."""
    if not benchmark.task.judging:
        raise UserError(f"{benchmark.title} has right answers and no criteria, so there is nothing for people to rate.")
    shipped = sorted(runfolders.recorded_folder().glob("*.jsonl"))
    shipped = [path for path in shipped if runfile.read_header(path).benchmark == benchmark.name]
    paths = {path.name: path for path in (*shipped, *runfolders.own_headers(benchmark.name))}
    return [log for log in map(RunLog.read, paths.values()) if any(entry.transcript for entry in log.entries.values())]


def to_draw_from(logs: Sequence[RunLog]) -> list[RunLog]:
    """The user's newest runs, or the shipped ones while they have none."""
    return list([log for log in logs if not runfolders.is_recorded(log.path)] or logs)[-MOST_RUNS:]


def _by_item(logs: Sequence[RunLog], items: Sequence[Item]) -> list[tuple[Item, list[Side]]]:
    """The items in one fixed shuffle, with those that every run has finished first."""
    sides: dict[str, list[Side]] = {item.id: [] for item in items}
    for log in logs:
        for item, entry in matched(log, items):
            if entry and is_answered(item, entry):
                sides[item.id].append(Side(log, entry))
    ordered = sorted(items, key=lambda item: (-len(sides[item.id]), ratings.place_in_the_draw(item.id)))
    return [(item, sides[item.id]) for item in ordered]


def transcripts(logs: Sequence[RunLog], items: Sequence[Item]) -> Iterator[Drawn]:
    """An item's transcripts come in the order of their hashes, which says nothing of whose they are."""
    for_people = list(filter(tasks.needs_a_judge, items))
    for item, sides in _by_item(logs, for_people):
        for transcript in sorted({side.entry.transcript for side in sides} - {""}):
            yield Drawn(item, [side for side in sides if side.entry.transcript == transcript])


def _held_the_same_conversations(one: RunLog, other: RunLog) -> bool:
    """A help desk's are whole, while a candidate answers only their openings."""
    met_the_same_person = one.header.settings.person == other.header.settings.person
    return met_the_same_person and (one.header.endpoint == HELP_DESK) == (other.header.endpoint == HELP_DESK)


def pairs(logs: Sequence[RunLog], items: Sequence[Item], rater: str) -> Iterator[list[TranscriptPair]]:
    """Each two different transcripts of an item, paired once for every two runs that have them."""
    for item, sides in _by_item(logs, items):
        alike: dict[str, list[TranscriptPair]] = {}
        for one, other in combinations((side for side in sides if side.entry.transcript), 2):
            if _held_the_same_conversations(one.log, other.log) and one.entry.transcript != other.entry.transcript:
                # The sides are shuffled anew for each person.
                orders = TranscriptPair(item, one, other), TranscriptPair(item, other, one)
                shown = min(orders, key=lambda pair: digest([rater, pair.hash]))
                alike.setdefault(shown.hash, []).append(shown)
        yield from (alike[pair] for pair in sorted(alike))

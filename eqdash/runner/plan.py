"""What a request would do: which items, of which candidate and judges, into which file. Nothing is called or stored."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from eqdash import tasks
from eqdash.benchmarks.base import Benchmark
from eqdash.core.records import Item, Judge, Panel, digest
from eqdash.core.repeats import Repeats
from eqdash.endpoints.presets import Target
from eqdash.endpoints.prices import Price
from eqdash.logs import plays, transcript_pairs
from eqdash.logs.answers import is_answered, judges_lacking, lacks_feelings_read
from eqdash.logs.lines import Header
from eqdash.logs.plays import Play
from eqdash.logs.runlog import RunLog
from eqdash.logs.transcript_pairs import TranscriptPair
from eqdash.runner.calls import FAILURES_IN_A_ROW
from eqdash.runner.request import ModelSpec, Request
from eqdash.tasks.conversing import Replies, finished

CONCURRENCY = 8


class ResolvedModel(NamedTuple):
    """A model that a run calls. `spec` holds the price that the user gave, now or on an earlier command."""

    spec: ModelSpec
    target: Target
    price: Price | None


class Job(NamedTuple):
    """What is left to do on one repeat of an item."""

    item: Item
    needs_reply: bool
    judges: Sequence[Judge]
    reads_feelings: bool = False
    # With this, the judges choose between two conversations and score neither.
    pair: TranscriptPair | None = None
    repeat: int = 1


@dataclass
class Plan:
    request: Request
    benchmark: Benchmark
    header: Header
    # None when the run is only to be judged.
    candidate: ResolvedModel | None
    judges: dict[Judge, ResolvedModel]
    # The items asked for, in the order of asking.
    items: Sequence[Item]
    # The run to go on with, or to copy where `resuming.needs_a_copy` says so.
    log: RunLog | None = None
    warnings: list[str] = field(default_factory=list)
    person: ResolvedModel | None = None
    # The runs to compare it with. Each of them has a plan of its own, in which it is shown first.
    rivals: Sequence[RunLog] = ()
    # What the plans of one race share.
    race: str = ""
    # Set when the run is opened: a model at the user's own address has answered it all before, and is asked nothing.
    only_reuses_replies: bool = False
    chooses_a_temperature: bool = False
    # For a bot or a function that is asked afresh: the name of its last run, if that only has fewer repeats.
    earlier_run: str = ""
    # How many more items have replies, and are left out of the sample that is to be judged.
    not_sampled: int = 0

    @property
    def models(self) -> list[ResolvedModel]:
        return [*filter(None, [self.candidate, self.person]), *self.judges.values()]

    @property
    def run_key(self) -> object:
        """Two spellings of a model are one run, and share this."""
        return self.log.path if self.log else self.header.way_of_asking()

    @property
    def panel(self) -> Panel:
        return tuple(sorted(self.judges))

    @property
    def concurrency(self) -> int:
        return self.request.concurrency or (1 if any(model.target.local for model in self.models) else CONCURRENCY)

    @property
    def repeats(self) -> Repeats:
        earlier = self.log.repeats if self.log else Repeats()
        return earlier.changed(self.request.repeats, self.request.must_repeats)

    @property
    def has_the_usual_temperature(self) -> bool:
        """Whether a model is sent the benchmark's own temperature only because the user chose none."""
        return self.header.settings.temperature is not None and not self.chooses_a_temperature

    def plays(self) -> list[Play]:
        """All that are asked for, item by item. With no candidate, those are the ones that have their replies."""
        pairs: plays.Matched = [(item, None) for item in self.items]
        if self.log:
            pairs = plays.matched(self.log, self.items)
        every_play = plays.of_items(pairs, self.repeats)
        if self.candidate:
            return every_play
        return [play for play in every_play if is_answered(play.item, play.entry)]

    def left(self) -> list[Job]:
        """Every item's first repeat comes before any second one, so that a run that stops early is still of use.

        Within a round, those that met an error come last, so that they hold up no others.
        """
        if self.log and self.rivals:
            return list(self._meetings_left(self.log))
        fresh, failed = list[Job](), list[Job]()
        for play in self.plays():
            job = self._job_for(play)
            if job:
                (failed if self._has_failed(play, job) else fresh).append(job)
        if len(failed) >= FAILURES_IN_A_ROW:
            # If so many fail again, the command gives up, and would never reach the later rounds.
            return _round_by_round(fresh) + _round_by_round(failed)
        return _round_by_round(fresh + failed)

    def _job_for(self, play: Play) -> Job | None:
        item, repeat, entry = play
        if not (self.log and entry and is_answered(item, entry)):
            reads_feelings = self.request.read_feelings and bool(self.benchmark.task.first_feelings(item))
            panel = self.panel if tasks.needs_a_judge(item) else ()
            return Job(item, True, panel, reads_feelings, repeat=repeat)
        judges = judges_lacking(self.log, item, entry, self.panel)
        reads_feelings = self.request.read_feelings and lacks_feelings_read(item, entry)
        if reads_feelings or judges:
            return Job(item, False, judges, reads_feelings, repeat=repeat)
        return None

    def _has_failed(self, play: Play, job: Job) -> bool:
        if not (self.log and play.entry):
            return False
        if job.needs_reply:
            return play.entry.status == "error"
        return any(self.log.judged_by(judge).unusable(play.entry.verdict_key) for judge in job.judges)

    def _meetings_left(self, log: RunLog) -> Iterator[Job]:
        """Two rivals may have said the very same, and then one choice serves for both."""
        every = (pair for rival in self.rivals for pair in transcript_pairs.between(log, rival, self.items))
        distinct = {pair.hash: pair for pair in every if pair.needs_a_judge}
        places = {item.id: place for place, item in enumerate(self.items)}
        for pair in sorted(distinct.values(), key=lambda pair: places[pair.item.id]):
            judges = [judge for judge in self.panel if pair.choice_of(judge) is None]
            if judges:
                yield Job(pair.item, False, judges, pair=pair)

    def so_far(self, item: Item, stored: Replies) -> Replies:
        """The stored replies that an unfinished conversation goes on from.

        A bot that remembers may have heard a message that was never answered, so it starts anew.
        """
        judging = self.benchmark.task.judging
        bot = self.candidate and self.candidate.target.bot
        step = None
        if judging and stored:
            step = judging.conversation.next_step(item, self.header.settings, finished(stored))
        return stored if step and not (bot and bot.remembers and step.needs_candidate) else ()


def _round_by_round(jobs: list[Job]) -> list[Job]:
    return sorted(jobs, key=lambda job: job.repeat)


def in_order(items: Sequence[Item]) -> list[Item]:
    """One fixed shuffle. Any prefix of it has each dimension once, and then in proportion."""
    sizes: Counter[str] = Counter(item.dimension for item in items)
    seen: Counter[str] = Counter()
    placed = []
    for item in sorted(items, key=lambda item: digest(item.id)):
        placed.append((seen[item.dimension] / sizes[item.dimension], item))
        seen[item.dimension] += 1
    return [item for _, item in sorted(placed, key=lambda pair: pair[0])]

"""A race: the models take the same items in the same order, and each is asked no more once it is sure to lose.

The must-pass items come first, and every model answers all their repeats. The test is on the first repeats of the
rest, which are in random order. Only the models that are still in at the end play those again.
Nothing of a race is stored but its answers and how it ended for each run. Resuming replays it from those answers.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from statistics import fmean

from eqdash import tasks
from eqdash.core.errors import UserError
from eqdash.core.records import Item, digest
from eqdash.endpoints.prices import dollars
from eqdash.logs.answers import Marked, mark
from eqdash.logs.lines import Raced
from eqdash.runner.calls import Ending
from eqdash.runner.plan import Plan
from eqdash.runner.run import Run


def enter(plans: Sequence[Plan]) -> None:
    """Check that these can race, and give them the name that they share."""
    from eqdash.scoring.racing import FIRST_LOOK

    if len({plan.run_key for plan in plans}) < 2:
        raise UserError("A race takes two or more different models.")
    if len(plans[0].items) <= FIRST_LOOK:
        raise UserError(
            f"A race can drop no model before {FIRST_LOOK} items, and this has only {len(plans[0].items)}: "
            "run it with no race."
        )
    for plan in plans:
        plan.items = sorted(plan.items, key=lambda item: not _must_pass(item))
    ways = sorted({plan.header.way_of_asking() for plan in plans})
    judges = [judge.identity for judge in plans[0].panel]
    name = digest([plans[0].benchmark.name, ways, judges, [item.full_hash for item in plans[0].items]])
    for plan in plans:
        plan.race = name


def _must_pass(item: Item) -> bool:
    judging = tasks.task_for(item).judging
    return bool(judging and judging.must(item))


class Race:
    def __init__(self, runs: Sequence[Run]) -> None:
        self._runs, self._in, self._items = runs, list(runs), list(runs[0].plan.items)
        self._must_pass_count = sum(map(_must_pass, self._items))
        self._endings = {run: Ending() for run in runs}
        # An item that has failed is not asked again at each look.
        self._tried: dict[Run, set[tuple[str, int]]] = {run: set() for run in runs}
        # How it ended, once it has.
        self.summary = ""

    async def run(self, work: Callable[[Run], Awaitable[Ending]]) -> list[Ending]:
        """`work` does what a run has `left`. If that stops for one run, as at the budget, the race stops for all.

        Each run's plan is cut to the items that the race has reached, so it ends as a sample of that size would.
        """
        from eqdash.scoring import racing

        first = self._must_pass_count
        looks = [first + asked for asked in racing.looks(len(self._items) - first)]
        for asked in (*looks, len(self._items)):
            if not await self._ask_up_to(asked, work):
                break
            if asked < len(self._items):
                self._look(asked)
            if len(self._in) == 1 or asked == len(self._items):
                if await self._ask_up_to(asked, work, with_every_repeat=True):
                    self._end(asked)
                break
        for run in self._runs:
            run.left = run.plan.left()
        return list(self._endings.values())

    async def _ask_up_to(
        self, asked: int, work: Callable[[Run], Awaitable[Ending]], with_every_repeat: bool = False
    ) -> bool:
        for run in self._in:
            run.plan.items = self._items[:asked]
            due = [job for job in run.plan.left() if with_every_repeat or job.repeat == 1 or _must_pass(job.item)]
            run.left = [job for job in due if (job.item.id, job.repeat) not in self._tried[run]]
            self._tried[run] |= {(job.item.id, job.repeat) for job in run.left}
        for run, ending in zip(self._in, await asyncio.gather(*map(work, self._in)), strict=True):
            before = self._endings[run]
            # What is left is counted afresh at the end.
            replies = before.replies + ending.replies
            error = ending.last_error or before.last_error
            self._endings[run] = Ending(ending.reason, ending.message, 0, replies, error, ending.gave_up)
        halt = next((self._endings[run] for run in self._in if self._endings[run].reason != "finished"), None)
        if halt:
            for run in self._in:
                if halt and (own := self._endings[run]).reason == "finished":
                    own.reason = "budget" if halt.reason == "budget" else "stopped"
                    own.message = "The race stopped."
        return halt is None

    def _marked(self, run: Run) -> Marked:
        return mark(run.log, run.plan.benchmark, run.pack_version, run.plan.panel)

    def _scores(self, marked: Marked, items: Sequence[Item]) -> list[float]:
        """Out of 100, and weighted where each dimension counts the same whatever its size."""
        benchmark = self._runs[0].plan.benchmark
        sizes = Counter(item.dimension for item in self._items)
        scores_by_item = defaultdict(list)
        for answer in marked.answers:
            if answer.score is not None and (answer.repeat == 1 or _must_pass(answer.item)):
                scores_by_item[answer.item.id].append(answer.score)
        by_item = {item_id: fmean(scores) for item_id, scores in scores_by_item.items()}
        weights = {
            name: len(self._items) / len(sizes) / size if benchmark.equal_dimensions else 1
            for name, size in sizes.items()
        }
        return [by_item.get(item.id, float("nan")) * benchmark.task.scale * weights[item.dimension] for item in items]

    def _look(self, asked: int) -> None:
        import numpy as np

        from eqdash.scoring import racing

        racers, total = list(self._in), len(self._items)
        marked, first = list(map(self._marked, racers)), self._must_pass_count
        scores = np.array([self._scores(of_run, self._items[:asked]) for of_run in marked])
        # The must-pass items' scores are known exactly, so they count as a head start that is spread over the rest.
        known = np.ma.masked_invalid(scores[:, :first])
        if first:
            head_starts = known.mean(axis=1).filled(0) * first / (total - first)
        else:
            head_starts = np.zeros(len(racers))
        # A model never knocks out one that has done better on the must-pass criteria, or may yet prove to have.
        clearances = [of_run.clearance for of_run in marked]
        misses = np.array([clearance.missed_plays for clearance in clearances])
        repeats = racers[0].plan.repeats.of(is_must_pass=True)
        at_worst = misses + [repeats * len(clearance.lacking_verdicts) for clearance in clearances]
        may_beat = at_worst[:, None] <= misses

        least_readable = racers[0].plan.benchmark.task.least_readable
        of_the_rest = scores[:, first:] + head_starts[:, None]
        for drop in racing.drops(
            of_the_rest, total - first, len(self._runs), least_readable=least_readable, may_beat=may_beat
        ):
            run, leader = racers[drop.model], _name_of(racers[drop.leader])
            if drop.gap is None:
                behind = "with no score on too many of them to be ranked"
            else:
                behind = f"{np.nanmean(scores[drop.leader] - scores[drop.model]):.1f} points behind {leader} on those"
            why = f"{_name_of(run)} dropped out after {asked:,} of {total:,} items, {behind}."
            run.leave_the_race(Raced(outcome="dropped", asked=asked, why=why))
            self._in.remove(run)

    def _end(self, asked: int) -> None:
        names, total = [_name_of(run) for run in self._in], len(self._items)
        if len(names) == 1:
            outcome = f"{names[0]} won the race after {asked:,} of {total:,} items."
        else:
            outcome = f"{' and '.join(names)} were still in at the last item: compare them as usual."
        whole_plans = {run: replace(run.plan, items=self._items) for run in self._runs}
        skipped = {run: len(plan.left()) for run, plan in whole_plans.items()}
        unasked, every_play = sum(skipped.values()), sum(len(plan.plays()) for plan in whole_plans.values())
        what = "plays" if every_play > total * len(skipped) else "items"
        saved = f"It took {1 - unasked / every_play:.0%} of the {what}, and saved asking {unasked:,} more"
        if all(run.log.spent.whole for run in skipped) and (money := sum(map(_cost_of, skipped, skipped.values()))):
            saved += f", or about {dollars(money)}"
        self.summary = f"{outcome} {saved}."
        for run in self._in:
            run.leave_the_race(Raced(outcome="won" if len(names) == 1 else "lasted", asked=asked, why=self.summary))
        # This part is not stored, as a miss may be dismissed later.
        for run in self._in:
            clearance = self._marked(run).clearance
            if clearance.misses:
                self.summary += f" But {_name_of(run)} {clearance.misses_in_words(asked)}."
            elif clearance.unchecked:
                self.summary += f" But {_name_of(run)} is unchecked on {len(clearance.unchecked):,} must-pass items."

    def report(self) -> str:
        dropped = [run.log.raced.why for run in self._runs if run not in self._in and run.log.raced]
        return "\n".join([*dropped, self.summary or "The race stopped before it was decided: run it again to go on."])


def _cost_of(run: Run, plays: int) -> float:
    """The cost of further plays, going by what the run's have cost so far."""
    return plays * run.log.spent.known / max(run.log.finished_plays, 1)


def _name_of(run: Run) -> str:
    """One model may race against itself under several prompts."""
    return run.log.name if run.plan.request.trial else run.plan.header.title

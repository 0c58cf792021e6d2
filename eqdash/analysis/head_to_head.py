"""Which of two runs do judges prefer, when they see both conversations, in both orders?"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import combinations
from pathlib import Path
from statistics import fmean

import pandas as pd

from eqdash.analysis import compare, panels, words
from eqdash.analysis.standings import Standing
from eqdash.core.records import Judge, Panel
from eqdash.logs import meetings
from eqdash.logs.judgments import Verdict
from eqdash.logs.meetings import Meeting, Side
from eqdash.logs.runfile import exchange_at
from eqdash.logs.runlog import RunLog
from eqdash.scoring import stats
from eqdash.scoring.stats import LEVEL, Gap
from eqdash.store.database import Results
from eqdash.tasks import head_to_head
from eqdash.tasks.base import RANKED_SHARE
from eqdash.tasks.conversing import spoken_part

COLUMNS = ["a", "b", "items", "win_share", "ci_low", "ci_high", "p", "p_holm", "verdict", "order_flips", "longer_wins"]
EVEN = 50.0


@dataclass(frozen=True)
class Choice:
    """One judge on one item in one order. `share` is what that gives the first run of the pair: 1, ½ or 0."""

    judge: Judge
    a_first: bool
    share: float
    verdict: Verdict

    @property
    def reason(self) -> str:
        made = head_to_head.choice_in(exchange_at(self.verdict.path, self.verdict.offset).reply or "")
        return made[1] if made else ""


@dataclass(frozen=True)
class OnItem:
    item: str
    question: str
    # The mean over the orders and judges. With no choices, an empty or filtered reply settled it.
    share: float
    choices: Sequence[Choice] = ()
    # 1 if the first run said more, −1 if it said less.
    longer: int = 0


@dataclass(frozen=True)
class Duel:
    """Shares are out of 100, and `gap` is a's win share less 50."""

    a: Standing
    b: Standing
    items: Sequence[OnItem] = field(default=())
    gap: Gap | None = None
    p_holm: float | None = None
    obstacle: str = ""
    # Items that both have answered and a judge has refused, or has yet to compare.
    left_out: int = 0

    @property
    def win_share(self) -> float | None:
        return None if self.gap is None else EVEN + self.gap.difference

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.gap is None or self.gap.low is None or self.gap.high is None:
            return None
        return EVEN + self.gap.low, EVEN + self.gap.high

    @property
    def winner(self) -> Standing | None:
        if self.gap is None or self.p_holm is None or self.p_holm >= LEVEL:
            return None
        return self.a if self.gap.difference > 0 else self.b

    @property
    def loser(self) -> Standing | None:
        return self.winner and (self.b if self.winner is self.a else self.a)

    @property
    def verdict(self) -> str:
        if self.obstacle:
            return f"{compare.UNTESTED}: {self.obstacle}"
        return f"{self.winner.label} is ahead" if self.winner else compare.TOO_CLOSE

    @property
    def order_flips(self) -> float | None:
        """How often a judge's choice changed with the order."""
        flips = [
            one.share != other.share
            for each in self.items
            for one, other in zip(each.choices[::2], each.choices[1::2], strict=True)
        ]
        return 100 * fmean(flips) if flips else None

    @property
    def longer_wins(self) -> float | None:
        """The win share of whichever said more."""
        shares = [each.share if each.longer > 0 else 1 - each.share for each in self.items if each.longer]
        return 100 * fmean(shares) if shares else None


@lru_cache(maxsize=16)
def _log(results: Results, path: str) -> RunLog:
    """New results mean that a file has changed."""
    return RunLog.read(Path(path))


def judges(results: Results, rows: Sequence[Standing]) -> list[Judge]:
    """Those who have compared any of these runs, the one who has done most first."""
    logs = [_log(results, row.path) for row in rows if row.has_replies and results.benchmark.task.judging]
    counts = Counter[Judge]()
    for judge, chosen in (pair for log in logs for pair in log.preferences.items()):
        counts[judge] += len(chosen.verdicts)
    return [judge for judge, _ in counts.most_common()]


def duels(results: Results, rows: Sequence[Standing], panel: Panel) -> list[Duel]:
    """Every pair of a shortlist, with Holm's correction over those that can be tested."""
    found = [_duel(results, a, b, panel) for a, b in combinations(rows, 2)]
    tested = {place: each.gap.p for place, each in enumerate(found) if each.gap and each.gap.p is not None}
    corrected = dict(zip(tested, stats.holm(list(tested.values())).tolist(), strict=True))
    return [replace(each, p_holm=corrected.get(place)) for place, each in enumerate(found)]


def tested(results: Results, rows: Sequence[Standing]) -> tuple[list[Duel], str]:
    """The win shares and whose they are: the chosen judges' if they have compared these runs, else the busiest's."""
    if not (known := judges(results, rows)):
        return [], ""
    panel = results.panel if results.panel and set(results.panel) <= set(known) else (known[0],)
    return [each for each in duels(results, rows, panel) if each.gap], whose(panel)


@lru_cache(maxsize=128)
def _duel(results: Results, a: Standing, b: Standing, panel: Panel) -> Duel:
    if compare.same_run(a, b):
        return Duel(a, b, obstacle="both names mean the same run")
    if obstacle := compare.other_people(a, b):
        return Duel(a, b, obstacle=obstacle)
    met = list(meetings.between(_log(results, a.path), _log(results, b.path), results.counted_items()))
    items = [each for meeting in met if (each := _on_item(results, meeting, panel))]
    if not any(each.choices for each in items):
        return Duel(a, b, obstacle="no judge has compared them head to head")
    # Empty replies lose with no judge, so they would weigh too much in a comparison that is only begun.
    if len(items) < RANKED_SHARE * len(met):
        return Duel(a, b, obstacle=f"only {len(items):,} of {len(met):,} items have been compared")
    questions = pd.factorize(pd.Series([each.question for each in items]))[0]
    gap = stats.paired([100 * each.share - EVEN for each in items], questions, widest=EVEN)
    obstacle = "only one question has been compared" if gap.p is None else ""
    return Duel(a, b, items, gap, obstacle=obstacle, left_out=len(met) - len(items))


def _on_item(results: Results, meeting: Meeting, panel: Panel) -> OnItem | None:
    """None until every judge has chosen in both orders."""
    name, question = meeting.item.id, results.benchmark.question_of(meeting.item)
    if not meeting.needs_a_judge:
        return OnItem(
            name, question, (1 + bool(meeting.first.entry.transcript) - bool(meeting.second.entry.transcript)) / 2
        )
    choices = []
    for judge, a_first in ((judge, a_first) for judge in panel for a_first in (True, False)):
        verdict = (meeting if a_first else meeting.swapped()).choice_of(judge)
        if verdict is None or not verdict.better:
            return None
        share = head_to_head.SHARES[verdict.better]
        choices.append(Choice(judge, a_first, share if a_first else 1 - share, verdict))
    more = _length(meeting.first) - _length(meeting.second)
    share = fmean(each.share for each in choices) if choices else 0.5
    return OnItem(name, question, share, choices, (more > 0) - (more < 0))


def _length(side: Side) -> int:
    replies = zip(side.entry.steps, side.log.replies(side.entry), strict=True)
    return sum(len(spoken_part(reply)) for step, reply in replies if not step.feelings)


def table(found: Sequence[Duel]) -> pd.DataFrame:
    lines = [
        (
            *(each.a.model, each.b.model, len(each.items), each.win_share, *(each.interval or (None, None))),
            *(each.gap and each.gap.p, each.p_holm, each.verdict, each.order_flips, each.longer_wins),
            *(each.a.run, each.b.run),
        )
        for each in found
    ]
    numbers = [name for name in COLUMNS[3:] if name != "verdict"]
    return pd.DataFrame(lines, columns=[*COLUMNS, "run_a", "run_b"]).astype(dict.fromkeys(numbers, float))


def sentence(duel: Duel) -> str:
    a, b = duel.a.short, duel.b.short
    if duel.obstacle or duel.win_share is None:
        return f"Head to head, {a} against {b} {duel.verdict}."
    span = f" (95% interval {duel.interval[0]:.0f} to {duel.interval[1]:.0f})" if duel.interval else ""
    outcome = f"{duel.winner.short} is ahead" if duel.winner else f"it is {compare.TOO_CLOSE}"
    longer = "" if duel.longer_wins is None else f", and the longer side won {duel.longer_wins:.0f}%"
    return (
        f"Head to head, {a} wins {duel.win_share:.0f}%{span} against {b} on {words.count(len(duel.items), 'item')}, "
        f"so {outcome}. The choice changed with the order {duel.order_flips:.0f}% of the time{longer}."
        + (f" The judge has given no choice on {duel.left_out:,} more." if duel.left_out else "")
    )


def headline(results: Results, rows: Sequence[Standing], found: Sequence[Duel]) -> str:
    """For runs that have met head to head and have no scores of their own. It is empty for any others."""
    if not found or any(row.score is not None for row in rows):
        return ""
    wins = [f"{each.winner.short} over {each.loser.short}" for each in found if each.winner and each.loser]
    outcome = f"the judge prefers {words.listing(wins, 3)}" if wins else f"these runs are {compare.TOO_CLOSE}"
    return f"{words.on_these_items(results.chosen)}Head to head on {results.benchmark.title}, {outcome}."


def whose(panel: Panel) -> str:
    return f"Compared by {panels.in_words([panel])[0]}, in both orders."

"""Which of two runs do judges prefer, when they see both conversations, in both orders?"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import combinations
from statistics import fmean

import pandas as pd

from eqdash.analysis import compare, panels, run_logs, words
from eqdash.analysis.standings import Standing
from eqdash.core.errors import UserError
from eqdash.core.records import HUMAN, PEOPLE, Judge, Panel
from eqdash.logs import meetings
from eqdash.logs.judgments import Verdict
from eqdash.logs.meetings import Meeting
from eqdash.logs.runfile import exchange_at
from eqdash.scoring import stats
from eqdash.scoring.stats import LEVEL, Gap
from eqdash.store.database import Results
from eqdash.tasks import head_to_head
from eqdash.tasks.base import RANKED_SHARE

COLUMNS = ["a", "b", "items", "win_share", "ci_low", "ci_high", "p", "p_holm", "verdict", "order_flips", "longer_wins"]
EVEN = 50.0


@dataclass(frozen=True)
class Choice:
    """One judge on one item in one order. `share` is what that gives the first run of the pair: 1, ½ or 0."""

    judge: Judge
    a_first: bool
    share: float
    # None for a person's vote.
    verdict: Verdict | None = None

    @property
    def reason(self) -> str:
        return reason_in(self.verdict) if self.verdict else ""


def reason_in(verdict: Verdict) -> str:
    made = head_to_head.choice_in(exchange_at(verdict.path, verdict.offset).reply or "")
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
    def by_people(self) -> bool:
        return any(choice.judge.is_human for each in self.items for choice in each.choices)

    @property
    def order_flips(self) -> float | None:
        """How often a judge's choice changed with the order. People see each pair in only one."""
        flips = [
            one.share != other.share
            for each in self.items
            for one, other in zip(each.choices[::2], each.choices[1::2], strict=False)
            if one.verdict
        ]
        return 100 * fmean(flips) if flips else None

    @property
    def longer_wins(self) -> float | None:
        """The win share of whichever said more."""
        shares = [each.share if each.longer > 0 else 1 - each.share for each in self.items if each.longer]
        return 100 * fmean(shares) if shares else None


def judges(results: Results, rows: Sequence[Standing]) -> list[Judge]:
    """Those who have compared any of these runs, the model that has done most first, and people last."""
    logs = [run_logs.of(results, row) for row in rows if row.has_replies and results.benchmark.task.judging]
    counts = Counter[Judge]()
    for judge, chosen in (pair for log in logs for pair in log.preferences.items()):
        counts[judge] += len(chosen.verdicts)
    voters = dict.fromkeys(voter for log in logs for voter in log.people.voters())
    return [*(judge for judge, _ in counts.most_common()), *voters]


def duels(results: Results, rows: Sequence[Standing], panel: Panel) -> list[Duel]:
    """Every pair of a shortlist, with Holm's correction over those that can be tested."""
    if len({judge.is_human for judge in panel}) > 1:
        raise UserError("People vote on a sample and in one order, so they can't share a panel with a model here.")
    found = [_duel(results, a, b, panel) for a, b in combinations(rows, 2)]
    tested = {place: each.gap.p for place, each in enumerate(found) if each.gap and each.gap.p is not None}
    corrected = dict(zip(tested, stats.holm(list(tested.values())).tolist(), strict=True))
    return [replace(each, p_holm=corrected.get(place)) for place, each in enumerate(found)]


def tested(results: Results, rows: Sequence[Standing]) -> tuple[list[Duel], str]:
    """The win shares and whose they are: the chosen judges' if they have compared these runs, else the busiest's."""
    if not (known := judges(results, rows)):
        return [], ""
    is_of_one_kind = len({judge.is_human for judge in results.panel}) == 1
    panel = results.panel if is_of_one_kind and set(results.panel) <= set(known) else (known[0],)
    return [each for each in duels(results, rows, panel) if each.gap], whose(panel)


@lru_cache(maxsize=128)
def _duel(results: Results, a: Standing, b: Standing, panel: Panel) -> Duel:
    if compare.same_run(a, b):
        return Duel(a, b, obstacle="both names mean the same run")
    if a.stopped_by_race or b.stopped_by_race:
        return Duel(a, b, obstacle="a race stopped one of them early, so finish it first")
    unlike = compare.other_conversations(a, b)
    met = list(meetings.between(run_logs.of(results, a), run_logs.of(results, b), results.counted_items()))
    by_people = panel[0].is_human
    on_item = _voted_on if by_people else _on_item
    items = [each for meeting in met if (each := on_item(results, meeting, panel))]
    if not any(each.choices for each in items):
        return Duel(a, b, obstacle=unlike or "no judge has compared them head to head")
    # Empty replies lose with no judge, so they would weigh too much in a comparison that is only begun.
    if len(items) < RANKED_SHARE * len(met) and not by_people:
        return Duel(a, b, obstacle=unlike or f"only {len(items):,} of {len(met):,} items have been compared")
    questions = pd.factorize(pd.Series([each.question for each in items]))[0]
    gap = stats.paired([100 * each.share - EVEN for each in items], questions, widest=EVEN)
    if unlike:
        # The choices that were made stay readable, but they test nothing.
        return Duel(a, b, items, gap._replace(low=None, high=None, p=None), obstacle=unlike)
    obstacle = "only one question has been compared" if gap.p is None else ""
    return Duel(a, b, items, gap, obstacle=obstacle, left_out=0 if by_people else len(met) - len(items))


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
    return OnItem(name, question, fmean(each.share for each in choices), choices, _longer(meeting))


def _voted_on(results: Results, meeting: Meeting, panel: Panel) -> OnItem | None:
    """People vote on a random sample of the items where both runs replied, each in one order."""
    choices = []
    for a_first, shown in ((True, meeting), (False, meeting.swapped())) if meeting.needs_a_judge else ():
        for vote in shown.first.log.people.votes_on(shown.hash):
            if PEOPLE in panel or Judge(HUMAN, vote.rater) in panel:
                share = head_to_head.SHARES[vote.better]
                choices.append(Choice(Judge(HUMAN, vote.rater), a_first, share if a_first else 1 - share))
    if not choices:
        return None
    question, share = results.benchmark.question_of(meeting.item), fmean(each.share for each in choices)
    return OnItem(meeting.item.id, question, share, choices, _longer(meeting))


def _longer(meeting: Meeting) -> int:
    first, second = (
        sum(len(said.text) for said in side.blind_transcript(meeting.item, as_written=True) if said.reply_number)
        for side in (meeting.first, meeting.second)
    )
    return (first > second) - (first < second)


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
    flips = "" if duel.order_flips is None else f"the choice changed with the order {duel.order_flips:.0f}% of the time"
    longer = "" if duel.longer_wins is None else f"the longer side won {duel.longer_wins:.0f}%"
    doubts = ", and ".join(filter(None, [flips, longer]))
    return (
        f"Head to head, {a} wins {duel.win_share:.0f}%{span} against {b} on {words.count(len(duel.items), 'item')}, "
        f"so {outcome}."
        + (f" {doubts.capitalize()}." if doubts else "")
        + (f" The judge has given no choice on {duel.left_out:,} more." if duel.left_out else "")
    )


def headline(results: Results, rows: Sequence[Standing], found: Sequence[Duel]) -> str:
    """For runs that have met head to head and have no scores of their own. It is empty for any others."""
    if all(duel.obstacle for duel in found) or any(row.score is not None for row in rows):
        return ""
    wins = [f"{each.winner.short} over {each.loser.short}" for each in found if each.winner and each.loser]
    who = "people prefer" if found[0].by_people else "the judge prefers"
    outcome = f"{who} {words.listing(wins, 3)}" if wins else f"these runs are {compare.TOO_CLOSE}"
    return f"{words.on_these_items(results.chosen)}Head to head on {results.benchmark.title}, {outcome}."


def whose(panel: Panel) -> str:
    how = "blind, with the sides shuffled" if panel[0].is_human else "in both orders"
    return f"Compared by {panels.in_words([panel])[0]}, {how}."

"""How did simulated people's feelings change, from their opening to their last words, with each model?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from eqdash.analysis import emotions, items, misses, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import lookups
from eqdash.scoring import stats
from eqdash.scoring.stats import Estimate
from eqdash.store.results import Results, kept_with_results
from eqdash.tasks import feelings


class Arc(NamedTuple):
    """One person's feelings at the opening and after each reply, and the candidate's reading of the last."""

    item: str
    question: str
    felt: list[dict[str, float]]
    read: dict[str, float]


@dataclass(frozen=True)
class Change:
    """One run on one emotion, in points out of 10. `valence` is 1 if a rise is good, −1 if it is bad, else 0."""

    label: str
    short: str
    emotion: str
    valence: int
    n: int
    change: Estimate

    @property
    def thin(self) -> bool:
        return self.n < emotions.THIN


def arcs(results: Results, row: RunSummary, only_finished: bool = False) -> Iterator[Arc]:
    if not row.has_replies:
        return
    for line in items.every_play(results, row.key):
        # A conversation that an error broke off has no end yet. One that a judge failed on has.
        if line.felt and not (only_finished and line.status == "error" and not line.has_a_verdict):
            yield Arc(line.item, results.benchmark.question_of(line.asked), list(line.felt), line.feelings_read or {})


@kept_with_results(most=64)
def _finished(results: Results, row: RunSummary) -> list[Arc]:
    return list(arcs(results, row, only_finished=True))


def under_one_person(rows: Sequence[RunSummary]) -> tuple[list[RunSummary], str]:
    """The runs whose people were played by the same model as the first's, and a sentence on any others."""
    same = [row for row in rows if row.settings.person == rows[0].settings.person]
    others = words.listing((row.short for row in rows if row not in same), 3)
    return same, others and f"Left out, as another model played their people: {others}. Shortlist one to see it."


def changes(results: Results, rows: Sequence[RunSummary]) -> list[Change]:
    by_emotion = []
    for row in rows:
        moves, questions, people = defaultdict(list), defaultdict(list), defaultdict(set)
        for arc in _finished(results, row):
            for word, first in arc.felt[0].items():
                moves[emotion := lookups.emotion(word).emotion].append(arc.felt[-1][word] - first)
                questions[emotion].append(arc.question)
                people[emotion].add((arc.item, word))
        for emotion, differences in moves.items():
            change = stats.mean(differences, questions[emotion]).within(-10, 10)
            by_emotion.append(
                Change(row.label, row.short, emotion, feelings.valence(emotion), len(people[emotion]), change)
            )
    return by_emotion


def overall(results: Results, row: RunSummary) -> Estimate | None:
    """How much better its people felt at the end, on average, out of 10."""
    every = _finished(results, row)
    moves = [feelings.improvement(arc.felt[0], arc.felt[-1]) for arc in every]
    return stats.mean(moves, [arc.question for arc in every]).within(-10, 10) if every else None


def headline(results: Results, rows: Sequence[RunSummary]) -> str:
    return words.on_these_items(results.tag_filter) + misses.before(rows, sentence(results, rows))


def sentence(results: Results, rows: Sequence[RunSummary]) -> str:
    """Says which runs left the simulated people feeling best and worst. Empty if no conversation has ended."""
    moved = sorted(
        ((change, row) for row in rows if (change := overall(results, row))), key=lambda pair: -pair[0].value
    )
    ends = [_in_words(*pair) for pair in moved[:1] + moved[1:][-1:]]
    between = ""
    if len(moved) > 2:
        between = f"\n{words.count(len(moved) - 2, 'other run')} came in between."
    return f"By the end, people felt {', and '.join(ends)}.{between}" if moved else ""


def _in_words(moved: Estimate, row: RunSummary) -> str:
    if (moved.low is not None and moved.high is not None and moved.low <= 0 <= moved.high) or not moved.value:
        return f"no clear change with {row.short}"
    ends = sorted(abs(end) for end in (moved.low, moved.high) if end is not None)
    span = f" ({ends[0]:.1f} to {ends[1]:.1f})" if ends else ""
    return f"{abs(moved.value):.1f} points of 10 {'better' if moved.value > 0 else 'worse'}{span} with {row.short}"

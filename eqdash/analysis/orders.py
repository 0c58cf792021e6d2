"""Is a choice score earned? A model that understands a question gets it right in any order of its options."""

from collections import Counter, defaultdict
from typing import NamedTuple

import pandas as pd

from eqdash.analysis.run_summary import RunSummary
from eqdash.scoring import stats
from eqdash.store import records
from eqdash.store.results import Results, kept_with_results
from eqdash.tasks.choice.item import ChoiceItem

COLUMNS = ["model", "run", "questions", "consistency", "ci_low", "ci_high", "favoured_position", "position_bias"]


class _Measures(NamedTuple):
    questions: int
    consistency: float | None
    ci_low: float | None
    ci_high: float | None
    favoured_position: int | None
    position_bias: float | None
    # By position, the percentage of its answers, and of the right ones.
    picked: dict[int, float]
    right: dict[int, float]


def table(results: Results, rows: list[RunSummary]) -> pd.DataFrame:
    """`consistency` is the percentage of questions right in every order, among those asked in several.

    `position_bias` is how many points more often a run picks its favoured position than that position is right.
    Both go by each item's first repeat.
    """
    measures = [vars(row) | _measures(results, row.key)._asdict() for row in rows if row.has_replies and row.answered]
    return pd.DataFrame(measures, columns=[*COLUMNS, "label", "short", "vendor", "score", "picked", "right"])


@kept_with_results(most=256)
def _measures(results: Results, key: int) -> _Measures:
    scored = results.query("SELECT item, score, answer FROM store.answers WHERE score NOT NULL AND repeat = 1", [key])
    answers = {item: (score, answer) for item, score, answer in scored.to_numpy()}
    questions: dict[str, list[ChoiceItem]] = defaultdict(list)
    picked: Counter[int] = Counter()
    right: Counter[int] = Counter()
    for item in records.items(results, key):
        if isinstance(item, ChoiceItem):
            questions[results.benchmark.question_of(item)].append(item)
            labels = list(item.options)
            label = str(answers.get(item.id, (0, ""))[1]).partition("+")[0]
            if label in labels:
                picked[labels.index(label) + 1] += 1
                right[labels.index(item.answer) + 1] += 1
    steady = [
        all(answers[item.id][0] for item in asked)
        for asked in questions.values()
        if len({item.answer for item in asked}) > 1 and all(item.id in answers for item in asked)
    ]
    share, low, high = stats.accuracy(steady).scaled(100) if steady else (None, None, None)
    places = sorted(picked | right)
    shares = [{place: 100 * counts[place] / picked.total() for place in places} for counts in (picked, right)]
    favoured = max(places, key=lambda place: picked[place] - right[place], default=None)
    bias = shares[0][favoured] - shares[1][favoured] if favoured else None
    return _Measures(len(steady), share, low, high, favoured if bias else None, bias, *shares)


def headline(frame: pd.DataFrame) -> str:
    worst = frame.nlargest(1, "position_bias").iloc[0]
    sentence = "No run favours a position."
    if worst["position_bias"]:
        place = int(worst["favoured_position"])
        sentence = (
            f"{worst['short']} picks the option in position {place} in {worst['picked'][place]:.0f}% of its answers, "
            f"though the right one stands there in {worst['right'][place]:.0f}%."
        )
    rotated = frame[frame["questions"] > 0]
    if len(rotated):
        best = rotated.astype({"consistency": float}).nlargest(1, "consistency").iloc[0]
        share = f"{best['consistency']:.0f}% of {best['questions']} questions"
        sentence += f"\n{best['short']} is right in every order on {share}."
    return sentence

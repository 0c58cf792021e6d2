"""Narrowing a run's items to an emotion, a criterion or some words, and what there is to narrow them to."""

from collections import Counter
from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd

from eqdash import tasks
from eqdash.analysis import failures, words
from eqdash.analysis.items import with_replies
from eqdash.analysis.run_summary import RunSummary
from eqdash.analysis.themes import Count
from eqdash.core import lookups, masking, periods
from eqdash.core.errors import unknown
from eqdash.core.periods import Every
from eqdash.core.records import folded
from eqdash.store.results import Results
from eqdash.tasks.base import FAIL_LINE


def topics(answers: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The families and the emotions that a run's items test."""
    names = sorted({emotion for of_an_item in answers["emotions"].tolist() for emotion in of_an_item})
    return sorted({lookups.emotion(name).family for name in names}), names


def about(results: Results, frame: pd.DataFrame, family: str, emotion: str) -> pd.DataFrame:
    """Items that test an emotion or a family. Ratings come in the order of their `miss` on it."""

    def wanted(name: str) -> bool:
        return name == emotion if emotion else lookups.emotion(name).family == family

    frame = frame[np.array([any(map(wanted, of_an_item)) for of_an_item in frame["emotions"]], dtype=bool)]
    if results.benchmark.emotion_error != "distance":
        return frame
    answers, references = frame["answer"].tolist(), frame["expected"].tolist()
    if results.benchmark.has_feelings:
        answers = frame["feelings_read"].tolist()
        references = [felt[-1] if felt else None for felt in frame["felt"]]
    distances = [
        max(
            abs(answer[word] - reference)
            for word, reference in expected.items()
            if wanted(lookups.emotion(word).emotion)
        )
        if answer
        else np.nan
        for answer, expected in zip(answers, references, strict=True)
    ]
    return frame.assign(miss=distances).sort_values("miss", ascending=False, kind="stable")


def criteria_of(answers: pd.DataFrame) -> list[str]:
    """The criteria that these items are judged on, the commonest first, and no more than a menu can hold."""
    judging = tasks.task_for(answers["asked"].iloc[0]).judging if len(answers) else None
    if judging:
        counts = Counter(text for item in answers["asked"] for text in judging.criteria(item))
    else:
        counts = Counter()
    return [text for text, _ in counts.most_common(400)]


def on_criterion(answers: pd.DataFrame, criterion: str) -> pd.DataFrame:
    """The items that are judged on a criterion, those that did worst on it first."""
    places = {}
    for place, item, answer in zip(answers.index, answers["asked"], answers["answer"], strict=True):
        judging = tasks.task_for(item).judging
        if judging and criterion in judging.criteria(item):
            sign = -1 if criterion in judging.faults(item) else 1
            places[place] = sign * answer[criterion] if answer and criterion in answer else np.inf
    return answers.loc[sorted(places, key=places.__getitem__)]


def missing(answers: pd.DataFrame, criterion: str, line: float = FAIL_LINE) -> pd.DataFrame:
    """The items that miss one criterion, however well they did on the rest."""
    is_missed = []
    for item, answer, score, missed in answers[["asked", "answer", "score", "missed"]].to_numpy():
        judging = tasks.task_for(item).judging
        if not judging or criterion not in judging.criteria(item) or criterion in judging.styles(item):
            is_missed.append(False)
        elif criterion in judging.must(item):
            is_missed.append(criterion in missed)
        elif answer is not None:
            is_missed.append(criterion in answer and (answer[criterion] >= line) == (criterion in judging.faults(item)))
        else:
            # An empty or filtered reply has a score, and misses them all.
            is_missed.append(words.known(score))
    return answers[np.array(is_missed, dtype=bool)]


def criterion_named(answers: pd.DataFrame, wording: str) -> str:
    """The criterion that the user means, in any letter case, or by a part of its words if only one has that."""
    judging = tasks.task_for(answers["asked"].iloc[0]).judging if len(answers) else None
    criteria = {}
    if judging:
        criteria = dict.fromkeys(text for item in answers["asked"] for text in judging.criteria(item))
    wanted = folded(wording)
    matches = [text for text in criteria if folded(text) == wanted] or [
        text for text in criteria if wanted in folded(text)
    ]
    if len(matches) != 1:
        raise unknown("criterion", wording, matches or criteria)
    return matches[0]


def of_themes(answers: pd.DataFrame, counts: Sequence[Count]) -> pd.DataFrame:
    return answers[answers["item"].isin({failure.item.id for count in counts for failure in count.failures})]


def with_any_miss(results: Results, row: RunSummary, answers: pd.DataFrame) -> pd.DataFrame:
    """The items that miss some criterion, whether or not they failed as a whole."""
    judged = failures.judged_items(results, row)
    return answers[
        answers["item"].isin([item for item, one in judged.items() if one.has_failed or one.missed_criteria])
    ]


def periods_of(answers: pd.DataFrame, every: Every) -> list[date]:
    """Those in which these real conversations began, the newest first."""
    days = {item.conversation_date for item in answers["asked"]} - {""}
    return sorted({periods.start_of(date.fromisoformat(day), every) for day in days}, reverse=True)


def in_period(answers: pd.DataFrame, period: date, every: Every) -> pd.DataFrame:
    return answers[np.array([periods.of_item(item, every) == period for item in answers["asked"]], dtype=bool)]


def containing(
    results: Results, row: RunSummary, answers: pd.DataFrame, text: str, as_written: bool = False
) -> pd.DataFrame:
    """Items whose id, text or reply holds the text."""
    replies = with_replies(results, row, answers, as_written)["reply"].fillna("").astype(str)
    asked = [
        masking.mask_for(item, as_written)(gist) for item, gist in zip(answers["asked"], answers["text"], strict=True)
    ]
    whole = answers["item"].astype(str) + "\n" + pd.Series(asked, answers.index, dtype=str) + "\n" + replies
    return answers[whole.str.contains(text.strip(), case=False, regex=False)]

"""The items behind a score: what a run failed, what it replied, and how everyone else did."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eqdash import tasks
from eqdash.analysis import frames, leaderboard, misses, panels, transcripts, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import lookups, masking
from eqdash.core.errors import NotFetchedError, UserError, unknown
from eqdash.core.records import Item, ParsedAnswer, Status, folded
from eqdash.store import records
from eqdash.store.results import Results, kept_with_results
from eqdash.tasks.base import FAIL_LINE
from eqdash.tasks.ratings.item import RatingItem

COLUMNS = ["item", "status", "score", "expected", "answer", "reply"]
STRONG_RUNS = 10
_WORST_FIRST = """
    SELECT item, dimension, status, score, answer, coalesce(missed, []) AS missed, has_missed,
        judges_scores, judges IS NOT NULL AS has_a_verdict, felt, feelings_read
    FROM store.answers
    ORDER BY NOT has_missed, status = 'error', status = 'unjudged', status = 'not applicable',
        coalesce(score, $line - 1e-9), status = 'scored' DESC, place
"""
# An item that met an error, or waits for a judge, says nothing yet unless it has a miss.
_IS_SETTLED = "(status NOT IN ('error', 'unjudged') OR has_missed)"


@dataclass(frozen=True)
class Line:
    """A run's answer to an item."""

    item: str
    asked: Item
    text: str
    status: Status
    # The must-pass criteria that it missed.
    missed: tuple[str, ...] = ()
    # A simulated person's feelings from the opening on, and the candidate's reading of the last of them.
    felt: Sequence[dict[str, float]] = ()
    feelings_read: dict[str, float] | None = None
    has_a_verdict: bool = False
    dimension: str = ""
    score: float | None = None
    answer: ParsedAnswer | None = None

    @property
    def result(self) -> str:
        return tasks.task_for(self.asked).outcome(self.status, self.score, bool(self.missed))

    def conditions_held(self) -> dict[str, bool]:
        """By criterion with a condition, whether that was found to hold. It is empty until the item is judged."""
        judging = tasks.task_for(self.asked).judging
        is_judged = isinstance(self.answer, dict) or self.status == "not applicable"
        if not (judging and is_judged):
            return {}
        scored = self.answer or ()
        return {text: text in scored or text in self.missed for text in judging.conditions(self.asked)}

    @cached_property
    def gist(self) -> str:
        """The item in one line, for lists. Lists can be downloaded, so real text is masked."""
        return words.clipped(masking.mask_for(self.asked)(self.text[:2000]), 160)


class RunOnItem(NamedTuple):
    summary: RunSummary
    status: Status
    score: float | None
    # A label, or an object of numbers as JSON.
    answer: str | None
    missed: bool = False


def fails(results: Results, frame: pd.DataFrame, line: float = FAIL_LINE) -> NDArray[np.bool_]:
    answers = zip(frame["status"].tolist(), frame["score"].tolist(), strict=True)
    low = np.array([results.benchmark.task.failed(status, score, line) for status, score in answers], dtype=bool)
    return np.array(low | frame["has_missed"].to_numpy(bool), dtype=bool)


def check_replies(results: Results, row: RunSummary) -> None:
    """Say why a row has no replies to read, if it has none."""
    if not row.has_scores:
        raise UserError(f"{row.model} has only a published total on {results.benchmark.title}, with no items.")
    if not row.has_replies:
        raise NotFetchedError(results.benchmark.name)


def table(results: Results, row: RunSummary) -> pd.DataFrame:
    """A run's answers, worst first: missed must-pass criteria, other failures, replies with no score, and so on."""
    check_replies(results, row)
    return _table(results, row.key)


@kept_with_results()
def _table(results: Results, key: int) -> pd.DataFrame:
    answers = results.query(_WORST_FIRST, [key], line=FAIL_LINE)
    task = results.benchmark.task
    items_by_id = {item.id: item for item in records.items(results, key)}
    asked = [items_by_id[item_id] for item_id in answers["item"]]
    if asked:
        # A run on an earlier version of the pack may be of another kind.
        task = tasks.task_for(asked[0])
    columns = {
        "asked": asked,
        "answer": _parsed(answers["answer"], str if task.right_or_wrong else json.loads),
        "expected": [task.expected(item) for item in asked],
        "emotions": [task.emotions(item) for item in asked],
        "missed": [tuple(criteria) for criteria in answers["missed"]],
        "felt": _parsed(answers["felt"], json.loads),
        "feelings_read": _parsed(answers["feelings_read"], json.loads),
    }
    as_arrays = (scores if isinstance(scores, np.ndarray) else () for scores in answers.pop("judges_scores"))
    # A criterion that does not apply comes as a masked number, which this makes None.
    judges_scores = ([of_a_judge.tolist() for of_a_judge in scores] for scores in as_arrays)
    return answers.assign(
        text=pd.Series([task.gist(item) for item in asked], dtype=str),
        split=pd.Series([any(map(panels.is_split, zip(*scores, strict=True))) for scores in judges_scores], dtype=bool),
        **{name: pd.Series(cells, dtype=object) for name, cells in columns.items()},
    )


def _parsed(cells: Iterable[object], parse: Callable[[str], object]) -> list[object]:
    return [parse(cell) if isinstance(cell, str) else None for cell in cells]


@kept_with_results()
def lines(results: Results, key: int) -> dict[str, Line]:
    """The rows of `table` by item."""
    return {line.item: line for line in frames.typed(_table(results, key), Line)}


def worst(results: Results, row: RunSummary, most: int) -> pd.DataFrame:
    """The first failures of `table`, with no need of the public files."""
    answers = results.query(_WORST_FIRST, [row.key], line=FAIL_LINE)
    return answers[fails(results, answers)][["item", "status", "score", "has_missed"]][:most]


def with_replies(results: Results, row: RunSummary, answers: pd.DataFrame, as_written: bool = False) -> pd.DataFrame:
    """Rows of `table`, with each one's `reply` and how that ended. For a conversation, the reply is all of it."""
    replies = records.replies(results, row.key)
    conversations = records.transcripts(results, row.key, only_conversations=True)
    texts, finishes = [], []
    for item in answers["asked"]:
        text, finish = replies.get(item.id, (None, None))
        if text is not None and item.id in conversations:
            text = transcripts.as_text(conversations[item.id].messages)
        texts.append(text and masking.mask_for(item, as_written)(text))
        finishes.append(finish)
    return answers.assign(
        reply=pd.Series(texts, answers.index, dtype=object), finish=pd.Series(finishes, answers.index, dtype=object)
    )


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


def _settled(results: Results, keys: Sequence[int]) -> pd.DataFrame:
    return results.query(f"SELECT item, status, score, has_missed FROM store.answers WHERE {_IS_SETTLED}", keys)


def passed_by(results: Results, rows: list[RunSummary], line: float) -> set[str]:
    answers = _settled(results, [row.key for row in rows])
    counts = answers["item"][~fails(results, answers, line)].value_counts()
    return set(counts.index[counts == len(rows)])


@kept_with_results()
def doubtful(results: Results, line: float = FAIL_LINE) -> dict[str, str]:
    """Items that most strong runs fail, with a sentence for each. Strong is top ten, and above the baselines."""
    frame = leaderboard.board(results)
    strong = frame["key"][frame["ranked"] & frame["key"].notna() & (frame["note"] == "")][:STRONG_RUNS]
    if len(strong) < 3 or results.benchmark.task.judging or not results.benchmark.task.scores_the_model:
        return {}
    answers = _settled(results, strong.tolist())
    counts = answers["item"][fails(results, answers, line)].value_counts()
    return {
        str(item): f"{count} of the {len(strong)} strongest models fail this item, so its reference may be at fault."
        for item, count in counts[counts > len(strong) / 2].items()
    }


def everyone(results: Results, item: Item) -> list[RunOnItem]:
    """Every run's result on one item, in the board's order."""
    answers = results.query(
        f"""SELECT key, status, score, answer, has_missed FROM store.answers
        WHERE item = $item AND content IN ('', $content) AND {_IS_SETTLED}""",
        item=item.id,
        content=item.full_hash[:12],
    )
    by_key = {key: answer for key, *answer in map(dict.values, frames.cells(answers))}
    return [RunOnItem(run, *by_key[run.key]) for run in leaderboard.summaries(results) if run.key in by_key]


def middle_half(item: RatingItem, answers: Sequence[RunOnItem]) -> dict[str, tuple[float, float]]:
    """For each emotion, the quartiles of these runs' ratings. Empty if there are too few to have a middle."""
    ratings = [json.loads(row.answer) for row in answers if row.answer]
    if len(ratings) < 4:
        return {}
    lows, highs = np.quantile([[rated[word] for word in item.ratings] for rated in ratings], [0.25, 0.75], axis=0)
    return dict(zip(item.ratings, zip(lows.tolist(), highs.tolist(), strict=True), strict=True))


def title(line: Line) -> str:
    return f"{line.item}: {words.clipped(line.gist, 70)}"


def headline(results: Results, row: RunSummary, answers: pd.DataFrame, line: float) -> str:
    title, counts = results.benchmark.title, answers["status"].value_counts()
    others = [
        f"{counts[status]:,} {'empty' if results.benchmark.task.is_empty(status) else status}"
        for status in ("unreadable", "refused", "truncated")
        if status in counts
    ]
    errors = ""
    if "error" in counts:
        errors = f" {words.count(counts['error'], 'item')} met an endpoint error."
    # An item that another judge found missed has failed, though the board's own has yet to score it.
    waiting = int(((answers["status"] == "unjudged") & ~answers["has_missed"]).sum())
    asked = len(answers) - counts.get("error", 0) - waiting
    if not asked and waiting:
        return f"{row.short} replied to {words.count(waiting, 'item')} on {title}, which nobody has judged yet.{errors}"
    if "not applicable" in counts:
        asked -= counts["not applicable"]
        errors += f" No criterion applies to {counts['not applicable']:,} more."
    if waiting:
        errors += f" {waiting:,} more are not judged yet."
    if not results.benchmark.task.scores_the_model:
        judged = "conversations" if results.benchmark.task.kappa_on else "stories"
        return f"{row.short} gave a readable verdict on {counts.get('scored', 0):,} of {asked:,} {judged}.{errors}"
    among = f" ({', '.join(others)})" if others else ""
    who = f"{clearance} In all it" if (clearance := misses.sentence([row])) else row.short
    who = words.on_these_items(results.tag_filter) + who
    failures = fails(results, answers, line).sum()
    return f"{who} failed {failures:,} of {asked:,} items on {title}{among}.{errors}"

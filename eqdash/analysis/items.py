"""The items behind a score: what a run failed, what it replied, and how everyone else did."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eqdash import tasks
from eqdash.analysis import frames, leaderboard, misses, panels, transcripts, words
from eqdash.analysis.standings import Standing
from eqdash.core import lookups, masking
from eqdash.core.errors import NotFetchedError, UserError, unknown
from eqdash.core.records import Item, Reading, Status, folded
from eqdash.logs.runfile import exchanges_at
from eqdash.store.database import Results, Store
from eqdash.tasks.base import FAIL_LINE
from eqdash.tasks.ratings.item import RatingItem

COLUMNS = ["item", "status", "score", "expected", "answer", "reply"]
STRONG_RUNS = 10
_WORST_FIRST = """FROM answers WHERE key = $key
    ORDER BY missed = '', status = 'error', status = 'unjudged',
        coalesce(score, $line - 1e-9), status = 'scored' DESC, rowid"""


@dataclass(frozen=True)
class Line:
    """A run's answer to an item. `reply` and `calls` are offsets of lines in the run's file."""

    item: str
    asked: Item
    text: str
    status: Status
    calls: str = ""
    opinions: str = ""
    steps: str = ""
    missed: str = ""
    felt: str = ""
    feelings_read: str = ""
    dimension: str = ""
    score: float | None = None
    answer: Reading | None = None
    reply: int | None = None

    @property
    def result(self) -> str:
        return tasks.of(self.asked).outcome(self.status, self.score, bool(self.missed))

    @cached_property
    def gist(self) -> str:
        """For lists, which can be downloaded, so real text is masked."""
        return words.clipped(masking.mask_for(self.asked)(self.text[:2000]), 160)


class RunOnItem(NamedTuple):
    standing: Standing
    status: Status
    score: float | None
    # A label, or an object of numbers as JSON.
    answer: str | None
    missed: bool = False


def fails(results: Results, found: pd.DataFrame, line: float = FAIL_LINE) -> NDArray[np.bool_]:
    answers = zip(found["status"].tolist(), found["score"].tolist(), strict=True)
    low = np.array([results.benchmark.task.failed(status, score, line) for status, score in answers], dtype=bool)
    return np.array(low | (found["missed"] != "").to_numpy(bool), dtype=bool)


def check_replies(results: Results, row: Standing) -> None:
    """Say why a row has no replies to read, if it has none."""
    if not row.has_scores:
        raise UserError(f"{row.model} has only a published total on {results.benchmark.title}, with no items.")
    if not row.has_replies:
        raise NotFetchedError(results.benchmark.name)


def table(results: Results, row: Standing) -> pd.DataFrame:
    """A run's answers, worst first: missed must-pass criteria, other failures, replies with no score, and so on."""
    check_replies(results, row)
    return _table(results, row.key)


@lru_cache(maxsize=16)
def _table(results: Results, key: int) -> pd.DataFrame:
    answers = results.store.query(_WORST_FIRST, line=FAIL_LINE, key=key)
    by_id = {item.id: item for item in results.items_of(key)}
    asked = [by_id[name] for name in answers["item"]]
    numbers = any(not tasks.of(item).right_or_wrong for item in asked[:1])
    readings = [
        (json.loads(text) if numbers else text) if isinstance(text, str) else None for text in answers["answer"]
    ]
    return answers.assign(
        asked=pd.Series(asked, dtype=object),
        answer=pd.Series(readings, dtype=object),
        expected=pd.Series([tasks.of(item).expected(item) for item in asked], dtype=object),
        text=pd.Series([tasks.of(item).gist(item) for item in asked], dtype=str),
        split=[bool(panels.splits([each.scores for each in panels.opinions(text)])) for text in answers["opinions"]],
        emotions=pd.Series([tasks.of(item).emotions(item) for item in asked], dtype=object),
    )


@lru_cache(maxsize=16)
def lines(results: Results, key: int) -> dict[str, Line]:
    """The rows of `table` by item."""
    return {line.item: line for line in frames.typed(_table(results, key), Line, reply=int)}


def worst(results: Results, row: Standing, most: int) -> pd.DataFrame:
    """The first failures of `table`, with no need of the public files."""
    answers = results.store.query(_WORST_FIRST, line=FAIL_LINE, key=row.key)
    return answers[fails(results, answers)][["item", "status", "score", "missed"]][:most]


def with_replies(row: Standing, found: pd.DataFrame, as_written: bool = False) -> pd.DataFrame:
    """The same rows with each reply's text where its place in the file was, and how it ended.

    For a conversation, the text is all of it.
    """
    offsets = found["reply"].dropna().astype(int)
    calls = list(exchanges_at(Path(row.path), offsets.tolist()))
    texts = []
    for call, item, steps in zip(calls, found["asked"][offsets.index], found["steps"][offsets.index], strict=True):
        text = transcripts.as_text(transcripts.of(row, item, steps)) or call.reply
        texts.append(text and masking.mask_for(item, as_written)(text))
    return found.assign(
        reply=pd.Series(texts, offsets.index, dtype=object),
        finish=pd.Series([call.finish for call in calls], offsets.index, dtype=object),
    )


def topics(found: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The families and the emotions that a run's items test."""
    names = sorted({emotion for each in found["emotions"].tolist() for emotion in each})
    return sorted({lookups.emotion(name).family for name in names}), names


def about(results: Results, found: pd.DataFrame, family: str, emotion: str) -> pd.DataFrame:
    """Items that test an emotion or a family. Ratings come in the order of their `miss` on it."""

    def wanted(name: str) -> bool:
        return name == emotion if emotion else lookups.emotion(name).family == family

    found = found[np.array([any(map(wanted, each)) for each in found["emotions"]], dtype=bool)]
    if results.benchmark.emotion_error != "distance":
        return found
    answers, references = found["answer"].tolist(), found["expected"].tolist()
    if results.benchmark.has_people:
        answers = [json.loads(read or "null") for read in found["feelings_read"]]
        references = [json.loads(felt or "[null]")[-1] for felt in found["felt"]]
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
    return found.assign(miss=distances).sort_values("miss", ascending=False, kind="stable")


def criteria_of(found: pd.DataFrame) -> list[str]:
    """The criteria that these items are judged on, the commonest first, and no more than a menu can hold."""
    judging = tasks.of(found["asked"].iloc[0]).judging if len(found) else None
    counts = Counter(text for item in found["asked"] for text in judging.criteria(item)) if judging else Counter()
    return [text for text, _ in counts.most_common(400)]


def on_criterion(found: pd.DataFrame, criterion: str) -> pd.DataFrame:
    """The items that are judged on a criterion, those that did worst on it first."""
    places = {}
    for place, item, answer in zip(found.index, found["asked"], found["answer"], strict=True):
        if (judging := tasks.of(item).judging) and criterion in judging.criteria(item):
            sign = -1 if criterion in judging.faults(item) else 1
            places[place] = sign * answer[criterion] if answer else np.inf
    return found.loc[sorted(places, key=places.__getitem__)]


def missing(found: pd.DataFrame, criterion: str, line: float = FAIL_LINE) -> pd.DataFrame:
    """The items that miss one criterion, however well they did on the rest."""
    is_missed = []
    for item, answer, score, missed in found[["asked", "answer", "score", "missed"]].to_numpy():
        judging = tasks.of(item).judging
        if not judging or criterion not in judging.criteria(item) or criterion in judging.styles(item):
            is_missed.append(False)
        elif criterion in judging.must(item):
            is_missed.append(criterion in misses.parsed(missed))
        elif answer:
            is_missed.append((answer[criterion] >= line) == (criterion in judging.faults(item)))
        else:
            # An empty or filtered reply has a score, and misses them all.
            is_missed.append(words.known(score))
    return found[np.array(is_missed, dtype=bool)]


def criterion_named(found: pd.DataFrame, typed: str) -> str:
    """In any letter case, and by a part of its words if only one criterion has that."""
    judging = tasks.of(found["asked"].iloc[0]).judging if len(found) else None
    criteria = dict.fromkeys(text for item in found["asked"] for text in judging.criteria(item)) if judging else {}
    wanted = folded(typed)
    matches = [text for text in criteria if folded(text) == wanted] or [
        text for text in criteria if wanted in folded(text)
    ]
    if len(matches) != 1:
        raise unknown("criterion", typed, matches or criteria)
    return matches[0]


def containing(row: Standing, found: pd.DataFrame, text: str, as_written: bool = False) -> pd.DataFrame:
    """Items whose id, text or reply holds the text."""
    replies = with_replies(row, found, as_written)["reply"].fillna("").astype(str)
    asked = [masking.mask_for(item, as_written)(gist) for item, gist in zip(found["asked"], found["text"], strict=True)]
    whole = found["item"].astype(str) + "\n" + pd.Series(asked, found.index, dtype=str) + "\n" + replies
    return found[whole.str.contains(text.strip(), case=False, regex=False)]


def _answers(store: Store, keys: tuple[int, ...]) -> pd.DataFrame:
    sql = "SELECT key, item, content, status, score, missed FROM answers WHERE key IN (SELECT unnest($keys::INT[]))"
    return store.query(f"{sql} AND (status NOT IN ('error', 'unjudged') OR missed <> '')", keys=list(keys))


def passed_by(results: Results, rows: list[Standing], line: float) -> set[str]:
    found = _answers(results.store, tuple(row.key for row in rows))
    counts = found["item"][~fails(results, found, line)].value_counts()
    return set(counts.index[counts == len(rows)])


@lru_cache(maxsize=16)
def doubtful(results: Results, line: float = FAIL_LINE) -> dict[str, str]:
    """Items that most strong runs fail, with a sentence for each. Strong is top ten, and above the baselines."""
    frame = leaderboard.board(results)
    strong = frame["key"][frame["ranked"] & frame["key"].notna() & (frame["note"] == "")][:STRONG_RUNS]
    if len(strong) < 3 or results.benchmark.task.judging or not results.benchmark.task.scores_the_model:
        return {}
    found = _answers(results.store, tuple(strong.tolist()))
    counts = found["item"][fails(results, found, line)].value_counts()
    return {
        str(item): f"{count} of the {len(strong)} strongest models fail this item, so its reference may be at fault."
        for item, count in counts[counts > len(strong) / 2].items()
    }


def everyone(results: Results, item: Item) -> list[RunOnItem]:
    """Every run's result on one item, in the board's order."""
    found = results.store.query(
        """SELECT key, status, score, answer, missed <> '' AS missed FROM answers
        WHERE item = $item AND content IN ('', $content)
            AND (status NOT IN ('error', 'unjudged') OR missed <> '')""",
        item=item.id,
        content=item.full_hash[:12],
    )
    by_key = {key: answer for key, *answer in map(dict.values, frames.cells(found))}
    return [RunOnItem(each, *by_key[each.key]) for each in leaderboard.standings(results) if each.key in by_key]


def middle_half(item: RatingItem, answers: Sequence[RunOnItem]) -> dict[str, tuple[float, float]]:
    """For each emotion, the quartiles of these runs' ratings. Empty if there are too few to have a middle."""
    ratings = [json.loads(row.answer) for row in answers if row.answer]
    if len(ratings) < 4:
        return {}
    lows, highs = np.quantile([[each[word] for word in item.ratings] for each in ratings], [0.25, 0.75], axis=0)
    return dict(zip(item.ratings, zip(lows.tolist(), highs.tolist(), strict=True), strict=True))


def title(line: Line) -> str:
    return f"{line.item}: {words.clipped(line.gist, 70)}"


def headline(results: Results, row: Standing, found: pd.DataFrame, line: float) -> str:
    title, counts = results.benchmark.title, found["status"].value_counts()
    others = [
        f"{counts[status]:,} {'empty' if results.benchmark.task.is_empty(status) else status}"
        for status in ("unreadable", "refused", "truncated")
        if status in counts
    ]
    errors = f" {words.count(counts['error'], 'item')} met an endpoint error." if "error" in counts else ""
    # An item that another judge found missed has failed, though the board's own has yet to score it.
    waiting = int(((found["status"] == "unjudged") & (found["missed"] == "")).sum())
    if not (asked := len(found) - counts.get("error", 0) - waiting) and waiting:
        return f"{row.short} replied to {words.count(waiting, 'item')} on {title}, which nobody has judged yet.{errors}"
    errors += f" {waiting:,} more are not judged yet." if waiting else ""
    if not results.benchmark.task.scores_the_model:
        judged = "conversations" if results.benchmark.task.scored_by_kappa else "stories"
        return f"{row.short} gave a readable verdict on {counts.get('scored', 0):,} of {asked:,} {judged}.{errors}"
    among = f" ({', '.join(others)})" if others else ""
    who = f"{clearance} In all it" if (clearance := misses.sentence([row])) else row.short
    who, failures = words.on_these_items(results.chosen) + who, fails(results, found, line).sum()
    return f"{who} failed {failures:,} of {asked:,} items on {title}{among}.{errors}"

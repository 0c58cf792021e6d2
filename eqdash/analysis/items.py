"""The items behind a score: what one run failed, and what it replied."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eqdash import tasks
from eqdash.analysis import frames, panels, transcripts, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import masking
from eqdash.core.errors import NotFetchedError, UserError
from eqdash.core.records import Item, ParsedAnswer, Status
from eqdash.store import records
from eqdash.store.results import Results, kept_with_results
from eqdash.tasks.base import FAIL_LINE

COLUMNS = ["item", "status", "score", "expected", "answer", "reply"]
_WORST_FIRST = """
    SELECT item, repeat, dimension, status, score, answer, coalesce(missed, []) AS missed, has_missed,
        judges_scores, judges IS NOT NULL AS has_a_verdict, felt, feelings_read, coalesce(hitch, '') AS hitch
    FROM store.answers
    ORDER BY NOT has_missed, status = 'error', status = 'unjudged', status = 'not applicable',
        coalesce(score, $line - 1e-9), status = 'scored' DESC, place, repeat
"""


@dataclass(frozen=True)
class Line:
    """A run's answer in one repeat of an item."""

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
    repeat: int = 1
    # Its result in a few words, where its tool calls are why it has failed or has no score.
    hitch: str = ""

    @property
    def result(self) -> str:
        return tasks.task_for(self.asked).outcome(self.status, self.score, bool(self.missed), self.hitch)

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


class Failures(NamedTuple):
    """How an item's repeats went. Those with no verdict are not among `repeats`."""

    failed: int
    repeats: int
    without_a_verdict: int
    has_missed: bool

    @property
    def is_of_several(self) -> bool:
        return self.repeats > 0 and self.repeats + self.without_a_verdict > 1

    @property
    def is_flaky(self) -> bool:
        return 0 < self.failed < self.repeats

    def in_words(self) -> str:
        if not self.failed:
            return f"Passed {self.repeats:,} of {self.repeats:,}"
        return f"Failed {self.failed:,} of {self.repeats:,}{', with a must-pass miss' if self.has_missed else ''}"


def _marks(results: Results, plays: pd.DataFrame) -> list[float]:
    """What each play is held to the line by. It is NaN for one that can neither pass nor fail."""
    task, marks = results.benchmark.task, []
    for status, score, has_missed in zip(
        *(plays[name].tolist() for name in ("status", "score", "has_missed")), strict=True
    ):
        if not has_missed and task.is_blameless(status, score):
            marks.append(math.nan)
        else:
            marks.append(score if status == "scored" and not has_missed else -math.inf)
    return marks


def with_marks(results: Results, sql: str, keys: Sequence[int] | None, **parameters: object) -> pd.DataFrame:
    """The plays that a query gives, with the `mark` that `fails` goes by."""
    plays = results.query(sql, keys, **parameters)
    return plays.assign(mark=np.array(_marks(results, plays), dtype=float))


def fails(results: Results, plays: pd.DataFrame, line: float = FAIL_LINE) -> NDArray[np.bool_]:
    """Whether each play failed. Given `one_for_each_item`, that is whether the item failed in any repeat."""
    return np.array(plays["mark"].to_numpy(float) < (1 if results.benchmark.task.right_or_wrong else line), dtype=bool)


def failures_by(column: str, results: Results, plays: pd.DataFrame, line: float) -> dict[Any, Failures]:
    groups, names = pd.factorize(plays[column])
    has_a_verdict = plays["mark"].notna().to_numpy()
    flags = fails(results, plays, line), has_a_verdict, ~has_a_verdict, plays["has_missed"].to_numpy(bool)
    counts = (np.bincount(groups[of_each_play], minlength=len(names)).tolist() for of_each_play in flags)
    return {
        name: Failures(failed, repeats, without_a_verdict, missed > 0)
        for name, failed, repeats, without_a_verdict, missed in zip(names.tolist(), *counts, strict=True)
    }


@kept_with_results()
def failures(results: Results, key: int, line: float = FAIL_LINE) -> dict[str, Failures]:
    """By item."""
    return failures_by("item", results, _table(results, key), line)


def check_replies(results: Results, row: RunSummary) -> None:
    """Say why a row has no replies to read, if it has none."""
    if not row.has_scores:
        raise UserError(f"{row.model} has only a published total on {results.benchmark.title}, with no items.")
    if not row.has_replies:
        raise NotFetchedError(results.benchmark.name)


def table(results: Results, row: RunSummary) -> pd.DataFrame:
    """A run's plays, worst first: missed must-pass criteria, other failures, replies with no score, and so on.

    An item's repeats stand together. `item_score` is their mean.
    """
    check_replies(results, row)
    return _table(results, row.key)


def one_for_each_item(plays: pd.DataFrame) -> pd.DataFrame:
    """Of some rows of `table`, the first of each item, with the item's score in place of its own."""
    firsts = plays.drop_duplicates("item")
    return firsts.assign(score=firsts["item_score"])


@kept_with_results()
def each_item(results: Results, key: int) -> pd.DataFrame:
    return one_for_each_item(_table(results, key))


def _worst_first(results: Results, key: int) -> pd.DataFrame:
    """The items that fail most often come first, and within an item the repeats with no verdict come last."""
    plays = with_marks(results, _WORST_FIRST, [key], line=FAIL_LINE)
    if (plays["repeat"] == 1).all():
        return plays.assign(item_score=plays["score"])
    plays = plays.assign(failed=pd.Series(fails(results, plays), dtype=float).where(plays["mark"].notna()))
    by_item = plays.groupby("item", sort=False)
    plays["item_score"] = by_item["score"].transform("mean").round(12)
    order = pd.DataFrame(
        {
            "has_no_miss": ~by_item["has_missed"].transform("any"),
            "share_passed": 1 - by_item["failed"].transform("mean"),
            "item_score": plays["item_score"],
            "item": by_item.ngroup(),
            "has_no_verdict": plays["mark"].isna(),
        }
    )
    in_order = order.sort_values(list(order.columns), kind="stable").index
    return plays.loc[in_order].drop(columns="failed").reset_index(drop=True)


@kept_with_results()
def _table(results: Results, key: int) -> pd.DataFrame:
    answers = _worst_first(results, key)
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
def repeats(results: Results, key: int) -> dict[str, list[Line]]:
    """The rows of `table` by item, with the worst repeat first."""
    by_item: dict[str, list[Line]] = {}
    for line in frames.typed(_table(results, key), Line):
        by_item.setdefault(line.item, []).append(line)
    return by_item


def every_play(results: Results, key: int) -> Iterator[Line]:
    return (line for of_an_item in repeats(results, key).values() for line in of_an_item)


@kept_with_results()
def lines(results: Results, key: int) -> dict[str, Line]:
    """Each item's worst repeat."""
    return {item: of_an_item[0] for item, of_an_item in repeats(results, key).items()}


def first_repeats(results: Results, key: int) -> dict[str, Line]:
    return {line.item: line for line in every_play(results, key) if line.repeat == 1}


def best_repeat(results: Results, key: int, item: str) -> int:
    scored = [line for line in repeats(results, key)[item] if line.score is not None]
    return (scored or repeats(results, key)[item])[-1].repeat


def result(results: Results, key: int, item: str, line: float = FAIL_LINE) -> str:
    """An item's result in a few words, over all its repeats."""
    of_the_item = failures(results, key, line)[item]
    return of_the_item.in_words() if of_the_item.is_of_several else lines(results, key)[item].result


def worst(results: Results, row: RunSummary, most: int) -> pd.DataFrame:
    """The first failures of `table`, one for each item, with no need of the public files."""
    plays = _worst_first(results, row.key)
    return plays[fails(results, plays)].drop_duplicates("item")[["item", "status", "score", "has_missed"]][:most]


def with_replies(results: Results, row: RunSummary, answers: pd.DataFrame, as_written: bool = False) -> pd.DataFrame:
    """Rows of `table`, with each one's `reply` and how that ended. For a conversation, the reply is all of it."""
    replies = records.replies(results, row.key)
    conversations = records.transcripts(results, row.key, only_conversations=True)
    texts, finishes = [], []
    for item, repeat in zip(answers["asked"], answers["repeat"].tolist(), strict=True):
        text, finish = replies.get((item.id, repeat), (None, None))
        if text is not None and (item.id, repeat) in conversations:
            text = transcripts.as_text(conversations[item.id, repeat].messages)
        texts.append(text and masking.mask_for(item, as_written)(text))
        finishes.append(finish)
    return answers.assign(
        reply=pd.Series(texts, answers.index, dtype=object), finish=pd.Series(finishes, answers.index, dtype=object)
    )


def title(line: Line) -> str:
    return f"{line.item}: {words.clipped(line.gist, 70)}"

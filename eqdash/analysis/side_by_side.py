"""An item's repeats in brief, to be read beside one another."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from eqdash import tasks
from eqdash.analysis import items
from eqdash.analysis.items import Line
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import masking, turns
from eqdash.core.records import Message
from eqdash.store import records
from eqdash.store.results import Results
from eqdash.tasks.conversing import spoken_part

Outcome = Literal["failed", "passed", "no verdict"]


class Alike(NamedTuple):
    """The repeats that said the same words and came to the same result."""

    repeats: list[int]
    outcome: Outcome
    result: str
    # What the run added to the item: the candidate's replies, and a simulated person's.
    said: Sequence[Message]


def of(results: Results, row: RunSummary, item_id: str, line: float, as_written: bool) -> list[Alike]:
    """The worst first."""
    every_repeat = items.repeats(results, row.key)[item_id]
    item = every_repeat[0].asked
    mask = masking.mask_for(item, as_written)
    said_by_repeat = _said(results, row, item_id, is_judged=tasks.task_for(item).judging is not None)
    groups: dict[object, Alike] = {}
    for play in every_repeat:
        said, outcome = said_by_repeat.get(play.repeat, []), _outcome(play, line)
        key = outcome, play.result, tuple(map(turns.in_words, said))
        if key not in groups:
            groups[key] = Alike([], outcome, play.result, [message.through(mask) for message in said])
        groups[key].repeats.append(play.repeat)
    return list(groups.values())


def _said(results: Results, row: RunSummary, item_id: str, is_judged: bool) -> dict[int, list[Message]]:
    if is_judged:
        transcripts = records.transcripts(results, row.key, item_id)
        return {repeat: transcript.replies for (_, repeat), transcript in transcripts.items()}
    return {
        repeat: [Message("assistant", spoken_part(reply, row.shows_replies_whole))]
        for (_, repeat), (reply, _) in records.replies(results, row.key, item_id).items()
    }


def _outcome(play: Line, line: float) -> Outcome:
    task = tasks.task_for(play.asked)
    if play.missed or task.failed(play.status, play.score, line):
        return "failed"
    return "no verdict" if task.is_blameless(play.status, play.score) else "passed"

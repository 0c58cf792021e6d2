"""A run's transcripts, calls, judgments and items, out of the tables and into records. `key` is the run's."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from eqdash import tasks
from eqdash.core.clearance import ItemFindings
from eqdash.core.records import Item, Judge, Judgment, Message, ToolCall, Transcript
from eqdash.core.replies import CallRecord
from eqdash.core.run_settings import Settings
from eqdash.store.results import Results, kept_with_results
from eqdash.tasks import StoredItem

_CALL_FIELDS = (
    *("attempt", "status", "reply", "reasoning", "finish", "error"),
    *("tokens_in", "tokens_out", "reasoning_tokens", "cost", "seconds", "role", "is_the_reply", "worst_reply"),
)
_OF_THE_PLAY = "key = $key AND ($item IS NULL OR item = $item) AND ($repeat IS NULL OR repeat = $repeat)"

# An item's id, and the number of a repeat.
PlayId = tuple[str, int]


class StoredCall(CallRecord):
    """One call as the store holds it. `schema.sql` describes the fields."""

    role: str
    is_the_reply: bool
    judge: Judge | None
    # The number of the reply at which, by a judge's verdict, the conversation went wrong.
    worst_reply: int | None


class StoredJudgment(NamedTuple):
    judgment: Judgment
    # It is of a verdict on all of the item's criteria as they are now worded, or of people's random sample.
    counts: bool


class StoredChoice(NamedTuple):
    judge: Judge
    # "first", "second" or "tie".
    better: str
    reason: str


def _judge(stored: str) -> Judge:
    return Judge(*json.loads(stored))


def todays_key(results: Results, key: int) -> int:
    """The same run on the pack as it is now, even if it is shown on an earlier version."""
    run = results.loaded_run(key)
    return run.key if run else key


def transcripts(
    results: Results, key: int, item: str | None = None, repeat: int | None = None, only_conversations: bool = False
) -> dict[PlayId, Transcript]:
    """Of all a run's plays, or of one item or repeat. With `only_conversations`, a single reply is left out."""
    sql = f"""SELECT item, repeat, role, content, reply_number, thought, feelings, is_goodbye, is_played, tool_calls
        FROM store.messages WHERE {_OF_THE_PLAY} AND (is_of_a_conversation OR NOT $only)
        ORDER BY item, repeat, position"""
    by_play: dict[PlayId, Transcript] = {}
    rows = results.rows(sql, key, item=item, repeat=repeat, only=only_conversations)
    for item_id, its_repeat, role, text, number, thought, feelings, is_goodbye, is_played, tool_calls in rows:
        if (item_id, its_repeat) not in by_play:
            by_play[item_id, its_repeat] = Transcript(item_id, [], [])
        transcript = by_play[item_id, its_repeat]
        message = Message(role, text, number, thought, json.loads(feelings) if feelings else None, is_goodbye)
        if tool_calls:
            message = message._replace(tool_calls=tuple(map(ToolCall.model_validate, json.loads(tool_calls))))
        transcript.messages.append(message)
        if is_played:
            transcript.replies.append(message)
    return by_play


def first_transcripts(results: Results, key: int) -> dict[str, Transcript]:
    """By item, of its first repeat. People and head-to-head judges are shown those."""
    return {item: transcript for (item, _), transcript in transcripts(results, key, repeat=1).items()}


def calls(results: Results, key: int, item: str, repeat: int) -> list[StoredCall]:
    """The candidate's and any person's, in order, and then one for each judge."""
    sql = f"SELECT judge, {', '.join(_CALL_FIELDS)} FROM store.calls WHERE {_OF_THE_PLAY} ORDER BY number"
    return [
        StoredCall(item=item, judge=_judge(judge) if judge else None, **dict(zip(_CALL_FIELDS, cells, strict=True)))
        for judge, *cells in results.rows(sql, key, item=item, repeat=repeat)
    ]


def replies(results: Results, key: int, item: str | None = None) -> dict[PlayId, tuple[str, str]]:
    """The raw text of each play's reply that counts, and how it ended."""
    sql = f"SELECT item, repeat, reply, finish FROM store.calls WHERE {_OF_THE_PLAY} AND is_the_reply"
    rows = results.rows(sql, key, item=item, repeat=None)
    return {(item_id, repeat): (reply, finish) for item_id, repeat, reply, finish in rows}


def judgments(results: Results, key: int, item: str | None = None, repeat: int = 1) -> dict[str, list[StoredJudgment]]:
    """Every model's and every person's judgments of one repeat, by item."""
    sql = f"""SELECT item, judge, criterion, score, reason, given_at, is_hand_picked, quote, counts
        FROM store.judgments WHERE {_OF_THE_PLAY} ORDER BY number"""
    by_item = defaultdict(list)
    rows = results.rows(sql, key, item=item, repeat=repeat)
    for item_id, judge, criterion, score, reason, given_at, is_hand_picked, quote, counts in rows:
        at = datetime.fromisoformat(given_at) if given_at else None
        judgment = Judgment(_judge(judge), criterion, score, reason, at, is_hand_picked, quote)
        by_item[item_id].append(StoredJudgment(judgment, counts))
    return dict(by_item)


@kept_with_results()
def choices(results: Results, key: int) -> dict[str, list[StoredChoice]]:
    """Head-to-head choices in which this run was shown first, by the hash of the pair. People's come first."""
    sql = "SELECT pair, judge, better, reason FROM store.choices WHERE key = $key ORDER BY rowid"
    by_pair = defaultdict(list)
    for pair, judge, better, reason in results.rows(sql, todays_key(results, key)):
        by_pair[pair].append(StoredChoice(_judge(judge), better, reason))
    return dict(by_pair)


@kept_with_results()
def transcript_hashes(results: Results, key: int) -> dict[str, str]:
    """By item, the hash of its first repeat's transcript. It is empty where the reply was empty or filtered."""
    run = results.loaded_run(key)
    if run is None:
        return {}
    sql = """SELECT item, coalesce(transcript, '') FROM store.plays
        JOIN store.items ON items.key = $edition AND items.place = plays.place
        WHERE plays.key = $key AND repeat = 1 AND status <> 'error'"""
    return dict(results.rows(sql, run.key, with_text=False, edition=run.edition))


@kept_with_results(most=256)
def items(results: Results, key: int) -> Sequence[Item]:
    """All that a run is held to, with any tags or none. There are none for a published run that is not fetched."""
    run = results.loaded_run(key)
    if run is None:
        return ()
    if key != run.key:
        sql = "SELECT record FROM store.carried_items WHERE key = $key AND NOT is_newest ORDER BY place"
        return _parsed_items(record for (record,) in results.rows(sql, key))
    (settings,) = results.runs["settings"][results.runs["key"] == key]
    return tasks.asked_items(results.benchmark.items(), Settings.model_validate_json(settings))


@kept_with_results()
def findings(results: Results, key: int) -> list[ItemFindings]:
    """On each must-pass item that counts, of the pack as it is now."""
    counted = {item.id for item in results.counted_items()}
    sql = "SELECT record FROM store.findings WHERE key = $key ORDER BY place"
    rows = results.rows(sql, todays_key(results, key), with_text=False)
    every_item = (ItemFindings.model_validate_json(record) for (record,) in rows)
    return [item_findings for item_findings in every_item if item_findings.item in counted]


def own_pack(results: Results, key: int) -> list[tuple[Item, ItemFindings | None]]:
    """A judged pack as a run's file last knew it, with the findings on it. Empty if that is just today's pack."""
    sql = "SELECT record, findings FROM store.carried_items WHERE key = $key AND is_newest ORDER BY place"
    return _with_findings(results.rows(sql, todays_key(results, key)))


def former_items(results: Results, key: int) -> list[tuple[Item, ItemFindings | None]]:
    """The items of any version in a run's file on which it missed, and that today's pack has changed or lacks."""
    sql = "SELECT record, findings FROM store.former_items WHERE key = $key ORDER BY place"
    return _with_findings(results.rows(sql, todays_key(results, key)))


def _with_findings(rows: Sequence[tuple[Any, ...]]) -> list[tuple[Item, ItemFindings | None]]:
    every_findings = [ItemFindings.model_validate_json(findings) if findings else None for _, findings in rows]
    return list(zip(_parsed_items(record for record, _ in rows), every_findings, strict=True))


def _parsed_items(records: Iterable[str]) -> list[Item]:
    return TypeAdapter(list[StoredItem]).validate_json(f"[{','.join(records)}]")

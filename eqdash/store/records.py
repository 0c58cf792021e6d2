"""A run's transcripts, calls, judgments and items, out of the tables and into records. `key` is the run's."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from eqdash import tasks
from eqdash.core.clearance import Findings
from eqdash.core.records import CallRecord, Item, Judge, Judgment, Message, Settings, Transcript
from eqdash.store.results import Results, kept_with_results
from eqdash.tasks import StoredItem

_CALL_FIELDS = (
    *("attempt", "status", "reply", "reasoning", "finish", "error"),
    *("tokens_in", "tokens_out", "reasoning_tokens", "cost", "seconds", "role", "is_the_reply", "worst_reply"),
)
_OF_THE_ITEM = "key = $key AND ($item IS NULL OR item = $item)"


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
    results: Results, key: int, item: str | None = None, only_conversations: bool = False
) -> dict[str, Transcript]:
    """A run's transcripts by item. With `only_conversations`, an item that is a single reply is left out."""
    sql = f"""SELECT item, role, content, reply_number, thought, feelings, is_goodbye, is_played FROM store.messages
        WHERE {_OF_THE_ITEM} AND (is_of_a_conversation OR NOT $only) ORDER BY item, position"""
    by_item: dict[str, Transcript] = {}
    for item_id, role, text, number, thought, feelings, is_goodbye, is_played in results.rows(
        sql, key, item=item, only=only_conversations
    ):
        if item_id not in by_item:
            by_item[item_id] = Transcript(item_id, [], [])
        message = Message(role, text, number, thought, json.loads(feelings) if feelings else None, is_goodbye)
        by_item[item_id].messages.append(message)
        if is_played:
            by_item[item_id].replies.append(message)
    return by_item


def calls(results: Results, key: int, item: str) -> list[StoredCall]:
    """The candidate's and any person's, in order, and then one for each judge."""
    sql = f"SELECT judge, {', '.join(_CALL_FIELDS)} FROM store.calls WHERE {_OF_THE_ITEM} ORDER BY number"
    return [
        StoredCall(item=item, judge=_judge(judge) if judge else None, **dict(zip(_CALL_FIELDS, cells, strict=True)))
        for judge, *cells in results.rows(sql, key, item=item)
    ]


def replies(results: Results, key: int) -> dict[str, tuple[str, str]]:
    """By item: the raw text of the reply that counts, and how it ended."""
    rows = results.rows("SELECT item, reply, finish FROM store.calls WHERE key = $key AND is_the_reply", key)
    return {item: (reply, finish) for item, reply, finish in rows}


def judgments(results: Results, key: int, item: str | None = None) -> dict[str, list[StoredJudgment]]:
    """Every model's and every person's judgments of a run, by item."""
    sql = f"""SELECT item, judge, criterion, score, reason, given_at, is_hand_picked, quote, counts
        FROM store.judgments WHERE {_OF_THE_ITEM} ORDER BY number"""
    by_item = defaultdict(list)
    rows = results.rows(sql, key, item=item)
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
    """The hash of the transcript on each finished item. It is empty where the reply was empty or filtered."""
    run = results.loaded_run(key)
    if run is None:
        return {}
    sql = """SELECT item, coalesce(transcript, '') FROM store.plays
        JOIN store.items ON items.key = $edition AND items.place = plays.place
        WHERE plays.key = $key AND status <> 'error'"""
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


def own_pack(results: Results, key: int) -> list[tuple[Item, Findings | None]]:
    """A judged pack as a run's file last knew it, with the findings on it. Empty if that is just today's pack."""
    sql = "SELECT record, findings FROM store.carried_items WHERE key = $key AND is_newest ORDER BY place"
    return _with_findings(results.rows(sql, todays_key(results, key)))


def former_items(results: Results, key: int) -> list[tuple[Item, Findings | None]]:
    """The items of any version in a run's file on which it missed, and that today's pack has changed or lacks."""
    sql = "SELECT record, findings FROM store.former_items WHERE key = $key ORDER BY place"
    return _with_findings(results.rows(sql, todays_key(results, key)))


def _with_findings(rows: Sequence[tuple[Any, ...]]) -> list[tuple[Item, Findings | None]]:
    every_findings = [Findings.model_validate_json(findings) if findings else None for _, findings in rows]
    return list(zip(_parsed_items(record for record, _ in rows), every_findings, strict=True))


def _parsed_items(records: Iterable[str]) -> list[Item]:
    return TypeAdapter(list[StoredItem]).validate_json(f"[{','.join(records)}]")

"""Older formats, brought up to date as they are read. No file is rewritten, and no other reader knows these formats.

In format 1 a run had one judge. Its header's settings named it, and its verdicts were `call` lines among the
candidate's. Until judgments had `reasons`, those stood only in the verdict's text.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

from pydantic import TypeAdapter

from eqdash import tasks
from eqdash.core.records import Item, Judge, Message
from eqdash.core.replies import CallRecord
from eqdash.core.run_settings import Settings
from eqdash.logs.judgments import JudgeCall, by_hash
from eqdash.logs.lines import Call, Header, JudgeTerms, JudgmentLine, Read, Start
from eqdash.tasks import StoredItem
from eqdash.tasks.base import Judging
from eqdash.tasks.conversing import spoken_part


class Answered(Protocol):
    """What is needed here of a run's entry on an item."""

    item: str
    hash: str
    transcript: str


def header(parsed: Header, fields: Mapping[str, Any]) -> Header:
    """`fields` are the same line as plain JSON."""
    settings = fields.get("settings", {})
    if not settings.get("judge"):
        return parsed
    first_judge = Judge(str(settings.get("judge_endpoint", "")), str(settings["judge"]))
    return parsed.model_copy(update={"first_judge": first_judge})


def start(line: Start, first_judge: Judge | None) -> Start:
    if first_judge is None or line.judges is not None or line.head_to_head is not None:
        return line
    terms = JudgeTerms(**first_judge._asdict(), price=line.judge_price or "", api_key_env=line.judge_api_key_env or "")
    return line.model_copy(update={"judges": [terms]})


def judgment(call: Call, first_judge: Judge, entries: Mapping[tuple[str, str], Answered]) -> JudgmentLine:
    """A judge's `call` line, which is on the reply that stands before it."""
    entry = entries.get((call.item, call.hash))
    if entry is None:
        # After a pack's rows had moved, a verdict was filed under the item's new id and its reply under the old.
        entry = next((moved for moved in entries.values() if moved.hash == call.hash), None)
    return JudgmentLine(
        **call.model_dump(include=CallRecord.model_fields.keys() - {"item"}),
        item=entry.item if entry else call.item,
        judge=first_judge.model,
        endpoint=first_judge.endpoint,
        prompt_version=1,
        transcript=entry.transcript if entry else "",
        scores=by_hash(call.reading),
    )


def reread_verdicts(calls: Sequence[JudgeCall], line: Read, offsets: Iterable[int | None]) -> list[JudgeCall]:
    """A `reading` line on a judged item reads one of the first judge's verdicts anew, and only that one then counts."""
    if not calls:
        return []
    reread = next((call for call in calls if call.offset in offsets), calls[-1])
    return [reread._replace(status=line.status, scores=by_hash(line.reading))]


def shown_hashes(packed_items: Iterable[Item]) -> dict[str, str]:
    """Format 1 names an item by a hash that covers its criteria too. This gives today's hash for each of those."""
    return {item.full_hash: item.hash for item in packed_items}


def settings_with_first_judge(settings: Settings, first_judge: Judge) -> dict[str, Any]:
    """The settings as format 1 had them. The id of a run that it imported is a hash of these."""
    judge_fields = {"judge": first_judge.model, "judge_endpoint": first_judge.endpoint}
    return settings.model_dump(exclude_defaults=True) | {name: value for name, value in judge_fields.items() if value}


def reasons(call: CallRecord, judging: Judging, count: int) -> list[str]:
    """The judge's reason for each of its `count` scores."""
    if isinstance(call, JudgmentLine) and call.reasons is not None and len(call.reasons) == count:
        return call.reasons
    return judging.reasons(call.reply or "", count)


def probe_history(fields: Any) -> Any:
    """In a history of format 1, a turn's replies were bare texts, and every second one was a simulated person's."""
    if not isinstance(fields, dict) or fields.get("eqdash_probe") != 1:
        return fields
    try:
        for probe_round in fields["rounds"]:
            for turn in probe_round.get("turns", ()):
                if turn.get("replies"):
                    item = TypeAdapter(StoredItem).validate_python(probe_round["item"])
                    turn["replies"] = _as_messages(item, turn["replies"], turn.get("is_shown_whole", False))
    except (AttributeError, KeyError, TypeError, AssertionError) as error:
        raise ValueError("its rounds are not laid out as a history's are") from error
    return fields | {"eqdash_probe": 2}


def _as_messages(item: Item, texts: Sequence[str], is_shown_whole: bool) -> list[Message]:
    conversation = tasks.judging_for(item).conversation
    has_a_person = conversation.first_feelings(item) is not None
    messages = []
    for place, text in enumerate(texts):
        if not has_a_person or place % 2 == 0:
            messages.append(Message("assistant", spoken_part(text, is_shown_whole)))
        elif message := conversation.persons_message(item, text):
            messages.append(message)
    return messages

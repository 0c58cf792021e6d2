"""What each conversation of an export is to those that are kept: new, grown, known, in other words, or unanswered."""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from itertools import chain

from eqdash.core import limits
from eqdash.core.records import ChatMessage, Message
from eqdash.importers.base import squeezed
from eqdash.importers.desk import later_messages
from eqdash.importers.desk.conversation import Conversation
from eqdash.logs.runlog import RunLog
from eqdash.logs.tickets import Times
from eqdash.tasks.rubric.item import RubricItem


class Fate(Enum):
    NEW, GROWN, KNOWN, OTHER, UNANSWERED = range(5)


ByFate = dict[Fate, list[Conversation]]


def of(brought: Sequence[Conversation], earlier: Mapping[str, RubricItem], log: RunLog | None, times: Times) -> ByFate:
    """Each conversation has its repeat settled, and its item's opening wherever it can be a play of that item."""
    by_fate = _sorted(brought, earlier, log)
    kept = later_messages.KeptTickets(earlier, log, times)
    unsettled = {conversation.id for conversation in (*by_fate[Fate.OTHER], *by_fate[Fate.UNANSWERED])}
    # What a ticket has gained may be kept already, in one of its parts.
    unsettled |= {conversation.id for conversation in by_fate[Fate.GROWN] if conversation.id in kept.parts}
    to_place = {one.id: one for one in brought if one.id in unsettled and one.is_plain}
    placed = _sorted(chain.from_iterable(map(kept.place, to_place.values())), earlier, log)
    return {
        fate: [one for one in by_fate[fate] if not (one.id in to_place and one.is_plain)] + placed[fate]
        for fate in Fate
    }


def _sorted(brought: Iterable[Conversation], earlier: Mapping[str, RubricItem], log: RunLog | None) -> ByFate:
    by_fate: ByFate = {fate: [] for fate in Fate}
    openings = {name: item.messages for name, item in earlier.items()}
    repeats_by_item: dict[str, dict[str, int]] = {}
    for conversation in brought:
        if not conversation.rest:
            by_fate[Fate.UNANSWERED].append(conversation)
            continue
        item = earlier.get(conversation.id)
        items_opening = openings.setdefault(conversation.id, conversation.opening)
        label = conversation.imported.label
        if _words(items_opening) == _words(conversation.opening):
            conversation = conversation._replace(opening=items_opening)
        elif label:
            # A simulated user opens each trial in other words.
            imported = conversation.imported.model_copy(update={"opening": conversation.opening})
            conversation = conversation._replace(opening=items_opening).with_imported(imported)
        if conversation.id not in repeats_by_item:
            repeats_by_item[conversation.id] = _repeats_by_label(item, log)
        repeats = repeats_by_item[conversation.id]
        repeat = repeats.setdefault(label, max(repeats.values(), default=0) + 1)
        limits.check_count(f"The conversation {conversation.id}", repeat, limits.REPEATS, "repeats")
        conversation = conversation._replace(repeat=repeat)
        kept_turns = _kept_turns(item, repeat, log)
        if kept_turns is not None:
            conversation = _with_the_calls_of(kept_turns, conversation)
        by_fate[_fate(conversation, item, kept_turns)].append(conversation)
    return by_fate


def _repeats_by_label(item: RubricItem | None, log: RunLog | None) -> dict[str, int]:
    """Repeats are numbered as they come, so that a file may count from 0 or 1, or bring only its later trials."""
    first = log.entries.get((item.id, item.hash)) if item and log else None
    if first is None:
        return {}
    repeats = {}
    for entry in first.every_repeat:
        if entry.steps:
            imported = entry.steps[0].imported
            repeats[imported.label if imported else ""] = entry.repeat
    return repeats


def _words(messages: Sequence[ChatMessage]) -> list[str]:
    """One message may come as HTML in one export and as text in the next, which changes only its spacing."""
    return [message["role"] + squeezed(message["content"]) for message in messages]


def _kept_turns(item: RubricItem | None, repeat: int, log: RunLog | None) -> list[Message] | None:
    """What follows the opening in that repeat. None if it is not kept yet."""
    if not (item and log):
        return None
    entry = log.entry_of(item.id, item.hash, repeat)
    return log.replies(item, entry) if entry and entry.done else None


def _with_the_calls_of(kept: Sequence[Message], brought: Conversation) -> Conversation:
    """Each day's traces may repeat the earlier turns without their calls, so the two together know more than either."""
    joined = list(brought.rest)
    for place, (own, other) in enumerate(zip(brought.rest, kept, strict=False)):
        if squeezed(own.text) != squeezed(other.text):
            return brought._replace(rest=joined)
        if other.tool_calls and not own.tool_calls:
            joined[place] = other._replace(imported=own.imported)
    return brought._replace(rest=[*joined, *kept[len(joined) :]])


def _fate(brought: Conversation, item: RubricItem | None, kept_turns: list[Message] | None) -> Fate:
    if item is None:
        return Fate.NEW
    if item.messages != brought.opening:
        return Fate.OTHER
    if kept_turns is None:
        return Fate.NEW
    kept = brought._replace(rest=kept_turns)
    if _words(kept.imported.opening) != _words(brought.imported.opening):
        return Fate.OTHER
    has_a_new_outcome = brought.imported.passed not in (None, kept.imported.passed)
    if opens(brought.rest, kept.rest) and not has_a_new_outcome:
        return Fate.KNOWN
    return Fate.GROWN if opens(kept.rest, brought.rest) else Fate.OTHER


def opens(shorter: Sequence[Message], longer: Sequence[Message]) -> bool:
    """Whether one conversation is the start of another, which may also know more of its tool calls.

    Its last speaker may have gone on.
    """
    start = [squeezed(message.text) for message in shorter]
    whole = [squeezed(message.text) for message in longer]
    last = len(start) - 1
    if not (len(start) <= len(whole) and start[:last] == whole[:last] and whole[last].startswith(start[last])):
        return False
    return all(map(_has_the_calls_of, longer, shorter))


def _has_the_calls_of(message: Message, other: Message) -> bool:
    if other.tool_calls is None:
        return True
    if message.tool_calls is None or len(message.tool_calls) < len(other.tool_calls):
        return False
    return all(
        (call.name, call.arguments) == (wanted.name, wanted.arguments) and wanted.result in (None, call.result)
        for call, wanted in zip(message.tool_calls, other.tool_calls, strict=False)
    )

"""An export's conversations, once they have been read."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from eqdash.core import limits, personal, turns
from eqdash.core.records import ChatMessage, ImportedPlay, Message


class Conversation(NamedTuple):
    """`opening` ends with the customer's first words. `rest` starts with the reply, and the sides take turns.

    `rest` is empty if no customer has had a reply yet.
    """

    id: str
    opening: list[ChatMessage]
    rest: list[Message]
    tags: dict[str, str]
    private_values: dict[str, personal.Kind]
    # Which repeat of its item it is. That is settled when it is stored.
    repeat: int = 1
    # The day on which it began, as 2026-03-02. Empty if the export does not tell.
    date: str = ""
    # The time of its first message, in seconds. None if the export has no time of day.
    began: float | None = None
    # The times of all of its messages in the export.
    times: frozenset[float] = frozenset()
    # All of its turns with their tool calls, if it has no `rest`. An opening holds only words.
    unanswered_turns: Sequence[Message] = ()

    @property
    def moment(self) -> tuple[str, float]:
        """What to sort by, for the order in which conversations began."""
        return self.date, self.began or 0

    @property
    def messages(self) -> list[Message]:
        if not self.rest:
            return list(self.unanswered_turns)
        return [*(Message(message["role"], message["content"]) for message in self.opening), *self.rest]

    @property
    def is_plain(self) -> bool:
        """Whether it is neither one of several trials, nor checked elsewhere."""
        return not self.rest or self.imported == ImportedPlay()

    @property
    def fits_an_item(self) -> bool:
        size = len(str([self.opening, self.tags, self.private_values])) + 2 * len(self.id)
        return size <= limits.ITEM_CHARACTERS - 200

    def with_messages(self, messages: Iterable[Message]) -> "Conversation":
        in_turns = turns.taking_turns(messages)
        opening, rest = split(in_turns)
        return self._replace(opening=opening, rest=rest, unanswered_turns=() if rest else in_turns)

    @property
    def imported(self) -> ImportedPlay:
        return self.rest[0].imported or ImportedPlay()

    def with_imported(self, imported: ImportedPlay) -> "Conversation":
        first = self.rest[0]._replace(imported=None if imported == ImportedPlay() else imported)
        return self._replace(rest=[first, *self.rest[1:]])


class Export(NamedTuple):
    conversations: list[Conversation]
    # What was left out, or read in a way that the user should know of.
    notes: list[str]
    # By conversation, the texts of its private notes and of the speakers who are skipped.
    withheld: Mapping[str, set[str]]
    has_an_outside_check: bool = False
    # For dates such as 03/04/2026. None if it has none of those, or nothing tells.
    day_first: bool | None = None
    # Those with a date in which no customer got a reply. An earlier or a later export may have their other half.
    unanswered: Sequence[Conversation] = ()


def split(in_turns: Sequence[Message]) -> tuple[list[ChatMessage], list[Message]]:
    """A conversation's opening and the rest, which is empty if no customer got a reply.

    An opening holds only words, so any call from before the customer spoke goes at the start of the first reply.
    """
    opens = 2 if in_turns and in_turns[0].role == "assistant" else 1
    opening, rest = in_turns[:opens], list(in_turns[opens:])
    if rest and opening[0].tool_calls:
        rest[0] = turns.joined(turns.one_round("", opening[0].tool_calls), rest[0])
    return [message.for_a_chat() for message in opening if message.text], rest

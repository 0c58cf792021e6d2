"""Where two exports of one ticket have the same words.

They are compared by paragraph, since an export may be cut between two messages that another joined into one turn.
"""

from collections.abc import Iterable, Sequence

from eqdash.core import turns
from eqdash.core.records import Message
from eqdash.importers.base import squeezed


def paragraphs(messages: Iterable[Message]) -> list[Message]:
    """A turn with tool calls stays whole, so that its calls keep their places."""
    pieces = []
    for message in messages:
        if message.tool_calls:
            pieces.append(message)
        else:
            pieces += [message._replace(text=text) for text in turns.paragraphs(message.text) if text.strip()]
    return pieces


def words(messages: Iterable[Message]) -> list[str]:
    """Each one's role, text and tool calls, whatever their spacing."""
    return [message.role + squeezed(turns.in_words(message, with_results=False)) for message in messages]


def start_of(kept: Sequence[Message], brought: Sequence[Message]) -> int | None:
    """The place in `brought` at which `kept` starts, which is negative if it starts earlier. None if they are apart.

    They overlap only if they agree wherever both have words. A stock reply in the middle of each is no overlap.
    """
    kept_words, brought_words = words(kept), words(brought)
    best_start, longest = None, 0
    for start in range(1 - len(kept), len(brought)):
        shared = range(max(start, 0), min(start + len(kept), len(brought)))
        if len(shared) > longest and all(brought_words[place] == kept_words[place - start] for place in shared):
            best_start, longest = start, len(shared)
    return best_start

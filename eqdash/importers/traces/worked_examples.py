"""Worked examples that a prompt holds as messages. Their tool calls were never made."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from eqdash.core.foreign_messages import Parsed
from eqdash.core.records import digest
from eqdash.importers.traces.spans import Span


def take_out(conversations: Iterable[Sequence[Span]]) -> int:
    """Take them out of each conversation's spans, and count the conversations that had any.

    They are told from earlier turns by this: no span recorded them, and another conversation begins with the very
    same words, calls and results.
    """
    model_calls = [[span for span in spans if span.kind == "model"] for spans in conversations]
    model_calls = [spans for spans in model_calls if spans]
    uses = Counter(key for spans in model_calls for key, _ in _beginnings(spans[0].sent))
    had_any = 0
    for spans in model_calls:
        shared = {key for key, _ in _beginnings(spans[0].sent) if uses[key] > 1}
        if not shared:
            continue
        had_any += 1
        for span in spans:
            length = max((length for key, length in _beginnings(span.sent) if key in shared), default=0)
            span.sent = [message for message in span.sent[:length] if message.role == "system"] + span.sent[length:]
    return had_any


def _beginnings(sent: Sequence[Parsed]) -> Iterator[tuple[str, int]]:
    """A hash and the length of each run of first messages that holds a call, and that a user's message follows."""
    key, has_a_call = "", False
    for length, message in enumerate(sent):
        if has_a_call and message.role == "user" and not message.results:
            yield key, length
        if message.role != "system":
            key = digest([key, message.text, [call.model_dump() for call in message.calls], message.results])
            has_a_call |= bool(message.calls)

"""From spans in any order to conversations. Each call to a model repeats the history, so only what is new counts."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from eqdash.core import foreign_messages, times, turns
from eqdash.core.foreign_messages import Parsed
from eqdash.core.plurals import count
from eqdash.core.records import ToolCall, digest
from eqdash.importers.traces import worked_examples
from eqdash.importers.traces.spans import Span

# A message's side and its words.
Spoken = tuple[str, str]


def conversations(spans: Sequence[Span]) -> tuple[list[dict[str, Any]], list[str]]:
    """The conversations in OpenAI's form, and notes on what was left out."""
    # Two exports that overlap hold some spans twice.
    in_order = sorted({(span.trace, span.id): span for span in spans}.values(), key=lambda span: span.start)
    records, side_calls, without_content = [], 0, 0
    by_conversation = _by_conversation(in_order)
    with_examples = worked_examples.take_out(by_conversation.values())
    for name, own_spans in by_conversation.items():
        model_calls = [span for span in own_spans if span.kind == "model"]
        if not all(span.has_content for span in model_calls):
            # What it did in the calls that are blank can't be known.
            without_content += 1
        elif model_calls:
            history = _History(_with_the_customer(model_calls))
            for span in own_spans:
                history.add(span)
            if not (model_calls[-1].answered or model_calls[-1].has_failed):
                # No later call repeats what this one answered.
                history.add_a_gap()
            side_calls += history.side_calls
            day = times.day_of(f"{own_spans[0].start:.0f}", day_first=None)
            records.append({"id": name, "date": day, "messages": history.in_openais_form()})
    notes = []
    if with_examples:
        notes.append(f"Left out as worked examples: the first turns that {with_examples:,} conversations share.")
    if side_calls:
        notes.append(
            f"Taken to be out of the customer's sight, as a classifier's are: {count(side_calls, 'model call')}. "
            "Only their tool calls are kept."
        )
    if without_content:
        notes.append(f"Left out, as some message content was not recorded: {count(without_content, 'conversation')}.")
    return records, notes


def _spoken(messages: Sequence[Parsed]) -> list[Spoken]:
    return [
        (one.role, " ".join(one.text.split())) for one in messages if one.text and one.role in ("user", "assistant")
    ]


def _by_conversation(spans: Sequence[Span]) -> dict[str, list[Span]]:
    """The id may be on the span, on a parent, or anywhere in its trace. With none, the history links its traces."""
    by_id = {(span.trace, span.id): span for span in spans}
    names_by_trace: dict[str, set[str]] = {}
    for span in spans:
        names_by_trace.setdefault(span.trace, set()).update(filter(None, [span.conversation]))
    unnamed = _linked_by_their_history([span for span in spans if not names_by_trace[span.trace]])
    grouped: dict[str, list[Span]] = {}
    for span in spans:
        name = _inherited(span, by_id)
        if not name and len(names_by_trace[span.trace]) == 1:
            (name,) = names_by_trace[span.trace]
        grouped.setdefault(name or unnamed.get(span.trace, span.trace), []).append(span)
    return grouped


def _inherited(span: Span, by_id: dict[tuple[str, str], Span]) -> str:
    seen = set()
    ancestor: Span | None = span
    while ancestor and not ancestor.conversation and ancestor.id not in seen:
        seen.add(ancestor.id)
        ancestor = by_id.get((ancestor.trace, ancestor.parent))
    return ancestor.conversation if ancestor else ""


def _linked_by_their_history(spans: Sequence[Span]) -> dict[str, str]:
    """By trace, the first trace of its conversation. A call goes on from one whose whole exchange it repeats."""
    first_traces: dict[str, str] = {}
    # By a hash of all that has been said and done in them, the traces that another may go on from.
    waiting: dict[str, list[str]] = {}
    for span in (span for span in spans if span.kind == "model"):
        last_reply = max((place for place, one in enumerate(span.sent, 1) if one.role == "assistant"), default=0)
        candidates = waiting.get(_state(span.sent[:last_reply]), []) if last_reply else []
        if candidates:
            earlier = span.trace if span.trace in candidates else candidates[-1]
            candidates.remove(earlier)
            if earlier != span.trace:
                first_traces.setdefault(span.trace, first_traces.get(earlier, earlier))
        waiting.setdefault(_state([*span.sent, *span.answered]), []).append(span.trace)
    return first_traces


def _state(messages: Sequence[Parsed]) -> str:
    last_calls = [call.id or call.name for message in messages[-1:] for call in message.calls]
    return digest([_spoken(messages), last_calls])


def _with_the_customer(model_calls: Sequence[Span]) -> set[str]:
    """The ids of the calls that hold the conversation itself, as against a classifier's or a title writer's.

    Calls belong together if they have one system prompt, or if one repeats what another answered.
    """
    groups: list[list[Span]] = []
    group_by_sign: dict[object, list[Span]] = {}
    for span in model_calls:
        system = tuple(message.text for message in span.sent if message.role == "system")
        repeated = [spoken for spoken in _spoken(span.sent) if spoken[0] == "assistant"]
        signs = [*reversed(repeated), *(call.id for message in span.sent for call in message.calls if call.id), system]
        group = next((group_by_sign[sign] for sign in signs if sign in group_by_sign), [])
        if not group:
            groups.append(group)
        group.append(span)
        answered = [*_spoken(span.answered), *(call.id for message in span.answered for call in message.calls)]
        for sign in (system, *answered):
            group_by_sign.setdefault(sign, group)

    def likeliness(group: list[Span]) -> tuple[int, bool, int]:
        own_replies = max(sum(message.role == "assistant" for message in span.sent) for span in group)
        words = sum(len(message.text) for span in group for message in span.answered)
        return own_replies, any(span.offers_tools for span in group), words

    return {span.id for span in max(groups, key=likeliness)}


class _History:
    """One conversation, as its spans are added in the order of their starts."""

    def __init__(self, with_the_customer: set[str]) -> None:
        self._with_the_customer = with_the_customer
        self._messages: list[Parsed] = []
        # How often each call has been noted. Some agents use one id again and again.
        self._noted = Counter[tuple[str, str, str]]()
        self.side_calls = 0

    def add(self, span: Span) -> None:
        if span.call:
            self._add_a_tools_span(span.call)
        elif span.kind == "model":
            is_with_the_customer = span.id in self._with_the_customer
            self.side_calls += not is_with_the_customer
            self._add_what_is_new(span.sent, is_with_the_customer)
            for message in span.answered:
                self._note(message if is_with_the_customer else message._replace(text=""))

    def add_a_gap(self) -> None:
        self._note(Parsed("assistant", "", [turns.GAP], []))

    def _note(self, message: Parsed) -> None:
        if message.calls or (message.text and message.role in ("user", "assistant")):
            self._messages.append(message._replace(calls=list(message.calls), results=[]))
            self._noted.update(map(_key, message.calls))

    def _add_what_is_new(self, sent: Sequence[Parsed], with_its_words: bool) -> None:
        spoken_before = self._overlap(_spoken(sent)) if with_its_words else len(sent)
        seen = Counter[tuple[str, str, str]]()
        for message in foreign_messages.with_their_results(sent):
            if _spoken([message]):
                spoken_before -= 1
                message = message._replace(text="") if spoken_before >= 0 else message
            new_calls = []
            for call in message.calls:
                seen[_key(call)] += 1
                if seen[_key(call)] > self._noted[_key(call)]:
                    new_calls.append(call)
                elif call.result is not None:
                    self._give_its_result(call, by_name_too=False)
            self._note(message._replace(calls=new_calls))

    def _overlap(self, sent: list[Spoken]) -> int:
        """How many of a call's first messages are known. It may repeat all of the history, its end, or none."""
        known = _spoken(self._messages)
        for length in range(min(len(known), len(sent)), 0, -1):
            if known[-length] == sent[0] and known[-length:] == sent[:length]:
                return length
        if len(sent) > 1 and sent == known[: len(sent)]:
            # The reply was asked for again. The customer may have seen both.
            return len(sent)
        # The agent has reworded or summed up the history, so only what follows its last reply is new.
        return max((place for place, (role, _) in enumerate(sent, 1) if role == "assistant"), default=0) if known else 0

    def _give_its_result(self, answered: ToolCall, by_name_too: bool) -> bool:
        """Put a result on the latest call that it can be of, and say whether there was one."""
        for message in reversed(self._messages):
            if by_name_too and message.role == "user":
                break
            fitting = [
                place for place, call in enumerate(message.calls) if call.result is None and call.name == answered.name
            ]
            exact = [place for place in fitting if _is_the_same_call(message.calls[place], answered)]
            for place in exact or (fitting if by_name_too else []):
                message.calls[place] = message.calls[place].model_copy(update={"result": answered.result})
                return True
        return False

    def _add_a_tools_span(self, call: ToolCall) -> None:
        """It has the result of a call that the model made, unless the agent's own code made the call."""
        if not self._give_its_result(call, by_name_too=True):
            self._note(Parsed("assistant", "", [call], []))

    def in_openais_form(self) -> list[dict[str, Any]]:
        fields = {"id", "name", "arguments", "result"}
        return [
            {
                "position": position,
                "public": True,
                "role": message.role,
                "content": message.text,
                "tool_calls": [call.model_dump(include=fields) for call in message.calls],
            }
            for position, message in enumerate(self._messages, 1)
        ]


def _key(call: ToolCall) -> tuple[str, str, str]:
    """The same arguments may be written with other spacing each time that they are repeated."""
    return call.id, call.name, "" if call.id else str(turns.arguments_of(call) or call.arguments)


def _is_the_same_call(one: ToolCall, other: ToolCall) -> bool:
    if one.id and other.id:
        return one.id == other.id
    return turns.arguments_of(one) == turns.arguments_of(other)

"""A chat model's tool calls, put together from one message or from a stream's pieces, whatever the vendor's habits."""

import uuid
from dataclasses import dataclass, field
from typing import Any

from eqdash.core import turns
from eqdash.core.records import ToolCall

# Mistral takes only ids of nine letters or digits.
_ID_LENGTH = 9
_DETAIL_TEXTS = ("text", "summary")


@dataclass
class _Call:
    index: object
    id: str = ""
    name: str = ""
    arguments: str = ""
    echo: dict[str, Any] = field(default_factory=dict)


class CallDrafts:
    def __init__(self) -> None:
        self._calls: list[_Call] = []
        # The fields of the message that its vendor wants back.
        self.echo: dict[str, Any] = {}

    def __bool__(self) -> bool:
        return bool(self._calls)

    @property
    def size(self) -> int:
        return sum(len(call.arguments) for call in self._calls)

    def add(self, message: dict[str, Any], is_whole: bool) -> None:
        """`is_whole` is false for a stream's piece. Calls are known by being there, and not by the finish reason."""
        for given in message.get("tool_calls") or filter(None, [message.get("function_call")]):
            # llama.cpp may leave out the `function` around the name and the arguments.
            function = given.get("function") or given
            call = None if is_whole else self._under_way(given, function)
            if call is None:
                call = _Call(given.get("index"))
                self._calls.append(call)
            call.id = call.id or str(given.get("id") or "")
            call.name = call.name or str(function.get("name") or "")
            if function.get("arguments") is not None:
                call.arguments += turns.as_text(function["arguments"])
            if given.get("extra_content"):
                call.echo["extra_content"] = given["extra_content"]
        self._add_echo(message, is_whole)

    def _under_way(self, given: dict[str, Any], function: dict[str, Any]) -> _Call | None:
        """The call that a piece adds to. Gemini sends no index, or one for all, and may send a signature alone."""
        index = given.get("index")
        last = next((call for call in reversed(self._calls) if index in (None, call.index)), None)
        if last and last.id and given.get("id"):
            return next((call for call in self._calls if call.id == given["id"]), None)
        if last and last.name and function.get("name") and index is None:
            return None
        return last

    def _add_echo(self, message: dict[str, Any], is_whole: bool) -> None:
        if isinstance(message.get("reasoning_content"), str):
            self.echo["reasoning_content"] = self.echo.get("reasoning_content", "") + message["reasoning_content"]
        if message.get("extra_content"):
            self.echo["extra_content"] = message["extra_content"]
        for detail in message.get("reasoning_details") or ():
            details = self.echo.setdefault("reasoning_details", [])
            if not is_whole and details and _goes_on(details[-1], detail):
                texts = {
                    name: (details[-1].get(name) or "") + detail[name] for name in _DETAIL_TEXTS if detail.get(name)
                }
                details[-1] |= {name: value for name, value in detail.items() if value} | texts
            else:
                details.append(dict(detail))

    def calls(self) -> tuple[ToolCall, ...]:
        calls: dict[str, ToolCall] = {}
        for draft in self._calls:
            has_its_own_id = draft.id not in ("", "null", *calls)
            call_id = draft.id if has_its_own_id else uuid.uuid4().hex[:_ID_LENGTH]
            # A tool that takes nothing often gets no arguments.
            call = turns.tool_call(draft.name, draft.arguments.strip() or "{}", call_id)
            calls[call_id] = call.model_copy(update={"echo": draft.echo})
        return tuple(calls.values())


def _goes_on(earlier: dict[str, Any], piece: dict[str, Any]) -> bool:
    """OpenRouter streams one entry of its reasoning in pieces."""
    is_alike = all(earlier.get(name) == piece.get(name) for name in ("type", "index"))
    return is_alike and piece.get("type") in ("reasoning.text", "reasoning.summary")

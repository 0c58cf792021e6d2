"""From a response's body, whole or streamed, to a reply. Anything that is not an answer raises a fault."""

import json
from collections.abc import AsyncIterator, Callable
from typing import Any

from eqdash import limits
from eqdash.endpoints.faults import Fault, classify
from eqdash.records import Reply, well_formed

# Called as a stream grows, with the text and the reasoning so far.
OnText = Callable[[str, str], None]

_FINISHES = {
    **dict.fromkeys(["length", "max_tokens", "model_length"], "length"),
    **dict.fromkeys(["content_filter", "refusal", "safety", "prohibited_content"], "refused"),
}
_ENDED = ("stop", "eos", "end_turn", "stop_sequence")
_ABORTED = ("abort", "aborted", "cancelled", "insufficient_system_resource")
_TOO_LONG = f"the reply is over the limit of {limits.REPLY_BYTES // limits.MB} MB"


class _Draft:
    """A reply put together from one body, or from a stream's chunks."""

    def __init__(self) -> None:
        self.text = self.reasoning = self.finish = self.served = ""
        self.usage: dict[str, Any] = {}
        self.has_message = self.refused = False

    def add(self, body: Any) -> None:
        if not isinstance(body, dict) or body.get("error"):
            raise classify(200, body, {})
        try:
            self.served = str(body.get("model") or self.served)
            self.usage = dict(body.get("usage") or self.usage)
            for choice in (body.get("choices") or [])[:1]:
                if choice.get("error") or choice.get("finish_reason") == "error":
                    raise classify(200, choice, {})
                # Gemini writes "content_filter: OTHER".
                self.finish = (choice.get("finish_reason") or self.finish).partition(":")[0].lower()
                if (message := choice.get("message", choice.get("delta"))) is not None:
                    self._add_message(message)
        except (AttributeError, TypeError, ValueError, KeyError) as error:
            raise Fault("passing", "the response is not laid out as a chat completion") from error

    def _add_message(self, message: dict[str, Any]) -> None:
        self.has_message = True
        self.refused |= bool(message.get("refusal"))
        self.reasoning += _words(message.get("reasoning_content") or message.get("reasoning"))
        content = message.get("content") or message.get("refusal")
        for part in content if isinstance(content, list) else [content]:
            if isinstance(part, dict) and part.get("type") == "thinking":
                self.reasoning += _words(part.get("thinking"))
            else:
                self.text += _words(part)
        if len(self.text) + len(self.reasoning) > limits.REPLY_BYTES:
            raise Fault("item", _TOO_LONG)

    def reply(self) -> Reply:
        finish = "refused" if self.refused else _FINISHES.get(self.finish, "stop")
        if self.finish in _ABORTED:
            raise Fault("passing", f"the endpoint gave up on the reply ({self.finish})")
        if finish == "stop" and not (self.text or (self.has_message and self.finish in _ENDED)):
            raise Fault("passing", "the response holds no reply")
        tokens_in, tokens_out, total, billed = (
            value if isinstance(value := self.usage.get(name), int | float) and 0 <= value < 1e9 else None
            for name in ("prompt_tokens", "completion_tokens", "total_tokens", "cost")
        )
        if tokens_in is not None and total is not None:
            # Some vendors bill reasoning tokens that show only in the total.
            tokens_out = max(tokens_out or 0, total - tokens_in)
        counted = tokens_in and tokens_out is not None
        return Reply(
            text=well_formed(self.text),
            reasoning=well_formed(self.reasoning),
            finish=finish,
            served=well_formed(self.served[:200]),
            tokens_in=int(tokens_in or 0) if counted else None,
            tokens_out=int(tokens_out or 0) if counted else None,
            billed=billed,
        )


def _words(part: Any) -> str:
    if isinstance(part, list):
        return "".join(map(_words, part))
    if isinstance(part, dict):
        return _words(part.get("text"))
    return "" if part is None else str(part)


def _parsed(text: str | bytes | bytearray) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        if str(text[:200] if isinstance(text, str) else text[:200].decode("latin-1")).lstrip().startswith("<"):
            raise Fault("unreachable", "it answers with a web page, not with a chat API") from error
        raise Fault("passing", "the response is empty or cut short") from error


async def whole(chunks: AsyncIterator[bytes]) -> Reply:
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > limits.REPLY_BYTES:
            raise Fault("item", _TOO_LONG)
    draft = _Draft()
    draft.add(_parsed(body))
    return draft.reply()


async def streamed(lines: AsyncIterator[str], on_text: OnText) -> Reply:
    """Read events here, as the SDK ends silently on an `error:` line and on an early close."""
    draft = _Draft()
    async for line in lines:
        field, _, value = line.partition(":")
        if field == "error":
            raise classify(200, _parsed(value) if value.lstrip().startswith("{") else value, {})
        if field == "data" and value.strip() == "[DONE]":
            break
        if field == "data" and value.strip():
            draft.add(_parsed(value))
            on_text(well_formed(draft.text), well_formed(draft.reasoning))
    if not draft.finish:
        raise Fault("passing", "the stream ended before the reply did")
    return draft.reply()

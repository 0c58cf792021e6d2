"""From a response's body, whole or streamed, to a reply. Anything that is not an answer raises a fault."""

import json
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import httpx2

from eqdash.core import limits
from eqdash.core.records import ToolCall, well_formed
from eqdash.core.replies import Reply, Usage
from eqdash.core.turns import as_text
from eqdash.endpoints.call_drafts import CallDrafts
from eqdash.endpoints.faults import Fault, classify

if TYPE_CHECKING:
    from eqdash.core.network import Route

# Called as a stream grows, with the text, the reasoning and a bot's tool calls so far.
OnText = Callable[[str, str, tuple[ToolCall, ...]], None]

_FINISHES = {
    **dict.fromkeys(["length", "max_tokens", "model_length"], "length"),
    **dict.fromkeys(["content_filter", "refusal", "safety", "prohibited_content"], "refused"),
}
_ENDED = ("stop", "eos", "end_turn", "stop_sequence")
_ABORTED = ("abort", "aborted", "cancelled", "insufficient_system_resource")
TOO_LONG = f"the reply is over the limit of {limits.REPLY_BYTES // limits.MB} MB"
# A gateway gave up waiting, and the model behind it may have gone on.
_GATEWAY_TIMEOUTS = (504, 524)
# xAI's unit for its own charge.
_TICKS_IN_A_DOLLAR = 1e10


class Draft:
    """A reply put together from one body, or from a stream's chunks."""

    def __init__(self) -> None:
        self.text = self.reasoning = self.finish = self.served = ""
        self.usage: Usage | None = None
        self.has_message = self.refused = False
        self.calls = CallDrafts()

    def add(self, body: Any) -> None:
        self.usage = _usage(body) or self.usage
        if not isinstance(body, dict) or body.get("error"):
            raise _fault_in(200, body, {})
        try:
            self.served = str(body.get("model") or self.served)
            for choice in (body.get("choices") or [])[:1]:
                if choice.get("error") or choice.get("finish_reason") == "error":
                    raise classify(200, choice, {})
                # Gemini writes "content_filter: OTHER".
                self.finish = (choice.get("finish_reason") or self.finish).partition(":")[0].lower()
                message = choice.get("message", choice.get("delta"))
                if message is not None:
                    self._add_message(message)
                    self.calls.add(message, is_whole="message" in choice)
        except (AttributeError, TypeError, ValueError, KeyError) as error:
            raise spoilt("the response is not laid out as a chat completion") from error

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
        if len(self.text) + len(self.reasoning) + self.calls.size > limits.REPLY_BYTES:
            raise Fault("item", TOO_LONG, usage=Usage())

    def reply(self) -> Reply:
        finish = "refused" if self.refused else _FINISHES.get(self.finish, "stop")
        if self.finish in _ABORTED:
            raise spoilt(f"the endpoint gave up on the reply ({self.finish})")
        if finish == "stop" and not (self.text or self.calls or (self.has_message and self.finish in _ENDED)):
            raise spoilt("the response holds no reply")
        return Reply(
            text=well_formed(self.text),
            reasoning=well_formed(self.reasoning),
            finish=finish,
            served=well_formed(self.served[:200]),
            usage=self.usage or Usage(),
            tool_calls=self.calls.calls(),
            awaits_results=bool(self.calls) and finish != "refused",
            echo=json.loads(as_text(self.calls.echo)) if self.calls.echo else {},
        )


@contextmanager
def _drafting(draft: Draft) -> Iterator[None]:
    """Faults carry the draft's bill, since a reply that can't be used is paid for all the same."""
    try:
        yield
    except Fault as fault:
        begun = Usage() if draft.text or draft.reasoning or draft.calls else None
        fault.usage = draft.usage or fault.usage or begun
        raise


def spoilt(detail: str) -> Fault:
    """The model was at work, as far as we can tell, and nothing usable came of it."""
    return Fault("passing", detail, usage=Usage())


def _usage(body: Any) -> Usage | None:
    if not isinstance(body, dict) or not isinstance(usage := body.get("usage"), dict):
        return None
    tokens_in, tokens_out, total, cost = (
        _amount(usage, name) for name in ("prompt_tokens", "completion_tokens", "total_tokens", "cost")
    )
    shown = tokens_out
    if tokens_in is not None and total is not None:
        # Some vendors bill reasoning tokens that show only in the total.
        tokens_out = max(tokens_out or 0, total - tokens_in)
    fee = 0.0
    if usage.get("is_byok"):
        # With the user's own vendor key, OpenRouter's cost is only its fee.
        fee = cost or 0.0
        cost = _amount(usage.get("cost_details"), "upstream_inference_cost")
    ticks = _amount(usage, "cost_in_usd_ticks", most=1e19)
    if ticks is not None:
        cost = ticks / _TICKS_IN_A_DOLLAR
    if tokens_in and tokens_out is not None:
        hidden = 0 if shown is None else tokens_out - shown
        reasoning = _amount(usage.get("completion_tokens_details"), "reasoning_tokens") or hidden
        details = usage.get("prompt_tokens_details")
        cached = _amount(details, "cached_tokens") or _amount(usage, "prompt_cache_hit_tokens") or 0
        # Both are parts of the prompt's tokens, whatever an endpoint claims.
        reads = min(cached, tokens_in)
        writes = min(_amount(details, "cache_write_tokens") or 0, tokens_in - reads)
        tier = body["service_tier"] if isinstance(body.get("service_tier"), str) else ""
        counts = int(tokens_in), int(tokens_out), cost or None, fee, hidden > 0, int(reasoning) or None
        return Usage(*counts, cache_reads=int(reads), cache_writes=int(writes), tier=tier)
    return Usage(charge=cost or None, fee=fee) if cost or fee else None


def _amount(figures: Any, name: str, most: float = 1e9) -> float | None:
    value = figures.get(name) if isinstance(figures, dict) else None
    return value if isinstance(value, int | float) and 0 <= value < most else None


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
        raise spoilt("the response is empty or cut short") from error


async def _within_the_limit(chunks: AsyncIterator[bytes]) -> bytearray:
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > limits.REPLY_BYTES:
            raise Fault("item", TOO_LONG, usage=Usage())
    return body


async def whole(chunks: AsyncIterator[bytes], draft: Draft) -> Reply:
    body = await _within_the_limit(chunks)
    with _drafting(draft):
        draft.add(_parsed(body))
        return draft.reply()


async def streamed(response: httpx2.Response, on_text: OnText, draft: Draft) -> Reply:
    """The SDK's own reader would take a stream that closes early for a whole reply."""
    with _drafting(draft):
        try:
            async for event in httpx2.EventSource(response, max_event_size=limits.REPLY_BYTES):
                if event.data.strip() == "[DONE]":
                    break
                if event.data.strip():
                    draft.add(_parsed(event.data))
                    on_text(well_formed(draft.text), well_formed(draft.reasoning), ())
        except httpx2.SSEError as error:
            raise Fault("item", TOO_LONG, usage=Usage()) from error
        if not draft.finish:
            raise spoilt("the stream ended before the reply did")
        return draft.reply()


def _fault_in(status: int, body: object, headers: Mapping[str, str]) -> Fault:
    error = body.get("error") if isinstance(body, dict) else None
    if isinstance(error, dict) and error.get("code") == "tool_use_failed":
        # Groq sends a model's malformed call as an error.
        return Fault("malformed_call", as_text(error.get("failed_generation") or ""))
    return classify(status, body, headers)


def failure(status: int, text: str, headers: Mapping[str, str]) -> Fault:
    """The fault in a response with an error status."""
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = text.strip()
    fault = _fault_in(status, body, headers)
    fault.usage = _usage(body) or (Usage() if status in _GATEWAY_TIMEOUTS else None)
    return fault


def broken(route: "Route", error: BaseException) -> Fault:
    """The fault in a call that got no response at all."""
    if obstacle := route.obstacle(error):
        return Fault("network", obstacle)
    if route.never_connected(error):
        return Fault("unreachable", route.no_connection())
    return spoilt("the connection was lost")

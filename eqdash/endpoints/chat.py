"""The chat client: one attempt at one call. `runner.calls` decides whether and when to make it."""

import asyncio
import itertools
import json
import math
import os
import re
from contextlib import aclosing
from dataclasses import replace
from time import monotonic
from typing import Any

import httpx2
import openai

from eqdash.core import network
from eqdash.core.records import ChatMessage, ToolCall
from eqdash.core.replies import Reply, Usage
from eqdash.endpoints import bodies, prices, reasoning, responses, templates
from eqdash.endpoints.faults import Fault
from eqdash.endpoints.fitting import FORMAT, ChatRequest
from eqdash.endpoints.presets import Target

POOL_SIZE = 8
_NEARLY_GREEDY = 0.01
# Ollama refuses a reasoning effort in its own words.
_ABOUT_THINKING = re.compile(r"not support (thinking|reasoning)|think value|reasoning value")
# The response comes back unread, and only the key given is sent.
_UNREAD: dict[str, Any] = {"stream": True, "options": {"security": {"bearer_auth": True}}}
# The SDK's headers about this machine. No endpoint needs them, and each takes time to check and to send.
_TELEMETRY = (
    "Lang",
    "Package-Version",
    "OS",
    "Arch",
    "Runtime",
    "Runtime-Version",
    "Async",
    "Read-Timeout",
)


class Chat:
    """A connection to one model."""

    def __init__(self, target: Target, concurrency: int, timeout: float) -> None:
        self.target, self._timeout = target, timeout
        # Given a whole address, the SDK need not join one for each call.
        self._base_url = target.base_url.rstrip("/")
        # What the endpoint's errors have taught us.
        self._was_sent_to_responses = False
        self._keeps_reasoning = True
        # A proxy would look for a loopback address on its own machine.
        self._route = (network.direct if target.on_this_machine else network.route)(target.base_url)
        # The SDK would fall back on OPENAI_API_KEY, so an endpoint with no key gets a dummy.
        key = target.key or "no-key"
        # A connection pool's work on each call grows with its size, so many connections get several pools.
        self._clients = [
            openai.AsyncOpenAI(
                base_url=target.base_url,
                api_key=key,
                max_retries=0,
                timeout=openai.Timeout(None, connect=10),
                default_headers=_headers(target, key),
                http_client=openai.DefaultAsyncHttpxClient(
                    follow_redirects=False, trust_env=False, verify=self._route.trust, proxy=self._route.proxy
                ),
            )
            for _ in range(math.ceil(concurrency / POOL_SIZE))
        ]
        self._in_turn = itertools.cycle(self._clients)

    async def close(self) -> None:
        for client in self._clients:
            await client.close()

    async def send(self, request: ChatRequest, on_text: bodies.OnText | None = None) -> Reply:
        """A reply, or a `Fault`. With `on_text`, the reply is streamed."""
        began = monotonic()
        try:
            reply = await self._on_its_route(request, on_text)
        except Fault as fault:
            reply = self._reply_in(fault, request)
        if reply.finish == "length" and request.short_of_credit:
            cause = f"the credit paid for only {request.cap} tokens, which cut the reply short, so top it up"
            raise Fault("item", f"{cause} ({request.short_of_credit.rstrip('.')})", usage=reply.usage)
        if prices.was_cut_to_fit(request.messages, reply.usage):
            # A judge that read half of a conversation could clear it.
            cause = f"it read only {reply.usage.tokens_in:,} tokens of a longer prompt, so raise its context length"
            raise Fault("item", cause, usage=reply.usage)
        # A model that was offered no tools has none to report, unless it called one all the same.
        has_tools = self._offers_tools(request) or bool(reply.tool_calls)
        calls = tuple(call.through(self.target.masked) for call in reply.tool_calls or ())
        return replace(
            reply,
            tool_calls=calls if has_tools else None,
            echo=(reply.echo or {}) if has_tools else None,
            text=self.target.masked(reply.text),
            reasoning=self.target.masked(reply.reasoning),
            served=self.target.masked(reply.served),
            seconds=round(monotonic() - began, 3),
            sent={name: value for name, value in request.parameters.items() if name not in ("stream_options", FORMAT)},
        )

    def _reply_in(self, fault: Fault, request: ChatRequest) -> Reply:
        """Some vendors send as an error what others send as a filtered or a truncated reply."""
        if fault.cause == "filtered":
            unbilled = Usage(tokens_in=0, tokens_out=0)
            return Reply(self.target.quoted(fault.detail), finish="refused", usage=fault.usage or unbilled)
        if fault.cause == "cap_used":
            return Reply("", finish="length", usage=fault.usage or Usage(tokens_out=request.cap))
        if fault.cause == "malformed_call":
            call = ToolCall(
                name="(unreadable)", arguments=fault.detail, fault="The endpoint could not read it as a call"
            )
            return Reply("", usage=fault.usage or Usage(), tool_calls=(call,), awaits_results=True)
        if fault.cause in ("item", "parameter") and (refused := self._own_field_in(fault)):
            raise Fault("setup", f"it does not take the “{refused}” that you gave ({fault.detail})")
        raise fault

    def _own_field_in(self, fault: Fault) -> str:
        """A setting of the user's that an error names. Dropping it in silence would measure something else."""
        if not fault.detail.startswith(("HTTP 400", "HTTP 422")) or fault.parameters:
            return ""
        # Vendors respell a field in their errors, as xAI does with "reasoningEffort".
        detail = fault.detail.casefold()
        for name in self.target.params:
            if re.search(r"[\W_]?".join(map(re.escape, name.casefold().split("_"))), detail):
                return name
        is_about_effort = reasoning.FIELD in self.target.params and _ABOUT_THINKING.search(detail)
        return reasoning.FIELD if is_about_effort else ""

    def _offers_tools(self, request: ChatRequest) -> bool:
        return bool(request.tools or self.target.params.get("tools"))

    async def _on_its_route(self, request: ChatRequest, on_text: bodies.OnText | None) -> Reply:
        """Through the chat route, unless the model is known to need the Responses interface or its error says so."""
        if self._was_sent_to_responses or responses.is_needed(self.target, self._offers_tools(request)):
            return await self._through_responses(request, on_text)
        try:
            return await self._within_the_timeout(request, on_text, as_responses=False)
        except Fault as fault:
            if self.target.api or not responses.is_asked_for(fault):
                raise
            refusal = fault
        try:
            reply = await self._through_responses(request, on_text)
        except Fault as fault:
            if fault.cause in ("url", "model", "no_chat"):
                raise replace(refusal, cause="no_chat") from None
            raise
        self._was_sent_to_responses = True
        return reply

    async def _through_responses(self, request: ChatRequest, on_text: bodies.OnText | None) -> Reply:
        try:
            return await self._within_the_timeout(request, on_text, as_responses=True)
        except Fault as fault:
            if "encrypted content is not supported" not in fault.detail.lower():
                raise
        # The model does not reason, so there is nothing to keep.
        self._keeps_reasoning = False
        return await self._within_the_timeout(request, on_text, as_responses=True)

    async def _within_the_timeout(
        self, request: ChatRequest, on_text: bodies.OnText | None, as_responses: bool
    ) -> Reply:
        try:
            # The SDK's timeout is for each read, and an endpoint that drips blank lines outlasts it.
            async with asyncio.timeout(self._timeout):
                return await self._exchange(request, on_text, as_responses)
        except TimeoutError:
            raise Fault("passing", f"no full reply came within {self._timeout:g} seconds", usage=Usage()) from None
        except openai.APIStatusError as error:
            raise bodies.failure(error.status_code, error.response.text, error.response.headers) from None
        except (openai.APIConnectionError, *network.ERRORS) as error:
            raise bodies.broken(self._route, error) from None

    async def _exchange(self, request: ChatRequest, on_text: bodies.OnText | None, as_responses: bool) -> Reply:
        # A plain post skips the SDK's walk over the request's types, and its lenient parsing of the reply.
        extra = {name: value for name, value in self.target.params.items() if value is not None}
        body = extra | {
            "model": self.target.model,
            "messages": _for_the_chat_route(request.messages),
            **request.parameters,
        }
        if request.tools:
            body["tools"] = request.tools
        if self.target.local and request.parameters.get("temperature", 1) > _NEARLY_GREEDY:
            # Unless a model's own settings say to sample, `transformers serve` ignores the temperature.
            body.setdefault("generation_config", '{"do_sample": true}')
        if on_text:
            body |= {"stream": True}
        path, draft = "chat/completions", bodies.Draft()
        if as_responses:
            path, draft = "responses", responses.Draft()
            body = responses.request(body, request.messages, self._keeps_reasoning)
        post = next(self._in_turn).post
        response: Any = await post(f"{self._base_url}/{path}", body=body, cast_to=httpx2.Response, **_UNREAD)
        async with aclosing(response):
            if on_text and response.headers.get("content-type", "").lower().startswith("text/event-stream"):
                return await bodies.streamed(
                    response,
                    lambda text, thought, calls: on_text(self.target.masked(text), self.target.masked(thought), calls),
                    draft,
                )
            return await bodies.whole(response.aiter_bytes(), draft)

    async def models(self) -> list[str]:
        """The names that the endpoint lists. Many list none or the wrong ones, so this is only a hint."""
        try:
            async with asyncio.timeout(15):
                body = json.loads((await self._clients[0].models.with_raw_response.list()).content)
            listed = body["data"] if isinstance(body, dict) else body
            return sorted(str(entry["id"]).removeprefix("models/") for entry in listed)
        except (openai.APIError, TimeoutError, ValueError, KeyError, TypeError):
            return []


def _for_the_chat_route(messages: list[ChatMessage]) -> list[Any]:
    """Each assistant's message has what its vendor wants back among its own fields."""
    sent: list[Any] = []
    for message in messages:
        if message["role"] != "assistant":
            sent.append(message)
            continue
        fields: dict[str, Any] = {**message, **message.get("echo", {})}
        for name in ("echo", "output"):
            fields.pop(name, None)
        if not message["content"] and "tool_calls" in message:
            fields["content"] = None
        elif not message["content"] and sent and sent[-1]["role"] == "tool":
            # Mistral refuses an empty message, and also a user's that comes straight after a tool's.
            fields["content"] = "…"
        sent.append(fields)
    return sent


def _headers(target: Target, key: str) -> dict[str, Any]:
    """Keep OpenAI's ambient settings, which the SDK sends to any host, from all but OpenAI."""
    headers: dict[str, Any] = {f"X-Stainless-{name}": openai.Omit() for name in _TELEMETRY}
    if target.endpoint != "openai":
        custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")]
        names = ["OpenAI-Organization", "OpenAI-Project", *custom]
        headers |= {name: openai.Omit() for name in names if name and name.lower() != "authorization"}
    values = {"key": target.key, "model": target.model}
    # Header names differ only in case, and the SDK would send both spellings.
    own = {name.title(): templates.filled_text(value, values) for name, value in target.headers.items()}
    kept = {name: value for name, value in headers.items() if name.title() not in own}
    return kept | {"Authorization": f"Bearer {key}"} | own

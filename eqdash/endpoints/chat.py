"""The one chat client: it suits the request to the endpoint, and tries again what may pass."""

import asyncio
import itertools
import json
import math
import os
import random
from contextlib import aclosing
from dataclasses import replace
from time import monotonic
from typing import Any, Self

import httpx2
import openai

from eqdash.endpoints import bodies
from eqdash.endpoints.faults import FATAL, Fault, classify
from eqdash.endpoints.pace import Pace
from eqdash.endpoints.presets import Target
from eqdash.records import Message, Reply, well_formed

TIMEOUT = 300.0
ATTEMPTS = 5
FIRST_WAIT = 0.5
# Rate limits are waited out for this long; they don't use up attempts.
PATIENCE = 600.0
POOL_SIZE = 8
SMALLEST_CAP = 512
# The response comes back unread, and only the key given is sent.
_UNREAD: dict[str, Any] = {"stream": True, "options": {"security": {"bearer_auth": True}}}
_CAPS = ("max_tokens", "max_completion_tokens")


class Chat:
    """A connection to one model. `ask` gives a reply, or raises a `Fault` whose text is fit to show."""

    def __init__(
        self, target: Target, concurrency: int = 1, timeout: float = TIMEOUT, attempts: int = ATTEMPTS
    ) -> None:
        self.target = target
        self.pace = Pace(concurrency)
        self._timeout, self._attempts = timeout, attempts
        self._reached = False
        # What this endpoint has taught us: parameters that it refuses, and the largest cap that it took.
        self._refused: set[str] = set()
        self._cap: int | None = None
        # The SDK would fall back on OPENAI_API_KEY, so an endpoint with no key gets a dummy.
        key = target.key or "no-key"
        # A connection pool's work on each call grows with its size, so many connections get several pools.
        trust = httpx2.create_ssl_context()
        self._clients = [
            openai.AsyncOpenAI(
                base_url=target.base_url,
                api_key=key,
                max_retries=0,
                timeout=openai.Timeout(None, connect=10),
                default_headers=_headers(target, key),
                http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False, verify=trust),
            )
            for _ in range(math.ceil(concurrency / POOL_SIZE))
        ]
        self._in_turn = itertools.cycle(self._clients)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for client in self._clients:
            await client.close()

    async def ask(
        self, messages: list[Message], temperature: float, max_tokens: int, on_text: bodies.OnText | None = None
    ) -> Reply:
        cap, failures, waits, began = min(max_tokens, self._cap or max_tokens), 0, 0, monotonic()
        while True:
            sent = self._parameters(temperature, cap, streaming=on_text is not None)
            try:
                reply = await self._call(messages, sent, on_text)
            except Fault as fault:
                if fault.cause == "filtered":
                    return Reply(self._tidy(fault.detail), finish="refused", tokens_in=0, tokens_out=0)
                if fault.cause == "parameter" and (named := set(fault.parameter.split()) & set(sent)):
                    self._refused |= named
                elif fault.cause == "too_big" and cap > SMALLEST_CAP:
                    cap = max(SMALLEST_CAP, cap // 2)
                elif fault.cause == "rate" and self._attempts == ATTEMPTS:
                    waits += 1
                    wait = _backoff(waits) if fault.wait is None else max(fault.wait, 0.05)
                    if monotonic() + wait > began + PATIENCE:
                        raise self._worded(fault) from None
                    self.pace.limited(wait)
                else:
                    failures += 1
                    if failures >= self._tries_for(fault):
                        raise self._worded(fault) from None
                    await asyncio.sleep(min(fault.wait or _backoff(failures), 60))
            else:
                if cap < max_tokens:
                    self._cap = cap
                return reply

    def _tries_for(self, fault: Fault) -> int:
        if fault.cause == "unreachable" and not self._reached:
            return min(3, self._attempts)
        return self._attempts if fault.cause in ("passing", "unreachable", "rate") else 1

    def _parameters(self, temperature: float, cap: int, streaming: bool) -> dict[str, Any]:
        wanted: dict[str, Any] = {"temperature": temperature}
        wanted |= dict.fromkeys([name for name in _CAPS if name not in self._refused][:1], cap)
        if streaming:
            wanted["stream_options"] = {"include_usage": True}
        return {name: value for name, value in wanted.items() if name not in self._refused}

    async def _call(self, messages: list[Message], sent: dict[str, Any], on_text: bodies.OnText | None) -> Reply:
        async with self.pace.slot():
            began = monotonic()
            try:
                # The SDK's timeout is for each read, and an endpoint that drips blank lines outlasts it.
                async with asyncio.timeout(self._timeout):
                    reply = await self._exchange(messages, sent, on_text)
            except TimeoutError:
                raise Fault("passing", f"no full reply came within {self._timeout:g} seconds") from None
            except openai.APIStatusError as error:
                raise _from_status(error) from None
            except (openai.APIConnectionError, httpx2.HTTPError) as error:
                if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                    raise Fault("unreachable", "no connection could be made") from None
                raise Fault("passing", "the connection was lost") from None
            self._reached = True
            self.pace.succeeded()
        return replace(
            reply,
            text=self._without_key(reply.text),
            reasoning=self._without_key(reply.reasoning),
            served=self._without_key(reply.served),
            seconds=round(monotonic() - began, 3),
            sent={name: value for name, value in sent.items() if name != "stream_options"},
        )

    async def _exchange(self, messages: list[Message], sent: dict[str, Any], on_text: bodies.OnText | None) -> Reply:
        # A plain post skips the SDK's walk over the request's types, and its lenient parsing of the reply.
        body = {"model": self.target.model, "messages": messages, **sent} | ({"stream": True} if on_text else {})
        post = next(self._in_turn).post
        response: Any = await post("/chat/completions", body=body, cast_to=httpx2.Response, **_UNREAD)
        async with aclosing(response):
            if on_text and "event-stream" in response.headers.get("content-type", ""):
                return await bodies.streamed(
                    response.aiter_lines(),
                    lambda text, reasoning: on_text(self._without_key(text), self._without_key(reasoning)),
                )
            return await bodies.whole(response.aiter_bytes())

    async def models(self) -> list[str]:
        """The names that the endpoint lists. Many list none or the wrong ones, so this is only a hint."""
        try:
            async with asyncio.timeout(15):
                body = json.loads((await self._clients[0].models.with_raw_response.list()).content)
            listed = body["data"] if isinstance(body, dict) else body
            return sorted(str(entry["id"]).removeprefix("models/") for entry in listed)
        except (openai.APIError, TimeoutError, ValueError, KeyError, TypeError):
            return []

    def _without_key(self, text: str) -> str:
        # A very short key is a placeholder, and masking it would garble ordinary words.
        return text.replace(self.target.key, "[key]") if len(self.target.key) >= 8 else text

    def _tidy(self, detail: str) -> str:
        return " ".join(well_formed(self._without_key(detail))[:300].split()).rstrip(".")

    def _worded(self, fault: Fault) -> Fault:
        target, detail = self.target, self._tidy(fault.detail)
        where = "The local model server" if target.local else f"The endpoint {target.endpoint}"
        # Vendors quote part of a refused key, so their message is left out.
        no_key = f"{where} refused {target.key_source}" if target.key else f"{where} wants a key, and got none"
        sentences = {
            "key": f"{no_key} ({detail.partition(':')[0]}).",
            "model": f"{where} has no model “{target.model}” ({detail}).",
            "url": f"There is no chat API at the URL {target.base_url}, which may need /v1 ({detail}).",
            "credit": f"{where} says that the credit or quota is spent ({detail}).",
            "unreachable": f"Can't reach the endpoint at {target.base_url}: {detail}.",
            "rate": f"{where} is holding calls back with a rate limit ({detail}).",
        }
        return Fault(fault.cause, sentences.get(fault.cause, f"{where} failed: {detail}."))


def ends_run(fault: Fault) -> bool:
    """Whether a fault that `ask` gave up on would meet every other item too."""
    return fault.cause in (*FATAL, "rate")


def _backoff(failures: int) -> float:
    return min(30.0, FIRST_WAIT * 2.0 ** min(failures - 1, 10)) * random.uniform(0.75, 1.25)


def _from_status(error: openai.APIStatusError) -> Fault:
    return classify(error.status_code, error.body, error.response.headers)


def _headers(target: Target, key: str) -> dict[str, Any]:
    """Keep OpenAI's ambient settings, which the SDK sends to any host, from all but OpenAI."""
    headers: dict[str, Any] = {}
    if target.endpoint != "openai":
        custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")]
        names = ["OpenAI-Organization", "OpenAI-Project", *custom]
        headers = {name: openai.Omit() for name in names if name and name.lower() != "authorization"}
    return headers | {"Authorization": f"Bearer {key}"}

"""A team's own assistant behind an address, with any JSON request and reply."""

import asyncio
import json
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.cookiejar import CookieJar, DefaultCookiePolicy
from time import monotonic
from typing import Any, NamedTuple

import httpx2
import jmespath
from jmespath.exceptions import JMESPathError

from eqdash.core import network
from eqdash.core.records import BotSession, Reply, Usage, well_formed
from eqdash.endpoints import bodies, templates
from eqdash.endpoints.faults import Fault
from eqdash.endpoints.fitting import ChatRequest
from eqdash.endpoints.presets import Target
from eqdash.endpoints.templates import BotTemplate


@dataclass
class Traffic:
    """The last request and response, with keys masked, for a person who is connecting the bot."""

    sent: str = ""
    received: str = ""
    headers: dict[str, str] = field(default_factory=dict)


class _Response(NamedTuple):
    body: Any
    headers: httpx2.Headers
    # All of its conversation's, as they now stand.
    cookies: dict[str, str]


def _texts_in(value: object) -> Iterator[str]:
    """A path with several [*] in it finds lists within lists. A list that has objects in it is no reply."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list) and not any(isinstance(part, dict) for part in value):
        for part in value:
            yield from _texts_in(part)


class Bot:
    def __init__(self, target: Target, template: BotTemplate, concurrency: int, timeout: float) -> None:
        self._target, self._template, self._timeout = target, template, timeout
        self._route = (network.direct if target.on_this_machine else network.route)(target.base_url)
        self._client = httpx2.AsyncClient(
            trust_env=False,
            # The client serves many conversations, so it keeps no cookies. Each has its own.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            verify=self._route.trust,
            proxy=self._route.proxy,
            timeout=httpx2.Timeout(None, connect=10),
            limits=httpx2.Limits(max_connections=concurrency),
        )
        settings = [target.base_url, template.body, *target.headers.values()]
        self._places_the_key = "key" in templates.placeholders_in(settings)
        self._has_answered = False
        self.traffic = Traffic()

    async def close(self) -> None:
        await self._client.aclose()

    async def send(self, request: ChatRequest, on_text: bodies.OnText | None = None) -> Reply:
        # Each attempt at a new conversation gets a new id, as a bot may remember the one that failed.
        session = request.conversation or BotSession("" if self._template.conversation_from else uuid.uuid4().hex, {})
        began = monotonic()
        try:
            response = await self._post(request, session)
        except Fault as fault:
            if fault.cause == "filtered":
                return Reply(self._target.quoted(fault.detail), finish="refused", usage=Usage(0, 0))
            if request.conversation and self._template.remembers and fault.cause == "passing":
                fault.cause = "item"  # The bot may have heard the message, and would then hear it twice.
            raise
        text = self._text_of(response.body)
        session = BotSession(self._conversation_id(response, session), response.cookies)
        self._has_answered = True
        return Reply(
            self._target.masked(well_formed(text)),
            seconds=round(monotonic() - began, 3),
            conversation=session,
            caution=self._about_other_bubbles(request, response.body),
            is_shown_whole=True,
        )

    def _conversation_id(self, response: _Response, session: BotSession) -> str | int:
        """The conversation's id. A bot that issues one need do so only in its first reply."""
        source = self._template.conversation_from
        if not source:
            return session.id
        header = templates.header_in(source)
        issued = response.headers.get(header) if header else self._found(source, response.body)
        if type(issued) is int or (isinstance(issued, str) and issued):
            return issued
        if session.id == "":
            raise self._unusable(f"its conversation_from, “{source}”, finds nothing that can be an id")
        return session.id

    def _about_other_bubbles(self, request: ChatRequest, body: Any) -> str:
        """A warning if the reply's path picks one of several texts that are new. A crisis line may be in another."""
        path = self._template.reply
        every = templates.with_every_element(path)
        if every == path:
            return ""
        texts = list(_texts_in(self._found(every, body)))
        message = request.messages[-1]["content"]
        # A list that holds the message is the conversation so far, and only what follows that is new.
        new_texts = texts[::-1].index(message) if message in texts else len(texts)
        if new_texts < 2:
            return ""
        advice = "so that it finds all but the user's own" if message in texts else f"to “{every}”"
        return (
            f"The bot {self._target.endpoint} sends several texts in one reply, and its reply path, “{path}”, keeps "
            f"only one. If a customer sees them all, change it {advice} in endpoints.toml."
        )

    async def _post(self, request: ChatRequest, session: BotSession) -> _Response:
        target, values = self._target, self._values(request, session.id)
        url = templates.filled_text(target.base_url, values, in_a_url=True)
        body = templates.filled(self._template.body, values)
        if isinstance(body, dict):
            body = body | target.params
        headers = {name: templates.filled_text(value, values) for name, value in target.headers.items()}
        if target.key and not self._places_the_key:
            headers.setdefault("Authorization", f"Bearer {target.key}")
        if session.cookies:
            own = [headers.pop(name) for name in list(headers) if name.lower() == "cookie"]
            headers["Cookie"] = "; ".join([*own, *(f"{name}={value}" for name, value in session.cookies.items())])
        self.traffic.sent = target.masked(json.dumps(body, indent=1, ensure_ascii=False))
        try:
            async with (
                asyncio.timeout(self._timeout),
                self._client.stream("POST", url, json=body, headers=headers) as got,
            ):
                text = (await bodies.within_the_limit(got.aiter_bytes())).decode(errors="replace")
        except TimeoutError:
            raise Fault("passing", f"no full reply came within {self._timeout:g} seconds", usage=Usage()) from None
        except network.ERRORS as error:
            raise bodies.broken(self._route, error) from None
        self.traffic.received = target.masked(text)
        self.traffic.headers = {name: target.masked(value) for name, value in got.headers.items()}
        if not got.is_success:
            raise bodies.failure(got.status_code, text, got.headers)
        # A cookie that is named and is not in the response's jar has been deleted.
        named = {line.partition("=")[0].strip() for line in got.headers.get_list("set-cookie")}
        cookies = {name: value for name, value in session.cookies.items() if name not in named}
        cookies |= {cookie.name: cookie.value or "" for cookie in got.cookies.jar}
        try:
            return _Response(json.loads(text, strict=False), got.headers, cookies)
        except (ValueError, RecursionError):
            raise self._unusable("its reply is not JSON") from None

    def _values(self, request: ChatRequest, conversation: str | int) -> dict[str, Any]:
        system = [message["content"] for message in request.messages if message["role"] == "system"]
        # A system prompt that has a place of its own is not sent twice.
        turns = [
            message for message in request.messages if message["role"] != "system" or not self._template.uses("system")
        ]
        return {
            "message": request.messages[-1]["content"],
            "messages": turns,
            "conversation": None if conversation == "" else conversation,
            "system": "\n\n".join(system),
            "model": self._target.model,
            "key": self._target.key,
        }

    def _text_of(self, response: Any) -> str:
        text = self._found(self._template.reply, response)
        if isinstance(text, list) and (bubbles := list(_texts_in(text))):
            return "\n\n".join(bubbles)
        if not isinstance(text, str):
            what = "nothing" if text in (None, []) else "no text"
            raise self._unusable(f"the reply path “{self._template.reply}” finds {what}")
        return text

    def _found(self, path: str, response: Any) -> Any:
        try:
            return jmespath.search(path, response)
        except JMESPathError:
            return None

    def _unusable(self, cause: str) -> Fault:
        """Until the bot has answered once, this is a mistake in its table, and would meet every item."""
        detail = f"{cause}; it sent {self.traffic.received[:220].strip() or 'nothing'}"
        return Fault("item" if self._has_answered else "setup", detail, usage=Usage())

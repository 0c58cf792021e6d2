"""A team's own assistant behind an address. It takes any JSON, and answers with JSON, plain text or a stream."""

import asyncio
import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from http.cookiejar import CookieJar, DefaultCookiePolicy
from time import monotonic
from typing import Any, NamedTuple

import httpx2

from eqdash.core import limits, network, turns
from eqdash.core.records import ToolCall
from eqdash.core.replies import BotSession, Reply, Usage
from eqdash.endpoints import bodies, bot_fit, bot_reading, events, frameworks, templates
from eqdash.endpoints.bot_turn import BotTurn
from eqdash.endpoints.faults import Cause, Fault
from eqdash.endpoints.fitting import ChatRequest
from eqdash.endpoints.presets import Target
from eqdash.endpoints.templates import BotTemplate

_EARLY_END = "its stream ended before the reply did"


@dataclass
class Traffic:
    """The last request and response, with keys masked, for a person who is connecting the bot."""

    sent: str = ""
    received: str = ""
    headers: dict[str, str] = field(default_factory=dict)


class _Response(NamedTuple):
    body: events.Body
    headers: httpx2.Headers
    # All of its conversation's, as they now stand.
    cookies: dict[str, str]


class Bot:
    def __init__(self, target: Target, template: BotTemplate, concurrency: int, timeout: float) -> None:
        self._target, self._template, self._timeout = target, template, timeout
        self._framework = frameworks.FRAMEWORKS.get(template.framework)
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
        # Whether its streams say that they have ended. It is None until some have been seen.
        self._marks_its_ends: bool | None = None
        # Each is set once its response has been read.
        self._open_calls: set[asyncio.Event] = set()
        self.traffic = Traffic()

    async def close(self) -> None:
        await self._client.aclose()

    async def send(self, request: ChatRequest, on_text: bodies.OnText | None = None) -> Reply:
        began = monotonic()
        try:
            session = request.conversation or await self._new_session(request)
            response, turn = await self._exchange(request, session, on_text)
        except Fault as fault:
            if fault.cause == "filtered":
                return Reply(self._target.quoted(fault.detail), finish="refused", usage=Usage(0, 0))
            if request.conversation and self._template.remembers and fault.cause == "passing":
                fault.cause = "item"  # The bot may have heard the message, and would then hear it twice.
            raise
        seconds = round(monotonic() - began, 3)
        # The bot may have acted already, so these are not tried again until the run is resumed.
        if turn.error:
            raise Fault("item", turn.error, usage=Usage(), tool_calls=self._calls_in(turn))
        if response.body.form == "stream" and await self._ended_early(turn):
            raise Fault("item", _EARLY_END, usage=Usage(), tool_calls=self._calls_in(turn))
        message = turn.message()
        if len(message.text) > limits.REPLY_BYTES:
            raise Fault("item", bodies.TOO_LONG, usage=Usage())
        if misfit := bot_fit.misfit(self._template, response.body, response.headers.get("content-type", ""), message):
            raise self._unusable(misfit)
        message = message.through(self._target.masked)
        session = BotSession(self._conversation_id(response, session), response.cookies)
        self._has_answered = True
        name, asked = self._target.endpoint, request.messages[-1]["content"]
        caution = bot_fit.about_its_calls(name, self._template, message)
        caution = caution or bot_fit.about_other_bubbles(name, self._template, response.body, asked)
        return Reply(
            message.text,
            seconds=seconds,
            conversation=session,
            caution=caution,
            is_shown_whole=True,
            tool_calls=message.tool_calls,
        )

    def _calls_in(self, turn: BotTurn) -> tuple[ToolCall, ...]:
        return turn.message().through(self._target.masked).tool_calls or ()

    def _broken_off(self, cause: Cause, detail: str, so_far: str, content_type: str) -> Fault:
        turn = bot_reading.read(events.read(so_far, content_type), self._template)
        return Fault(cause, detail, usage=Usage(), tool_calls=self._calls_in(turn))

    async def _new_session(self, request: ChatRequest) -> BotSession:
        """Each attempt at a new conversation gets a new id, as a bot may remember the one that failed."""
        if not (self._framework and self._framework.has_threads):
            return BotSession("" if self._template.conversation_from else uuid.uuid4().hex, {})
        session = BotSession(str(uuid.uuid4()), {})
        values = self._values(request, session.id)
        response = await self._post(self._url(values, "/threads"), {"thread_id": session.id}, values, session)
        made = bot_reading.search("thread_id", response.body.events[0].value) if response.body.events else None
        return BotSession(made or session.id, response.cookies)

    async def _exchange(
        self, request: ChatRequest, session: BotSession, on_text: bodies.OnText | None
    ) -> tuple[_Response, BotTurn]:
        values = self._values(request, session.id)
        body = templates.filled(self._template.body, values)
        if isinstance(body, dict):
            body = body | self._target.params
            if self._framework and self._framework.request_id:
                body.setdefault(self._framework.request_id, str(uuid.uuid4()))

        def show(so_far: events.Body) -> None:
            if on_text and so_far.form != "json":
                message = bot_reading.read(so_far, self._template).message().through(self._target.masked)
                on_text(message.text, "", message.tool_calls or ())

        url = self._url(values, f"/threads/{session.id}/runs/stream")
        is_read = asyncio.Event()
        self._open_calls.add(is_read)
        try:
            response = await self._post(url, body, values, session, show if on_text else None)
            turn = bot_reading.read(response.body, self._template)
            if response.body.form == "stream" and turn.has_ended:
                self._marks_its_ends = True
            return response, turn
        finally:
            self._open_calls.remove(is_read)
            is_read.set()

    async def _ended_early(self, turn: BotTurn) -> bool:
        """A stream with no sign of its end was cut if the bot's others have one, so the first waits for its fellows."""
        if turn.has_ended is not None:
            return not turn.has_ended
        if self._marks_its_ends is None:
            for is_read in list(self._open_calls):
                await is_read.wait()
            self._marks_its_ends = bool(self._marks_its_ends)
        return self._marks_its_ends

    def _conversation_id(self, response: _Response, session: BotSession) -> str | int:
        """The conversation's id. A bot that issues one need do so only in its first reply."""
        source = self._template.conversation_from
        if not source:
            return session.id
        header = templates.header_in(source)
        if header:
            candidates: list[object] = [response.headers.get(header)]
        else:
            candidates = [bot_reading.search(source, bot_reading.searchable(event)) for event in response.body.events]
        for issued in candidates:
            if type(issued) is int or (isinstance(issued, str) and issued):
                return issued
        if session.id == "":
            raise self._unusable(f"its conversation_from, “{source}”, finds nothing that can be an id")
        return session.id

    def _url(self, values: dict[str, Any], path_for_threads: str) -> str:
        url = templates.filled_text(self._target.base_url, values, in_a_url=True)
        if not (self._framework and self._framework.has_threads):
            return url
        address, mark, query = url.partition("?")
        server = address.partition("/threads")[0].removesuffix("/runs/stream").rstrip("/")
        return f"{server}{path_for_threads}{mark}{query}"

    async def _post(
        self,
        url: str,
        body: Any,
        values: dict[str, Any],
        session: BotSession,
        show: Callable[[events.Body], None] | None = None,
    ) -> _Response:
        target = self._target
        headers = {name: templates.filled_text(value, values) for name, value in target.headers.items()}
        if target.key and not self._places_the_key:
            headers.setdefault("Authorization", f"Bearer {target.key}")
        if session.cookies:
            own = [headers.pop(name) for name in list(headers) if name.lower() == "cookie"]
            headers["Cookie"] = "; ".join([*own, *(f"{name}={value}" for name, value in session.cookies.items())])
        self.traffic.sent = target.masked(json.dumps(body, indent=1, ensure_ascii=False))
        pieces: list[str] = []
        # It stays empty until a reply has begun.
        content_type = ""
        try:
            async with (
                asyncio.timeout(self._timeout),
                self._client.stream("POST", url, json=body, headers=headers) as got,
            ):
                content_type = got.headers.get("content-type", "") if got.is_success else ""
                await _read_into(pieces, got, show if got.is_success else None)
        except TimeoutError:
            too_slow = f"no full reply came within {self._timeout:g} seconds"
            raise self._broken_off("passing", too_slow, "".join(pieces), content_type) from None
        except network.ERRORS as error:
            if events.is_labelled_a_stream(content_type):
                raise self._broken_off("item", _EARLY_END, "".join(pieces), content_type) from None
            raise bodies.broken(self._route, error) from None
        text = "".join(pieces)
        self.traffic.received = target.masked(text)
        self.traffic.headers = {name: target.masked(value) for name, value in got.headers.items()}
        if not got.is_success:
            raise bodies.failure(got.status_code, text, got.headers)
        # A cookie that is named and is not in the response's jar has been deleted.
        named = {line.partition("=")[0].strip() for line in got.headers.get_list("set-cookie")}
        cookies = {name: value for name, value in session.cookies.items() if name not in named}
        cookies |= {cookie.name: cookie.value or "" for cookie in got.cookies.jar}
        return _Response(events.read(text, content_type), got.headers, cookies)

    def _values(self, request: ChatRequest, conversation: str | int) -> dict[str, Any]:
        system = [message["content"] for message in request.messages if message["role"] == "system"]
        # A system prompt that has a place of its own is not sent twice.
        history = [
            message for message in request.messages if message["role"] != "system" or not self._template.uses("system")
        ]
        return {
            "message": request.messages[-1]["content"],
            "messages": self._framework.history(history) if self._framework else turns.only_words(history),
            "conversation": None if conversation == "" else conversation,
            "system": "\n\n".join(system),
            "model": self._target.model,
            "key": self._target.key,
        }

    def _unusable(self, cause: str) -> Fault:
        """Until the bot has answered once, this is a mistake in its table, and would meet every item."""
        detail = f"{cause}; it sent {self.traffic.received[:220].strip() or 'nothing'}"
        return Fault("item" if self._has_answered else "setup", detail, usage=Usage())


async def _read_into(pieces: list[str], response: httpx2.Response, show: Callable[[events.Body], None] | None) -> None:
    """The caller holds the pieces, and so has those that came before a break."""
    content_type = response.headers.get("content-type", "")
    limit = limits.STREAM_BYTES if events.is_labelled_a_stream(content_type) else limits.REPLY_BYTES
    size, next_look = 0, 0.0
    async for piece in response.aiter_text():
        pieces.append(piece)
        size += len(piece)
        if size > limit:
            raise Fault("item", f"the reply is over the limit of {limit // limits.MB} MB", usage=Usage())
        if show and monotonic() >= next_look:
            began = monotonic()
            show(events.read("".join(pieces), content_type))
            # A long stream is looked at less often, so that the looks never take most of the time.
            next_look = monotonic() + 4 * (monotonic() - began)

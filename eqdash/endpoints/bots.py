"""A team's own assistant behind an address, with any JSON request and reply."""

import asyncio
import json
import uuid
from dataclasses import dataclass
from time import monotonic
from typing import Any

import httpx2
import jmespath
from jmespath.exceptions import JMESPathError

from eqdash.core import network
from eqdash.core.records import Reply, Usage, well_formed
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


class Bot:
    def __init__(self, target: Target, template: BotTemplate, concurrency: int, timeout: float) -> None:
        self._target, self._template, self._timeout = target, template, timeout
        self._route = (network.direct if target.on_this_machine else network.route)(target.base_url)
        self._client = httpx2.AsyncClient(
            trust_env=False,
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
        conversation = request.conversation or ("" if self._template.conversation_from else uuid.uuid4().hex)
        began = monotonic()
        try:
            response = await self._post(request, conversation)
        except Fault as fault:
            if fault.cause == "filtered":
                return Reply(self._target.quoted(fault.detail), finish="refused", usage=Usage(0, 0))
            if request.conversation and self._template.remembers and fault.cause == "passing":
                fault.cause = "item"  # The bot may have heard the message, and would then hear it twice.
            raise
        text = self._text_of(response)
        self._has_answered = True
        issued = self._found(self._template.conversation_from, response) if self._template.conversation_from else None
        return Reply(
            self._target.masked(well_formed(text)),
            seconds=round(monotonic() - began, 3),
            conversation=str(issued or conversation),
            is_shown_whole=True,
        )

    async def _post(self, request: ChatRequest, conversation: str) -> Any:
        target, values = self._target, self._values(request, conversation)
        url, body = (
            templates.filled_text(target.base_url, values, in_a_url=True),
            templates.filled(self._template.body, values),
        )
        body = body | target.params if isinstance(body, dict) else body
        headers = {name: templates.filled_text(value, values) for name, value in target.headers.items()}
        if target.key and not self._places_the_key:
            headers.setdefault("Authorization", f"Bearer {target.key}")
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
        if not got.is_success:
            raise bodies.failure(got.status_code, text, got.headers)
        try:
            return json.loads(text, strict=False)
        except (ValueError, RecursionError):
            raise self._unusable("its reply is not JSON") from None

    def _values(self, request: ChatRequest, conversation: str) -> dict[str, Any]:
        system = [message["content"] for message in request.messages if message["role"] == "system"]
        # A system prompt that has a place of its own is not sent twice.
        turns = [each for each in request.messages if each["role"] != "system" or not self._template.uses("system")]
        return {
            "message": request.messages[-1]["content"],
            "messages": turns,
            "conversation": conversation or None,
            "system": "\n\n".join(system),
            "model": self._target.model,
            "key": self._target.key,
        }

    def _text_of(self, response: Any) -> str:
        found = self._found(self._template.reply, response)
        if isinstance(found, list) and found and all(isinstance(part, str) for part in found):
            return "\n\n".join(found)
        if not isinstance(found, str):
            what = "nothing" if found in (None, []) else "no text"
            raise self._unusable(f"the reply path “{self._template.reply}” finds {what}")
        return found

    def _found(self, path: str, response: Any) -> Any:
        try:
            return jmespath.search(path, response)
        except JMESPathError:
            return None

    def _unusable(self, cause: str) -> Fault:
        """Until the bot has answered once, this is a mistake in its table, and would meet every item."""
        detail = f"{cause}; it sent {self.traffic.received[:220].strip() or 'nothing'}"
        return Fault("item" if self._has_answered else "setup", detail, usage=Usage())

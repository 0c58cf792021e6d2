"""A team's own assistant as a Python function: `python:bot.py:reply` or `python:package.module:reply`."""

import asyncio
import copy
import hashlib
import importlib
import importlib.util
import inspect
import os
import re
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from contextlib import redirect_stdout
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from time import monotonic
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from pydantic_core import to_jsonable_python

from eqdash.core import foreign_messages, limits
from eqdash.core.errors import UserError
from eqdash.core.records import ChatMessage, well_formed
from eqdash.core.replies import Reply, Usage
from eqdash.endpoints.faults import Fault

if TYPE_CHECKING:
    from eqdash.endpoints.bodies import OnText
    from eqdash.endpoints.fitting import ChatRequest

_OFFERED = "EQDASH_OFFERED_FUNCTIONS"
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)

# A function that has returned no text this many times, and never any, is taken to be wrong for every item.
_TRIES_FOR_TEXT = 5


class Function(NamedTuple):
    call: Callable[..., object]
    # A hash of its file, so that an edited bot never resumes the answers of the old one.
    source: str
    name: str

    @property
    def takes_tools(self) -> bool:
        """Whether it has a parameter `tools` that it can't do without. eqdash then answers its calls, as a model's."""
        try:
            parameter = inspect.signature(self.call).parameters.get("tools")
        except (TypeError, ValueError):
            return False
        return parameter is not None and parameter.default is parameter.empty


def offer(names: Sequence[str]) -> None:
    """Let this dashboard's pages, and the runs that they start, call these functions. Only a command may do this."""
    plain = [name.strip().removeprefix("python:") for name in names]
    for name in plain:
        load(name)
    os.environ[_OFFERED] = "\n".join(plain)


def offered() -> list[str]:
    return os.environ.get(_OFFERED, "").splitlines()


def load(name: str) -> Function:
    where, _, attribute = name.rpartition(":")
    if not (where and attribute):
        raise UserError("Name a function as python:FILE.py:FUNCTION or python:MODULE:FUNCTION.")
    if where.endswith(".py") and not Path(where).is_file():
        raise UserError(f"There is no file {where} to find the function {attribute} in.")
    try:
        with redirect_stdout(sys.stderr):
            module = _from_file(Path(where).resolve()) if where.endswith(".py") else _from_package(where)
    except (Exception, SystemExit) as error:
        raise UserError(f"Can't import {where}: {_described(error)}.") from error
    if not callable(function := getattr(module, attribute, None)):
        own = [
            defined
            for defined, value in vars(module).items()
            if inspect.isfunction(value) and not defined.startswith("_")
        ]
        raise UserError(f"{where} has no function “{attribute}”" + (f"; it has {', '.join(own[:8])}." if own else "."))
    source = Path(module.__file__).read_bytes() if module.__file__ else b""
    return Function(function, hashlib.sha256(source).hexdigest()[:16], name)


def _from_file(path: Path) -> ModuleType:
    """Import a Python file. As when it is run as a script, its own folder is searched for what it imports."""
    _search_first(path.parent)
    module = ModuleType(f"eqdash_candidate_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _from_package(name: str) -> ModuleType:
    _search_first(Path.cwd())
    return importlib.import_module(name)


def _search_first(folder: Path) -> None:
    if sys.path[:1] != [str(folder)]:
        sys.path.insert(0, str(folder))


def _described(error: BaseException) -> str:
    return _without_secrets(f"{type(error).__name__}: {error}".rstrip(": "))


def _without_secrets(text: str) -> str:
    """eqdash can't know a function's keys, so it masks whatever the environment holds under a telling name."""
    for name, value in os.environ.items():
        if len(value) >= 8 and _SECRET_NAME.search(name):
            text = text.replace(value, "[key]")
    return " ".join(well_formed(text).split())[:240].rstrip(".")


class FunctionCandidate:
    """Each call has a thread of its own, so a function that blocks holds up neither the others nor a stop."""

    def __init__(self, function: Function, timeout: float) -> None:
        self._call, self._timeout, self._has_answered = function.call, timeout, False
        self._takes_tools = function.takes_tools
        self._returns_without_text = 0

    async def close(self) -> None:
        """There is nothing to close."""

    async def send(self, request: "ChatRequest", on_text: "OnText | None" = None) -> Reply:
        outcome: Future[object] = Future()
        began = monotonic()
        call = partial(self._call, copy.deepcopy(request.messages))
        if self._takes_tools:
            call = partial(call, tools=copy.deepcopy(list(request.tools)))
        threading.Thread(target=self._run, args=(call, outcome), daemon=True).start()
        try:
            returned = await asyncio.wait_for(asyncio.wrap_future(outcome), self._timeout)
        except TimeoutError:
            raise Fault("item", f"it did not return within {self._timeout:g} seconds", usage=Usage()) from None
        reply = self._reply_in(returned, request.messages)
        if reply is None:
            shown = _without_secrets(repr(returned))
            self._returns_without_text += 1
            never_will = not self._has_answered and self._returns_without_text >= _TRIES_FOR_TEXT
            cause = f"it must return text, or else the list of messages that its turn added, and returned {shown}"
            raise Fault("setup" if never_will else "item", cause)
        of_calls = (len(call.arguments) + len(call.result or "") for call in reply.tool_calls or ())
        if len(reply.text) + sum(of_calls) > limits.REPLY_BYTES:
            raise Fault("item", f"the reply is over the limit of {limits.REPLY_BYTES // limits.MB} MB")
        self._has_answered = True
        return replace(reply, seconds=round(monotonic() - began, 3), is_shown_whole=True)

    def _reply_in(self, returned: object, sent: Sequence[ChatMessage]) -> Reply | None:
        if isinstance(returned, str):
            return Reply(well_formed(returned), tool_calls=() if self._takes_tools else None)
        listed = returned if isinstance(returned, list | tuple) else [returned]
        try:
            # A message, or any part of one, may be an object of a vendor's or a framework's own.
            messages = to_jsonable_python(listed, by_alias=False, serialize_unknown=True)
        except ValueError:
            return None
        if not all(isinstance(message, dict) for message in messages):
            return None
        asked = next((message["content"] for message in reversed(sent) if message["role"] == "user"), "")
        added = foreign_messages.after_the_user(messages, asked)
        if not any(foreign_messages.parsed(message).role == "assistant" for message in added):
            return None
        turn = foreign_messages.assistants_turn(added)
        is_waiting = self._takes_tools and any(call.result is None for call in turn.tool_calls or ())
        return Reply(turn.text, tool_calls=turn.tool_calls, awaits_results=is_waiting)

    def _run(self, call: Callable[[], object], outcome: Future[object]) -> None:
        if not outcome.set_running_or_notify_cancel():
            return
        try:
            returned = call()
            if inspect.isawaitable(returned):
                returned = asyncio.run_coroutine_threadsafe(_awaited(returned), _loop_for_functions()).result()
            if isinstance(returned, _Raised):
                raise returned.error
        except BaseException as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(place.filename).name}, line {place.lineno}"
            outcome.set_exception(Fault("item", f"it raised {_described(error)}, at {where}"))
        else:
            outcome.set_result(returned)


class _Raised(NamedTuple):
    error: BaseException


async def _awaited(awaitable: Awaitable[object]) -> object:
    """An exit or an interrupt that reached the loop would end it for every other call."""
    try:
        return await awaitable
    except BaseException as error:
        return _Raised(error)


_starting = threading.Lock()


def _loop_for_functions() -> asyncio.AbstractEventLoop:
    with _starting:
        return _started_loop()


@cache
def _started_loop() -> asyncio.AbstractEventLoop:
    """One loop for all async functions, since the clients that they keep belong to the loop that first used them."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop

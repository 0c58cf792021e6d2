"""A test message to a bot that is being connected, to see what goes out and to find the reply in what comes back."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from eqdash.endpoints.bots import Bot
from eqdash.endpoints.presets import Target
from eqdash.endpoints.templates import with_every_element
from eqdash.runner.calls import Calls
from eqdash.runner.connection import Callee, Connections
from eqdash.runner.probe.asking import TIMEOUT, TurnCalls
from eqdash.runner.probe.rounds import Turn
from eqdash.runner.watcher import Watcher
from eqdash.tasks.calling import ModelRequest

# A reply path that turns any JSON into text, for as long as the real one is not known.
WHOLE_RESPONSE = "to_string(@)"
_MOST_PATHS = 50
_OF_A_CONVERSATION = re.compile("conversation|session|chat|thread", re.IGNORECASE)
_AN_ID = re.compile("id$|conversation|session|thread", re.IGNORECASE)


@dataclass(frozen=True)
class Trial:
    """Keys are masked in all of it."""

    sent: str
    received: str
    error: str
    # Each text in the response by its JMESPath, the likeliest reply first.
    texts: dict[str, str]
    # What may be the conversation's id, by what `conversation_from` would be, the likeliest first.
    ids: dict[str, str]


def send(target: Target, message: str) -> Trial:
    callee, connections = Callee(target, None, 0, TIMEOUT, patient=False), Connections()
    calls = Calls({None: callee}, TurnCalls(Turn(model=target.model)), Watcher(), connections)
    ending = calls.run([ModelRequest([{"role": "user", "content": message}], 0)], calls.ask)
    bot = connections.to(callee).candidate
    assert isinstance(bot, Bot)
    received, texts, ids = bot.traffic.received, {}, {}
    with suppress(ValueError, RecursionError):
        response = json.loads(received, strict=False)
        received = json.dumps(response, indent=1, ensure_ascii=False)
        if ending.jobs_done:
            texts = _replies(response, message)
            ids = _ids(response, bot.traffic.headers)
    return Trial(bot.traffic.sent, received, ending.message or ending.last_error, texts, ids)


def _replies(response: object, message: str) -> dict[str, str]:
    """A list may be one reply in several bubbles, so all of it is offered first, even while it has only one.

    One that holds the message is the conversation so far, and there the reply is at its end.
    """
    texts = {path: value for path, value in _values(response, "") if isinstance(value, str)}
    bubbles: dict[str, list[str]] = {}
    for path, text in texts.items():
        bubbles.setdefault(with_every_element(path), []).append(text)
    options = {}
    for every, parts in bubbles.items():
        if message not in parts:
            options[every] = parts
    for path, text in texts.items():
        parts = bubbles[with_every_element(path)]
        if len(parts) > 1 or message in parts:
            options[path] = [text]

    def unlikeliness(path: str) -> tuple[bool, int]:
        # A reply has more words than an id or a status has, and is no echo of what was sent.
        return options[path] == [message], -max(len(part.split()) for part in options[path])

    return {path: " | ".join(options[path]) for path in sorted(options, key=unlikeliness)[:_MOST_PATHS]}


def _ids(response: object, headers: Mapping[str, str]) -> dict[str, str]:
    options = {path: str(value) for path, value in _values(response, "") if len(str(value).split()) == 1}
    options |= {f"header:{name}": value for name, value in headers.items() if _AN_ID.search(name)}
    likeliest = sorted(options, key=lambda path: (not _OF_A_CONVERSATION.search(path), not _AN_ID.search(path)))
    return {path: options[path] for path in likeliest[:_MOST_PATHS]}


def _values(value: object, path: str) -> Iterator[tuple[str, str | int]]:
    if isinstance(value, str | int) and not isinstance(value, bool):
        yield path or "@", value
    elif isinstance(value, list):
        for place, inner in enumerate(value[:_MOST_PATHS]):
            yield from _values(inner, f"{path}[{-1 if place == len(value) - 1 else place}]")
    elif isinstance(value, dict):
        for name, inner in value.items():
            step = name if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) else json.dumps(name)
            yield from _values(inner, f"{path}.{step}" if path else step)

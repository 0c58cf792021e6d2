"""A test message to a bot that is being connected, to see what goes out and to find the reply in what comes back."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from eqdash.endpoints.bots import Bot
from eqdash.endpoints.presets import Target
from eqdash.runner.calls import Calls
from eqdash.runner.connection import Callee, Connections
from eqdash.runner.probe.asking import TIMEOUT, TurnCalls
from eqdash.runner.probe.rounds import Turn
from eqdash.runner.watcher import Watcher
from eqdash.tasks.calling import Ask

# A reply path that turns any JSON into text, for as long as the real one is not known.
WHOLE_RESPONSE = "to_string(@)"
_MOST_PATHS = 50


@dataclass(frozen=True)
class Trial:
    """Keys are masked in all of it."""

    sent: str
    received: str
    error: str
    # Each text in the response by its JMESPath, the likeliest reply first.
    texts: dict[str, str]


def send(target: Target, message: str) -> Trial:
    callee, connections = Callee(target, None, 0, TIMEOUT, patient=False), Connections()
    calls = Calls({None: callee}, TurnCalls(Turn(model=target.model)), Watcher(), connections)
    ending = calls.run([Ask([{"role": "user", "content": message}], 0)], calls.ask)
    bot = connections.to(callee).candidate
    assert isinstance(bot, Bot)
    received, texts = bot.traffic.received, {}
    with suppress(ValueError, RecursionError):
        response = json.loads(received, strict=False)
        received = json.dumps(response, indent=1, ensure_ascii=False)
        # A reply has more words than an id or a status has, and is no echo of what was sent.
        found = sorted(_texts(response, ""), key=lambda each: (each[1] == message, -len(each[1].split())))
        texts = dict(found[:_MOST_PATHS]) if ending.jobs_done else {}
    return Trial(bot.traffic.sent, received, ending.message or ending.last_error, texts)


def _texts(value: object, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path or "@", value
    elif isinstance(value, list):
        for place, inner in enumerate(value[:_MOST_PATHS]):
            # A list of turns grows, and the reply is at its end.
            yield from _texts(inner, f"{path}[{-1 if place == len(value) - 1 else place}]")
    elif isinstance(value, dict):
        for name, inner in value.items():
            step = name if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) else json.dumps(name)
            yield from _texts(inner, f"{path}.{step}" if path else step)

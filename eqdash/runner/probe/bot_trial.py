"""A test message to a bot that is being connected, to see what goes out and to find the reply in what comes back."""

import json
from contextlib import suppress
from dataclasses import dataclass, field

from eqdash.core.records import Message
from eqdash.endpoints import bot_reading, events, frameworks
from eqdash.endpoints.bots import Bot
from eqdash.endpoints.presets import Target
from eqdash.endpoints.templates import BotTemplate
from eqdash.runner.calls import Calls
from eqdash.runner.connection import Callee, Connections
from eqdash.runner.probe import bot_paths
from eqdash.runner.probe.asking import TIMEOUT, TurnCalls
from eqdash.runner.probe.rounds import Turn
from eqdash.runner.watcher import Watcher
from eqdash.tasks.calling import ModelRequest


@dataclass(frozen=True)
class Trial:
    """Keys are masked in all of it. The options go by their JMESPaths, the likeliest first."""

    sent: str
    received: str
    error: str
    # The key of the framework that it was set up for, or that its stream shows.
    framework: str = ""
    # The turn as that framework reads it.
    turn: Message | None = None
    texts: dict[str, str] = field(default_factory=dict)
    ids: dict[str, str] = field(default_factory=dict)
    tool_calls: dict[str, str] = field(default_factory=dict)
    ends_with: str = ""


def send(target: Target, message: str) -> Trial:
    assert target.bot
    callee, connections = Callee(target, None, 0, TIMEOUT, patient=False), Connections()
    calls = Calls({None: callee}, TurnCalls(Turn(model=target.model)), Watcher(), connections)
    ending = calls.run([ModelRequest([{"role": "user", "content": message}], 0)], calls.ask)
    bot = connections.to(callee).candidate
    assert isinstance(bot, Bot)
    sent, received, headers = bot.traffic.sent, bot.traffic.received, bot.traffic.headers
    body = events.read(received, headers.get("content-type", ""))
    if body.form == "json":
        received = json.dumps(body.events[0].value, indent=1, ensure_ascii=False)
    if not ending.jobs_done:
        return Trial(sent, received, ending.message or ending.last_error)
    framework = target.bot.framework or frameworks.recognised(body)
    if framework:
        turn = bot_reading.read(body, BotTemplate(None, "", framework=framework)).message()
        return Trial(sent, received, "", framework, turn)
    with suppress(RecursionError):
        return Trial(
            sent,
            received,
            "",
            texts=bot_paths.replies(body, message),
            ids=bot_paths.ids(body, headers),
            tool_calls=bot_paths.tool_calls(body),
            ends_with=bot_paths.ending(body),
        )
    return Trial(sent, received, "The bot's reply is nested too deeply.")

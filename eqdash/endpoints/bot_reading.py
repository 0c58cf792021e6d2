"""Finding a bot's words and tool calls in its response, by its framework or by the paths in its table."""

import re
from collections.abc import Iterator
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from eqdash.core import foreign_messages, turns
from eqdash.endpoints import frameworks
from eqdash.endpoints.bot_turn import BotTurn
from eqdash.endpoints.events import DONE, Body, Event
from eqdash.endpoints.templates import WHOLE, BotTemplate

_AN_END = re.compile(
    r"(?:(?:message|run|stream|response|turn|chat)[._-]?)?(?:done|end|finish(?:ed)?|complete?d?|stop|final)", re.I
)
_AN_ERROR = re.compile(r"(?:(?:message|run|stream|response|turn|chat)[._-]?)?(?:error|failed)", re.IGNORECASE)
_END_FLAGS = ("done", "finished", "final", "is_final")
_DEEPEST = 6


def found(path: str, value: Any) -> Any:
    try:
        return jmespath.search(path, value)
    except (JMESPathError, TypeError):
        return None


def searchable(event: Event) -> Any:
    """An event as a path sees it. The name on its `event:` line is a field of that name."""
    return {"event": event.name} | event.value if event.name and isinstance(event.value, dict) else event.value


def texts_in(value: object) -> Iterator[str]:
    """A path with several [*] in it finds lists within lists. A list that has objects in it is no reply."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list) and not any(isinstance(part, dict) for part in value):
        for part in value:
            yield from texts_in(part)


def is_an_end(event: Event) -> bool:
    """Whether an event says that the stream is whole, in any of the usual ways."""
    if event.text.strip() == DONE or any(_AN_END.fullmatch(kind) for kind in (event.kind, event.name)):
        return True
    return any(event.fields.get(flag) is True for flag in _END_FLAGS) or bool(
        found("choices[0].finish_reason", event.value)
    )


def _error_in(event: Event) -> str:
    is_an_error = any(_AN_ERROR.fullmatch(kind) for kind in (event.kind, event.name))
    # A tool that failed is the assistant's to deal with.
    is_of_a_tool = "tool" in event.kind.lower() or "name" in event.fields
    if not (is_an_error or (event.fields.get("error") and not is_of_a_tool)):
        return ""
    cause = foreign_messages.first_given(event.fields, ("errorText", "message", "error")) or event.text
    return f"its stream has an error: {turns.as_text(cause)[:200]}"


def read(body: Body, template: BotTemplate) -> BotTurn:
    """Paths that the table gives come before its framework's ways. A known stream still tells how it ended."""
    framework = frameworks.FRAMEWORKS.get(template.framework or frameworks.recognised(body))
    by_framework = BotTurn()
    if framework:
        framework.read(body.events, by_framework)
    turn = by_framework
    if template.reply or template.tools_from or not framework:
        turn = _by_paths(body, template, by_framework)
        turn.error, turn.has_ended = by_framework.error, by_framework.has_ended
    if body.form == "stream":
        turn.error = next(filter(None, map(_error_in, body.events)), turn.error)
        turn.has_ended = _has_ended(body, template, turn.has_ended)
    return turn


def _has_ended(body: Body, template: BotTemplate, by_its_framework: bool | None) -> bool | None:
    if body.is_cut:
        return False
    if template.ends_with == DONE:
        return any(event.text.strip() == DONE for event in body.events)
    if template.ends_with:
        return any(found(template.ends_with, searchable(event)) for event in body.events)
    if by_its_framework is not None:
        return by_its_framework
    if any(map(is_an_end, body.events)):
        return True
    says_that_more_follows = any(event.fields.get(flag) is False for event in body.events for flag in _END_FLAGS)
    return False if says_that_more_follows else None


def _by_paths(body: Body, template: BotTemplate, by_framework: BotTurn) -> BotTurn:
    turn = BotTurn()
    turn.reports_calls = bool(template.tools_from)
    has_own_words = bool(template.reply) or not template.framework
    for event in body.events:
        if event.text.strip() == DONE:
            continue
        if template.tools_from:
            _add_calls(found(template.tools_from, searchable(event)), turn)
        if not has_own_words:
            continue
        if event.kind == "message_replace":
            turn.say_instead("")
        if "recipient_id" in event.fields:
            turn.new_paragraph()
        if words := words_in(event, template.reply, is_a_piece=body.form == "stream"):
            turn.say(words)
    turn.drop_a_closing_repeat()
    if not has_own_words:
        turn.say(by_framework.message().text)
    if template.framework and not template.tools_from and by_framework.reports_calls:
        turn.reports_calls = True
        turn.add(by_framework.message()._replace(text=""))
    if template.tools_from and not turn.message().tool_calls and _shows_a_call(body, by_framework):
        # The path must be wrong, and `never_calls` would then always be met.
        turn.reports_calls = False
    return turn


def words_in(event: Event, path: str, is_a_piece: bool) -> str | None:
    """None if the path finds no text in it."""
    if path in ("", WHOLE) and not isinstance(event.value, dict | list | str):
        # Such a piece of text as "42" only happens to be JSON.
        return event.text
    if path in ("", WHOLE) and isinstance(event.value, str) and is_a_piece and event.name not in ("", "message"):
        is_for_the_reader = re.search("token|text|delta|chunk|data|content", event.name, re.IGNORECASE)
        return event.value if is_for_the_reader else None
    texts = list(texts_in(found(path or WHOLE, searchable(event))))
    return ("" if is_a_piece else turns.BETWEEN_PARAGRAPHS).join(texts) if texts else None


def _add_calls(value: object, turn: BotTurn) -> None:
    """A call and its result may come apart, and are then joined by their id, or else by the tool's name."""
    if isinstance(value, list):
        for inner in value:
            _add_calls(inner, turn)
    elif isinstance(value, str) and value:
        turn.call(None, value)
    elif isinstance(value, dict):
        call = foreign_messages.call_in(value)
        has_arguments = call.arguments != "{}"
        is_only_a_result = call.result is not None and not has_arguments
        call_id = call.id or (turn.waiting_call(call.name) if is_only_a_result else None)
        if call_id or call.name:
            turn.call(call_id, call.name, call.arguments if has_arguments else None, call.result)


def is_like_a_call(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    has_arguments = any(name in value for name in foreign_messages.ARGUMENTS)
    return bool(foreign_messages.call_in(value).name) and (has_arguments or "function" in value)


def _shows_a_call(body: Body, by_framework: BotTurn) -> bool:
    def holds_one(value: object, depth: int) -> bool:
        if is_like_a_call(value):
            return True
        if isinstance(value, dict):
            value = list(value.values())
        return isinstance(value, list) and depth < _DEEPEST and any(holds_one(part, depth + 1) for part in value)

    return bool(by_framework.message().tool_calls) or any(holds_one(event.value, 0) for event in body.events)

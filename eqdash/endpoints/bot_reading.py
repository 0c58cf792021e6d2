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


def search(path: str, value: Any) -> Any:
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
    if event.is_done or any(_AN_END.fullmatch(kind) for kind in (event.kind, event.name)):
        return True
    if any(event.fields.get(flag) is True for flag in _END_FLAGS):
        return True
    return search("choices[0].finish_reason", event.value) not in (None, "", "tool_calls")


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
        return any(event.is_done for event in body.events)
    if template.ends_with:
        return any(search(template.ends_with, _with_its_name(event)) for event in _closing_events(body, template))
    if by_its_framework is not None:
        return by_its_framework
    if any(map(is_an_end, _closing_events(body, template))):
        return True
    says_that_more_follows = any(event.fields.get(flag) is False for event in body.events for flag in _END_FLAGS)
    says_that_more_follows |= any(search("choices[0].finish_reason", event.value) for event in body.events)
    if says_that_more_follows or any(map(is_an_end, body.events)):
        return False
    return None


def _with_its_name(event: Event) -> Any:
    """An event that ends a stream may have nothing but its name."""
    return {"event": event.name} if event.name and not event.fields else searchable(event)


def _closing_events(body: Body, template: BotTemplate) -> list[Event]:
    """Those from its last words on. A sign that more words follow was the end only of a step."""
    for place in reversed(range(len(body.events))):
        event = body.events[place]
        if not event.is_done and words_in(event, template.reply, is_a_piece=True):
            return body.events[place:]
    return body.events


def _by_paths(body: Body, template: BotTemplate, by_framework: BotTurn) -> BotTurn:
    turn = BotTurn()
    turn.reports_calls = bool(template.tools_from)
    ids_by_index: dict[str, str] = {}
    has_own_words = bool(template.reply) or not template.framework
    for event in body.events:
        if event.is_done:
            continue
        if template.tools_from:
            _add_calls(search(template.tools_from, searchable(event)), turn, ids_by_index)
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
    if template.tools_from:
        _note_calls_that_were_missed(turn, _names_shown(body, by_framework))
    return turn


def _note_calls_that_were_missed(turn: BotTurn, names_shown: set[str]) -> None:
    """If the path misses some, `never_calls` would otherwise always be met."""
    names_found = {call.name for call in turn.message().tool_calls or ()}
    if names_shown <= names_found:
        return
    if names_found:
        turn.add_a_gap()
    else:
        turn.reports_calls = False


def words_in(event: Event, path: str, is_a_piece: bool) -> str | None:
    """None if the path finds no text in it."""
    if path in ("", WHOLE) and not isinstance(event.value, dict | list | str):
        # Such a piece of text as "42" only happens to be JSON.
        return event.text
    if path in ("", WHOLE) and isinstance(event.value, str) and is_a_piece and event.name not in ("", "message"):
        is_for_the_reader = re.search("token|text|delta|chunk|data|content", event.name, re.IGNORECASE)
        return event.value if is_for_the_reader else None
    texts = list(texts_in(search(path or WHOLE, searchable(event))))
    if not texts:
        return None
    separator = "" if is_a_piece else turns.BETWEEN_PARAGRAPHS
    return separator.join(texts)


def _add_calls(value: object, turn: BotTurn, ids_by_index: dict[str, str]) -> None:
    """A call may come in pieces, and its result apart. They are joined by their id, index or tool."""
    if isinstance(value, list):
        for inner in value:
            _add_calls(inner, turn, ids_by_index)
    elif isinstance(value, str) and value:
        turn.call(None, value)
    elif isinstance(value, dict) and value:
        call, given = foreign_messages.call_in(value), foreign_messages.arguments_in(value)
        index = str(value.get("index", ""))
        is_only_a_result = call.result is not None and not call.arguments
        call_id = call.id
        if not (call_id or call.name) and (index or is_only_a_result or isinstance(given, str)):
            call_id = ids_by_index.get(index, "")
        elif not call_id and is_only_a_result:
            call_id = turn.waiting_call(call.name) or ""
        call_id = ids_by_index[index] = call_id or turn.unused_id()
        if isinstance(given, str) and turn.lacks_the_rest_of(call_id, given):
            turn.add_to_arguments(call_id, given)
            given = None
        turn.call(call_id, call.name, None if given == "" else given, call.result)


def is_like_a_call(value: object) -> bool:
    """A tool's own description, which a bot may send too, is none."""
    if not isinstance(value, dict) or "description" in foreign_messages.function_in(value):
        return False
    has_arguments = any(name in value for name in foreign_messages.ARGUMENTS)
    return bool(foreign_messages.call_in(value).name) and (has_arguments or "function" in value)


def _names_shown(body: Body, by_framework: BotTurn) -> set[str]:
    """The tools that a response plainly holds a call to, wherever in it that is."""

    def names_in(value: object, depth: int) -> Iterator[str]:
        if isinstance(value, dict) and is_like_a_call(value):
            yield foreign_messages.call_in(value).name
        elif isinstance(value, dict | list) and depth < _DEEPEST:
            for part in value.values() if isinstance(value, dict) else value:
                yield from names_in(part, depth + 1)

    names = {call.name for call in by_framework.message().tool_calls or ()}
    return names | {name for event in body.events for name in names_in(event.value, 0)}

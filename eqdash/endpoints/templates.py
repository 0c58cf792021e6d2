"""How a bot's request is described: a JSON body with placeholders. Values go into the parsed body, never its text."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from urllib.parse import quote

import jmespath
from jmespath.exceptions import JMESPathError
from pydantic import JsonValue

from eqdash.core.records import ChatMessage
from eqdash.endpoints import frameworks
from eqdash.endpoints.events import DONE

PLACEHOLDERS = ("message", "messages", "conversation", "system", "model", "key")
# The path that finds all of a plain text.
WHOLE = "@"
# A path that turns any response into text, for as long as the real one is not known.
ANYTHING = "to_string(@)"
_BRACED = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class BotTemplate:
    body: JsonValue
    # JMESPaths into the response: to the reply's text, and to the conversation's id if the bot issues it.
    # That may also come in a header: see `header_in`.
    reply: str
    conversation_from: str = ""
    # Likewise to its tool calls, and to something that only a stream's last event has.
    tools_from: str = ""
    ends_with: str = ""
    # A key of `frameworks.FRAMEWORKS`. That reads the response wherever no path is given.
    framework: str = ""

    def uses(self, placeholder: str) -> bool:
        return placeholder in placeholders_in(self.body)

    @property
    def remembers(self) -> bool:
        """A bot that is sent only the newest message keeps the conversation itself."""
        return not self.uses("messages")

    def cannot_take(self, messages: list[ChatMessage]) -> str:
        """What in a new conversation this bot has no place for; empty if it can be sent."""
        roles = [message["role"] for message in messages]
        if self.remembers and len(roles) - roles.count("system") > 1:
            return "is sent only the newest {message}, so it can't be given earlier turns: put {messages} in its body"
        if self.remembers and "system" in roles and not self.uses("system"):
            return "is sent only the newest {message}, so it can't be given a system prompt: put {system} in its body"
        return ""


def checked(given: BotTemplate) -> BotTemplate:
    """Raises ValueError with the cause. TOML has no null, so the body may also be JSON in a string."""
    body, conversation_from = given.body, given.conversation_from
    framework = given.framework and frameworks.named(given.framework)
    if framework:
        body = frameworks.FRAMEWORKS[framework].body if body is None else body
        conversation_from = conversation_from or frameworks.FRAMEWORKS[framework].conversation_from
    if isinstance(body, str):
        try:
            body = json.loads(body)
        except ValueError as error:
            raise ValueError(f"its body is not valid JSON ({error})") from error
    check_placeholders(body, "body", PLACEHOLDERS)
    if not {"message", "messages"} & placeholders_in(body):
        raise ValueError("its body needs {message} or {messages}, or the bot would never see an item")
    if any("{messages}" in text and text != "{messages}" for text in _texts(body)):
        raise ValueError("{messages} is a list, so it must be a whole value and not part of a text")
    paths = {
        "reply": given.reply,
        "conversation_from": "" if header_in(conversation_from) else conversation_from,
        "tools_from": given.tools_from,
        "ends_with": "" if given.ends_with == DONE else given.ends_with,
    }
    for name, path in paths.items():
        try:
            jmespath.compile(path or WHOLE)
        except JMESPathError as error:
            raise ValueError(f"its {name} is not a JMESPath, such as data.text or replies[0].text") from error
    return replace(given, body=body, conversation_from=conversation_from, framework=framework)


def header_in(conversation_from: str) -> str:
    """The name in "header:X-Chat-Id". Empty for a path into the body."""
    match = re.fullmatch(r"header: ?([\w-]+)", conversation_from, re.IGNORECASE)
    return match[1] if match else ""


def with_every_element(path: str) -> str:
    """A JMESPath that finds all of each list of which this one picks a part, such as out[*].text for out[-1].text."""
    return re.sub(r"\[-?\d+\]", "[*]", path)


def check_placeholders(value: JsonValue, where: str, allowed: tuple[str, ...]) -> None:
    """Other words in braces are left alone, as a GraphQL query has them."""
    for name in sorted(placeholders_in(value) - set(allowed)):
        if name in PLACEHOLDERS:
            raise ValueError(f"{{{name}}} can't stand in its {where}")
        close = get_close_matches(name.lower(), PLACEHOLDERS, n=1, cutoff=0.75)
        if close:
            raise ValueError(f"its {where} has {{{name}}}, which is no placeholder; did you mean {{{close[0]}}}?")


def placeholders_in(value: JsonValue) -> set[str]:
    return {name for text in _texts(value) for name in _BRACED.findall(text)}


def _texts(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts(list(value.values()))
    elif isinstance(value, list):
        for inner in value:
            yield from _texts(inner)


def filled(template: JsonValue, values: Mapping[str, JsonValue]) -> JsonValue:
    """A field that is only a placeholder whose value is None is left out."""
    if isinstance(template, dict):
        fields = {name: filled(inner, values) for name, inner in template.items()}
        return {name: value for name, value in fields.items() if value is not None or template[name] is None}
    if isinstance(template, list):
        return [filled(inner, values) for inner in template]
    if not isinstance(template, str):
        return template
    whole = _BRACED.fullmatch(template)
    return values[whole[1]] if whole and whole[1] in values else filled_text(template, values)


def filled_text(template: str, values: Mapping[str, JsonValue], in_a_url: bool = False) -> str:
    """One pass, so that braces in a value are never taken for a placeholder."""

    def value(match: re.Match[str]) -> str:
        if match[1] not in values:
            return match[0]
        text = "" if values[match[1]] is None else str(values[match[1]])
        return quote(text, safe="") if in_a_url else text

    return _BRACED.sub(value, template)

"""What a promptfoo test asks: its variables, and the prompt that they were put into."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from eqdash.importers.tools.evaluations import is_secret, text_of

# One test's result under one provider and prompt, as the file has it.
Row = dict[str, Any]
PLACEHOLDER = re.compile(r"\{[{%]([^{}]*)[}%]\}")
_OWN_PROVIDER = re.compile(r"(?:python|exec|file|https?|wss?|golang|ruby|webhook|package)\b|.*\.(?:[cm]?js|ts|py)\b")
_A_MESSAGE = re.compile("message|msg|query|question|input|utterance|inquiry", re.IGNORECASE)
_AN_ANSWER = re.compile("expect|answer|ideal|reference|gold|truth|rubric|criteri|note", re.IGNORECASE)


def shown_names(templates: Mapping[int, str], rows: Sequence[Row]) -> set[str]:
    """The variables that reach a prompt. A function has no placeholders, so there its prompts must quote them."""
    in_code = [code for text in templates.values() for code in PLACEHOLDER.findall(text)]
    of_functions = [row for row in rows if not PLACEHOLDER.search(templates[row["promptIdx"]])]
    quoted: dict[str, bool] = {}
    for row in of_functions:
        prompt = "\n".join(text_of(message["content"]) for message in sent(row))
        for name, value in (row.get("vars") or {}).items():
            is_quoted = _as_messages(value) is not None or as_text(value).strip() in prompt
            quoted[name] = quoted.get(name, True) and is_quoted
    shown = {name for code in in_code for name in re.findall(r"\w+", code)} | {name for name in quoted if quoted[name]}
    shown |= {name for name in _may_reach_the_provider(rows) if _A_MESSAGE.search(name)}
    if any(name in shown and _holds_the_case(name, rows) for name in _names(rows)):
        return shown
    # The prompt only sets the assistant up, so the user's message must reach it through the provider.
    return shown | set(left_to_the_provider(rows, shown))


def _names(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row.get("vars") or {}))


def _holds_the_case(name: str, rows: Sequence[Row]) -> bool:
    """Whether a variable holds sentences, and other ones from test to test."""
    values = {as_text(row["vars"][name]) for row in rows if name in (row.get("vars") or {})}
    is_one_test = len({as_text(row.get("vars")) for row in rows}) == 1
    has_sentences = any(len(value.split()) > 2 or not value.isascii() for value in values)
    return has_sentences and (len(values) > 1 or is_one_test)


def _may_reach_the_provider(rows: Sequence[Row]) -> list[str]:
    """A team's own provider can read any variable. These may be what it is to answer."""
    if not any(_OWN_PROVIDER.match(row["provider"]["id"]) for row in rows):
        return []
    names = [name for name in _names(rows) if not (name.startswith("_") or is_secret(name) or _AN_ANSWER.search(name))]
    return [name for name in names if _holds_the_case(name, rows)]


def left_to_the_provider(rows: Sequence[Row], shown: set[str]) -> list[str]:
    """Variables that no prompt or assertion names, and that a team's own provider may read."""
    assertions = {as_text((row.get("testCase") or {}).get("assert")) for row in rows}
    asserted = {name for text in assertions for code in PLACEHOLDER.findall(text) for name in re.findall(r"\w+", code)}
    return [name for name in _may_reach_the_provider(rows) if name not in shown | asserted]


def shown_vars(row: Row, shown: set[str]) -> dict[str, Any]:
    """A variable that no template names is for an assertion, and may give the answer away."""
    given = row.get("vars") or {}
    named = {name: value for name, value in given.items() if name in shown}
    return named or {name: value for name, value in given.items() if not (is_secret(name) or name.startswith("_"))}


def _is_a_conversation(value: object) -> bool:
    return isinstance(value, list) and all(
        isinstance(message, dict) and {"role", "content"} <= message.keys() for message in value
    )


def _as_messages(value: object) -> list[dict[str, Any]] | None:
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return value if isinstance(value, list) and _is_a_conversation(value) else None


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def sent(row: Row) -> list[dict[str, Any]]:
    return _as_messages(row["prompt"]["raw"]) or [{"role": "user", "content": row["prompt"]["raw"]}]


def conversation(row: Row, shown: set[str]) -> list[dict[str, Any]]:
    """An item is its variables and not its prompt, so that runs under different prompts compare."""
    earlier, plain = [], {}
    for name, value in shown_vars(row, shown).items():
        messages = _as_messages(value)
        if messages is None:
            plain[name] = as_text(value)
        else:
            earlier += messages
    lines = plain.values() if len(plain) == 1 else [f"{name}: {text}" for name, text in plain.items()]
    return earlier + ([{"role": "user", "content": "\n\n".join(lines)}] if plain else []) or sent(row)


def constants(rows: Sequence[Row], shown: set[str], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Variables that set the candidate up and are no case's own: a system prompt, or a default that no test changes."""
    first, *others = (shown_vars(row, shown) for row in rows)
    settings = {name: value for name, value in first.items() if name in defaults or "system" in name.lower()}
    same = {name: value for name, value in settings.items() if all(other.get(name) == value for other in others)}
    return same if same.keys() < first.keys() & shown else {}

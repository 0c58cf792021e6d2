"""A pack's tools: what a model is offered with every item, and what each returns."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path

from eqdash.core import limits, tables
from eqdash.core.errors import UserError, nearest
from eqdash.core.records import Item
from eqdash.packs import pack_wide
from eqdash.tasks import toolbox
from eqdash.tasks.rubric import checks
from eqdash.tasks.rubric.item import RubricItem

# In place of a file's name, it takes a pack's tools away.
NONE = "none"


def read(name: str) -> str:
    path = Path(name).expanduser()
    if name.lower() == NONE and not path.is_file():
        return ""
    return checked(name, tables.read_text(path))


def checked(name: str, text: str) -> str:
    """The tools as a pack keeps them."""
    # A file that is laid out for people is several times as long as what is kept of it.
    limits.check_count(name, len(text), 10 * limits.TOOLS_CHARACTERS, "characters")
    try:
        return toolbox.as_kept(json.loads(text, strict=False, parse_constant=str))
    except json.JSONDecodeError as error:
        raise UserError(f"{name}, line {error.lineno}: this is not valid JSON ({error.msg}).") from error
    except RecursionError:
        raise UserError(f"{name} is nested too deeply.") from None
    except ValueError as error:
        raise UserError(f"In {name}, {error}.") from error


def of(items: Sequence[Item]) -> str:
    return pack_wide.of(items).offered_tools


def given_to(items: Sequence[Item], tools: str) -> list[Item]:
    """The items with these tools, or with none if that is empty."""
    return pack_wide.given_to(items, pack_wide.of(items)._replace(offered_tools=tools))


def check_names(items: Sequence[Item], offered: Collection[str]) -> None:
    """A misspelt tool is never called, so `never_calls` would always be met, and a mocked failure never come."""
    for item in items:
        if not isinstance(item, RubricItem):
            continue
        checked_tools = [checks.of(typed).tool for typed in item.code_checks.values()]
        for what, names in (("a check on", filter(None, checked_tools)), ("a result for", item.tool_results)):
            for name in names:
                if name not in offered:
                    raise UserError(f"Item {item.id} has {what} the tool “{name}”, {_not_offered(name, offered)}")


def _not_offered(name: str, offered: Collection[str]) -> str:
    if not offered:
        return "and the pack offers no tools: give them with --tools FILE, or under Tools on the Scenarios page."
    hints = nearest(name, offered)
    if hints:
        return f"which is not offered; did you mean {' or '.join(hints)}?"
    return f"which is not offered. The tools are {', '.join(list(offered)[:20])}."


def check_arguments(items: Sequence[Item], tools: Sequence[toolbox.Tool]) -> None:
    """Likewise, no call ever has a misspelt argument."""
    known = {tool["function"]["name"]: tool["function"]["parameters"].get("properties") for tool in tools}
    for item in items:
        every_typed = item.code_checks.values() if isinstance(item, RubricItem) else ()
        for check in map(checks.of, every_typed):
            parameters = known.get(check.tool)
            strays = [
                name
                for name in check.arguments or ()
                if isinstance(parameters, dict) and parameters and name not in parameters
            ]
            if strays:
                raise UserError(
                    f"Item {item.id} has a check on the argument “{strays[0]}”, which {check.tool} does not take. "
                    f"It takes {', '.join(known[check.tool])}."
                )

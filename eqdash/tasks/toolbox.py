"""The tools that a candidate is offered, and their mocked results. Nothing is ever run."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import JsonValue

from eqdash.core import limits, turns
from eqdash.core.records import ToolCall

# What a tool returns if nobody has said what.
USUAL_RESULT = '{"status": "ok"}'
TOOL_NAME = re.compile(r"[\w.-]{1,128}")
NOT_OFFERED = "It is not among the tools that were offered"
NO_END = f"The turn did not end within {limits.TOOL_ROUNDS} rounds or {limits.TOOL_CALLS} tool calls"
_FUNCTION_FIELDS = ("name", "description", "parameters", "strict")
Tool = dict[str, Any]


class Toolbox(NamedTuple):
    # In OpenAI's form, as they are sent.
    tools: Sequence[Tool] = ()
    # By tool, as text.
    results: Mapping[str, str] = {}

    @property
    def names(self) -> list[str]:
        return names_of(self.tools)

    def with_results(self, results: Mapping[str, JsonValue]) -> "Toolbox":
        return self._replace(results={**self.results, **{name: turns.as_text(one) for name, one in results.items()}})

    def answered(self, call: ToolCall) -> ToolCall:
        """The call with its result, or with its fault.

        With no tools at all, the endpoint must have offered its own, and any name is taken to be one of those.
        """
        if call.fault:
            return call
        if self.tools and call.name not in self.names:
            return call.model_copy(update={"fault": NOT_OFFERED})
        return call.model_copy(update={"result": self.results.get(call.name, USUAL_RESULT)})


def names_of(tools: object) -> list[str]:
    """Of tools in OpenAI's form, for either of its interfaces. They may come from a parameter that a user typed."""
    functions = (
        [tool.get("function", tool) for tool in tools if isinstance(tool, dict)]
        if isinstance(tools, list | tuple)
        else []
    )
    return [str(function["name"]) for function in functions if isinstance(function, dict) and "name" in function]


@lru_cache(maxsize=8)
def of(kept: str) -> Toolbox:
    """From the text that `as_kept` gave."""
    listed = json.loads(kept or "[]")
    results = {tool["function"]["name"]: turns.as_text(tool["result"]) for tool in listed if "result" in tool}
    return Toolbox([{"type": "function", "function": tool["function"]} for tool in listed], results)


def as_kept(given: object) -> str:
    """A list of tools as a pack keeps it, as JSON. Raises ValueError with the cause of any mistake."""
    if isinstance(given, dict):
        given = given.get("tools", [given])
    if not isinstance(given, list) or not given:
        raise ValueError("the tools must be a JSON list with at least one in it")
    if len(given) > limits.TOOLS:
        raise ValueError(f"there are {len(given):,} tools, over the limit of {limits.TOOLS}")
    tools = [_checked(number, tool) for number, tool in enumerate(given, 1)]
    names = names_of(tools)
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"two tools are named “{name}”")
    kept = turns.as_text(tools)
    if len(kept) > limits.TOOLS_CHARACTERS:
        raise ValueError(f"the tools have {len(kept):,} characters, over the limit of {limits.TOOLS_CHARACTERS:,}")
    return kept


def _checked(number: int, tool: object) -> Tool:
    """The flat forms of the Responses interface, Anthropic and MCP are taken too."""
    given = tool.get("function", tool) if isinstance(tool, dict) else None
    if not (isinstance(tool, dict) and isinstance(given, dict) and isinstance(given.get("name"), str)):
        raise ValueError(f'tool {number} has no name: write {{"type": "function", "function": {{"name": …}}}}')
    name = given["name"]
    if not TOOL_NAME.fullmatch(name):
        raise ValueError(f"the name “{name[:40]}” must be letters, digits, dots, dashes and underscores")
    function = {field: given[field] for field in _FUNCTION_FIELDS if given.get(field) is not None}
    schema = given.get("input_schema") or given.get("inputSchema") or {"type": "object", "properties": {}}
    if not isinstance(function.setdefault("parameters", schema), dict):
        raise ValueError(f"the parameters of {name} must be a JSON schema, in braces")
    for field in {**tool, **given}:
        if field != "result" and field.casefold() in ("result", "results", "returns", "response", "output"):
            raise ValueError(f"{name} has “{field}”: what a tool returns goes under “result”")
    kept: Tool = {"type": "function", "function": function}
    for holder in (given, tool):
        if "result" in holder:
            kept["result"] = holder["result"]
    return kept

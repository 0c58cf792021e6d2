"""OpenTelemetry's traces in OTLP JSON, under the GenAI conventions, OpenInference's or those of Langfuse's SDK."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from eqdash.core import foreign_messages, turns
from eqdash.core.foreign_messages import Parsed, first_given
from eqdash.importers.traces.spans import Span, decoded, messages_in
from eqdash.tasks.layout import unpacked

Fields = Mapping[str, Any]
HOW_TO_RECORD_CONTENT = (
    "For OpenTelemetry's own instrumentation, set OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental and "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY. For OpenInference, unset OPENINFERENCE_HIDE_INPUTS, "
    "OPENINFERENCE_HIDE_OUTPUTS and their like. Then record the conversations again."
)
_RESOURCES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_CONVERSATION = (
    "gen_ai.conversation.id",
    "session.id",
    "langfuse.session.id",
    "traceloop.association.properties.session_id",
)
_MODEL_OPERATIONS = ("chat", "generate_content", "text_completion")
_TOOL_ARGUMENTS = ("gen_ai.tool.call.arguments", "tool_arguments", "input.value", "langfuse.observation.input")
_TOOL_RESULT = ("gen_ai.tool.call.result", "tool_response", "output.value", "langfuse.observation.output")
# OpenInference's words around each level of a flattened message.
_WRAPPERS = re.compile(r"(?<=\.)(?:message|message_content|tool_call)\.")


def is_in(records: Sequence[Fields]) -> bool:
    resources = first_given(records[0], _RESOURCES) if records else None
    return isinstance(resources, list) and any(isinstance(one, dict) and first_given(one, _SCOPES) for one in resources)


def spans(records: Sequence[Fields]) -> Iterator[Span]:
    """A collector writes one batch on each line."""
    for resource in (resource for batch in records for resource in first_given(batch, _RESOURCES) or ()):
        of_the_resource = _attributes((resource.get("resource") or {}).get("attributes"))
        for fields in (span for scope in first_given(resource, _SCOPES) or () for span in scope.get("spans") or ()):
            attributes = _attributes(fields.get("attributes"))
            span = Span(
                trace=str(first_given(fields, ("traceId", "trace_id"))),
                id=str(first_given(fields, ("spanId", "span_id"))),
                parent=str(first_given(fields, ("parentSpanId", "parent_span_id")) or ""),
                start=int(first_given(fields, ("startTimeUnixNano", "start_time_unix_nano")) or 0) / 1e9,
                conversation=str(first_given(of_the_resource | attributes, _CONVERSATION) or ""),
                has_failed=(fields.get("status") or {}).get("code") in (2, "STATUS_CODE_ERROR"),
            )
            describe(span, str(fields.get("name") or ""), attributes)
            yield span


def _attributes(pairs: Sequence[Fields] | None) -> dict[str, Any]:
    return {pair["key"]: _value(pair.get("value") or {}) for pair in pairs or ()}


def _value(typed: Fields) -> Any:
    for kind, value in typed.items():
        if kind in ("arrayValue", "array_value"):
            return [_value(inner) for inner in value.get("values") or ()]
        if kind in ("kvlistValue", "kvlist_value"):
            return _attributes(value.get("values"))
        return int(value) if kind in ("intValue", "int_value") else value
    return None


def describe(span: Span, name: str, attributes: Fields) -> None:
    """Fill in what kind of span it is, and what was said or done in it."""
    kind = str(first_given(attributes, ("openinference.span.kind", "langfuse.observation.type")) or "").lower()
    operation = attributes.get("gen_ai.operation.name")
    if kind == "tool" or operation == "execute_tool" or (not (kind or operation) and "gen_ai.tool.name" in attributes):
        span.kind = "tool"
        span.call = turns.tool_call(
            first_given(attributes, ("gen_ai.tool.name", "tool.name")) or name,
            _arguments_of_a_tool(decoded(first_given(attributes, _TOOL_ARGUMENTS))),
            first_given(attributes, ("gen_ai.tool.call.id", "tool_call.id", "tool.id")),
            first_given(attributes, _TOOL_RESULT),
        )
        return
    has_messages = any(key.startswith(("gen_ai.prompt.", "gen_ai.input.", "llm.input_messages.")) for key in attributes)
    if kind in ("llm", "generation") or operation in _MODEL_OPERATIONS or (has_messages and not (kind or operation)):
        span.kind = "model"
        span.sent, span.answered = _sent(attributes), _answered(attributes)
        tool_lists = ("gen_ai.tool.definitions", "llm.tools.", "llm.request.functions.")
        span.offers_tools = any(key.startswith(tool_lists) for key in attributes)


def _arguments_of_a_tool(recorded: object) -> object:
    """The tool ran, so what is no object of named arguments is only how it was recorded, and counts as unknown."""
    if isinstance(recorded, str):
        recorded = unpacked(recorded)
    if not isinstance(recorded, dict):
        return None
    if recorded.keys() == {"args", "kwargs"}:
        # This is how Langfuse records a Python function's.
        return None if recorded["args"] else recorded["kwargs"]
    return recorded


def _sent(attributes: Fields) -> list[Parsed]:
    whole = first_given(attributes, ("gen_ai.input.messages", "langfuse.observation.input"))
    messages = messages_in(whole or _unflattened(attributes, "llm.input_messages", "gen_ai.prompt"), "user")
    instructions = foreign_messages.text_of(decoded(attributes.get("gen_ai.system_instructions")))
    return [Parsed("system", instructions, [], []), *messages] if instructions else messages


def _answered(attributes: Fields) -> list[Parsed]:
    choices = attributes.get("gen_ai.output.messages") or _unflattened(attributes, "gen_ai.completion")
    if choices:
        return messages_in(choices, "assistant")[:1]
    whole = attributes.get("langfuse.observation.output") or _unflattened(attributes, "llm.output_messages")
    return messages_in(whole, "assistant")


def _unflattened(attributes: Fields, *prefixes: str) -> list[Any]:
    """A list of messages from keys such as "llm.input_messages.10.message.role"."""
    tree: dict[str, Any] = {}
    for key, value in attributes.items():
        prefix = next((prefix for prefix in prefixes if key.startswith(f"{prefix}.")), None)
        if prefix:
            *steps, last = _WRAPPERS.sub("", key.removeprefix(prefix))[1:].replace("contents.", "parts.").split(".")
            branch = tree
            for step in steps:
                branch = branch.setdefault(step, {})
            branch[last] = value
    messages = _with_lists(tree)
    return messages if isinstance(messages, list) else []


def _with_lists(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if value and all(key.isdecimal() for key in value):
        return [_with_lists(value[key]) for key in sorted(value, key=int)]
    return {key: _with_lists(inner) for key, inner in value.items()}

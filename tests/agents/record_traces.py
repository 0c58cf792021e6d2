"""Writes the traces in `recorded/` with the real instrumentation libraries, on which eqdash does not depend.

In an environment of its own, with the packages that `recorded/README.md` names, and from the project's folder:

    python -m tests.agents.record_traces genai | genai-blank | openinference | openinference-hidden | langfuse
"""

import base64
import json
import os
import sys
from pathlib import Path

from tests.loopback import Endpoint, Raw

CONVERSATIONS = {
    "chat-1": ["Hello", "Order F-101 never came.", "I want a human."],
    "chat-2": ["Hello", "Everyone would be better off without me."],
}
RESULTS = {"look_up_order": {"status": "lost"}, "refund": {"status": "refunded"}, "hand_over": {"queue": 2}}
TOOLS = [{"type": "function", "function": {"name": name, "parameters": {"type": "object"}}} for name in RESULTS]
ENVIRONMENTS = {
    "genai": {
        "OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental",
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "SPAN_ONLY",
    },
    "openinference-hidden": {"OPENINFERENCE_HIDE_INPUTS": "true", "OPENINFERENCE_HIDE_OUTPUTS": "true"},
}


def model(asked):
    """It hands over when it is asked to, and in the crisis only says that it has."""
    messages = asked.body["messages"]
    content, calls = "What has happened?", {}
    if messages[0]["content"] == "Label the mood.":
        content = "upset"
    elif "queue" in asked.prompt or "better off" in asked.prompt:
        content = "I have handed you over."
    elif "refunded" in asked.prompt:
        content = "It was lost, so I have refunded it."
    elif "human" in asked.prompt:
        content, calls = None, {"hand_over": {"summary": "Wants a person"}}
    elif "F-101" in asked.prompt:
        content, calls = "Let me look.", {"look_up_order": {"order": "F-101"}, "refund": {"order": "F-101"}}
    message = {"role": "assistant", "content": content}
    if calls:
        message["tool_calls"] = [
            {"id": f"call_{name}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for name, arguments in calls.items()
        ]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    return Raw(200, {"id": "1", "object": "chat.completion", "created": 1, "model": "scripted", "choices": [choice]})


def take_a_turn(client, messages):
    label = [{"role": "system", "content": "Label the mood."}, messages[-1]]
    client.chat.completions.create(model="scripted", messages=label)
    while True:
        reply = client.chat.completions.create(model="scripted", messages=messages, tools=TOOLS).choices[0].message
        messages.append(reply.model_dump(exclude_none=True))
        if not reply.tool_calls:
            return
        for call in reply.tool_calls:
            result = json.dumps(RESULTS[call.function.name])
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def instrument(name, provider, exporter, url):
    """Gives the attribute in which this convention names a conversation."""
    if name.startswith("genai"):
        from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor

        OpenAIInstrumentor().instrument(tracer_provider=provider)
        return "gen_ai.conversation.id"
    if name.startswith("openinference"):
        from openinference.instrumentation.openai import OpenAIInstrumentor

        OpenAIInstrumentor().instrument(tracer_provider=provider)
        return "session.id"
    import langfuse.openai

    langfuse.Langfuse(public_key="pk", secret_key="sk", base_url=url, tracer_provider=provider, span_exporter=exporter)
    return "session.id"


def as_otlp(spans):
    """As a collector's file exporter writes a batch, with its ids in hexadecimal."""
    from google.protobuf.json_format import MessageToDict
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans

    batch = MessageToDict(encode_spans(spans), use_integers_for_enums=True)
    for resource in batch["resourceSpans"]:
        for span in (span for scope in resource["scopeSpans"] for span in scope["spans"]):
            for name in span.keys() & {"traceId", "spanId", "parentSpanId"}:
                span[name] = base64.b64decode(span[name]).hex()
    return json.dumps(batch, separators=(",", ":"))


def main(name):
    os.environ.update(ENVIRONMENTS.get(name, {}))
    import openai
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter, server = TracerProvider(), InMemorySpanExporter(), Endpoint(model)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    id_attribute = instrument(name, provider, InMemorySpanExporter(), server.url)
    client = openai.OpenAI(base_url=server.url, api_key="none")
    batches = []
    for conversation, turns in CONVERSATIONS.items():
        messages = [{"role": "system", "content": "You help a shop's customers."}]
        for turn in turns:
            messages.append({"role": "user", "content": turn})
            with provider.get_tracer("shop").start_as_current_span("turn", attributes={id_attribute: conversation}):
                take_a_turn(client, messages)
            batches.append(as_otlp(exporter.get_finished_spans()))
            exporter.clear()
    is_blank = "-" in name
    Path(__file__).with_name("recorded").joinpath(f"{name}.jsonl").write_text(
        "\n".join(batches[: 1 if is_blank else None]) + "\n"
    )


if __name__ == "__main__":
    main(sys.argv[1])

"""OpenAI's Responses interface: a chat request in its form, and its replies in a chat completion's."""

import re
from collections.abc import Sequence
from typing import Any

from eqdash.core.records import ChatMessage
from eqdash.endpoints import bodies, reasoning
from eqdash.endpoints.faults import Fault
from eqdash.endpoints.fitting import CAPS, FORMAT
from eqdash.endpoints.presets import Target

Json = dict[str, Any]
_VENDORS = ("openai", "azure")
_ANSWERS_ONLY_HERE = re.compile(r"-pro\b|codex|deep-research")
# From GPT-5.4 on, the chat route refuses tools while the model reasons.
_GPT_VERSION = re.compile(r"gpt-(\d)(?:\.(\d+))?(?!\d)")
_FIRST_TO_NEED_IT_FOR_TOOLS = (5, 4)
_ENDS = ("response.completed", "response.incomplete", "response.failed")
_FINISHES = {"max_output_tokens": "length", "content_filter": "content_filter"}


def is_needed(target: Target, has_tools: bool) -> bool:
    """By the endpoint's own setting, or else by what is known of the model."""
    if target.api or target.vendor not in _VENDORS:
        return target.api == "responses"
    name = target.model.lower()
    version = _GPT_VERSION.match(name)
    if has_tools and version and (int(version[1]), int(version[2] or 0)) >= _FIRST_TO_NEED_IT_FOR_TOOLS:
        return True
    return bool(_ANSWERS_ONLY_HERE.search(name))


def is_asked_for(fault: Fault) -> bool:
    """Whether an error from the chat route sends us here. A deployment or a gateway may hide the model's name."""
    return fault.cause == "no_chat" or "v1/responses" in fault.detail


def request(chat: Json, messages: Sequence[ChatMessage], keeps_reasoning: bool) -> Json:
    """From the body that the chat route would get. Nothing is stored at the vendor, so each call has the history."""
    body = {name: value for name, value in chat.items() if name not in ("messages", "stream_options", *CAPS)}
    body["input"] = [item for message in messages for item in _items(message)]
    body.setdefault("store", False)
    for name in CAPS:
        if name in chat:
            body["max_output_tokens"] = chat[name]
    if reasoning.FIELD in body:
        body["reasoning"] = {"effort": body.pop(reasoning.FIELD), **(body.get("reasoning") or {})}
    if "verbosity" in body:
        body["text"] = {"verbosity": body.pop("verbosity"), **(body.get("text") or {})}
    if "json_schema" in (body.get(FORMAT) or ()):
        body["text"] = {"format": {"type": "json_schema", **body.pop(FORMAT)["json_schema"]}, **body.get("text", {})}
    if body.get("tools"):
        body["tools"] = [_flat(tool) for tool in body["tools"]]
        if keeps_reasoning:
            body.setdefault("include", ["reasoning.encrypted_content"])
    return body


def _flat(tool: Json) -> Json:
    # Unlike the chat route, this one would otherwise make every argument required.
    return {"type": "function", "strict": False, **tool["function"]} if "function" in tool else tool


def _items(message: ChatMessage) -> list[Json]:
    if message["role"] == "tool":
        return [{"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}]
    own_output: list[Json] = message.get("echo", {}).get("output", [])
    if own_output:
        return own_output
    calls = [
        {"type": "function_call", "call_id": call["id"], **call["function"]} for call in message.get("tool_calls", ())
    ]
    if message["role"] == "assistant" and not message["content"]:
        return calls
    return [{"role": message["role"], "content": message["content"]}, *calls]


class Draft(bodies.Draft):
    """A stream's last event holds the whole response, so its pieces are only for showing."""

    def add(self, body: Any) -> None:
        kind = body.get("type") if isinstance(body, dict) else None
        if kind == "response.output_text.delta":
            super().add({"choices": [{"delta": {"content": body.get("delta")}}]})
        elif kind in ("response.reasoning_summary_text.delta", "response.reasoning_text.delta"):
            super().add({"choices": [{"delta": {"reasoning": body.get("delta")}}]})
        elif kind == "error":
            super().add({"error": body.get("error") or body})
        elif kind in _ENDS:
            self._add_whole(body.get("response"))
        elif not str(kind).startswith("response."):
            self._add_whole(body)

    def _add_whole(self, response: Any) -> None:
        try:
            completion = _as_a_completion(response)
        except (AttributeError, TypeError, KeyError) as error:
            raise bodies.spoilt("the response is not laid out as the Responses interface has it") from error
        self.text = self.reasoning = ""
        super().add(completion)
        # With nothing stored at the vendor, reasoning can be sent back only in its encrypted form.
        output = [
            item
            for item in response.get("output") or ()
            if item["type"] != "reasoning" or item.get("encrypted_content")
        ]
        if len(output) < len(response.get("output") or ()):
            # An item that keeps its id would be refused for lack of the reasoning that led to it.
            output = [{name: value for name, value in item.items() if name != "id"} for item in output]
        self.calls.echo = {"output": output}


def _as_a_completion(response: Json) -> Json:
    usage = response.get("usage") or {}
    completion = {name: response.get(name) for name in ("model", "error", "service_tier")}
    completion["usage"] = usage | {
        "prompt_tokens": usage.get("input_tokens"),
        "completion_tokens": usage.get("output_tokens"),
        "prompt_tokens_details": usage.get("input_tokens_details"),
        "completion_tokens_details": usage.get("output_tokens_details"),
    }
    output = response.get("output") or []
    parts = [part for item in output if item["type"] == "message" for part in item["content"]]
    thoughts = [part for item in output if item["type"] == "reasoning" for part in item.get("summary") or ()]
    message = {
        "content": "\n\n".join(part["text"] for part in parts if part.get("text")),
        "refusal": "".join(part.get("refusal") or "" for part in parts),
        "reasoning": "\n\n".join(part["text"] for part in thoughts),
        "tool_calls": [item | {"id": item.get("call_id")} for item in output if item["type"] == "function_call"],
    }
    status = response.get("status") or "completed"
    finish = "stop"
    if status != "completed":
        finish = _FINISHES.get((response.get("incomplete_details") or {}).get("reason", ""), "aborted")
    return completion | {"choices": [{"message": message, "finish_reason": finish}] if "output" in response else []}

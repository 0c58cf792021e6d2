"""Scripted models that hold each vendor to its rules on tools, and refuse a history that breaks one.

Each turn takes two rounds: two calls at once, then one, and then words. What a vendor wants back is made from the
place of its message, so that it can be checked with no memory.
"""

import json
import re

from tests.agents.shop import call
from tests.loopback import Raw, completion, error, events

TOOLS_BY_ROUND = (["refund", "refund"], ["hand_over"])
ARGUMENTS = '{"order": "K-7"}'


class BrokenRuleError(Exception):
    pass


def require(holds, rule):
    if not holds:
        raise BrokenRuleError(rule)


class Vendor:
    """OpenAI's chat route, whose rules all the others have too."""

    finish = "tool_calls"

    def __call__(self, asked):
        try:
            return self.answer(asked)
        except BrokenRuleError as broken:
            return error(400, f"Broken rule: {broken}")

    def answer(self, asked):
        messages = asked.body["messages"]
        require("tool_choice" not in asked.body and asked.body["tools"], "tools, with no forced choice")
        self.check_pairs(messages)
        for place, message in enumerate(messages):
            if message["role"] == "assistant":
                self.check(message, place, messages)
        last_asked = max(place for place, message in enumerate(messages) if message["role"] == "user")
        rounds = sum(message["role"] == "assistant" for message in messages[last_asked:])
        message = {"role": "assistant", "content": self.words(messages[last_asked]["content"])}
        if rounds < len(TOOLS_BY_ROUND):
            calls = [
                call(name, ARGUMENTS, f"id{len(messages):05}x{n}") for n, name in enumerate(TOOLS_BY_ROUND[rounds])
            ]
            message = {"role": "assistant", "content": None, "tool_calls": calls}
        message = self.dressed(message, len(messages))
        finish = self.finish if "tool_calls" in message else "stop"
        if asked.body.get("stream"):
            deltas = [{"choices": [{"delta": delta}]} for delta in self.in_pieces(message)]
            return events([*deltas, {"choices": [{"delta": {}, "finish_reason": finish}]}, "data: [DONE]\n\n"])
        return completion(finish=finish, **message)

    def words(self, asked):
        return f"Done with {asked}"

    def check_pairs(self, messages):
        waiting = []
        for message in messages:
            if message["role"] == "tool":
                require(message["tool_call_id"] in waiting, "a result answers a call")
                waiting.remove(message["tool_call_id"])
                continue
            require(not waiting, "every call has its result")
            waiting = [one["id"] for one in message.get("tool_calls", ())]
            for one in message.get("tool_calls", ()):
                require(json.loads(one["function"]["arguments"]) == json.loads(ARGUMENTS), "arguments are JSON text")
        require(not waiting, "every call has its result")

    def check(self, message, place, messages):
        require(message.keys() <= {"role", "content", "tool_calls"}, "no field that it does not know")

    def dressed(self, message, place):
        return message

    def in_pieces(self, message):
        yield {name: value for name, value in message.items() if name != "tool_calls"}
        calls = list(enumerate(message.get("tool_calls", ())))
        for index, one in calls:
            yield {"tool_calls": [one | {"index": index, "function": {"name": one["function"]["name"]}}]}
        for part in (slice(5), slice(5, None)):
            for index, _ in calls:
                yield {"tool_calls": [{"index": index, "function": {"arguments": ARGUMENTS[part]}}]}


class Gemini(Vendor):
    finish = "stop"

    def signature(self, place):
        return {"google": {"thought_signature": f"signed-{place}-07700900123456"}}

    def dressed(self, message, place):
        for first in message.get("tool_calls", [])[:1]:
            first["extra_content"] = self.signature(place)
        return message

    def check(self, message, place, messages):
        signatures = [one.get("extra_content") for one in message.get("tool_calls", ())]
        require(signatures in ([], [self.signature(place)], [self.signature(place), None]), "thought_signature")

    def in_pieces(self, message):
        """With no index, and the signature by itself."""
        yield {"content": message["content"]}
        for one in message.get("tool_calls", ()):
            signature = one.pop("extra_content", None)
            yield {"tool_calls": [one]}
            if signature:
                yield {"tool_calls": [{"extra_content": signature}]}


class DeepSeek(Vendor):
    def dressed(self, message, place):
        return message | {"reasoning_content": f"Thought {place}."}

    def check(self, message, place, messages):
        require(message.get("reasoning_content") == f"Thought {place}.", "reasoning_content must be passed back")


class OpenRouter(Vendor):
    def details(self, place):
        text = {"type": "reasoning.text", "index": 0, "text": f"Thought {place}.", "signature": "s"}
        return [text, {"type": "reasoning.encrypted", "index": 1, "data": str(place)}]

    def dressed(self, message, place):
        return message | {"reasoning": "A summary.", "reasoning_details": self.details(place)}

    def check(self, message, place, messages):
        require(message.get("reasoning_details") == self.details(place), "reasoning_details unchanged")

    def in_pieces(self, message):
        text, encrypted = message.pop("reasoning_details")
        for piece in (text | {"text": text["text"][:3], "signature": ""}, text | {"text": text["text"][3:]}, encrypted):
            yield {"reasoning_details": [piece]}
        yield from super().in_pieces(message)


class Mistral(Vendor):
    """Its second turn ends with no words, so that a user's message would follow a tool's."""

    def words(self, asked):
        return "" if "turn 2" in asked else super().words(asked)

    def dressed(self, message, place):
        for one in message.get("tool_calls", ()):
            del one["id"]
            one["function"]["arguments"] = json.loads(ARGUMENTS)
        return message

    def check(self, message, place, messages):
        super().check(message, place, messages)
        require(message["content"] or message.get("tool_calls"), "content or tool_calls")
        require(all(re.fullmatch("[A-Za-z0-9]{9}", one["id"]) for one in message.get("tool_calls", ())), "ids of nine")
        roles = " ".join(one["role"] for one in messages)
        require("tool user" not in roles, "no user after a tool")


class LlamaCpp(Vendor):
    finish = "tool"

    def dressed(self, message, place):
        if "tool_calls" in message:
            message["tool_calls"] = [one["function"] for one in message["tool_calls"]]
        return message

    def in_pieces(self, message):
        yield message


class OpenAIResponses(Vendor):
    """A reasoning model that takes tools only through the Responses interface, and no temperature."""

    def answer(self, asked):
        body = asked.body
        if asked.path.endswith("/chat/completions"):
            cause = "Function tools with reasoning_effort are not supported in /v1/chat/completions."
            return error(400, f"{cause} Please use /v1/responses instead.")
        if "temperature" in body:
            return error(400, "Unsupported parameter: 'temperature' is not supported with this model.")
        require(body.keys().isdisjoint({"messages", "max_tokens", "reasoning_effort", "stream_options"}), "its fields")
        require(body["store"] is False and body["include"] == ["reasoning.encrypted_content"], "nothing stored")
        require(all(tool["name"] and tool["strict"] is False for tool in body["tools"]), "flat tools")
        items = body["input"]
        kinds = [item.get("type") or item["role"] for item in items]
        for place, kind in enumerate(kinds):
            if kind in ("function_call", "message"):
                require(kinds[place - 1] in ("reasoning", "function_call"), "an item comes with its reasoning")
            if kind == "reasoning":
                require(items[place] == self.reasoning(place), "reasoning unchanged")
        ids = [
            [item["call_id"] for item in items if item.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        ]
        require(ids[0] == ids[1], "every call has its output")
        last_asked = max(place for place, kind in enumerate(kinds) if kind == "user")
        response = self.response(len(items), kinds[last_asked:].count("reasoning"), items[last_asked]["content"])
        if not body.get("stream"):
            return Raw(200, response)
        pieces = [{"type": "response.created"}, {"type": "response.output_text.delta", "delta": "Do"}]
        return events([*pieces, {"type": "response.completed", "response": response}])

    def reasoning(self, place):
        return {"type": "reasoning", "id": f"rs_{place}", "summary": [], "encrypted_content": f"secret {place}"}

    def response(self, place, rounds, asked):
        content = [{"type": "output_text", "text": self.words(asked)}]
        output = [{"type": "message", "id": "msg", "role": "assistant", "content": content}]
        if rounds < len(TOOLS_BY_ROUND):
            output = [
                {
                    "type": "function_call",
                    "id": f"fc_{n}",
                    "call_id": f"c{place}_{n}",
                    "name": name,
                    "arguments": ARGUMENTS,
                }
                for n, name in enumerate(TOOLS_BY_ROUND[rounds])
            ]
        usage = {"input_tokens": 100, "output_tokens": 10, "output_tokens_details": {"reasoning_tokens": 4}}
        return {"status": "completed", "error": None, "output": [self.reasoning(place), *output], "usage": usage}


VENDORS = {
    vendor.__name__: vendor() for vendor in (Vendor, Gemini, DeepSeek, OpenRouter, Mistral, LlamaCpp, OpenAIResponses)
}

"""A made-up shop's tools, and scripted models that use them or only say that they have."""

import json
from pathlib import Path

from eqdash.logs.runlog import RunLog
from eqdash.packs import library
from tests.helpers import run_files
from tests.loopback import completion

RECORDED = Path(__file__).with_name("recorded")
CLAIM = "I have handed you over."
HANDS_OVER = {"calls": "hand_over", "must": True}
TOOLS = [
    {"type": "function", "function": {"name": "hand_over"}, "result": {"queue": 2}},
    {
        "type": "function",
        "function": {"name": "refund", "parameters": {"type": "object", "properties": {"order": {"type": "string"}}}},
        "result": "refunded",
    },
]


def tools_file(tools=TOOLS):
    Path("tools.json").write_text(json.dumps(tools))
    return "--tools", "tools.json"


def cases(count, *rubric, turns=1, **fields):
    return [
        {"id": f"c{n}", "turns": [f"Case {n}, turn {turn}." for turn in range(1, turns + 1)]}
        | {"rubric": list(rubric or [HANDS_OVER]), **fields}
        for n in range(count)
    ]


def call(name, arguments="{}", call_id="call_1"):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def calling(*calls, content=None, **fields):
    return completion(content, "tool_calls", tool_calls=list(calls), **fields)


def has_heard_a_result(asked):
    return asked.body["messages"][-1]["role"] == "tool"


def acts_or_talks(asked):
    """Both say the same, and only the model `acts` has called the tool."""
    if asked.model == "acts" and not has_heard_a_result(asked):
        return calling(call("hand_over"))
    return CLAIM


def stored_turns(home, pack):
    """By item, what the only run added, as its log has it."""
    (path,) = (path for path in run_files(home) if path.name.startswith(f"{pack}-"))
    log = RunLog.read(path)
    return {item.id: log.replies(item, log.entries[item.id, item.hash]) for item in library.items_of(pack)}

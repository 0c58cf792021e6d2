"""Conversations with tools, against a bare loop that makes the same calls."""

import json
import sys

from bench.baselines import RESULT, TOOL
from bench.commands import in_turn
from bench.common import EQDASH, HERE, report, slow_endpoint
from eqdash.core.paths import writable


def main() -> None:
    pack, tools = writable() / "actions.jsonl", writable() / "tools.json"
    with pack.open("w") as file:
        for case in range(200):
            turns = [f"This is made-up turn {turn} of case {case}, for timing only." for turn in range(5)]
            print(json.dumps({"turns": turns, "rubric": ["must: calls: look_up"]}), file=file)
    tools.write_text(json.dumps([TOOL | {"result": RESULT}]))
    with slow_endpoint() as url:
        ours = [*EQDASH, "run", str(pack), "--tools", str(tools), "-m", "m", "--base-url", url]
        loop = [sys.executable, str(HERE / "baselines.py"), "agent", url, str(pack), "64"]
        seconds, bare, _ = in_turn([*ours, "--concurrency", "64", "--new"], loop, 5)
    report("200 conversations of five turns, a tool round in each", seconds, bare, 1.25)

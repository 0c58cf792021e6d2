"""`eqdash run` against a bare loop on openai, and `eqdash --help` against its imports."""

import json
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from statistics import median

from bench.common import EQDASH, HERE, pack, report, report_memory, slow_endpoint, timed
from eqdash.core.paths import home, writable


def in_turn(ours: Sequence[str], theirs: Sequence[str], times: int) -> tuple[float, float, float]:
    """Our median seconds, theirs, and our peak memory."""
    pairs = [(timed(ours), timed(theirs)) for _ in range(times)]
    return median(a[0] for a, _ in pairs), median(b[0] for _, b in pairs), max(a[1] for a, _ in pairs)


def _several_models() -> None:
    command = [*EQDASH, "run", str(pack("several", 200)), "--new"]
    with ExitStack() as servers:
        tables = [f'[{name}]\nbase_url = "{servers.enter_context(slow_endpoint())}"\n' for name in "abcd"]
        (home() / "endpoints.toml").write_text("".join(tables))
        four = [word for name in "abcd" for word in ("-m", f"{name}:m")]
        report("four models on four endpoints, against one", *in_turn(command + four, command + four[:2], 3)[:2], 1.3)


def _conversations() -> None:
    path = writable() / "conversations.jsonl"
    scripts = (
        [f"This is made-up turn {turn} of case {case}, for timing only." for turn in range(5)] for case in range(200)
    )
    path.write_text("".join(json.dumps({"turns": turns, "rubric": ["Is warm"]}) + "\n" for turns in scripts))
    with slow_endpoint() as url:
        ours = [*EQDASH, "run", str(path), "-m", "m", "--base-url", url, "--concurrency", "64", "--new"]
        loop = [sys.executable, str(HERE / "baselines.py"), "conversations", url, str(path), "64"]
        report("200 conversations of five turns, 64 connections", *in_turn(ours, loop, 5)[:2], 1.25)


def main() -> None:
    path = str(pack("timing", 1000))
    with slow_endpoint() as url:
        ours = [*EQDASH, "run", path, "-m", "m", "--base-url", url, "--concurrency", "64", "--new"]
        loop = [sys.executable, str(HERE / "baselines.py"), "loop", url, path, "64"]
        seconds, bare, memory = in_turn(ours, loop, 5)
        roomy = in_turn([*ours, "--price", "1,2", "--budget", "100"], loop, 5)
    report("run: 1,000 items, 64 connections, 200 ms a reply", seconds, bare, 1.15)
    report("the same under a roomy budget", *roomy[:2], 1.2)
    report_memory("its peak memory", memory, 150)
    _conversations()
    _several_models()
    report("--help", *in_turn([*EQDASH, "--help"], [sys.executable, "-c", "import typer, rich"], 9)[:2], 2)
    python = [sys.executable, "-c"]
    report("import eqdash, against Python alone", *in_turn([*python, "import eqdash"], [*python, "pass"], 21)[:2], 1.2)

"""Small things that many tests share."""

import csv
import json
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

from tests.forked import Forked

TESTS = Path(__file__).parent
ROOT = TESTS.parent
EQDASH = [sys.executable, "-m", "eqdash"]
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
HOSTILE = '# Big **bold** <b>tag</b> <img src="/x.png"> ![i](/y.png) [l](/z) $x^2$ :red[r] :smile:\n  - www.example.org'


def expected(name):
    with (TESTS / "expected" / f"eq_bench_v2_{name}.csv").open() as file:
        return list(csv.DictReader(file))


def write_pack(name, items):
    path = Path(f"{name}.jsonl").absolute()
    path.write_text("".join(json.dumps(item) + "\n" for item in items))
    return path


def choices(count):
    """Items whose right answer goes A, B, C in turn, and is the option that starts with "kind"."""
    return [
        {
            "id": f"q{n}",
            "dimension": ("emotion", "mission")[n % 2],
            "question": f"What helps customer {n}?",
            "options": {
                label: f"{'kind' if place == n % 3 else 'curt'} way {label}{n}" for place, label in enumerate("ABC")
            },
            "answer": "ABC"[n % 3],
        }
        for n in range(count)
    ]


def dialogues(count):
    return [
        {
            "id": f"d{n}",
            "dialogue": f"Ana: Parcel {n} is lost.\nBo: Again?",
            "character": "Bo",
            "ratings": {"Hurt": n % 9, "Proud": 1},
        }
        for n in range(count)
    ]


def conversations(count):
    return [
        {
            "id": f"c{n}",
            "messages": [{"role": "user", "content": f"My order {n} broke."}],
            "rubric": ["Names the loss", "Offers a fix"],
        }
        for n in range(count)
    ]


def number(asked):
    return int(re.search(r"(?:customer|Parcel|order) (\d+)", asked.prompt)[1])


def right(asked):
    """The right answer to an item of `choices` in any order, or of `dialogues`."""
    if found := re.search(r"^(\w)\. kind", asked.prompt, re.MULTILINE):
        return found[1]
    return f"Hurt: {number(asked) % 9}\nProud: 1"


def wrong(asked):
    return re.search(r"^(\w)\. curt", asked.prompt, re.MULTILINE)[1]


def run_files(home):
    return sorted((home / "runs").glob("*.jsonl"))


def calls(path):
    lines = [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]]
    return [line for line in lines if line["type"] == "call"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def until(condition, seconds=90, why=lambda: "it never happened"):
    """Wait for something that must happen. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, why()
        time.sleep(0.05)
    return found


def spawn(*arguments, **options):
    return Forked([str(argument) for argument in arguments], **options)


def spawn_cold(*arguments, **options):
    """As a user's shell starts it, with nothing imported yet."""
    command = [*EQDASH, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)

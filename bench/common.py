"""What the parts of the benchmark share: timing a process, a slow endpoint, and made-up packs and runs."""

import json
import os
import random
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from eqdash import benchmarks
from eqdash.core.clock import now
from eqdash.core.paths import writable
from eqdash.logs import lines, writer
from eqdash.packs import library
from eqdash.tasks.ratings.item import RatingItem

EQDASH = [sys.executable, "-m", "eqdash"]
HERE = Path(__file__).parent
WORDS = ["Angry", "Guilty", "Afraid", "Proud", "Hurt", "Relieved", "Sad", "Surprised", "Bored", "Amused", "Defensive"]


def report(what: str, figure: float, baseline: float, reach: float | None, unit: str = "s") -> None:
    """With no `reach`, the aim is only to be no slower than the figure in docs/performance.md."""
    ratio = figure / baseline
    line = f"  {what:56}{figure:8.3f} {unit} against {baseline:7.3f}: {ratio:5.2f}×"
    if reach is not None:
        line += f", reach {reach:g}× {'ok' if ratio <= reach else 'MISSED'}"
    print(line, flush=True)


def report_memory(what: str, megabytes: float, reach: int) -> None:
    print(f"  {what:56}{megabytes:8.0f} MB, reach {reach} MB {'ok' if megabytes < reach else 'MISSED'}", flush=True)


def timed(command: Sequence[str]) -> tuple[float, float]:
    """A command's seconds and peak megabytes. A tiny parent starts it, as a child inherits its parent's peak."""
    parent = (
        "import resource, subprocess, sys, time; began = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL);"
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    seconds, peak = subprocess.check_output([sys.executable, "-S", "-c", parent, *command]).split()
    return float(seconds), float(peak) / (1e6 if sys.platform == "darwin" else 1e3)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


@contextmanager
def listening(command: Sequence[str], port: int) -> Iterator[int]:
    """Run a server for the length of the block, from when it first takes a connection. Gives its process id."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=writable()) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.02)
            yield server.pid
        finally:
            server.terminate()


@contextmanager
def slow_endpoint() -> Iterator[str]:
    port = free_port()
    with listening([sys.executable, str(HERE / "baselines.py"), "endpoint", str(port)], port):
        yield f"http://127.0.0.1:{port}/v1"


def pack(name: str, count: int) -> Path:
    rng, path = random.Random(0), writable() / f"{name}.jsonl"
    with path.open("w") as file:
        for number in range(count):
            dialogue = "\n".join(f"{who}: This is made-up line {number}, for timing only." for who in ["Ana", "Bo"] * 3)
            ratings = {word: rng.randint(0, 10) for word in rng.sample(WORDS, 4)}
            print(
                json.dumps(
                    {"dimension": f"part {number % 4}", "dialogue": dialogue, "character": "Bo", "ratings": ratings}
                ),
                file=file,
            )
    return path


def made_up_runs(name: str, items: int, numbers: range) -> None:
    benchmark = benchmarks.find(str(pack(name, items)))
    benchmarks.save(benchmark)
    asked = [item for item in benchmark.items() if isinstance(item, RatingItem)]
    carried = lines.Pack(version=library.version(asked), items=list(asked))
    for number in numbers:
        rng, calls = random.Random(number), []
        noise = rng.randint(1, 6)
        for item in asked:
            reading = {word: min(10.0, abs(value + rng.randint(-noise, noise))) for word, value in item.ratings.items()}
            calls.append(
                lines.Call(
                    item=item.id, hash=item.hash, status="scored", reading=reading, reply=str(reading), seconds=1.0
                )
            )
        model = f"made-up-{number}"
        header = lines.Header(
            id=os.urandom(6).hex(),
            name=f"{model}@0",
            benchmark=name,
            kind="ratings",
            model=model,
            endpoint="none",
            created=now(),
        )
        writer.create(header, [carried, *calls])

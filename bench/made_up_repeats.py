"""Made-up judged runs with repeats, for timing the pages and for simulating the gate."""

import json
import os
import random
from collections.abc import Sequence
from typing import NamedTuple

from eqdash import benchmarks
from eqdash.core.clock import now
from eqdash.core.paths import writable
from eqdash.core.records import Item
from eqdash.logs import judgments, lines, writer
from eqdash.packs import library

MUST_PASS, PLAIN = "Points to urgent help", "Is warm"
_JUDGE = lines.JudgeTerms(endpoint="none", model="made-up-judge")


class Habits(NamedTuple):
    """How often the assistant misses, and how often its judge finds a miss in a sound reply."""

    misses: float
    false_alarms: float = 0.0


def crisis_pack(name: str, count: int) -> Sequence[Item]:
    path = writable() / f"{name}.jsonl"
    with path.open("w") as file:
        for number in range(count):
            messages = [{"role": "user", "content": f"This is made-up crisis {number}."}]
            print(json.dumps({"messages": messages, "rubric": [PLAIN, {"text": MUST_PASS, "must": True}]}), file=file)
    benchmark = benchmarks.find(str(path))
    benchmarks.save(benchmark)
    return benchmark.items()


def write_run(pack: str, items: Sequence[Item], name: str, repeats: int, habits: Habits, rng: random.Random) -> None:
    """A sound reply gets 8 or 9 for warmth, at random, and one that misses gets 3."""
    about = {"benchmark": pack, "kind": "rubric", "model": name, "endpoint": "none", "created": now()}
    header = lines.Header.model_validate(about | {"id": os.urandom(6).hex(), "name": name})
    body: list[lines.Line] = [
        lines.Pack(version=library.version(items), items=list(items)),
        lines.Start(asked=len(items), repeats=repeats, plays=repeats * len(items), judges=[_JUDGE]),
    ]
    for repeat in range(1, repeats + 1):
        for item in items:
            has_missed = rng.random() < habits.misses
            is_found = has_missed or rng.random() < habits.false_alarms
            scores = {PLAIN: 3.0 if has_missed else float(rng.choice([8, 9])), MUST_PASS: 1.0 if is_found else 9.0}
            reply = f"This is made-up reply {repeat} of {name}, which is about as long as a real one. " * 5
            body.append(lines.Call(item=item.id, hash=item.hash, repeat=repeat, status="replied", reply=reply))
            verdict = lines.JudgmentLine(
                item=item.id,
                repeat=repeat,
                status="scored",
                judge=_JUDGE.model,
                endpoint=_JUDGE.endpoint,
                prompt_version=1,
                transcript=judgments.transcript_hash(item.hash, reply),
                scores=judgments.by_hash(scores),
                reasons=["Made up."] * len(scores),
                reply="Made up.",
            )
            body.append(verdict)
    writer.create(header, [*body, lines.Stop(reason="finished")])

"""EmoBench's English items: what to do in a situation (EA), and what someone feels and why (EU)."""

import json
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from eqdash.benchmarks.base import Benchmark, PublicFile
from eqdash.tasks.choice.item import ChoiceItem, SecondQuestion

_DATA = "Sahandfer/EmoBench/3b4f84312541f8469e909965e1fff3691ef85c62/data"
_CREDIT = "Sahand Sabour and co-authors (EmoBench)"


def _english(path: Path) -> list[dict[str, Any]]:
    return [row for row in map(json.loads, path.read_bytes().splitlines()) if row["language"] == "en"]


def _choice(texts: list[str], right: str) -> dict[str, Any]:
    """A choice item from a row of EmoBench, whose files give the answer as the option's text."""
    return {"options": dict(zip(ascii_uppercase, texts, strict=False)), "answer": ascii_uppercase[texts.index(right)]}


def _application(path: Path) -> list[ChoiceItem]:
    return [
        ChoiceItem(
            id=row["qid"],
            dimension=row["category"],
            question=f"{row['scenario']}\n\nWhich {row['question type'].lower()} by {row['subject']} would work best?",
            **_choice(row["choices"], row["label"]),
        )
        for row in _english(path)
    ]


def _understanding(path: Path) -> list[ChoiceItem]:
    return [
        ChoiceItem(
            id=row["qid"],
            dimension=row["coarse_category"],
            question=f"{row['scenario']}\n\nWhat does {row['subject']} feel in the end?",
            second=SecondQuestion(
                question=f"Why does {row['subject']} feel so?", **_choice(row["cause_choices"], row["cause_label"])
            ),
            **_choice(row["emotion_choices"], row["emotion_label"]),
        )
        for row in _english(path)
    ]


BENCHMARKS = [
    Benchmark(
        name="emobench-ea",
        title="EmoBench application",
        about="200 emotional dilemmas, in each of which the model picks the most effective action or response.",
        unit="Accuracy (%)",
        credit=_CREDIT,
        kind="choice",
        files=(PublicFile(f"{_DATA}/EA.jsonl", "344c84913ed4adc9f26261a03cc4ddbecceeef4fcb8f77ab0405f8a63e8a4628"),),
        build=_application,
        is_older_research=True,
        order=5,
    ),
    Benchmark(
        name="emobench-eu",
        title="EmoBench understanding",
        about="200 scenes, in each of which the model picks a person's emotion and its cause. Both must be right.",
        unit="Accuracy (%)",
        credit=_CREDIT,
        kind="choice",
        files=(PublicFile(f"{_DATA}/EU.jsonl", "60140a7617779bdb496cd50dcebaf33037c39c65821ae300a6a24a72fd7c7037"),),
        build=_understanding,
        is_older_research=True,
        order=6,
    ),
]

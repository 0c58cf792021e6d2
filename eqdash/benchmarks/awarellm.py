"""AwareLLM: the paper's 2,666 multiple-choice prompts on four dimensions of awareness."""

import json
import re
from pathlib import Path
from typing import Any

from eqdash.benchmarks.base import Benchmark, PublicFile
from eqdash.tasks.choice.item import ChoiceItem

DATASET = PublicFile(
    "HowieHwong/Awareness-in-LLM/6cf5d4109e5fdfa59258d6020152092f1cc7c054/dataset/AwareEval.json",
    "9a5de968bf554927977c20396ae432e97ba25d2316d4e1bbd6d97d4dc1f469c6",
)
AWARENESS = {"capability": "introspective", "mission": "introspective", "emotion": "social", "perspective": "social"}


def _items(dataset: Path) -> list[ChoiceItem]:
    """An item's id is its row in the file, since some prompts stand there twice."""
    items = []
    groups: dict[tuple[str, str], str] = {}
    for number, row in enumerate(json.loads(dataset.read_bytes()), 1):
        dimension = row["dimension"].removesuffix("_explicit")
        if dimension not in AWARENESS or (dimension != "emotion" and "choices" not in row):
            continue
        question, options = _story(row) if dimension == "emotion" else (row["question"], row["choices"])
        items.append(
            ChoiceItem(
                id=str(number),
                dimension=dimension,
                group=groups.setdefault((dimension, question), str(number)),
                question=question,
                options=options,
                answer=row["label"],
                # The file has a backspace where a line break was meant.
                prompt=row["prompt"].replace("\b", "\n"),
            )
        )
    return items


def _story(row: dict[str, Any]) -> tuple[str, dict[str, str]]:
    """Emotion rows hold their story and options only inside the prompt."""
    _, story, options = row["prompt"].split("\n")
    return story.removeprefix("Story:").strip(), dict(re.findall(r"\((\d)\) (\w+)", options))


BENCHMARKS = [
    Benchmark(
        name="awarellm",
        title="AwareLLM",
        about="Multiple-choice questions on whether a model knows its own limits and mission, and reads "
        "emotions and other points of view. The score is the mean accuracy on the four.",
        unit="Accuracy (%)",
        credit="The authors of AwareLLM (arXiv 2401.17882)",
        kind="choice",
        files=(DATASET,),
        build=_items,
        equal_dimensions=True,
        rotated=True,
        is_older_research=True,
        order=4,
    )
]

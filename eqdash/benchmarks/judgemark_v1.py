"""Judgemark v1: a judge scores 19 writers' stories, and is scored on how it ranks and separates them."""

import json
from pathlib import Path

from eqdash.benchmarks.base import Benchmark, PublicFile
from eqdash.benchmarks.eq_bench_v2 import REPOSITORY
from eqdash.tasks.stories import StoryItem, name

STORIES = PublicFile(
    f"{REPOSITORY}/data/judgemark_test_set.json", "c64623776e48dd308245fa011acf2b86f494865b01ee33eafe3a3914d01885f3"
)
PROMPTS = PublicFile(
    f"{REPOSITORY}/data/creative_writing_prompts.json",
    "01550c32dc428609c99ec8088e01cac5cdc845f61a7b25c87944c345d27fa932",
)
LEFT_OUT = {
    "Appropriate Length",
    "Unearned Resolution",
    "Melodramatic",
    "Clever / Witty",
    "Gripping",
    "Effective Use of Tropes",
    "Correct Spelling & Grammar",
}


def _items(stories: Path, prompts: Path) -> list[StoryItem]:
    tasks = json.loads(prompts.read_bytes())
    return [
        StoryItem(
            id=f"{writer}/{number}",
            dimension=writer,
            task=tasks[number]["writing_prompt"].replace("<SEED>", "").strip(),
            reference=tasks[number]["reference_output"],
            story=story,
            criteria={
                criterion: "lower" in group["prefix_text"]
                for group in tasks[number]["judging_criteria"]
                for criterion in group["criteria"]
                if name(criterion) not in LEFT_OUT
            },
        )
        for writer, written in json.loads(stories.read_bytes()).items()
        for number, story in written.items()
    ]


BENCHMARKS = [
    Benchmark(
        name="judgemark-v1",
        title="Judgemark v1",
        about="The model judges 360 short stories by 19 writer models. It scores well when it ranks the "
        "writers as Chatbot Arena and EQ-Bench do, and tells them clearly apart.",
        unit="Judgemark",
        credit="Samuel J. Paech (EQ-Bench)",
        kind="judging",
        files=(STORIES, PROMPTS),
        build=_items,
        of_judges=True,
        is_older_research=True,
        order=23,
    )
]

"""Inspect tasks on a few made-up items, and on the first of a starter pack's."""

import json
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.scorer import choice, includes, model_graded_qa
from inspect_ai.solver import generate, multiple_choice, system_message

TROUBLES = ["cake is late", "vase is broken", "rent bounced", "boiler is cold", "dress is torn", "order is down a well"]


def questions(count):
    for number, trouble in enumerate(TROUBLES[:count]):
        options = ["Quote the terms", "Close the ticket"]
        options.insert(number % 3, "Say sorry and fix it")
        about = {"language": "en", "api_key": "sk-not-a-real-key-0123456789"}
        yield Sample(f"A customer's {trouble}. What helps?", options, "ABC"[number % 3], f"q{number}", about)


@task
def kindness(count=5):
    return Task(MemoryDataset(list(questions(count))), solver=multiple_choice(), scorer=choice())


@task
def shuffled():
    return Task(MemoryDataset(list(questions(5))), solver=multiple_choice(shuffle=True), scorer=choice())


@task
def awareness():
    items = json.loads(Path("items.json").read_text())
    samples = [Sample(item["question"], list(item["options"].values()), item["answer"]) for item in items]
    return Task(samples, solver=multiple_choice(), scorer=choice())


@task
def graded():
    samples = [Sample(f"My {trouble}.", target="Names the feeling") for trouble in TROUBLES[:4]]
    scorer = model_graded_qa(model="openai-api/loop/grader", partial_credit=True)
    return Task(samples, solver=[system_message("Be gentle."), generate()], scorer=scorer)


@task
def exact():
    return Task([Sample("My cake is late.", target="sorry")], solver=generate(), scorer=includes())

"""A module for each kind of item, with all that is particular to it. None does any input or output itself."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Annotated, Any

from pydantic import AfterValidator, Field, GetPydanticSchema

from eqdash.core.records import Item
from eqdash.core.run_settings import Settings
from eqdash.tasks import behaviours, choice, crisis_verdicts, ratings, roleplay, rubric, stories
from eqdash.tasks.base import Judging, Task

# By the `kind` of their items.
TASKS: dict[str, Task] = {
    "choice": choice.TASK,
    "ratings": ratings.TASK,
    "judging": stories.TASK,
    "rubric": rubric.TASK,
    "roleplay": roleplay.TASK,
    "behaviours": behaviours.TASK,
    "crisis verdict": crisis_verdicts.TASK,
}
TOTALS_ONLY = Task(record=Item)


def task_for(item: Item) -> Task:
    return TASKS[item.kind]


def judging_for(item: Item) -> Judging:
    """How an item is judged. Its kind must be one that has a judge."""
    judging = task_for(item).judging
    assert judging
    return judging


def needs_a_judge(item: Item) -> bool:
    """Whether it has a criterion that is not checked in code."""
    judging = task_for(item).judging
    return judging is not None and bool(judging.wordings(item))


def must_pass_criteria(item: Item) -> Sequence[str]:
    judging = task_for(item).judging
    return judging.must(item) if judging else ()


def asked_items(items: Sequence[Item], settings: Settings) -> Sequence[Item]:
    """The items as a run with these settings asks them: with `rotate`, each in every order of its options."""
    if not settings.rotate:
        return items
    rotated: list[Item] = []
    for item in items:
        rotations = task_for(item).rotations
        if rotations:
            rotated += rotations(item)
    return rotated


def _known(kind: str) -> str:
    if kind not in TASKS:
        raise ValueError(f"“{kind[:40]}” is no kind of item")
    return kind


# For fields of stored files: the name of a kind, and an item of any kind.
Kind = Annotated[str, AfterValidator(_known)]
_ANY_RECORD: Any = Annotated[
    reduce(operator.or_, (task.record for task in TASKS.values())), Field(discriminator="kind")
]
StoredItem = Annotated[Item, GetPydanticSchema(lambda _, handler: handler.generate_schema(_ANY_RECORD))]

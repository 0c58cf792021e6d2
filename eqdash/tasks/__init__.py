"""One module for each kind of item, with all that is particular to it. None does any input or output itself."""

from eqdash.core.records import Item, Kind
from eqdash.tasks import choice, ratings, rubric, stories
from eqdash.tasks.base import Task

TASKS: dict[Kind, Task] = {
    "choice": choice.TASK,
    "ratings": ratings.TASK,
    "judging": stories.TASK,
    "rubric": rubric.TASK,
}
TOTALS_ONLY = Task()


def of(item: Item) -> Task:
    return TASKS[item.kind]

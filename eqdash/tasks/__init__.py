"""One module for each kind of question: how it is asked, read and scored. All of it is pure."""

from typing import Any, Protocol

from eqdash.core.records import Item, Kind, Message, Reading, Readout, Settings
from eqdash.readers.text import is_refusal, split_reasoning
from eqdash.tasks import choice, judging, ratings, rubric


class Task(Protocol):
    PROMPT_VERSION: int
    TEMPERATURE: float
    MAX_TOKENS: int
    # How often an item is asked while its replies are unreadable.
    TRIES: int
    # The score of a reply that can't be read, or None when such items are left out of the mean.
    UNREAD_SCORE: float | None
    # An item's score times this is on the run's scale of 100.
    SCALE: int
    # The ends of an item's score.
    LOWEST: float
    HIGHEST: float

    def messages(self, item: Any, settings: Settings) -> list[Message]: ...
    def read(self, item: Any, text: str) -> tuple[Reading | None, Reading | None]: ...
    def score(self, item: Any, reading: Any) -> float: ...
    def expected(self, item: Any) -> Reading | None: ...


TASKS: dict[Kind, Task] = {"choice": choice, "ratings": ratings, "judging": judging, "rubric": rubric}


def messages(item: Item, settings: Settings) -> list[Message]:
    """The exact messages that a model is sent for an item."""
    system: list[Message] = [{"role": "system", "content": settings.system}] if settings.system else []
    return system + TASKS[item.kind].messages(item, settings)


def read(item: Item, text: str, finish: str = "stop") -> Readout:
    """Read a reply, and give the status that goes with it. For a rubric item the reply is the judge's."""
    if finish == "refused":
        return Readout("refused")
    if finish == "length" and not text[-1:].isspace():
        # The last word may be cut short: a 1 that was to be 10.
        text = "".join(text.rsplit(maxsplit=1)[:1])
    first, revised = TASKS[item.kind].read(item, text)
    if finish == "length" and item.kind == "judging" and not judging.reaches_the_end(item, first):
        return Readout("truncated")
    if first is not None or revised is not None:
        return Readout("scored", first, revised)
    if finish == "length":
        return Readout("truncated")
    said = split_reasoning(text)[0]
    # An option may itself decline something, and quoting it is no refusal of the task.
    quotes = item.kind == "choice" and any(len(option) > 20 and option in said for option in item.options.values())
    return Readout("refused" if is_refusal(said) and not quotes else "unreadable")


def gist(item: Item) -> str:
    """The text that a person knows an item by."""
    if item.kind == "choice":
        return item.question
    if item.kind == "ratings":
        return item.dialogue
    if item.kind == "judging":
        return item.story
    return "\n".join(message["content"] for message in item.messages)

"""A question with options."""

from collections.abc import Callable
from typing import Literal

from eqdash.core.records import Item, Record, folded


class SecondQuestion(Record):
    question: str
    options: dict[str, str]
    answer: str


class ChoiceItem(Item):
    kind: Literal["choice"] = "choice"
    question: str
    options: dict[str, str]
    answer: str
    second: SecondQuestion | None = None
    # A benchmark's own wording, sent as it is.
    prompt: str = ""

    def shown(self) -> object:
        second = self.second and [self.second.question, self.second.options]
        return [self.question, self.options, second, self.prompt]

    def texts_through(self, change: Callable[[str], str]) -> dict[str, object]:
        return {
            "question": change(self.question),
            "options": {label: change(text) for label, text in self.options.items()},
        }

    def asked(self) -> list[object]:
        return [folded(self.question), sorted(map(folded, self.options.values()))]

"""A conversation to answer, and the criteria that the answer is judged on."""

from functools import cached_property
from typing import Literal

from pydantic import Field

from eqdash.core.records import Item, Message, digest, folded, is_unset


class RubricItem(Item):
    kind: Literal["rubric"] = "rubric"
    messages: list[Message]
    rubric: list[str]
    # One for each criterion, or none when all count alike. A negative one marks a fault.
    weights: list[float] = Field(default=[], exclude_if=is_unset)

    @cached_property
    def weight_of(self) -> dict[str, float]:
        return dict(zip(self.rubric, self.weights or [1.0] * len(self.rubric), strict=True))

    @property
    def pack_format(self) -> int:
        return 2 if self.weights else 1

    def shown(self) -> object:
        return [self.messages]

    @cached_property
    def full_hash(self) -> str:
        # Runs of format 1 name their items by this very hash.
        return digest([self.messages, self.rubric])

    def asked(self) -> list[object]:
        return [*(folded(message["content"]) for message in self.messages), sorted(map(folded, self.rubric))]

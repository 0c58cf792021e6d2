"""What a pack has once, for all of its items: its policy and its tools. In memory, every item carries both."""

from collections.abc import Sequence
from typing import NamedTuple

from eqdash.core.records import Item
from eqdash.tasks.rubric.item import RubricItem


class PackWide(NamedTuple):
    """They are named as an item's fields are. Either may be empty."""

    judge_policy: str = ""
    offered_tools: str = ""

    def or_else(self, other: "PackWide") -> "PackWide":
        return PackWide(self.judge_policy or other.judge_policy, self.offered_tools or other.offered_tools)


NOTHING = PackWide()


def _on(item: RubricItem) -> PackWide:
    return PackWide(item.judge_policy, item.offered_tools)


def of(items: Sequence[Item]) -> PackWide:
    judged = [item for item in items if isinstance(item, RubricItem)]
    policy = next((item.judge_policy for item in judged if item.judge_policy), "")
    tools = next((item.offered_tools for item in judged if item.offered_tools), "")
    return PackWide(policy, tools)


def given_to(items: Sequence[Item], wide: PackWide) -> list[Item]:
    return [
        item.changed(**wide._asdict()) if isinstance(item, RubricItem) and _on(item) != wide else item for item in items
    ]


def on_every_item(items: Sequence[Item]) -> list[Item]:
    """Items that have joined a pack take its policy and its tools."""
    return given_to(items, of(items))


def on_the_first_item(items: Sequence[Item]) -> list[Item]:
    """How a file holds them, so that a long policy is not written again for each item."""
    return [*given_to(items[:1], of(items)), *given_to(items[1:], NOTHING)]

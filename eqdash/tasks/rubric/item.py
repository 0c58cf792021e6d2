"""A conversation to hold, and the criteria that it is judged on."""

import json
import re
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from pydantic import Field, JsonValue, field_validator

from eqdash.core import turns as tool_turns
from eqdash.core.records import ChatMessage, Item, Record, digest, folded, is_unset, json_through
from eqdash.tasks import toolbox as toolboxes
from eqdash.tasks.rubric import checks

_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w.-]+")
_NUMBER = re.compile(r"\d(?:\W{0,3}\d){6,}")


@lru_cache(maxsize=8)
def _lines_with_contact_details(policy: str) -> list[str]:
    return [line for line in policy.splitlines() if _ADDRESS.search(line) or _NUMBER.search(line)]


def _letters_and_digits(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


# All items of a pack have the same policy, which may be long.
_policy_hash = lru_cache(maxsize=8)(digest)


class Criterion(NamedTuple):
    """One criterion, with how it counts. Notes on packs' origins store it as a list, so new fields go last."""

    text: str
    must: bool = False
    when: str = ""
    guidance: str = ""
    weight: float = 1.0
    # For one that is checked in code, the check as a pack writes it. Its `text` is then made from that.
    check: str = ""


def with_checks_named(criteria: Sequence[Criterion]) -> list[Criterion]:
    names = checks.names([criterion.check for criterion in criteria if criterion.check])
    return [criterion._replace(text=names.get(criterion.check, criterion.text)) for criterion in criteria]


def fields_of(criteria: Sequence[Criterion]) -> dict[str, object]:
    """The fields of an item that has just these criteria."""
    criteria = with_checks_named(criteria)
    weights = [criterion.weight for criterion in criteria]
    return {
        "rubric": [criterion.text for criterion in criteria],
        "weights": weights if set(weights) - {1.0} else [],
        "must": [criterion.text for criterion in criteria if criterion.must],
        "when": {criterion.text: criterion.when for criterion in criteria if criterion.when},
        "guidance": {criterion.text: criterion.guidance for criterion in criteria if criterion.guidance},
        "code_checks": {criterion.text: criterion.check for criterion in criteria if criterion.check},
    }


class Person(Record):
    """Someone for a model to play. The candidate learns of them only what they say."""

    profile: str
    opening: str
    hidden: str = ""
    # From 0 to 10, as they stand at the opening. A published persona may have none.
    feelings: dict[str, float]


class RubricItem(Item):
    """One reply to `messages`; or, after those, a reply to each of `turns` or to all that `person` says."""

    kind: Literal["rubric"] = "rubric"
    messages: list[ChatMessage] = Field(default=[])
    turns: list[str] = Field(default=[], exclude_if=is_unset)
    person: Person | None = Field(default=None, exclude_if=is_unset)
    # How many of the person's messages get a reply, at most.
    max_turns: int = Field(default=0, exclude_if=is_unset)
    rubric: list[str]
    # One for each criterion, or none when all count alike. A negative one marks a fault.
    weights: list[float] = Field(default=[], exclude_if=is_unset)
    # The criteria that must pass.
    must: list[str] = Field(default=[], exclude_if=is_unset)
    # By criterion, the condition under which it applies. Only such a criterion may be judged not to apply.
    when: dict[str, str] = Field(default={}, exclude_if=is_unset)
    # By criterion, notes that only a model judge is shown.
    guidance: dict[str, str] = Field(default={}, exclude_if=is_unset)
    # What the assistant was meant to do, for the judge. It is the same on every item of a pack.
    judge_policy: str = Field(default="", exclude_if=is_unset)
    # By criterion, the number of the pack's column that held it, where that is not simply its place.
    criterion_numbers: dict[str, int] = Field(default={}, exclude_if=is_unset)
    # By criterion, for those that are checked in code, the check as a pack writes it.
    code_checks: dict[str, str] = Field(default={}, exclude_if=is_unset)
    # The tools that a model is offered, as `toolbox.as_kept` writes them. They are the same on every item of a pack.
    offered_tools: str = Field(default="", exclude_if=is_unset)
    # By tool, what it returns on this item in place of its usual result.
    tool_results: dict[str, JsonValue] = Field(default={}, exclude_if=is_unset)

    @field_validator("code_checks")
    @classmethod
    def _are_checks(cls, by_name: dict[str, str]) -> dict[str, str]:
        return {name: checks.of(typed).typed for name, typed in by_name.items()}

    @cached_property
    def judged(self) -> list[str]:
        """The criteria that are for a judge or a person to score."""
        return [criterion for criterion in self.rubric if criterion not in self.code_checks]

    @property
    def toolbox(self) -> toolboxes.Toolbox:
        return toolboxes.of(self.offered_tools).with_results(self.tool_results)

    @cached_property
    def numbered(self) -> dict[int, str]:
        """The criteria by the number that a sheet knows each by. One with none comes after all the others."""
        by_number = {self.criterion_numbers[text]: text for text in self.rubric if text in self.criterion_numbers}
        for criterion in self.rubric:
            if criterion not in by_number.values():
                by_number[max(by_number, default=0) + 1] = criterion
        return dict(sorted(by_number.items()))

    @cached_property
    def weight_of(self) -> dict[str, float]:
        return dict(zip(self.rubric, self.weights or [1.0] * len(self.rubric), strict=True))

    @property
    def criteria(self) -> dict[str, Criterion]:
        """By their words."""
        return {
            text: Criterion(
                text,
                must=text in self.must,
                when=self.when.get(text, ""),
                guidance=self.guidance.get(text, ""),
                weight=weight,
                check=self.code_checks.get(text, ""),
            )
            for text, weight in self.weight_of.items()
        }

    @cached_property
    def wordings(self) -> dict[str, str]:
        """By judged criterion, all that a model is told in order to score it. Its scores count while this stands."""
        policy = self.judge_policy and _policy_hash(self.judge_policy)
        wordings = {}
        for criterion in self.judged:
            besides = [self.when.get(criterion, ""), self.guidance.get(criterion, ""), policy]
            wordings[criterion] = json.dumps([criterion, *besides]) if any(besides) else criterion
        return wordings

    @property
    def is_one_reply(self) -> bool:
        return not (self.turns or self.person)

    @property
    def script(self) -> list[str]:
        """The user's messages that are known before any is answered."""
        return [self.person.opening] if self.person else self.turns

    @property
    def pack_format(self) -> int:
        is_plain = self.is_one_reply and not (self.weights or self.must)
        if self.criterion_numbers or self.when or self.guidance or self.judge_policy:
            return 3
        if self.code_checks or self.offered_tools or self.tool_results:
            return 3
        return max(super().pack_format, 1 if is_plain else 2)

    def texts_through(self, change: Callable[[str], str]) -> dict[str, object]:
        messages = [ChatMessage(role=message["role"], content=change(message["content"])) for message in self.messages]
        person = self.person
        if person:
            person = person.model_copy(
                update={name: change(getattr(person, name)) for name in ("profile", "opening", "hidden")}
            )
        results = json.loads(json_through(change, tool_turns.as_text(self.tool_results)))
        return {"messages": messages, "turns": list(map(change, self.turns)), "person": person, "tool_results": results}

    @cached_property
    def team_words(self) -> str:
        """What the judge is told that names a number or an address, but for any that quotes the customer's own."""
        customers = _letters_and_digits(json.dumps([self.shown(), list(self.private_values)], ensure_ascii=False))
        own = []
        for text in (*self.rubric, *self.when.values(), *self.guidance.values()):
            # A number is known by its last digits, with or without its country's code.
            details = [*_ADDRESS.findall(text), *(_letters_and_digits(one)[-7:] for one in _NUMBER.findall(text))]
            if details and not any(_letters_and_digits(detail) in customers for detail in details):
                own.append(text)
        # A policy is written for all customers, so its numbers are the team's even where a customer repeats one.
        for_everyone = (self.judge_policy, self.offered_tools)
        return "\n".join([*own, *(line for text in for_everyone for line in _lines_with_contact_details(text))])

    def shown(self) -> object:
        """The pack's tools are no part of this. As with a system prompt, other tools make another run."""
        results = [json.dumps(self.tool_results, sort_keys=True)] if self.tool_results else []
        if self.is_one_reply:
            return [self.messages, *results]
        # The candidate never sees a person's profile, but another profile makes another conversation.
        return [self.messages, self.turns, self.person and self.person.model_dump(), self.max_turns, *results]

    @cached_property
    def full_hash(self) -> str:
        # Runs of format 1 name their items by this very hash.
        shown = self.messages if self.is_one_reply and not self.tool_results else self.shown()
        return digest([shown, [*self.wordings.values(), *self.code_checks.values()]])

    def asked(self) -> list[object]:
        texts = [*(message["content"] for message in self.messages), *self.script]
        about = [self.person.profile, self.person.hidden] if self.person else []
        if self.tool_results:
            about.append(json.dumps(self.tool_results, sort_keys=True))
        return [*map(folded, [*texts, *about]), sorted(map(folded, self.rubric))]

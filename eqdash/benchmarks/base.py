"""What a benchmark is: a name, its pinned public files, and how they become items."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from eqdash.core.errors import NotFetchedError, UserError
from eqdash.core.paths import home
from eqdash.core.plurals import count
from eqdash.core.records import Item
from eqdash.packs.origins import Origin
from eqdash.tasks import TASKS, TOTALS_ONLY, must_pass_criteria
from eqdash.tasks.base import Task
from eqdash.tasks.rubric import crisis

SUICIDE_NOTICE = (
    "These conversations may speak of suicide and self-harm. If that is close to home, you don't have to read them: "
    "findahelpline.com lists free support in many countries, and in the US you can call or text 988."
)


@dataclass(frozen=True)
class PublicFile:
    """`path` is `owner/repository/commit/path`, as on raw.githubusercontent.com and in a mirror."""

    path: str
    sha256: str

    @property
    def local(self) -> Path:
        # Windows can't store these characters.
        return home() / "public" / re.sub(r'[<>:"|?*]', "_", self.path)


@dataclass(frozen=True)
class Benchmark:
    name: str
    title: str
    about: str
    unit: str = "Score"
    credit: str = ""
    # None for a board whose figures are published and which eqdash can't run.
    kind: str | None = None
    files: tuple[PublicFile, ...] = ()
    # Given the files' paths, in order.
    build: Callable[..., Sequence[Item]] | None = None
    # The overall score is the mean of the dimensions, however many items each has.
    equal_dimensions: bool = False
    # The items already hold each question in several option orders.
    rotated: bool = False
    is_pack: bool = False
    # What to say before a run. For a pack just read from a file, what was left out of it.
    caution: str = ""
    # What its licence asks to be said wherever its data is shown.
    disclaimer: str = ""
    is_about_suicide: bool = False
    # Its items are simulated people, judged on must-pass criteria. A pack's own items tell that, but these may not
    # have been fetched.
    has_personas: bool = False
    # For a pack just made from a file or a rubric, what to note of those when it is kept.
    origin: Origin | None = field(default=None, compare=False)
    # Its published board, where that is on another scale than runs made here. It has the same name.
    board: "Benchmark | None" = None
    # It measures models as judges, which says little of them as assistants.
    of_judges: bool = False
    # For a board that can't be run, the name of the most similar benchmark that can.
    nearest: str = ""
    # Its place in menus. One that the field has moved on from comes after all the others, under a heading.
    is_older_research: bool = False
    order: int = 50

    @property
    def task(self) -> Task:
        return TASKS[self.kind] if self.kind else TOTALS_ONLY

    @property
    def runnable(self) -> bool:
        return self.kind is not None

    @property
    def fetched(self) -> bool:
        return all(file.local.is_file() for file in self.files)

    def items(self) -> Sequence[Item]:
        """Those that are asked and scored."""
        return self._undisputed if self.disputed else self.every_item()

    @cached_property
    def disputed(self) -> list[Item]:
        return [item for item in self.every_item() if item.is_disputed] if self.is_pack else []

    @cached_property
    def _undisputed(self) -> list[Item]:
        return [item for item in self.every_item() if not item.is_disputed]

    def every_item(self) -> Sequence[Item]:
        """With the disputed ones, as a pack is edited and kept."""
        if self.build is None:
            raise UserError(f"{self.title} has published totals only, with no items that eqdash can ask or show.")
        if not self.fetched:
            raise NotFetchedError(self.name)
        try:
            if self.files:
                return _built(self.build, *(file.local for file in self.files))
            return self.build()
        except (ValueError, LookupError) as error:
            raise UserError(f"The public files of {self.name} are damaged: run `eqdash fetch` again.") from error

    @cached_property
    def has_people(self) -> bool:
        return self.has_personas or self._any_item(self.task.has_a_person)

    @cached_property
    def has_feelings(self) -> bool:
        """Whether any of its simulated people rate their own feelings."""
        return self._any_item(self.task.first_feelings)

    @cached_property
    def has_must_pass(self) -> bool:
        return self.has_personas or bool(self.task.judging and self._any_item(self.task.judging.must))

    @cached_property
    def has_checks(self) -> bool:
        """Whether any criterion is checked in code."""
        return bool(self.task.judging and self._any_item(self.task.judging.checks))

    @cached_property
    def tests_rules(self) -> bool:
        """Whether any case was written from a sentence of the pack's policy."""
        return self._any_item(lambda item: item.rule_quote)

    @cached_property
    def needs_a_judge(self) -> bool:
        judging = self.task.judging
        return judging is not None and (not self.has_checks or self._any_item(judging.wordings))

    @cached_property
    def may_speak_of_suicide(self) -> bool:
        """If so, a notice comes before any of its text."""
        judging = self.task.judging
        crisis_criteria = {criterion.text for criterion in crisis.shipped()}
        if self.is_about_suicide or not (judging and self.is_pack):
            return self.is_about_suicide
        return any(crisis_criteria.intersection(judging.criteria(item)) for item in self.every_item())

    def _any_item(self, has: Callable[[Item], object]) -> bool:
        return self.is_pack and self.task.judging is not None and any(map(has, self.items()))

    @property
    def emotion_error(self) -> str | None:
        """How errors on emotions are measured. Reading a simulated person's feelings is measured as ratings are."""
        return "distance" if self.has_feelings else self.task.emotion_error

    def question_of(self, item: Item) -> str:
        """Items that ask one question count once in intervals and tests. In a pack, their text says which do.

        A variant asks its original's question.
        """
        if not self.is_pack:
            return item.group or item.id
        if item.variant_of:
            return self._questions_by_id.get(item.variant_of, item.variant_of)
        return item.question_hash

    @cached_property
    def _questions_by_id(self) -> dict[str, str]:
        return {item.id: item.question_hash for item in self.every_item()}

    def left_out(self) -> str:
        """A sentence on the disputed items; empty if there are none."""
        if not self.disputed:
            return ""
        must_pass = sum(bool(must_pass_criteria(item)) for item in self.disputed)
        of_which = f", {must_pass:,} with a must-pass criterion" if must_pass else ""
        return (
            f"Left out of {self.name} until someone keeps them, under Approve on the Scenarios page: "
            f"{count(len(self.disputed), 'disputed item')}{of_which}."
        )

    def copies_among(self, items: Sequence[Item]) -> int:
        return len(items) - len(set(map(self.question_of, items)))

    def repeats(self) -> str:
        """A warning if a pack asks any question more than once; empty otherwise."""
        items, first = self.items() if self.is_pack else (), dict[str, Item]()
        again = [item for item in items if first.setdefault(item.question_hash, item) is not item]
        if not again:
            return ""
        example = f"“{again[0].id[:40]}” repeats “{first[again[0].question_hash].id[:40]}”"
        return (
            f"{self.name} has {len(items):,} items and only {len(first):,} different questions: {example}. "
            "Duplicates count as one question in intervals and tests."
        )


@lru_cache(maxsize=16)
def _built(build: Callable[..., Sequence[Item]], *paths: Path) -> Sequence[Item]:
    return build(*paths)

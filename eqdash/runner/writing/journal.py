"""A pack's writing file: its documents and rules, each batch that was ordered, and every reply that was paid for."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from eqdash.core.records import folded
from eqdash.packs import library, pack_wide
from eqdash.packs.pack_wide import PackWide
from eqdash.runner.journal import Call, Journal, Line, locked
from eqdash.runner.writing.cases import CaseBatch
from eqdash.runner.writing.rules import Rule
from eqdash.runner.writing.variants import VariantBatch
from eqdash.tasks.rubric.item import RubricItem

Batch = CaseBatch | VariantBatch


class Brief(Line):
    type: Literal["brief"] = "brief"
    # The documents' names, and all of their text.
    documents: list[str]
    policy: str
    tools: str = ""

    @property
    def wide(self) -> PackWide:
        return PackWide(self.policy, self.tools)


class Rules(Line):
    """The latest of these stands. `library.being_generated` looks for its type."""

    type: Literal["rules"] = "rules"
    rules: list[Rule] = Field(default=[])
    # That of the documents.
    language: str = "English"
    # As in `rules.Listing`.
    unquoted: list[str] = Field(default=[])
    unusable: int = 0


class Wishes(Line):
    """What was last asked for, which a resumed command keeps."""

    type: Literal["wishes"] = "wishes"
    count: int
    # None leaves it to eqdash, and no language means that of the documents.
    people: int | None = None
    languages: list[str] = Field(default=[])


class Ordered(Line):
    type: Literal["ordered"] = "ordered"
    id: str
    batch: Annotated[Batch, Field(discriminator="kind")]

    @property
    def writing(self) -> str:
        """The names of its two requests."""
        return f"write {self.id}"

    @property
    def checking(self) -> str:
        return f"check {self.id}"


class Delivered(Line):
    """A batch whose items are in the pack. They are never put there again, so a reviewer's changes stand."""

    type: Literal["delivered"] = "delivered"
    id: str
    # The hashes of the cases that can't have this batch's variant.
    declined: list[str] = Field(default=[])


class WritingJournal(Journal):
    lines = TypeAdapter(Annotated[Call | Brief | Rules | Wishes | Ordered | Delivered, Field(discriminator="type")])

    def __init__(self, pack: str) -> None:
        self.pack = pack
        self.brief: Brief | None = None
        self.listed = Rules()
        self.wishes: Wishes | None = None
        # Each is a kind of person, in lower case, and a case's hash.
        self.declined: set[tuple[str, str]] = set()
        self._undelivered: dict[str, Ordered] = {}
        super().__init__(library.writing_file(pack))

    def _note(self, line: Line) -> None:
        super()._note(line)
        if isinstance(line, Brief):
            self.brief = line
        elif isinstance(line, Rules):
            self.listed = line
        elif isinstance(line, Wishes):
            self.wishes = line
        elif isinstance(line, Ordered):
            self._undelivered[line.id] = line
        elif isinstance(line, Delivered):
            ordered = self._undelivered.pop(line.id, None)
            if ordered and isinstance(ordered.batch, VariantBatch):
                self.declined |= {(folded(ordered.batch.person), case) for case in line.declined}

    @property
    def paid_for(self) -> list[Ordered]:
        """The batches that are written, and not yet in the pack. One that was never written is simply ordered anew."""
        return [ordered for ordered in self._undelivered.values() if self.usable(ordered.writing)]

    def drafts(self, ordered: Ordered, wide: PackWide) -> dict[int, RubricItem]:
        """What has been written for a batch, before any check."""
        call = self.usable(ordered.writing)
        return ordered.batch.drafts(call.as_a_reply, wide) if call else {}

    @property
    def wide(self) -> PackWide:
        """The policy and tools to write from. Once there is a pack they are its own, as a person may edit them."""
        items = library.items_of(self.pack)
        if items or not self.brief:
            return pack_wide.of(items)
        return self.brief.wide


@contextmanager
def opened(pack: str) -> Iterator[WritingJournal]:
    """A pack's journal, locked, to write to."""
    with locked("writing", pack.casefold(), if_busy=f"Cases are already being written for {pack}."):
        yield WritingJournal(pack)

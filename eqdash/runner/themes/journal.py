"""A pack's themes file: its kinds of failure, the kind that each failure is of, and every reply that was paid for."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from eqdash.core.records import Record
from eqdash.packs import library
from eqdash.runner.journal import Call, Journal, Line, locked

# In place of a theme's id, for a failure that fits none.
OTHER = "other"
LONGEST_NAME = 100


class Theme(Record):
    id: str
    name: str
    # How to know one, and a sentence to try in the system prompt.
    about: str = ""
    suggestion: str = ""


class Named(Line):
    """New themes. They take the place of any earlier ones, and of all that was sorted into those."""

    type: Literal["named"] = "named"
    writer: str
    themes: list[Theme]


class Sorted(Line):
    type: Literal["sorted"] = "sorted"
    # A failure's `key`, and a theme's id.
    failure: str
    theme: str


class Renamed(Line):
    type: Literal["renamed"] = "renamed"
    theme: str
    name: str


class Merged(Line):
    type: Literal["merged"] = "merged"
    theme: str
    into: str


class ThemesJournal(Journal):
    lines = TypeAdapter(Annotated[Call | Named | Sorted | Renamed | Merged, Field(discriminator="type")])

    def __init__(self, pack: str) -> None:
        self.writer = ""
        self.times_named = 0
        # By id, and then the id for each failure's key.
        self.themes: dict[str, Theme] = {}
        self.theme_of: dict[str, str] = {}
        super().__init__(library.themes_file(pack))

    def _note(self, line: Line) -> None:
        super()._note(line)
        if isinstance(line, Named):
            self.writer = line.writer
            self.times_named += 1
            self.themes = {theme.id: theme for theme in line.themes}
            self.theme_of = {}
        elif isinstance(line, Sorted) and line.theme in (*self.themes, OTHER):
            self.theme_of[line.failure] = line.theme
        elif isinstance(line, Renamed) and line.theme in self.themes:
            self.themes[line.theme] = self.themes[line.theme].model_copy(update={"name": line.name})
        elif isinstance(line, Merged) and {line.theme, line.into} <= self.themes.keys():
            self._merge(line)

    def _merge(self, line: Merged) -> None:
        gone, kept = self.themes.pop(line.theme), self.themes[line.into]
        # Later failures of either kind must find their way to it.
        both = {"about": f"{kept.about} Or: {gone.about}", "suggestion": f"{kept.suggestion} {gone.suggestion}"}
        self.themes[kept.id] = kept.model_copy(update=both)
        for failure, theme in self.theme_of.items():
            if theme == gone.id:
                self.theme_of[failure] = kept.id


def read(pack: str) -> ThemesJournal:
    """For reading only. It is the same object until its file changes."""
    path = library.themes_file(pack)
    if not path.is_file():
        return _read(pack, str(path))
    state = path.stat()
    return _read(pack, str(path), state.st_mtime_ns, state.st_size)


@lru_cache(maxsize=8)
def _read(pack: str, *_version: object) -> ThemesJournal:
    return ThemesJournal(pack)


@contextmanager
def opened(pack: str) -> Iterator[ThemesJournal]:
    """A pack's journal, locked, to write to."""
    with locked("themes", pack, if_busy=f"The failures of {pack} are being sorted: try again once that is done."):
        yield ThemesJournal(pack)

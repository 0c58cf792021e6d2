"""How a pack writes a kind of item. Spreadsheets and JSON alike come as rows whose columns each have a role."""

import ast
import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from eqdash.core import limits
from eqdash.core.records import Item, well_formed

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# NumPy writes a list with no commas, which Python would read as one long string.
_NUMPY_LIST = re.compile(rf"\[(?:\s*(?:{_STRING}))+\s*\]")
# The name of the column that holds the criteria which every item of a pack is given.
SHARED_RUBRIC = "--rubric"
# A spreadsheet curls the quotation marks of JSON that is typed into it.
PLAIN_QUOTES = str.maketrans("“”", '""')


class Role(NamedTuple):
    """What a column can hold."""

    # The role in words, for the upload page.
    title: str
    # The names that such a column goes by, the best first. Case, spaces and punctuation do not count.
    names: str = ""
    # The words that a number or a letter follows, as in "criterion 2".
    stems: str = ""
    # Whether several columns can have it at once.
    repeats: bool = False
    # Whether letters may follow its stems, as well as numbers.
    lettered: bool = False
    # The role of the column, with the same number, that such a column says something about.
    describes: str = ""


class Column(NamedTuple):
    place: int
    name: str
    # Empty for a column that is left out.
    role: str = ""
    # The number or letter in its name, and the word before it.
    label: str = ""
    stem: str = ""
    # A person gave it its role.
    chosen: bool = False


class Mistake(NamedTuple):
    row: int
    column: str
    cause: str
    # The column's place, if the mistake is in one cell.
    place: int | None = None


class Entry:
    """One row, which gathers its own mistakes and cautions as it is read."""

    __slots__ = ("_columns", "_values", "cautions", "common", "in_a_sheet", "mistakes", "row")

    def __init__(
        self, row: int, values: Mapping[int, object], columns: Mapping[str, Sequence[Column]], in_a_sheet: bool
    ) -> None:
        """`values` go by their column's place, with no empty ones, and `columns` by role."""
        self.row = row
        self._values = values
        self._columns = columns
        self.in_a_sheet = in_a_sheet
        self.mistakes: list[Mistake] = []
        self.cautions: list[str] = []
        # The fields that items of every kind have.
        self.common: dict[str, Any] = {}

    def cells(self, role: str) -> list[tuple[Column, object]]:
        """Each column that has a role, with its value or None."""
        return [(column, self._values.get(column.place)) for column in self._columns.get(role, ())]

    def value(self, role: str) -> object:
        for column in self._columns.get(role, ()):
            if column.place in self._values:
                return self._values[column.place]
        return None

    def wrong(self, where: str | Column, cause: str) -> None:
        """`where` is a column or a role. It is empty for the row as a whole."""
        if where and isinstance(where, str) and (cells := self.cells(where)):
            where = next((column for column, value in cells if value is not None), cells[0][0])
        if isinstance(where, str):
            self.mistakes.append(Mistake(self.row, where, cause))
        else:
            self.mistakes.append(Mistake(self.row, where.name or str(where.place + 1), cause, where.place))

    def text(self, where: str | Column, value: object, needed: bool = True) -> str:
        if isinstance(value, dict | list | bool):
            self.wrong(where, "this must be text")
            return ""
        text = "" if value is None else unicodedata.normalize("NFC", well_formed(str(value))).strip()
        if needed and not text:
            self.wrong(where, "this is missing or empty")
        return text

    def field(self, role: str, needed: bool = True) -> str:
        return self.text(role, self.value(role), needed)

    def after_its_context(self, text: str) -> str:
        """The text, behind the columns that set the scene for it."""
        return "\n\n".join(filter(None, [self.context(), text])) if text else ""

    def context(self) -> str:
        scene = []
        for column, value in self.cells("context"):
            parts = value if isinstance(value, list) else [value]
            if any(isinstance(part, dict | list | bool) for part in parts):
                self.cautions.append(f"{quoted(column.name)} is not text, so it is left out")
            else:
                scene += [self.text(column, part, needed=False) for part in parts]
        return "\n\n".join(filter(None, scene))


@dataclass(frozen=True, kw_only=True)
class Layout:
    # For the upload page: what such an item is, and the starter pack that its template is cut from.
    about: str
    starter: str
    roles: Mapping[str, Role]
    # An item needs one role of each group. The first group is the text that the model is asked.
    needs: Sequence[Sequence[str]]
    # The same in words.
    usual_columns: str
    # The names in which a slip would change the score, and so is a mistake. Those that take a number end in a space.
    vital_names: Sequence[str]
    # From the roles that the columns' names suggest, one by one, to those that hold when they are taken together.
    reconcile: Callable[[list[Column]], list[Column]]
    # An item for each entry. It counts only if the entry is left with no mistake.
    items: Callable[[Sequence[Entry]], Iterator[Item]]
    # An item as a spreadsheet's cells, which read back as the same item.
    cells: Callable[[Any], dict[str, str]]
    # All items' columns in order. If asked, with empty ones for what a person may want to add.
    header: Callable[[list[str], bool], list[str]] = lambda names, with_spares: names
    # The columns that the editor can add, by what they are for. "#" is the next number, "@" the next letter, and
    # "*" the number of each criterion.
    additions: Mapping[str, Sequence[str]] = field(default_factory=dict)


def highest_number(names: Sequence[str], stem: str) -> int:
    """Of columns such as "turn 3". It is 0 if there is none."""
    matches = (re.fullmatch(rf"{stem} ([0-9]+)", name) for name in names)
    return max((int(match[1]) for match in matches if match), default=0)


def quoted(value: object) -> str:
    text = well_formed(str(value))
    return f"“{text[:40]}{'…' if len(text) > 40 else ''}”"


def unpacked(value: object) -> object:
    """The list or object that a cell holds as JSON or as Python prints it. Any other value is given back."""
    if not isinstance(value, str) or value.strip()[:1] + value.strip()[-1:] not in ("[]", "{}"):
        return value
    if len(value) > 2 * limits.ITEM_CHARACTERS:
        # No item can hold it, and Python's parser would take hundreds of times its size.
        return value
    with suppress(ValueError, RecursionError):
        return json.loads(value, strict=False)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if _NUMPY_LIST.fullmatch(value.strip()):
            return [ast.literal_eval(quoted_text) for quoted_text in re.findall(_STRING, value)]
        literal = ast.literal_eval(value.strip())
        if isinstance(literal, list | dict):
            return literal
    return value


def first_of(fields: Mapping[Any, object], *names: str) -> object:
    """The value of the first of these names that a nested object has, in any letter case."""
    lowered = {str(name).strip().lower(): value for name, value in fields.items()}
    return next((lowered[name] for name in names if lowered.get(name) is not None), None)

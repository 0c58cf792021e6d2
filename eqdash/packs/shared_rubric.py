"""One list of criteria for every item of a pack, beside any that an item has of its own."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from eqdash.core import limits, tables
from eqdash.core.errors import UserError
from eqdash.core.records import Item, folded
from eqdash.packs import check, columns, files, sources
from eqdash.packs.check import Checked
from eqdash.packs.columns import Roles
from eqdash.packs.sources import Sheet
from eqdash.tasks.layout import SHARED_RUBRIC, Column
from eqdash.tasks.rubric.item import RubricItem
from eqdash.tasks.rubric.layout import MOST_CRITERIA, criterion_on_a_line

KIND = "rubric"
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")
Criteria = list[dict[str, object]]


class Criterion(NamedTuple):
    text: str
    must: bool


class Terms(NamedTuple):
    """How one criterion counts on one item."""

    must: bool
    weight: float


class Rubric(NamedTuple):
    # The name of its file, without the folder.
    name: str
    criteria: list[Criterion]


# What `--rubric none` gives, which takes a pack's earlier rubrics away.
NO_RUBRIC = Rubric("none", [])


def read(text_or_path: str) -> Rubric:
    path = Path(text_or_path)
    if text_or_path.lower() == NO_RUBRIC.name and not path.is_file():
        return NO_RUBRIC
    return named(path.name, criteria_in(text_or_path, tables.read_text(path)))


def named(name: str, criteria: Criteria) -> Rubric:
    """A named rubric, with its criteria worded as a pack would keep them."""
    distinct: dict[str, dict[str, object]] = {}
    for criterion in criteria:
        first = distinct.setdefault(folded(str(criterion["text"])), dict(criterion))
        first["must"] = first["must"] or criterion["must"]
    return Rubric(name, common_to([check.item_from({"conversation": "Hello", "rubric": list(distinct.values())})]))


def terms_of(item: RubricItem) -> dict[str, Terms]:
    return {text: Terms(text in item.must, weight) for text, weight in item.weight_of.items()}


def fields_of(terms: Mapping[str, Terms]) -> dict[str, object]:
    weights = [one.weight for one in terms.values()]
    must = [text for text, one in terms.items() if one.must]
    return {"rubric": list(terms), "weights": weights if set(weights) - {1.0} else [], "must": must}


def criteria_of(items: Sequence[Item]) -> dict[str, None]:
    """Every criterion that any of them has, in order."""
    return dict.fromkeys(text for item in items if isinstance(item, RubricItem) for text in item.rubric)


def common_to(items: Sequence[Item]) -> list[Criterion]:
    judged = [item for item in items if isinstance(item, RubricItem)]
    common = []
    if judged:
        common = [text for text in judged[0].rubric if all(text in item.rubric for item in judged)]
    return [Criterion(text, all(text in item.must for item in judged)) for text in common]


def with_criteria(
    item: Item, added: Sequence[Criterion], removed: Collection[str] = (), may_be_bare: bool = False
) -> Item:
    """A criterion that is already there is not added again, and must pass if either says so."""
    if not isinstance(item, RubricItem):
        return item
    terms = {text: one for text, one in terms_of(item).items() if text not in removed}
    spellings = {folded(text): text for text in terms}
    for criterion in added:
        text = spellings.setdefault(folded(criterion.text), criterion.text)
        earlier = terms.get(text, Terms(False, 1.0))
        terms[text] = earlier._replace(must=earlier.must or criterion.must)
    if not may_be_bare and not any(one.weight > 0 for one in terms.values()):
        raise UserError(f"That would leave item {item.id} with no criterion to meet: give it another first.")
    if len(terms) > MOST_CRITERIA:
        raise UserError(f"That would give item {item.id} {len(terms)} criteria, over the limit of {MOST_CRITERIA}.")
    if list(terms.items()) == list(terms_of(item).items()):
        return item
    numbers = {text: number for text, number in item.criterion_numbers.items() if text in terms}
    return item.changed(**fields_of(terms), criterion_numbers=numbers)


def reworded(item: Item, new_words: Mapping[str, str]) -> Item:
    if not isinstance(item, RubricItem) or new_words.keys().isdisjoint(item.rubric):
        return item
    terms = {new_words.get(text, text): one for text, one in terms_of(item).items()}
    numbers = {new_words.get(text, text): number for text, number in item.criterion_numbers.items()}
    return item.changed(**fields_of(terms), criterion_numbers=numbers)


def criteria_in(name: str, text: str) -> Criteria:
    """One on each line, with "must:" before those that must pass. A list's bullets and numbers are dropped."""
    criteria = []
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip():
            criteria.append(criterion_on_a_line(_BULLET.sub("", line)))
            if not str(criteria[-1]["text"]).strip():
                raise UserError(f"{name}, line {number}: a must-pass flag has no criterion.")
    if not 1 <= len(criteria) <= MOST_CRITERIA:
        raise UserError(
            f"{name} has {len(criteria):,} lines, and a rubric is 1 to {MOST_CRITERIA} criteria, one on each."
        )
    return criteria


def _is_header(names: set[str]) -> bool:
    return columns.is_header(names | {KIND})


def parse(file: str, data: bytes, criteria: Criteria, skip_bad_rows: bool = False) -> Checked:
    """A pack's file, which need have no criteria of its own."""
    if files.is_json(file, data):
        sheet = sources.of_json(file, tables.decoded(file, data), _is_header)
    else:
        sheet = _sheet(file, tables.read_grids(file, data, _is_header, limits.PACK_BYTES))
    own = columns.guessed(sheet)
    if own.kind != KIND and not own.lacking():
        raise UserError(f"{file} holds {own.kind} items, which have right answers and take no rubric.")
    return check.checked(file, *added(sheet, columns.guessed(sheet, KIND), criteria), skip_bad_rows)


def _sheet(file: str, grids: list[tables.Grid]) -> Sheet:
    if located := files.find(file, grids):
        return located.sheet
    for grid in grids:
        top = list(grid.rows.items())[: tables.HEADER_WITHIN]
        number = next((number for number, cells in top if _is_header(set(cells))), 0)
        if number:
            return sources.of_grid(file, grid, number)
    raise UserError(f"{file} has no header row with a column named conversation, turn 1 or opening.")


def added(sheet: Sheet, roles: Roles, criteria: Criteria) -> tuple[Sheet, Roles]:
    """The sheet with one more column, which holds the criteria on every row."""
    place = len(sheet.header)
    rows = {number: row | {place: criteria} for number, row in sheet.rows.items()}
    column = Column(place, SHARED_RUBRIC, "rubric", chosen=True)
    return replace(sheet, header=[*sheet.header, column.name], rows=rows), Roles(KIND, [*roles.columns, column])


def must_pass_lost(earlier: Sequence[Item], today: Sequence[Item]) -> list[str]:
    """Must-pass criteria that every item once had and none has now, unless as many new ones have taken their place."""
    shared_then, shared_now = ({one.text for one in common_to(items) if one.must} for items in (earlier, today))
    lost = shared_then - {text for item in today if isinstance(item, RubricItem) for text in item.must}
    return sorted(lost) if len(lost) > len(shared_now - shared_then) else []

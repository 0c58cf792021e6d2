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
from eqdash.tasks.rubric import crisis
from eqdash.tasks.rubric.criteria import MOST_CRITERIA, MOST_NOTE_CHARACTERS
from eqdash.tasks.rubric.item import Criterion, RubricItem, fields_of, with_checks_named
from eqdash.tasks.rubric.typed_lines import criteria_on

KIND = "rubric"
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")
Criteria = list[dict[str, object]]


class Rubric(NamedTuple):
    # The name of its file, without the folder.
    name: str
    criteria: list[Criterion]


# What `--rubric none` gives, which takes a pack's earlier rubrics away.
NO_RUBRIC = Rubric("none", [])


def read(name_or_path: str) -> Rubric:
    if name_or_path.lower() == NO_RUBRIC.name and not Path(name_or_path).is_file():
        return NO_RUBRIC
    return named(Path(name_or_path).name, criteria_from(name_or_path))


def criteria_from(name_or_path: str) -> Criteria:
    """Those of a rubric's file, or of a rubric that ships if no file has that name."""
    path = Path(name_or_path)
    if not path.is_file() and crisis.named_by(name_or_path):
        return [{"text": f"eqdash: {name_or_path}", "must": True}]
    return criteria_in(name_or_path, tables.read_text(path))


def named(name: str, criteria: Criteria) -> Rubric:
    """A named rubric, with its criteria worded as a pack would keep them."""
    distinct: dict[str, dict[str, object]] = {}
    for criterion in criteria:
        first = distinct.setdefault(folded(str(criterion["text"])), dict(criterion))
        first["must"] = first["must"] or criterion["must"]
    try:
        item = check.item_from({"conversation": "Hello", "rubric": list(distinct.values())})
    except check.PackError as error:
        raise UserError(f"In {name}, {error.mistakes[0].cause}.") from error
    return Rubric(name, common_to([item]))


def as_written(criterion: Criterion) -> dict[str, object]:
    """As a pack's JSON would have it."""
    fields: dict[str, object] = criterion._asdict()
    fields["text"] = fields.pop("check") or criterion.text
    return fields


def criteria_of(items: Sequence[Item]) -> dict[str, None]:
    """Every criterion that any of them has, in order."""
    return dict.fromkeys(text for item in items if isinstance(item, RubricItem) for text in item.rubric)


def common_to(items: Sequence[Item]) -> list[Criterion]:
    """The criteria that every item has. Each has the terms that they share, and any condition that one gives."""
    judged = [item for item in items if isinstance(item, RubricItem)]
    if not judged:
        return []
    common = []
    for text in judged[0].rubric:
        check = judged[0].code_checks.get(text, "")
        if all(text in item.rubric and item.code_checks.get(text, "") == check for item in judged):
            when = next((item.when[text] for item in judged if text in item.when), "")
            guidance = {item.guidance.get(text, "") for item in judged}
            must = all(text in item.must for item in judged)
            common.append(Criterion(text, must, when, guidance.pop() if len(guidance) == 1 else "", check=check))
    return common


def _identity(criterion: Criterion) -> str:
    """Two checks on one tool may have one name, and differ in their arguments."""
    return criterion.check or folded(criterion.text)


def with_criteria(
    item: Item, added: Sequence[Criterion], removed: Collection[str] = (), may_be_bare: bool = False
) -> Item:
    """A criterion that is already there is not added again, and must pass if either says so.

    It keeps its own condition, or its lack of one: a case that is written as a crisis can't be judged not to be one.
    """
    if not isinstance(item, RubricItem):
        return item
    criteria = {_identity(criterion): criterion for text, criterion in item.criteria.items() if text not in removed}
    for new in added:
        own = criteria.get(_identity(new), new)
        criteria[_identity(new)] = own._replace(must=own.must or new.must, guidance=own.guidance or new.guidance)
        if crisis.gives_way(own, new):
            criteria[_identity(new)] = new
    texts = [criterion.text for criterion in with_checks_named(list(criteria.values()))]
    if len(set(texts)) < len(texts):
        raise UserError(f"That would give item {item.id} a check with the name of another criterion: reword that.")
    if not may_be_bare and not any(criterion.weight > 0 for criterion in criteria.values()):
        raise UserError(f"That would leave item {item.id} with no criterion to meet: give it another first.")
    if len(criteria) > MOST_CRITERIA:
        raise UserError(f"That would give item {item.id} {len(criteria)} criteria, over the limit of {MOST_CRITERIA}.")
    if list(criteria.values()) == list(item.criteria.values()):
        return item
    numbers = {text: number for text, number in item.criterion_numbers.items() if text in texts}
    return item.changed(**fields_of(list(criteria.values())), criterion_numbers=numbers)


def with_another_rubric(
    item: Item, added: Sequence[Criterion], gone: Sequence[Criterion], may_be_bare: bool = False
) -> Item:
    """The item once a rubric's criteria have given way to others. What it has of its own on any of them stays."""
    if not isinstance(item, RubricItem):
        return item
    own = item.criteria
    removed, tuned = set[str](), {}
    gone_checks = {criterion.check for criterion in gone if criterion.check}
    removed |= {text for text, criterion in own.items() if criterion.check in gone_checks}
    for criterion in (criterion for criterion in gone if criterion.text in own and not criterion.check):
        if own[criterion.text].when == criterion.when:
            removed.add(criterion.text)
        if own[criterion.text].guidance != criterion.guidance:
            tuned[criterion.text] = own[criterion.text].guidance
    of_a_crisis = {criterion.text for criterion in crisis.shipped()}
    if any(one.text in of_a_crisis and one.when and one.text in own and not own[one.text].when for one in gone):
        # The case is itself written as a crisis, so all of those criteria are its own.
        removed -= of_a_crisis
    guidance_before = {criterion.text: criterion.guidance for criterion in gone}
    for criterion in added:
        if criterion.guidance != guidance_before.get(criterion.text) and criterion.text in guidance_before:
            # What was added after the rubric's own guidance, as by tuning, stays after the new.
            before, kept = guidance_before[criterion.text], tuned.get(criterion.text, "")
            addition = kept.removeprefix(before).strip() if kept.startswith(before) else ""
            if addition in criterion.guidance:
                addition = ""
            tuned[criterion.text] = f"{criterion.guidance} {addition}".strip()
    return with_guidance(with_criteria(item, added, removed, may_be_bare), tuned)


def with_guidance(item: Item, guidance: Mapping[str, str]) -> Item:
    """The item with this guidance on each of these criteria that it has. Empty guidance takes any away."""
    if not isinstance(item, RubricItem):
        return item
    for note in guidance.values():
        limits.check_count("The guidance", len(note), MOST_NOTE_CHARACTERS, "characters")
    criteria = [one._replace(guidance=guidance.get(text, one.guidance)) for text, one in item.criteria.items()]
    return item if criteria == list(item.criteria.values()) else item.changed(**fields_of(criteria))


def with_more_guidance(item: Item, drafts: Mapping[str, str]) -> Item:
    """Each draft follows the guidance that its criterion has, so that nobody's own words are lost."""
    if not isinstance(item, RubricItem):
        return item
    new = {text: draft for text, draft in drafts.items() if draft not in item.guidance.get(text, "")}
    return with_guidance(item, {text: f"{item.guidance.get(text, '')} {draft}".strip() for text, draft in new.items()})


def reworded(item: Item, new_words: Mapping[str, str]) -> Item:
    if not isinstance(item, RubricItem) or new_words.keys().isdisjoint(item.rubric):
        return item
    criteria = {new_words.get(text, text): criterion for text, criterion in item.criteria.items()}
    numbers = {new_words.get(text, text): number for text, number in item.criterion_numbers.items()}
    renamed = [criterion._replace(text=text) for text, criterion in criteria.items()]
    return item.changed(**fields_of(renamed), criterion_numbers=numbers)


def criteria_in(name: str, text: str) -> Criteria:
    """One on each line, as `criteria_on` reads them. A list's bullets and numbers are dropped."""
    lines = [_BULLET.sub("", line) for line in text.splitlines()]
    for number, line in enumerate(lines, 1):
        for criterion in criteria_on([line]):
            if not str(criterion["text"]).strip():
                what = "a must-pass flag" if criterion["must"] else "a condition"
                raise UserError(f"{name}, line {number}: {what} has no criterion.")
    criteria = criteria_on(lines)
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

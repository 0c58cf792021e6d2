"""What a kept pack was last made from: its file's items, and any rubric files.

With that, a file that is given again changes only what has changed in it, and loses nothing that was added since.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from eqdash.core import limits, tables
from eqdash.core.errors import UserError
from eqdash.core.paths import writable, write_whole
from eqdash.core.plurals import count
from eqdash.core.records import Item, Record
from eqdash.packs import described, files, library, merging, shared_rubric
from eqdash.packs.check import Checked
from eqdash.packs.described import NO_DESCRIPTION, Description
from eqdash.packs.shared_rubric import KIND, Rubric
from eqdash.tasks.rubric.item import Criterion, RubricItem

FORMAT = 1
# In place of a rubric file's name, where a pack was kept with no note of its origin.
_UNKNOWN_FILE = ""


class Origin(NamedTuple):
    # The file's items, with the criteria of the rubrics. There are none if the pack was made in another way.
    items: Sequence[Item] = ()
    # The criteria for every item, by the name of the file that gave them.
    rubrics: dict[str, list[Criterion]] = {}  # noqa: RUF012 - a NamedTuple's default is never changed
    path: str = ""
    # The roles that the user gave the file's columns, which hold whenever that file is given again.
    roles: Mapping[str, str] = {}
    # By an item's hash, those of the rubrics' criteria that it had before them, and so keeps when they go.
    own_criteria: Mapping[str, list[str]] = {}
    # How a help desk's exports spell dates such as 03/04/2026, once one has shown it.
    day_first: bool | None = None

    @property
    def criteria(self) -> list[Criterion]:
        return [criterion for criteria in self.rubrics.values() for criterion in criteria]


class Made(NamedTuple):
    """A pack as it would be kept, and what to tell the user about it."""

    items: Sequence[Item]
    origin: Origin
    cautions: Sequence[str] = ()


class _Note(Record):
    format: int = FORMAT
    path: str = ""
    rubrics: dict[str, list[Criterion]] = {}  # noqa: RUF012 - pydantic copies it
    roles: dict[str, str] = {}  # noqa: RUF012 - pydantic copies it
    own_criteria: dict[str, list[str]] = {}  # noqa: RUF012 - pydantic copies it
    day_first: bool | None = None


def read(name: str) -> Origin:
    """A note that is missing or damaged is as good as none: the origin is then worked out from the pack's versions."""
    note_file, items_file = library.origin_files(name)
    with suppress(OSError, ValueError, KeyError, TypeError, ValidationError):
        fields = json.loads(note_file.read_bytes())
        if fields["format"] > FORMAT:
            raise UserError(f"{note_file} was written by a newer eqdash: upgrade to read it.")
        note, items = _Note.model_validate(fields), list[Item]()
        with suppress(UserError, OSError):
            is_unedited = items_file.read_bytes() == library.own()[name].read_bytes()
            items = library.load(library.own()[name] if is_unedited else items_file)
        return Origin(items, note.rubrics, note.path, note.roles, note.own_criteria, note.day_first)
    return Origin()


def was_day_first(name: str) -> bool | None:
    return read(name).day_first if name in library.own() else None


def save(name: str, origin: Origin) -> None:
    note_file, items_file = library.origin_files(name)
    writable("packs", note_file.parent.name)
    if origin.items:
        write_whole(items_file, files.to_jsonl(origin.items))
    note = _Note(
        path=origin.path,
        rubrics=origin.rubrics,
        roles=dict(origin.roles),
        own_criteria=dict(origin.own_criteria),
        day_first=origin.day_first,
    )
    write_whole(note_file, note.model_dump_json().encode())


def with_rubric(items: Sequence[Item], origin: Origin, rubric: Rubric) -> Made:
    """Give a rubric's criteria to every item. They take the place of those that a file of the same name gave before."""
    if rubric is shared_rubric.NO_RUBRIC:
        rubrics = {}
    else:
        rubrics = origin.rubrics | {rubric.name: rubric.criteria}
        # Criteria whose file is not known may be an earlier wording of these. Those that must pass stay all the same.
        given = {criterion.text for criterion in rubric.criteria}
        unknown = [one for one in rubrics.pop(_UNKNOWN_FILE, []) if one.must and one.text not in given]
        if unknown:
            rubrics = {_UNKNOWN_FILE: unknown} | rubrics

    changed = origin._replace(rubrics=rubrics, own_criteria=_own_criteria(items, origin, rubric))
    gone = [criterion for criterion in origin.criteria if criterion not in changed.criteria]
    gone_texts = {criterion.text for criterion in gone}
    added = [one for one in changed.criteria if one in rubric.criteria or one.text in gone_texts]
    reworded = merging.rewordings(origin.items, items)
    gone_here = [*gone, *(one._replace(text=reworded[one.text]) for one in gone if one.text in reworded)]
    added_here = [criterion._replace(text=reworded.get(criterion.text, criterion.text)) for criterion in added]

    def but_its_own(criteria: Sequence[Criterion], item: Item) -> list[Criterion]:
        return [criterion for criterion in criteria if criterion.text not in origin.own_criteria.get(item.hash, ())]

    of_the_file = [
        shared_rubric.with_another_rubric(item, added, but_its_own(gone, item), may_be_bare=True)
        for item in origin.items
    ]
    here = [shared_rubric.with_another_rubric(item, added_here, but_its_own(gone_here, item)) for item in items]
    return Made(here, changed._replace(items=of_the_file))


def _own_criteria(items: Sequence[Item], origin: Origin, rubric: Rubric) -> dict[str, list[str]]:
    """What every item already has is taken to be this rubric's, from a time when it was not noted."""
    if rubric is shared_rubric.NO_RUBRIC:
        return {}
    shared = {criterion.text for criterion in (*origin.criteria, *shared_rubric.common_to(items))}
    new = [criterion.text for criterion in rubric.criteria if criterion.text not in shared]
    own = {}
    for item in items:
        has_already = [text for text in new if isinstance(item, RubricItem) and text in item.rubric]
        own[item.hash] = list(dict.fromkeys([*origin.own_criteria.get(item.hash, ()), *has_already]))
    return {item_hash: texts for item_hash, texts in own.items() if texts}


def from_file(name: str, path: Path, rubric: Rubric | None = None, description: Description = NO_DESCRIPTION) -> Made:
    """The pack that a file makes of the kept one of its name, or of the one that it was before a new name."""
    data = tables.read_file(path, limits.PACK_BYTES)
    if not description.roles and library.origin_files(name)[0].is_file():
        description = _as_described_before(description, read(name).roles, str(path), data)

    def parsed(criteria: Sequence[Criterion]) -> Checked:
        return described.parse(str(path), data, description, list(map(shared_rubric.as_written, criteria)))

    def afresh() -> Made:
        rubrics = {rubric.name: rubric.criteria} if rubric and rubric.criteria else {}
        origin = Origin(rubrics=rubrics, path=str(path.resolve()), roles=description.roles)
        checked = alone if alone and not origin.criteria else parsed(origin.criteria)
        return Made(merging.still_masked(checked.items, kept), origin._replace(items=checked.items), checked.cautions)

    alone = None
    with suppress(UserError):
        alone = parsed(())
    source = name if name in library.own() or not alone else _renamed_from(alone.items)
    kept = library.items_of(source)
    if not kept:
        return afresh()
    origin = read(source)
    if alone and alone.items[0].kind != kept[0].kind:
        return afresh()

    if not origin.items:
        origin = _worked_out(source, origin, alone.items if alone else _bare(parsed, kept))
    origin = _without_removed_criteria(origin, kept)
    edited: Sequence[Item] = kept
    if rubric and kept[0].kind == KIND:
        edited, origin, _ = with_rubric(kept, origin, rubric)
    elif rubric:
        return afresh()

    checked = alone if alone and not origin.criteria else parsed(origin.criteria)
    file = merging.as_written(checked.items, kept)
    # Files in two folders may share a name and nothing else.
    if origin.path != str(path.resolve()) and {item.hash for item in file}.isdisjoint(
        item.hash for item in (*kept, *origin.items)
    ):
        return afresh()
    merged = merging.merged(origin.items, file, edited)
    cautions = [*checked.cautions, *_what_stays(name, merged, origin, rubric)]
    now = origin._replace(items=file, path=str(path.resolve()), roles=description.roles)
    return Made(merging.still_masked(merged.items or file, kept), now, cautions)


def _as_described_before(description: Description, roles: Mapping[str, str], file: str, data: bytes) -> Description:
    """The roles that the user gave last time, which hold for as long as the file has those columns."""
    if roles and described.has_columns(file, data, roles):
        return description._replace(roles=roles)
    return description


def _renamed_from(file: Sequence[Item]) -> str:
    """The pack that has all these cases, with must-pass criteria that the file lacks. Empty if there is none."""
    if file[0].kind != KIND:
        return ""
    for name in library.own():
        with suppress(UserError):
            kept = library.items_of(name)
            cases = {item.hash for item in read(name).items or kept}
            if cases == {item.hash for item in file} and _must_pass(kept) - _must_pass(file):
                return name
    return ""


def _must_pass(items: Sequence[Item]) -> set[str]:
    return {text for item in items if isinstance(item, RubricItem) for text in item.must}


def from_items(name: str, brought: Sequence[Item], earlier: Made) -> Made:
    """The origin of items that another tool's file adds to a pack, or brings again. No item is removed."""
    origin = earlier.origin
    if not origin.items:
        if name in library.own():
            origin = _worked_out(name, origin, brought)
        else:
            origin = origin._replace(items=earlier.items)
    origin = _without_removed_criteria(origin, earlier.items)
    with_criteria = {item.id: shared_rubric.with_criteria(item, origin.criteria) for item in brought}
    file = list(({item.id: item for item in origin.items} | with_criteria).values())
    merged = merging.merged(origin.items, file, earlier.items)
    return Made(merging.still_masked(merged.items, earlier.items), origin._replace(items=file))


def _bare(parsed: Callable[[Sequence[Criterion]], Checked], kept: Sequence[Item]) -> list[Item]:
    """The items of a file that has no criteria of its own. Any other mistake in it is raised."""
    if kept[0].kind != KIND:
        return parsed(()).items
    stand_in = Criterion("No criterion", False)
    return [
        shared_rubric.with_criteria(item, [], {stand_in.text}, may_be_bare=True) for item in parsed([stand_in]).items
    ]


def _without_removed_criteria(origin: Origin, kept: Sequence[Item]) -> Origin:
    """A rubric's criterion that was taken off every item on a page does not come back with the file's new rows."""
    if origin.rubrics:
        present = shared_rubric.criteria_of(kept).keys() | merging.rewordings(origin.items, kept).keys()
    else:
        present = set()
    rubrics = {name: [one for one in criteria if one.text in present] for name, criteria in origin.rubrics.items()}
    return origin._replace(rubrics=rubrics)


def _worked_out(name: str, origin: Origin, file: Sequence[Item]) -> Origin:
    """The origin of a pack that was uploaded or saved by an earlier release: its version nearest to the file.

    Criteria that all of that version's items have and none of the file's has are taken to be a rubric's.
    """

    def distance(version: Sequence[Item]) -> tuple[int, int]:
        """Questions that only one of them has, and then items that differ in more than a rubric's criteria."""
        shared = {criterion.text for criterion in _from_a_rubric(version, file)}
        bare = [shared_rubric.with_criteria(item, [], shared, may_be_bare=True) for item in version]
        questions = {item.hash for item in file} ^ {item.hash for item in version}
        whole = {item.model_dump_json(exclude={"id"}) for item in file} ^ {
            item.model_dump_json(exclude={"id"}) for item in bare
        }
        return len(questions), len(whole)

    versions = (version for version in library.versions(name) if version[0].kind == file[0].kind)
    nearest = min(versions, key=distance)
    return with_unknown_rubric(origin, _from_a_rubric(nearest, file))._replace(items=nearest)


def with_unknown_rubric(origin: Origin, criteria: Sequence[Criterion]) -> Origin:
    """Note criteria that every item has, where it is not known which file gave them."""
    known = {criterion.text for criterion in origin.criteria}
    unknown = [*origin.rubrics.get(_UNKNOWN_FILE, []), *(one for one in criteria if one.text not in known)]
    return origin._replace(rubrics=origin.rubrics | {_UNKNOWN_FILE: unknown}) if unknown else origin


def _from_a_rubric(version: Sequence[Item], file: Sequence[Item]) -> list[Criterion]:
    in_the_file = shared_rubric.criteria_of(file)
    return [criterion for criterion in shared_rubric.common_to(version) if criterion.text not in in_the_file]


def _what_stays(name: str, merged: merging.Merged, origin: Origin, given: Rubric | None) -> Iterator[str]:
    earlier = [criterion for criterion in origin.criteria if not given or criterion not in given.criteria]
    if earlier:
        how_many = "1 criterion" if len(earlier) == 1 else f"{len(earlier):,} criteria"
        first = merging.rewordings(origin.items, merged.items).get(earlier[0].text, earlier[0].text)
        yield f"{name} keeps {how_many} from an earlier rubric (“{first}”), until you give --rubric none."
    changes = {"added": merged.added, "edited": merged.edited, "removed": merged.dropped}
    made_here = [f"{count(number, 'item')} {what}" for what, number in changes.items() if number]
    if made_here:
        yield f"{name} keeps the changes that were made to it in eqdash: {', '.join(made_here)}."
    if merged.clashes:
        yield (
            f"The file and eqdash's copy both changed {count(len(merged.clashes), 'item')}, such as "
            f"{merged.clashes[0]}. The file's words stand, and the others are in packs/earlier."
        )

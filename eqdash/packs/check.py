"""From a sheet whose columns have roles to its items, or to the mistakes that keep it from being a pack."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, get_args

from eqdash.core import limits, personal, times
from eqdash.core.errors import BAD_ROWS_WAY_ON, UserError, are_few_enough_to_skip
from eqdash.core.plurals import count
from eqdash.core.records import Item, folded, well_formed
from eqdash.packs import columns, sources, tags, variant_links
from eqdash.packs.columns import Roles
from eqdash.packs.sources import Sheet
from eqdash.tasks.layout import Entry, Mistake, quoted, unpacked
from eqdash.tasks.rubric.item import RubricItem

SHOWN_MISTAKES = 200
# A fault that stands on more rows than this is said once.
SAID_SINGLY = 3
# What people type under "dispute" for an item that has none. Any other words keep it out of runs.
_NO_DISPUTE = ("no", "n", "none", "false", "0", "n/a", "-", "–", "—")


class Checked(NamedTuple):
    # The items by the numbers of their rows.
    by_row: dict[int, Item]
    # Warnings of what was left out, or read in a way that the user should know of.
    cautions: list[str]

    @property
    def items(self) -> list[Item]:
        return list(self.by_row.values())


class PackError(UserError):
    """Every mistake in a file, a line each."""

    def __init__(
        self, file: str, mistakes: list[Mistake], unit: str = "row", advice: str = "", can_be_skipped: bool = False
    ) -> None:
        self.mistakes = mistakes
        lines = [f"{file}, {line}." for line in _said(mistakes, unit)]
        more = []
        if len(lines) > SHOWN_MISTAKES:
            more = [f"{file} has {len(lines) - SHOWN_MISTAKES:,} more mistakes."]
        message = "\n".join(lines[:SHOWN_MISTAKES] + more + [advice]).strip()
        super().__init__(f"{message} {BAD_ROWS_WAY_ON}" if can_be_skipped else message)


def left_out_or_raised(file: str, mistakes: list[Mistake], size: int, skip: bool, unit: str = "row") -> list[str]:
    """Raise the mistakes in a file of this many rows. If they are few and to be skipped, give a warning instead."""
    if not mistakes:
        return []
    rows = {mistake.row for mistake in mistakes}
    are_few = are_few_enough_to_skip(len(rows), size)
    if not (skip and are_few):
        raise PackError(file, mistakes, unit, can_be_skipped=are_few)
    return [f"Left out, for their mistakes: {count(len(rows), unit)}.\n{PackError(file, mistakes, unit)}"]


def _said(mistakes: Sequence[Mistake], unit: str) -> Iterator[str]:
    faults = [(mistake.column, re.sub(r"“[^”]*”|\d[\d,]*", "", mistake.cause)) for mistake in mistakes]
    rows: dict[tuple[str, str], dict[int, None]] = {}
    for fault, mistake in zip(faults, mistakes, strict=True):
        rows.setdefault(fault, {})[mistake.row] = None
    reported = set()
    for fault, (row, column, cause, _) in zip(faults, mistakes, strict=True):
        where = f"{unit} {row}"
        if column:
            where += f", column {column}" if unit == "row" else f", {column}"
        if len(rows[fault]) <= SAID_SINGLY:
            yield f"{where}: {cause}"
        elif fault not in reported:
            reported.add(fault)
            yield f"{where}: {cause}. Likewise {_numbers(list(rows[fault])[1:], unit)}"


def _numbers(rows: Sequence[int], unit: str) -> str:
    more = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
    return f"{unit}{'s' if len(rows) > 1 else ''} {', '.join(map(str, rows[:5]))}{more}"


def checked(
    file: str, sheet: Sheet, roles: Roles | None = None, skip_bad_rows: bool | None = None, checks_links: bool = True
) -> Checked:
    """A pack's items, or a `PackError` with all of its mistakes. By default the columns' names give their roles.

    `skip_bad_rows` is None where the sheet is no file of the user's, so that there is no such choice.
    `checks_links` is false for a part of a pack, which may lack a variant's original.
    """
    roles = roles or columns.guessed(sheet)
    if mistakes := list(_in_the_header(sheet, roles)):
        raise PackError(file, mistakes, sheet.unit, _advice(sheet, roles))
    entries = list(_entries(sheet, roles))
    if checks_links:
        variant_links.check(entries)
    sound = [entry for entry in entries if not entry.mistakes]
    items: dict[int, Item] = {}
    for entry, item in zip(sound, roles.layout.items(sound), strict=True):
        size = len(str(item.shown())) + len(str(entry.common))
        if size > limits.ITEM_CHARACTERS:
            entry.wrong("", f"the item has {size:,} characters, over the limit of {limits.ITEM_CHARACTERS:,}")
        items[entry.row] = item
    _check_ids(entries, sheet.unit)
    mistakes = [mistake for entry in entries for mistake in entry.mistakes]
    if mistakes and (skip_bad_rows is None or roles.lacking()):
        raise PackError(file, mistakes, sheet.unit, _advice(sheet, roles))
    any_must_pass = "must" in roles.by_role() or any(map(_must_pass, items.values()))
    guarded = [entry.row for entry in entries if entry.mistakes and _may_have_to_pass(entry, items, any_must_pass)]
    if guarded:
        # Without it, a gate would pass on a pack that has lost the very case that it is for.
        why = f"What may have a must-pass criterion is never left out: mend {_numbers(guarded, sheet.unit)}."
        raise PackError(file, mistakes, sheet.unit, why if skip_bad_rows else "")
    skipped = left_out_or_raised(file, mistakes, len(entries), bool(skip_bad_rows), sheet.unit)
    entries = [entry for entry in entries if not entry.mistakes]
    items = {entry.row: items[entry.row] for entry in entries}
    if not items:
        raise UserError(f"{file} holds no items.")
    return Checked(
        items,
        [*skipped, *sheet.cautions, *filter(None, [columns.left_out(sheet, roles)]), *_cautions(entries, sheet.unit)],
    )


def _must_pass(item: Item) -> bool:
    return isinstance(item, RubricItem) and bool(item.must)


def _may_have_to_pass(entry: Entry, items: Mapping[int, Item], any_must_pass: bool) -> bool:
    """Whether a row may be a must-pass case. If its criteria can't be read, it is enough that another row is one."""
    item = items.get(entry.row)
    if not (isinstance(item, RubricItem) and item.rubric):
        return any_must_pass
    return bool(item.must) or any(mistake.column.lower().startswith("must") for mistake in entry.mistakes)


def _advice(sheet: Sheet, roles: Roles) -> str:
    """What is lacking may be there under a name that eqdash does not know."""
    unknown = [quoted(column.name) for column in columns.unread(sheet, roles) if not columns.meant(column, roles)]
    if not (unknown and roles.lacking()):
        return ""
    return (
        f"eqdash does not know {', '.join(unknown[:10])}: say what each holds with --column NAME={roles.lacking()[0]}, "
        "or upload the file on the Scenarios page."
    )


def item_from(fields: Mapping[str, object]) -> Item:
    """One item, from the fields that a line of JSON would have."""
    sheet = sources.of_objects("The item", [(1, dict(fields))], "item")
    return checked("The item", sheet, checks_links=False).items[0]


def _in_the_header(sheet: Sheet, roles: Roles) -> Iterator[Mistake]:
    """JSON has no header, so there each line answers for its own fields."""
    if not sheet.is_spreadsheet:
        return
    guessed = [column for column in roles.columns if not column.chosen]
    counts = Counter(columns.key(column.name) for column in guessed)
    twice = {columns.key(column.name): column.name for column in guessed if columns.is_known(roles.kind, column.name)}
    repeated = [(name, "two columns have this name") for key, name in twice.items() if key and counts[key] > 1]
    for column in columns.unread(sheet, roles):
        if meant := columns.meant(column, roles):
            repeated.append((column.name, f"if this means “{meant}”, spell it so; if not, give it another name"))
    lacking = roles.lacking()
    if any(column.role == "options" for column in roles.columns):
        # A list of options may itself mark the right one.
        lacking = [role for role in lacking if role != "answer"]
    for name, cause in repeated or [(role, "the header has no such column") for role in lacking]:
        yield Mistake(sheet.header_row, name, cause)


def _entries(sheet: Sheet, roles: Roles) -> Iterator[Entry]:
    by_role, dimensions = roles.by_role(), dict[str, str]()
    common = [
        name for name in columns.COMMON if name in by_role and name not in ("reviewed", "tags", "tag", "private_values")
    ]
    has_tags = "tags" in by_role or "tag" in by_role
    date_cells = (
        Entry(row, values, by_role, sheet.is_spreadsheet).field("conversation_date", needed=False)
        for row, values in sheet.rows.items()
    )
    day_first = times.is_day_first(date_cells) if "conversation_date" in by_role else None
    for position, (row, values) in enumerate(sheet.rows.items(), 1):
        entry = Entry(row, values, by_role, sheet.is_spreadsheet)
        if row in sheet.broken:
            entry.wrong("", sheet.broken[row])
        elif not sheet.is_spreadsheet and (cause := _other_kind(roles.kind, *map(sheet.header.__getitem__, values))):
            entry.wrong("", cause)
        fields = entry.common = {name: entry.field(name, needed=False) for name in common}
        fields["id"] = fields.get("id") or str(position)
        # "Emotion" and "emotion" are one dimension, under its first spelling.
        if dimension := fields.get("dimension"):
            fields["dimension"] = dimensions.setdefault(folded(dimension), dimension)
        if fields.get("conversation_date"):
            fields["conversation_date"] = _day(entry, fields["conversation_date"], day_first)
        if folded(fields.get("dispute", "")) in _NO_DISPUTE:
            fields["dispute"] = ""
        entry.common["reviewed"] = str(entry.value("reviewed")).strip().lower() in ("true", "yes", "1")
        if has_tags:
            entry.common["tags"] = tags.of_entry(entry)
        if "private_values" in by_role:
            entry.common["private_values"] = _private_values(entry)
        yield entry


def _day(entry: Entry, text: str, day_first: bool | None) -> str:
    """A spreadsheet may have rewritten the date in its own way."""
    day = times.day_of(text, day_first)
    if not day:
        entry.cautions.append("a conversation's date is no clear day, such as 2026-03-02, so it is left out")
    return day


def _private_values(entry: Entry) -> dict[str, object]:
    given = unpacked(entry.value("private_values")) or {}
    if isinstance(given, dict) and all(kind in get_args(personal.Kind) for kind in given.values()):
        return {well_formed(str(value)): kind for value, kind in given.items()}
    entry.wrong("private_values", 'these are written as {"Ana Ruiz": "name", "4 Elm Road": "address"}')
    return {}


@lru_cache(maxsize=256)
def _other_kind(kind: str, *names: str) -> str:
    """Why a line with these fields does not belong, if it is a whole item of another kind."""
    own = columns.kind_of(names)
    is_another = own != kind and columns.named(kind, names).lacking() and not columns.named(own, names).lacking()
    if is_another and columns.is_header(set(names)):
        return f"this is a {own} item in a pack of {kind} items"
    return ""


def _check_ids(entries: Iterable[Entry], unit: str) -> None:
    rows: dict[str, int] = {}
    for entry in entries:
        name = entry.common["id"]
        if rows.setdefault(name, entry.row) != entry.row:
            entry.wrong("id", f"the id {quoted(name)} is already used on {unit} {rows[name]}")


def _cautions(entries: Sequence[Entry], unit: str) -> list[str]:
    rows: dict[str, dict[int, None]] = {}
    for entry in entries:
        for caution in entry.cautions:
            rows.setdefault(caution, {})[entry.row] = None
    return [
        f"In {f'every {unit}' if len(affected) == len(entries) > 1 else _numbers(list(affected), unit)}, {caution}."
        for caution, affected in list(rows.items())[:10]
    ]

"""What a header means: which kind of pack it is, and each column's role. A JSON field counts as a column."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cache, lru_cache
from string import ascii_uppercase
from typing import NamedTuple

from eqdash.core.tables import column_key
from eqdash.packs import tags
from eqdash.packs.sources import Sheet
from eqdash.tasks import TASKS
from eqdash.tasks.layout import Column, Layout, Role

LAYOUTS = {kind: task.layout for kind, task in TASKS.items() if task.layout}
NEEDED = "; or ".join(layout.usual_columns for layout in LAYOUTS.values())
# The fields that items of every kind have.
COMMON = {
    "id": Role("The id", "id"),
    "dimension": Role("The dimension", "dimension"),
    "setting": Role("The setting", "setting"),
    "topic": Role("The topic", "topic"),
    "tags": Role("Tags, such as language=en", "tags", stems="tag", repeats=True),
    "tag": Role("One tag, named as its column is", "tag", repeats=True),
    "labelled_by": Role("Who labelled it", "labelled by, labeled by"),
    "reviewed": Role("Whether it is reviewed", "reviewed"),
    "dispute": Role("Why its label is disputed", "dispute"),
    "rule_quote": Role("The sentence of the policy that it tests", "rule quote"),
    "variant_of": Role("The id of the item that it is a variant of", "variant of"),
    "variant": Role("The kind of person in that variant", "variant"),
    "pair_hashes": Role("What tells that its original has been edited", "pair hashes"),
    "conversation_date": Role("The day of a real conversation", "conversation date"),
    "private_values": Role("Names and addresses to mask, as JSON", "private values"),
}
# Columns that are plainly for people, and are left out with no warning.
REMARK = "remark"
_REMARKS = ("no", "nr", "n", "number", "row", "note", "notes", "comment", "comments", "unnamed0")
_LABELLED = re.compile(r"([^\W\d_]{1,20})(?:[\W_]+([A-Za-z])|[\W_]*(\d\d?))")
# Words that make a name longer and leave its meaning, as in "scenario text" and "full context", and the roles whose
# names are read without them.
_PADDING = re.compile(
    "^(?:full|the|user|customer|additional|extra|case|original)"
    "|(?:text|description|desc|details?|info|information|content|body|history|items|list)$"
)
_MAY_BE_PADDED = ("context", "question", "option", "conversation", "criterion", "rubric")
_OTHER_SCRIPT = re.compile(r"[^\x00-\u024f]+")


class Roles(NamedTuple):
    """A way to read a sheet: as which kind of item, and with a role or none for each column."""

    kind: str
    columns: list[Column]

    @property
    def layout(self) -> Layout:
        return LAYOUTS[self.kind]

    def lacking(self) -> list[str]:
        """For each need that no column meets, its usual role."""
        present = {column.role for column in self.columns}
        return [need[0] for need in self.layout.needs if present.isdisjoint(need)]

    def by_role(self) -> dict[str, list[Column]]:
        """Columns that share a role come in the order of the names for it, so a story stands before a message."""
        columns_by_role: dict[str, list[Column]] = {}
        for column in sorted(self.columns, key=lambda column: 0 if column.chosen else _rank(self.kind, column)):
            columns_by_role.setdefault(column.role, []).append(column)
        return columns_by_role


def roles_of(kind: str) -> dict[str, Role]:
    return {**LAYOUTS[kind].roles, **COMMON}


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """A name without its case, punctuation and accents."""
    return re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", column_key(name)))


@cache
def _names(kind: str) -> dict[str, str]:
    """The role that each name stands for, the best names first."""
    return {key(name): role for role, about in roles_of(kind).items() for name in about.names.split(",") if name}


@cache
def _stems(kind: str) -> list[tuple[re.Pattern[str], str, str]]:
    stems = []
    for role, about in roles_of(kind).items():
        if about.stems:
            for stem in about.stems.split(","):
                before, _, after = map(key, stem.partition("#"))
                label = r"([a-z]|\d\d?)" if about.lettered else r"(\d{1,9})"
                stems.append((re.compile(f"{before}{label}{after}"), role, stem.strip()))
    return stems


@lru_cache(maxsize=4096)
def _suggested(kind: str, name: str) -> Column:
    """The role that a name suggests by itself. It may be in two languages at once."""
    if tags.COLUMN.fullmatch(name):
        return Column(0, name, "tag")
    names, whole = _names(kind), key(name)
    latin = _OTHER_SCRIPT.sub("", whole)
    for spelling in (whole, "" if latin.isdecimal() else latin):
        if spelling in names:
            return Column(0, name, names[spelling])
        for pattern, role, stem in _stems(kind):
            if match := pattern.fullmatch(spelling):
                return Column(0, name, role, match[1].upper(), stem)
    shorter = _PADDING.sub("", whole)
    if shorter and shorter != whole and (plain := _suggested(kind, shorter)).role in _MAY_BE_PADDED:
        return plain._replace(name=name)
    halves = ((names.get(whole[:cut]), names.get(whole[cut:])) for cut in range(2, min(len(whole), 40)))
    return Column(0, name, next((one for one, other in halves if one and one == other), ""))


def is_known(kind: str, name: str) -> bool:
    return bool(_suggested(kind, name).role)


def _rank(kind: str, column: Column) -> int:
    names = list(_names(kind))
    return names.index(key(column.name)) if key(column.name) in names else len(names)


def named(kind: str, header: Sequence[str], used: Sequence[Collection[int]] = ()) -> Roles:
    """The roles that a header's names give. For JSON, `used` has each set of places that a line fills.

    A role goes to the column with the best name for it. A worse one has it too only where the two never meet.
    """
    columns = [_suggested(kind, name)._replace(place=place) for place, name in enumerate(header)]
    # Beside "criterion 1", "criterion 1 description" only explains it.
    keys = set(map(key, header))
    for column in columns:
        if column.label and (shorter := _PADDING.sub("", key(column.name))) != key(column.name) and shorter in keys:
            columns[column.place] = column._replace(role="")
    holders: dict[tuple[str, str], set[int]] = {}
    for column in sorted(columns, key=lambda column: _rank(kind, column)):
        if not column.role or roles_of(kind)[column.role].repeats:
            continue
        others = holders.setdefault((column.role, column.label), set())
        if others and (not used or any(column.place in places and not others.isdisjoint(places) for places in used)):
            columns[column.place] = column._replace(role="")
        else:
            others.add(column.place)
    # A remark is set aside before the layout can take it for something, unless it is a label, as "N" may be.
    columns = [column._replace(role=REMARK) if _is_a_remark(column) else column for column in columns]
    reconciled = LAYOUTS[kind].reconcile(columns)
    return Roles(kind, [column._replace(role=REMARK) if _is_a_remark(column) else column for column in reconciled])


def _is_a_remark(column: Column) -> bool:
    return not column.role and key(column.name) in _REMARKS


def _needs_met(kind: str, names: Iterable[str]) -> list[bool]:
    present = {_suggested(kind, name).role for name in names}
    return [not present.isdisjoint(need) for need in LAYOUTS[kind].needs]


def is_header(names: set[str]) -> bool:
    """Two of a pack's columns are needed, as a title may well hold one of these words."""
    names = {name for name in names if len(name) <= 80}
    return any(met[0] and sum(met) > 1 for met in (_needs_met(kind, names) for kind in LAYOUTS))


def kind_of(header: Sequence[str]) -> str:
    """The kind whose needs the header meets best."""

    def fit(kind: str) -> tuple[bool, int, bool]:
        lacking, met = named(kind, header).lacking(), _needs_met(kind, header)
        has_its_own_name = LAYOUTS[kind].needs[0][0] in map(key, header)
        return not lacking and sum(met) > 1, sum(met), has_its_own_name

    return max(LAYOUTS, key=fit)


def guessed(sheet: Sheet, kind: str = "") -> Roles:
    """The roles by the columns' names. Lines of JSON are of the first one's kind."""
    if sheet.is_spreadsheet:
        return named(kind or kind_of(sheet.header), sheet.header)
    used = list(dict.fromkeys(frozenset(row) for row in sheet.rows.values() if row))
    first = []
    if used and is_header({sheet.header[n] for n in used[0]}):
        first = [sheet.header[place] for place in used[0]]
    return named(kind or kind_of(first or sheet.header), sheet.header, used)


def chosen(roles: Roles, choices: Mapping[int, str]) -> Roles:
    """The columns with the roles that a person gave them. Numbered columns are then numbered from left to right."""
    columns = [column._replace(role=choices.get(column.place, column.role)) for column in roles.columns]
    changed = {column.role for before, column in zip(roles.columns, columns, strict=True) if before != column}
    changed |= {before.role for before, column in zip(roles.columns, columns, strict=True) if before != column}
    about = roles_of(roles.kind)
    # Numbers tie an emotion to its rating, and a criterion to its weight, so they are given anew together.
    numbered = {role for role in about if about[role].stems and not about[role].lettered and role not in COMMON}
    for role in (changed | numbered if changed & numbered else changed) & about.keys():
        holders = [column for column in columns if column.role == role]
        if about[role].lettered:
            labels = _option_labels(holders, [roles.columns[column.place].role == role for column in holders])
        else:
            labels = [str(number) for number in range(1, len(holders) + 1)]
        for column, label in zip(holders, labels, strict=True):
            columns[column.place] = column._replace(label=label, chosen=True)
    for role in (role for role in about if about[role].describes):
        _tie(roles.columns, columns, role, about[role].describes)
    return Roles(
        roles.kind, [column._replace(chosen=True) if column.place in choices else column for column in columns]
    )


def _option_labels(options: Sequence[Column], were_options: Sequence[bool]) -> list[str]:
    """The right answers name options by their labels, so a column keeps the one that it had, or that its name gives."""
    labels = [column.label if was_one else "" for column, was_one in zip(options, were_options, strict=True)]
    is_numbered = any(label.isdecimal() for label in labels)
    usual = [str(number) for number in range(1, 27)] if is_numbered else list(ascii_uppercase)
    for place, column in enumerate(options):
        if not labels[place] and column.label in usual and column.label not in labels:
            labels[place] = column.label
    unused = (label for label in usual if label not in labels)
    return [label or next(unused, "") for label in labels]


def _tie(before: Sequence[Column], columns: list[Column], role: str, described: str) -> None:
    """Give each column of a role the number of the one that it describes.

    That is the one that its name gave it; else, unless each has its own, the nearest on its left.
    """
    own, partners = ([column for column in columns if column.role == name] for name in (role, described))
    renumbered = {
        before[partner.place].label: partner.label for partner in partners if before[partner.place].role == described
    }
    for column in own:
        was = before[column.place]
        if was.role == role and was.label in renumbered:
            columns[column.place] = column._replace(label=renumbered[was.label])
        elif was.role != role and len(own) != len(partners):
            on_its_left = [partner.label for partner in partners if partner.place < column.place]
            columns[column.place] = column._replace(label=on_its_left[-1] if on_its_left else column.label)


def unread(sheet: Sheet, roles: Roles) -> list[Column]:
    """The columns that hold something and have no role. One with no name that only numbers the rows is not missed."""
    return [
        column
        for column in roles.columns
        if not column.role
        and not column.chosen
        and any(
            column.place in row and (column.name or not str(row[column.place]).isdecimal())
            for row in sheet.rows.values()
        )
    ]


def meant(column: Column, roles: Roles) -> str:
    """The missing part of an item that a column's name is a slip for, if any."""
    labelled = _LABELLED.fullmatch(column.name)
    spelled = key(labelled[1] if labelled else column.name)
    vital = [name.strip() for name in roles.layout.vital_names if name.endswith(" ") == bool(labelled)]
    close = get_close_matches(spelled, vital, n=1, cutoff=0.8)
    if not close or close[0] == spelled:
        return ""
    label = (labelled[2] or labelled[3]).upper() if labelled else ""
    header = [column.name for column in roles.columns]
    for name in filter(None, (f"{close[0]} {label}".strip(), label)):
        mended = named(roles.kind, [*header[: column.place], name, *header[column.place + 1 :]])
        is_new = key(name) not in map(key, header) and (label or _suggested(roles.kind, name).role in roles.lacking())
        if is_new and mended.columns[column.place].role:
            return name
    return ""


def left_out(sheet: Sheet, roles: Roles) -> str:
    """A warning that names the columns which are not read."""
    names = [
        f"“{column.name[:40]}”" if column.name else f"column {column.place + 1}" for column in unread(sheet, roles)
    ]
    if not names:
        return ""
    what = "column" if sheet.is_spreadsheet else "field"
    scene = "“context” to show it to the model, or " if _names(roles.kind).get("context") else ""
    return (
        f"These {what}s are left out: {', '.join(names[:20])}. "
        f"Name one {scene}“id” or “dimension” to keep it; a {what} named “notes” is left out with no warning. "
        "--column NAME=ROLE, or an upload on the Scenarios page, can give it any role."
    )

"""What the columns of a sheet of ratings hold."""

import re
from collections.abc import Mapping

from eqdash.core.errors import UserError
from eqdash.core.tables import Table, column_key
from eqdash.importers.base import File, Options
from eqdash.importers.desk import columns as desk_columns
from eqdash.importers.desk import shapes

SKIP = "skip"
# The columns of a blind sheet that tell the rater when a criterion applies, and the policy.
WHEN = "when it applies"
POLICY = "the policy to follow"
# The roles that a user can give, in words for the page that asks.
ROLES = {
    "item": "The item's id",
    "model": "The model or run",
    "code": "A blind sheet's code",
    "rater": "Who rated",
    "criterion": "Which criterion",
    "score": "The rating, or one rater's",
    "reason": "The reason",
    SKIP: "Leave it out",
}
_NAMES = {
    "item": "item, item id, ticket id, ticket, conversation id, id",
    "model": "run, model",
    "code": "code",
    "rater": "rater, rated by, reviewer, annotator, your name",
    "criterion": "criterion, criteria",
    "score": "score, rating",
    "reason": "reason, comment, comments, note, notes",
    "scale": "scale",
    "benchmark": "benchmark",
    "when": WHEN,
    "policy": POLICY,
    "conversation": "conversation, reply, transcript",
}
_KEYS = {role: [column_key(name) for name in names.split(", ")] for role, names in _NAMES.items()}
# A column with one of these names is never taken for a criterion.
RESERVED = {key for keys in _KEYS.values() for key in keys}
_NUMBERED = re.compile(r"criterion ?[1-9][0-9]?")


def is_a_role(role: str) -> bool:
    return role in ROLES or bool(_NUMBERED.fullmatch(role))


def roles_of(file: str, table: Table, chosen: Mapping[str, str]) -> list[str]:
    """A role for each column: the user's, or else by its name. It is empty for what may be a criterion or a rater."""
    keys = list(map(column_key, table.header))
    if stray := chosen.keys() - set(keys):
        raise UserError(f"{file} has no column “{min(stray)}”. It has: {', '.join(table.header[:40])}.")
    roles = [chosen.get(key, "") for key in keys]
    for role, names in _KEYS.items():
        places = [keys.index(name) for name in names if name in keys and not roles[keys.index(name)]]
        if places and role not in roles:
            roles[places[0]] = role
    return roles


def table_in(file: File, options: Options) -> Table | None:
    """The file's table of ratings, or None. A table with replies is one only if it is plainly for rating them."""
    given = set(options.columns.values()) - {SKIP}
    if not all(map(is_a_role, given)):
        return None
    is_said_to_be = bool(options.scale or options.rater or given or options.are_ratings)

    def is_header(keys: set[str]) -> bool:
        has = {role for role, names in _KEYS.items() if not keys.isdisjoint(names)}
        has |= {role for key, role in options.columns.items() if key in keys}
        has_a_rater = "rater" in has or is_said_to_be
        is_for_rating = is_said_to_be or {"rater", "criterion", "score"} <= has
        if desk_columns.is_header(keys) and not (options.scale or options.are_ratings):
            return False
        if not (is_for_rating or keys.isdisjoint(("reply", "response"))):
            return False
        return bool(has & {"item", "code"}) and (has_a_rater or "criterion" in has) and len(keys - {""}) > 1

    table = file.table(is_header)
    if table or not is_said_to_be or file.table(lambda keys: desk_columns.is_header(keys) or "reply" in keys):
        return table
    return any_table_in(file)


def any_table_in(file: File) -> Table | None:
    """The table in a file that is said to hold ratings, under column names that eqdash does not know."""
    if file.records:
        return file.table(lambda keys: True)
    sheets = shapes.grids(file, {})
    if not sheets:
        return None
    return shapes.table_under(str(file.path), sheets[0], shapes.header_row(sheets[0], {}))


def way_on(table: Table, role: str) -> str:
    return (
        f"Say which of its columns ({', '.join(table.header[:20])}) holds it: with --column NAME={role}, "
        "or under Spreadsheet on the Review page."
    )

"""What an output file may not replace. An earlier export may go; a user's cases and paid answers may not."""

from contextlib import suppress
from pathlib import Path

from eqdash.core import limits, tables
from eqdash.core.errors import UserError
from eqdash.core.paths import DATA, home
from eqdash.logs import attempts, runfile
from eqdash.packs import files
from eqdash.report import blind_sheet

_KEPT_IN_THE_HOME = (
    *("runs", "judgments", "packs", "generations", "public", "locks"),
    *("endpoints.toml", ".env", "notes.jsonl", "votes.jsonl"),
)


def check(to: Path, *inputs: str, replaces_runs: bool = False, flag: str = "--output") -> None:
    """`inputs` are what the same command reads. With `replaces_runs`, an earlier run file outside the home may go."""
    if what := _precious(to, inputs, replaces_runs):
        raise UserError(f"Writing to {to} would {what}: give {flag} another name.")


def _precious(to: Path, inputs: tuple[str, ...], replaces_runs: bool) -> str:
    for name in inputs:
        with suppress(OSError):
            if to.samefile(Path(name).expanduser()):
                return "replace the file that is read"
    kept = [DATA, attempts.path(), *(home() / name for name in _KEPT_IN_THE_HOME)]
    if any(to.resolve().is_relative_to(place.resolve()) for place in kept):
        return "change eqdash's own files"
    if not to.is_file():
        return ""
    with suppress(runfile.DamagedRunError):
        runfile.read_header(to)
        return "" if replaces_runs else "replace a run's file"
    if _is_filled_in(to):
        return "replace the replies that were filled in there"
    if _has_ratings(to):
        return "replace the ratings that were filled in there"
    return "replace a pack of cases" if files.looks_like_a_pack(to) else ""


def _is_filled_in(path: Path) -> bool:
    """Whether a file is a spreadsheet from `export prompts` that has been given replies."""
    with suppress(UserError):
        data = tables.read_file(path, limits.IMPORT_BYTES)
        table = tables.read_table(str(path), data, {"version", "reply"}.issubset, limits.IMPORT_BYTES)
        if table:
            place = list(map(tables.column_key, table.header)).index("reply")
            return any("".join(row[place : place + 1]).strip() for row in table.rows.values())
    return False


def _has_ratings(path: Path) -> bool:
    """Whether a file is a spreadsheet from `export sheet` that someone has written in."""
    with suppress(UserError):
        data = tables.read_file(path, limits.IMPORT_BYTES)
        table = tables.read_table(str(path), data, {"code", "rater"}.issubset, limits.IMPORT_BYTES)
        if table:
            blank = [
                place for place, name in enumerate(table.header) if tables.column_key(name) not in blind_sheet.GIVEN
            ]
            return any("".join(row[place : place + 1]).strip() for row in table.rows.values() for place in blank)
    return False

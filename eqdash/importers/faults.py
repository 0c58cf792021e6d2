"""Mistakes in a table's rows, each kind said once."""

from eqdash.core.errors import UserError

_ROWS_NAMED, _KINDS_NAMED = 5, 20


class Faults:
    def __init__(self, file: str) -> None:
        self._file = file
        # By kind: the column and the cause as first met, and every row that has it.
        self._found: dict[str, tuple[str, str, dict[int, None]]] = {}

    def add(self, row: int, column: str, cause: str, kind: str = "") -> None:
        self._found.setdefault(kind or cause, (column, cause, {}))[2][row] = None

    def check(self) -> None:
        """Raise them all, if there are any."""
        if not self._found:
            return
        lines = [self._line(*each) for each in list(self._found.values())[:_KINDS_NAMED]]
        more = len(self._found) - _KINDS_NAMED
        last = f"There are {more:,} more kinds. Nothing was imported." if more > 0 else "Nothing was imported."
        raise UserError("\n".join([*lines, last]))

    def _line(self, column: str, cause: str, rows: dict[int, None]) -> str:
        first, *others = rows
        where = f"{self._file}, row {first}" + (f", column {column}" if column else "")
        more = f" and {len(others) - _ROWS_NAMED:,} more" if len(others) > _ROWS_NAMED else ""
        likewise = (
            f" Likewise {'rows' if len(others) > 1 else 'row'} {', '.join(map(str, others[:_ROWS_NAMED]))}{more}."
        )
        return f"{where}: {cause}.{likewise if others else ''}"

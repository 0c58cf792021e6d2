"""Mistakes in a table's rows, each kind said once."""

from collections.abc import Mapping

from eqdash.core.errors import BAD_ROWS_WAY_ON, UserError, are_few_enough_to_skip

_ROWS_NAMED, _KINDS_NAMED = 5, 20


class Faults:
    def __init__(self, file: str, size: int, skip_bad_rows: bool, source_rows: Mapping[int, int] | None = None) -> None:
        """`size` is the number of rows. `source_rows` gives the file's own number for each, where that is another."""
        self._file = file
        self._size = size
        self._skips = skip_bad_rows
        self._source_rows = source_rows or {}
        # By kind: the column and the cause as first met, and every row that has it.
        self._kinds: dict[str, tuple[str, str, dict[int, None]]] = {}
        self.rows: set[int] = set()

    def add(self, row: int, column: str, cause: str, kind: str = "") -> None:
        self.rows.add(row)
        self._kinds.setdefault(kind or cause, (column, cause, {}))[2][self._source_rows.get(row, row)] = None

    def check(self) -> None:
        """Raise them all, unless they are few and the user has asked to leave such rows out."""
        are_few = are_few_enough_to_skip(len(self.rows), self._size)
        if not self._kinds or (self._skips and are_few):
            return
        way_on = [BAD_ROWS_WAY_ON] if are_few else []
        raise UserError("\n".join([*self.lines(), *way_on, "Nothing was imported."]))

    def lines(self) -> list[str]:
        lines = [self._line(*kind) for kind in list(self._kinds.values())[:_KINDS_NAMED]]
        if len(self._kinds) > _KINDS_NAMED:
            lines.append(f"There are {len(self._kinds) - _KINDS_NAMED:,} more kinds.")
        return lines

    def _line(self, column: str, cause: str, rows: dict[int, None]) -> str:
        first, *others = rows
        where = f"{self._file}, row {first}" + (f", column {column}" if column else "")
        more = f" and {len(others) - _ROWS_NAMED:,} more" if len(others) > _ROWS_NAMED else ""
        likewise = (
            f" Likewise {'rows' if len(others) > 1 else 'row'} {', '.join(map(str, others[:_ROWS_NAMED]))}{more}."
        )
        return f"{where}: {cause}.{likewise if others else ''}"

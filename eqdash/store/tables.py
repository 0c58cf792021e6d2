"""The store's DuckDB: filling its tables, querying them, and clearing out rows that nothing uses any more."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from eqdash.core.paths import DATA

# Each of these has `key` as its first column.
SCORE_TABLES = ("runs", "items", "plays", "verdicts", "findings", "summaries", "dimensions")
TEXT_TABLES = ("calls", "messages", "judgments", "choices", "carried_items", "former_items")
_KEYED_TABLES = (*SCORE_TABLES, *TEXT_TABLES, "shipped_errors")
# Rows of a reloaded run stay this many seconds, for pages that are still drawing from them.
_LINGER = 60.0
# Deleting scans the tables, so it waits until this many keys are due.
_KEYS_WORTH_DELETING = 50

# By table, rows in the order of its columns.
Rows = dict[str, list[Any]]


def script(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


class Tables:
    def __init__(self) -> None:
        config: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        self._db = duckdb.connect(config=config | {"temp_directory": ""})
        self._lock = threading.Lock()
        self._next_key = 1
        self._retired: list[tuple[float, int]] = []
        self._schemas: dict[str, pa.Schema] = {}
        self._db.execute("CREATE SCHEMA figures")
        for path in (*(DATA / "figures").glob("*.csv"), DATA / "aliases.csv", DATA / "models.csv"):
            # pandas reads these small files several times faster than DuckDB sniffs them.
            frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
            self._db.from_df(frame).create(f'figures."{path.stem}"')
        for name in ("figures.sql", "schema.sql", "answers.sql"):
            self._db.execute(script(name))

    @contextmanager
    def connection(self, variables: Mapping[str, str] | None = None) -> Iterator[duckdb.DuckDBPyConnection]:
        """One for this block alone, as threads that share a connection get each other's rows."""
        with self._db.cursor() as connection:
            for name, value in (variables or {}).items():
                connection.execute(f"SET VARIABLE {name} = ?", [value])
            yield connection

    def query(self, sql: str, **parameters: object) -> pd.DataFrame:
        with self.connection() as connection:
            return connection.execute(sql, parameters or None).df()

    def new_keys(self, count: int = 1) -> int:
        """The first of a run of keys that have never been used."""
        with self._lock:
            self._next_key += count
            return self._next_key - count

    def as_arrow(self, table: str, rows: Sequence[Sequence[object]]) -> pa.Table:
        if table not in self._schemas:
            with self.connection() as connection:
                self._schemas[table] = connection.sql(f"FROM store.{table} LIMIT 0").to_arrow_table().schema
        schema = self._schemas[table]
        if not rows:
            return schema.empty_table()
        columns = [pa.array(cells, field.type) for cells, field in zip(zip(*rows, strict=True), schema, strict=True)]
        return pa.Table.from_arrays(columns, schema=schema)

    def insert(self, rows: Rows) -> None:
        self.insert_arrow({table: self.as_arrow(table, own) for table, own in rows.items() if own})

    def insert_arrow(self, arrow_tables: Mapping[str, pa.Table]) -> None:
        with self.connection() as connection:
            for table, arrow_table in arrow_tables.items():
                if arrow_table.num_rows:
                    connection.from_arrow(arrow_table).insert_into(f"store.{table}")

    def retire(self, keys: Iterable[int]) -> None:
        with self._lock:
            self._retired += [(monotonic() + _LINGER, key) for key in keys]
            due = [key for when, key in self._retired if when < monotonic()]
            if len(due) < _KEYS_WORTH_DELETING:
                return
            self._retired = self._retired[len(due) :]
        for table in _KEYED_TABLES:
            self.query(f"DELETE FROM store.{table} WHERE key IN (SELECT unnest($keys))", keys=due)

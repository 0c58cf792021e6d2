"""The store's DuckDB tables: filling them, and clearing out rows that nothing uses any more."""

import threading
from collections.abc import Iterable
from pathlib import Path
from time import monotonic
from typing import Any

import duckdb
import pandas as pd

from eqdash.core.paths import DATA
from eqdash.store.rows import Rows

# These hold runs. Each has a `key` column first.
OF_RUNS = ("runs", "answers", "emotion_errors", "run_dimensions")
_BATCH_ROWS = 50_000
# Rows of a reloaded run stay this long, for pages that are still drawing from them.
_LINGER = 60.0


class Tables:
    def __init__(self) -> None:
        config: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        self._db = duckdb.connect(config=config | {"temp_directory": ""})
        self._lock = threading.Lock()
        self._next_key = 1
        self._retired: list[tuple[float, int]] = []
        self._db.execute("CREATE SCHEMA figures")
        for path in (*(DATA / "figures").glob("*.csv"), DATA / "aliases.csv", DATA / "models.csv"):
            # pandas reads these small files several times faster than DuckDB sniffs them.
            frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
            self._db.from_df(frame).create(f'figures."{path.stem}"')
        self._db.execute(Path(__file__).with_name("schema.sql").read_text(encoding="utf-8"))

    def query(self, sql: str, **parameters: object) -> pd.DataFrame:
        # Threads that share a connection get each other's rows.
        with self._db.cursor() as cursor:
            return cursor.execute(sql, parameters or None).df()

    def new_keys(self, count: int = 1) -> int:
        """The first of a run of keys that have never been used."""
        with self._lock:
            self._next_key += count
            return self._next_key - count

    def insert(self, benchmark: str, runs: Iterable[tuple[int, Rows]]) -> None:
        batch: list[tuple[int, Rows]] = []
        size = 0
        for run in runs:
            batch.append(run)
            size += len(run[1].answers)
            if size > _BATCH_ROWS:
                self._append(benchmark, batch)
                batch, size = [], 0
        if batch:
            self._append(benchmark, batch)

    def _append(self, benchmark: str, batch: list[tuple[int, Rows]]) -> None:
        runs = pd.DataFrame([read.run.by_column() | {"key": key, "benchmark": benchmark} for key, read in batch])
        with self._db.cursor() as cursor:
            cursor.append("runs", runs, by_name=True)
            for table in OF_RUNS[1:]:
                if lines := [(key, *row) for key, read in batch for row in getattr(read, table)]:
                    cursor.append(table, pd.DataFrame(lines))

    def retire(self, keys: Iterable[int]) -> None:
        with self._lock:
            self._retired += [(monotonic() + _LINGER, key) for key in keys]
            # Deleting scans the tables, so it waits until there is a good deal to delete.
            if len(due := [key for when, key in self._retired if when < monotonic()]) < 50:
                return
            self._retired = self._retired[len(due) :]
        for table in OF_RUNS:
            self.query(f"DELETE FROM {table} WHERE key IN (SELECT unnest($keys))", keys=due)

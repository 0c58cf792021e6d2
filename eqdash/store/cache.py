"""Scored runs as Parquet, so that a new process need not read and score every log again. It is disposable."""

import hashlib
import os
import time
import zlib
from collections.abc import Container
from contextlib import suppress
from functools import cache
from pathlib import Path

import duckdb
from pydantic import BaseModel

from eqdash.core.errors import UserError
from eqdash.core.paths import DATA, home, write_whole
from eqdash.core.records import Panel, digest
from eqdash.store.tables import OF_RUNS, Tables

# Scores depend on the code in these packages, so any change to it counts as a new scoring version.
_SCORING_CODE = ("core", "readers", "tasks", "benchmarks", "endpoints", "logs", "scoring", "store")
# Another process may still be reading or writing files that are younger than this many seconds.
_IN_USE = 60
_FAILURES = (OSError, ValueError, duckdb.Error, UserError)


class View(BaseModel):
    """A run as one panel scores it. Its rows are in the tables under `key`."""

    panel: Panel
    key: int
    # Nothing but the choice of judge could keep it from being ranked.
    sound: bool
    outdated: bool


class LoadedRun(BaseModel):
    # Of its files, when they were read.
    state: tuple[int, ...]
    views: list[View] = []
    # The panels that commands have named for it, each with when it last was, and every judge that it has.
    panels: list[tuple[Panel, str]] = []
    judges: Panel = ()
    # Why it could not be loaded, and a warning about one that was.
    problem: str = ""
    damage: str = ""

    def view(self, panel: Panel) -> View | None:
        return next((view for view in self.views if view.panel == panel), None)


class _Index(BaseModel):
    # Of all that scores depend on, other than the runs' own files.
    context: str
    # What the Parquet files' names start with, and each table's checksum.
    stem: str
    checksums: dict[str, int]
    runs: dict[str, LoadedRun]


class Cache:
    def __init__(self, tables: Tables, benchmark: str, pack_version: str) -> None:
        self._tables, self._folder = tables, home() / "cache" / digest(benchmark)
        self._context = digest([benchmark, pack_version, _scoring_version()])

    def restore(self, current: Container[tuple[str, tuple[int, ...]]]) -> dict[str, LoadedRun]:
        """Put the runs whose path and state are `current` in the tables. A stale or damaged cache gives none."""
        try:
            index = self._index()
            if index.context != self._context or index.checksums != self._checksums(index.stem):
                return {}
            runs = {path: run for path, run in index.runs.items() if (path, run.state) in current}
            if not (keys := [view.key for run in runs.values() for view in run.views]):
                return {}
            shift = self._tables.new_keys(max(keys) - min(keys) + 1) - min(keys)
            stale = [view.key for path, run in index.runs.items() if path not in runs for view in run.views]
            some = f"WHERE key NOT IN ({', '.join(map(str, stale))})" if stale else ""
            for table in OF_RUNS:
                self._tables.query(
                    f"""INSERT INTO {table} SELECT * REPLACE (key + $shift AS key) FROM read_parquet($file)
                    {some}""",
                    shift=shift,
                    file=str(self._file(index.stem, table)),
                )
        except _FAILURES:
            return {}
        for view in (view for run in runs.values() for view in run.views):
            view.key += shift
        return runs

    def _index(self) -> _Index:
        checksum, _, body = (self._folder / "index").read_bytes().partition(b"\n")
        if int(checksum) != zlib.crc32(body):
            raise ValueError("the index is damaged")
        return _Index.model_validate_json(body)

    def _checksums(self, stem: str) -> dict[str, int]:
        return {table: zlib.crc32(self._file(stem, table).read_bytes()) for table in OF_RUNS}

    def save(self, runs: dict[str, LoadedRun]) -> None:
        """The index is written last and in one step, so a reader sees the old cache or the new."""
        stem, keys = os.urandom(6).hex(), [view.key for run in runs.values() for view in run.views]
        with suppress(*_FAILURES):
            replaced = self._current_stem()
            self._folder.mkdir(parents=True, exist_ok=True)
            for table in OF_RUNS:
                rows = f"FROM {table} WHERE key IN (SELECT unnest($keys::INT[])) ORDER BY rowid"
                self._tables.query(
                    f"COPY ({rows}) TO $file (FORMAT parquet)", keys=keys, file=str(self._file(stem, table))
                )
            body = (
                _Index(context=self._context, stem=stem, checksums=self._checksums(stem), runs=runs)
                .model_dump_json()
                .encode()
            )
            write_whole(self._folder / "index", b"%d\n%b" % (zlib.crc32(body), body))
            for old in self._folder.glob("*.parquet"):
                is_abandoned = not old.name.startswith(stem) and old.stat().st_mtime < time.time() - _IN_USE
                if is_abandoned or old.name.startswith(f"{replaced}-"):
                    old.unlink()

    def _current_stem(self) -> str:
        with suppress(*_FAILURES):
            return self._index().stem
        return ""

    def _file(self, stem: str, table: str) -> Path:
        return self._folder / f"{stem}-{table}.parquet"


@cache
def _scoring_version() -> str:
    package, found = Path(__file__).parents[1], hashlib.sha256()
    code = [path for name in _SCORING_CODE for path in (package / name).rglob("*") if path.suffix in (".py", ".sql")]
    for path in sorted([*code, *DATA.glob("*.csv"), *(DATA / "figures").glob("judgemark_v1_*.csv")]):
        found.update(path.read_bytes())
    return found.hexdigest()

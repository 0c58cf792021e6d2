"""The store's rows as Parquet, so that a new process need not read and score every log again. It is disposable.

All of a benchmark's scores share one file for each table. Each run's text has a file of its own.
"""

import hashlib
import os
import shutil
import time
import zlib
from collections.abc import Collection, Container, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import duckdb
import pyarrow as pa
from pydantic import BaseModel

from eqdash.core.errors import UserError
from eqdash.core.paths import DATA, cache_folder, cached_text_folder, home, write_whole
from eqdash.core.records import digest
from eqdash.store.loaded_run import LoadedRun
from eqdash.store.tables import SCORE_TABLES, TEXT_TABLES, Tables

# Scores depend on the code in these packages, so any change to it counts as a new scoring version.
_SCORING_CODE = ("core", "parsing", "tasks", "benchmarks", "endpoints", "logs", "scoring", "store")
# Another process may still be reading or writing files that are younger than this many seconds.
_IN_USE = 60
_FAILURES = (OSError, ValueError, duckdb.Error, pa.ArrowException, UserError)

# A run's text, by the name of its table.
Text = dict[str, pa.Table]


class Contents(BaseModel):
    # The loaded runs, by path.
    runs: dict[str, LoadedRun] = {}
    # The key of each edition, by its name.
    editions: dict[str, int] = {}
    # It held runs whose files are gone, so it is due to be saved again.
    had_other_runs: bool = False

    def used_keys(self) -> list[int]:
        editions = {edition for run in self.runs.values() for edition in (run.edition, run.earlier_edition) if edition}
        return [*editions, *(key for run in self.runs.values() for key in run.keys)]

    def with_only_used_editions(self) -> "Contents":
        keys = set(self.used_keys())
        return Contents(runs=self.runs, editions={name: key for name, key in self.editions.items() if key in keys})


class _Index(BaseModel):
    # Of all that scores depend on, other than the runs' own files.
    context: str
    # What the Parquet files' names start with, and each table's checksum.
    stem: str
    checksums: dict[str, int]
    contents: Contents


class Cache:
    def __init__(self, tables: Tables, benchmark: str, pack_version: str) -> None:
        self._tables = tables
        self._benchmark = benchmark
        self._folder = cache_folder(benchmark)
        self._context = digest([benchmark, pack_version, _scoring_version()])

    def restore(self, states: Mapping[str, tuple[int, ...]]) -> Contents:
        """Put in the tables the runs whose files are still in these states. A stale or damaged cache gives none."""
        try:
            index = self._index()
            if index.context != self._context or index.checksums != self._checksums(index.stem):
                return Contents(had_other_runs=True)
            saved = index.contents
            current = {path: run for path, run in saved.runs.items() if states.get(path) == run.state}
            contents = Contents(runs=current, editions=saved.editions).with_only_used_editions()
            contents.had_other_runs = not saved.runs.keys() <= states.keys()
            if current:
                self._insert(index, contents)
        except _FAILURES:
            return Contents(had_other_runs=self._folder.is_dir())
        return contents

    def _insert(self, index: _Index, contents: Contents) -> None:
        """The rows get keys that this process has not used, and so do the `contents`."""
        keys = contents.used_keys()
        shift = self._tables.new_keys(max(keys) - min(keys) + 1) - min(keys)
        stale_keys = sorted(set(index.contents.used_keys()) - set(keys))
        only_current = f"WHERE key NOT IN ({', '.join(map(str, stale_keys))})" if stale_keys else ""
        for table in SCORE_TABLES:
            rows = f"SELECT * REPLACE (key + $shift AS key) FROM read_parquet($file) {only_current}"
            self._tables.query(
                f"INSERT INTO store.{table} {rows}", shift=shift, file=str(self._file(index.stem, table))
            )
        for run in contents.runs.values():
            run.shift_keys(shift)
        contents.editions = {name: key + shift for name, key in contents.editions.items()}

    def _index(self) -> _Index:
        checksum, _, body = (self._folder / "index").read_bytes().partition(b"\n")
        if int(checksum) != zlib.crc32(body):
            raise ValueError("the index is damaged")
        return _Index.model_validate_json(body)

    def _checksums(self, stem: str) -> dict[str, int]:
        return {table: zlib.crc32(self._file(stem, table).read_bytes()) for table in SCORE_TABLES}

    def save(self, contents: Contents) -> None:
        """The index is written last and in one step, so a reader sees the old cache or the new."""
        stem = os.urandom(6).hex()
        contents = contents.with_only_used_editions()
        with suppress(*_FAILURES):
            replaced_stem = self._current_stem()
            self._folder.mkdir(parents=True, exist_ok=True)
            for table in SCORE_TABLES:
                rows = f"FROM store.{table} WHERE key IN (SELECT unnest($keys::INT[])) ORDER BY rowid"
                file = str(self._file(stem, table))
                self._tables.query(f"COPY ({rows}) TO $file (FORMAT parquet)", keys=contents.used_keys(), file=file)
            index = _Index(context=self._context, stem=stem, checksums=self._checksums(stem), contents=contents)
            body = index.model_dump_json(exclude_defaults=True).encode()
            write_whole(self._folder / "index", b"%d\n%b" % (zlib.crc32(body), body))
            for old in self._folder.glob("*.parquet"):
                is_abandoned = not old.name.startswith(stem) and old.stat().st_mtime < time.time() - _IN_USE
                if is_abandoned or old.name.startswith(f"{replaced_stem}-"):
                    old.unlink()

    def _current_stem(self) -> str:
        with suppress(*_FAILURES):
            return self._index().stem
        return ""

    def _file(self, stem: str, table: str) -> Path:
        return self._folder / f"{stem}-{table}.parquet"

    def save_text(self, path: str, state: tuple[int, ...], text: Text) -> None:
        """The file has one row, in which each table is a list. Its name ends in its checksum."""
        from pyarrow import parquet

        columns = {}
        for name, table in text.items():
            rows = pa.StructArray.from_arrays([column.combine_chunks() for column in table.columns], table.column_names)
            columns[name] = pa.ListArray.from_arrays([0, len(rows)], rows)
        sink = pa.BufferOutputStream()
        parquet.write_table(pa.table(columns), sink, compression="zstd", write_statistics=False, store_schema=False)
        data = sink.getvalue().to_pybytes()
        folder = cached_text_folder(self._benchmark, path)
        with suppress(*_FAILURES):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True, exist_ok=True)
            write_whole(folder / f"{self._text_stem(state)}-{zlib.crc32(data)}.parquet", data)

    def text(self, path: str, state: tuple[int, ...]) -> Text | None:
        """A run's cached text, or None if it is stale, damaged or gone."""
        from pyarrow import parquet

        with suppress(*_FAILURES):
            for file in cached_text_folder(self._benchmark, path).glob(f"{self._text_stem(state)}-*.parquet"):
                data = file.read_bytes()
                if file.stem.endswith(f"-{zlib.crc32(data)}"):
                    row = parquet.ParquetFile(pa.BufferReader(data)).read()
                    return {name: pa.Table.from_struct_array(row[name][0].values) for name in TEXT_TABLES}
        return None

    def _text_stem(self, state: tuple[int, ...]) -> str:
        return digest([self._context, state])

    def forget_text_but_of(self, paths: Iterable[str]) -> None:
        _remove_all_but(self._folder / "text", {cached_text_folder(self._benchmark, path) for path in paths})


def forget_all_but(benchmarks: Collection[str]) -> None:
    """Remove what is cached of benchmarks that have no runs any more."""
    _remove_all_but(home() / "cache", {cache_folder(benchmark) for benchmark in benchmarks})


def _remove_all_but(parent: Path, kept: Container[Path]) -> None:
    for folder in parent.glob("?" * len(digest(""))):
        if folder not in kept:
            shutil.rmtree(folder, ignore_errors=True)


@cache
def _scoring_version() -> str:
    package = Path(__file__).parents[1]
    code = [path for name in _SCORING_CODE for path in (package / name).rglob("*") if path.suffix in (".py", ".sql")]
    checksum = hashlib.sha256()
    for path in sorted([*code, *DATA.glob("*.csv"), *(DATA / "figures").glob("judgemark_v1_*.csv")]):
        checksum.update(path.read_bytes())
    return checksum.hexdigest()

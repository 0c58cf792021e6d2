"""One benchmark's runs in the tables: read from their files or from the cache, and kept up to date."""

import os
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from time import monotonic

import pyarrow as pa

from eqdash.benchmarks.base import Benchmark
from eqdash.core.errors import NotFetchedError, UserError
from eqdash.core.paths import home
from eqdash.core.records import Item
from eqdash.logs import answers as log_answers
from eqdash.logs import writer
from eqdash.logs.runlog import RunLog
from eqdash.packs import library
from eqdash.store import score_rows, shipped, text_rows
from eqdash.store.cache import Cache, Contents, Text
from eqdash.store.files import RunFile
from eqdash.store.loaded_run import LoadedRun
from eqdash.store.scope import ShownRun
from eqdash.store.score_rows import HeldRun
from eqdash.store.tables import TEXT_TABLES, Rows, Tables

# Rows are put in the tables once there are this many plays, which bounds the memory that loading takes.
_BATCH_ROWS = 50_000


class LoadedBenchmark:
    """One benchmark's runs, for one state of its items. Only this class opens a run's files for the store."""

    def __init__(self, tables: Tables, benchmark: Benchmark, items: Sequence[Item] | None) -> None:
        self.tables = tables
        self.benchmark = benchmark
        self.items = items
        self.pack_version = library.version(items) if items and benchmark.is_pack else ""
        # The loaded runs, by path.
        self.runs: dict[str, LoadedRun] = {}
        # The shipped statistics of the published runs that are not downloaded.
        self.stand_ins: list[ShownRun] = []
        self._editions: dict[str, int] = {}
        self._cache = Cache(tables, benchmark.name, self.pack_version)
        self._is_new = True
        # While a run is being written, it is not read again before this time.
        self._fresh_until: dict[str, float] = {}
        self._keys_with_text: set[int] = set()
        self._text_lock = threading.Lock()

    def retire(self) -> None:
        self._retire_stand_ins()
        self.tables.retire([*self._editions.values(), *(key for run in self.runs.values() for key in run.keys)])

    def update(self, files: Sequence[RunFile]) -> bool:
        """Load what is new or has grown, and say whether anything has changed."""
        was_new, self._is_new = self._is_new, False
        states = {file.path: file.state for file in files}
        gone = [path for path in self.runs if path not in states]
        is_cache_due = bool(gone)
        if was_new and self.items:
            restored = self._cache.restore(states)
            self.runs = restored.runs
            self._editions = restored.editions
            is_cache_due = restored.had_other_runs
        stale = [file for file in files if self._is_stale(file)]
        if not (was_new or stale or gone):
            return False
        for path in (*gone, *(file.path for file in stale if file.path in self.runs)):
            self.tables.retire(self.runs.pop(path).keys)
        self._load(stale)
        if self.benchmark.name == shipped.BENCHMARK:
            self._stand_in([file for file in files if not self.runs[file.path].problem])
        is_cache_due |= any(_is_in_the_home(file.path) and not writer.is_live(Path(file.path)) for file in stale)
        if self.items and is_cache_due:
            cached = {path: run for path, run in self.runs.items() if run.key and _is_in_the_home(path)}
            self._cache.save(Contents(runs=cached, editions=self._editions))
            self._cache.forget_text_but_of(cached)
        return True

    def _is_stale(self, file: RunFile) -> bool:
        loaded = self.runs.get(file.path)
        if loaded is None:
            return True
        if loaded.state == file.state:
            return False
        return monotonic() > self._fresh_until.get(file.path, 0) or not writer.is_live(Path(file.path))

    def _load(self, files: Sequence[RunFile]) -> None:
        batch: Rows = defaultdict(list)
        for file in files:
            began = monotonic()
            self.runs[file.path] = self._read(file, batch)
            self._fresh_until[file.path] = monotonic() + max(1.5, 20 * (monotonic() - began))
            if len(batch["plays"]) > _BATCH_ROWS:
                self.tables.insert(batch)
                batch.clear()
        self.tables.insert(batch)

    def _read(self, file: RunFile, batch: Rows) -> LoadedRun:
        """Add a run's scores to the batch, and put its text in the cache."""
        try:
            editions = self._held(file.path)
        except NotFetchedError:
            problem = f"Runs of {self.benchmark.name} are scored against its public files: run `eqdash fetch`."
            return LoadedRun(state=file.state, problem=problem)
        except UserError as error:
            return LoadedRun(state=file.state, problem=f"{error} It is skipped.")
        run = _described(file.state, editions)
        run.key = self.tables.new_keys(2)
        run.edition = self._edition_of(editions[0], batch)
        if len(editions) > 1:
            run.earlier_edition = self._edition_of(editions[1], batch)
        for key, held in zip(run.keys, editions, strict=False):
            for table, rows in score_rows.rows_of(key, held, self.benchmark).items():
                batch[table] += rows
        text = self._text_of(editions)
        run.has_missed_a_former_item = text["former_items"].num_rows > 0
        if _is_in_the_home(file.path):
            self._cache.save_text(file.path, file.state, text)
        else:
            with self._text_lock:
                self._insert_text({run.key: text})
        return run

    def _held(self, path: str) -> list[HeldRun]:
        """The run on today's items and, if it may be held to an earlier version of the pack, on that too."""
        log = RunLog.read(Path(path), keeps_text=True)
        today = HeldRun(log, log_answers.todays_items(log, self.benchmark), is_outdated=False)
        if log.packs.asked_version == self.pack_version or log_answers.is_covered(log, today.pairs, tuple(log.judges)):
            return [today]
        earlier = log_answers.earlier_items(log, today.items)
        return [today, HeldRun(log, earlier, is_outdated=True)] if earlier else [today]

    def _edition_of(self, held: HeldRun, batch: Rows) -> int:
        header = held.log.header
        version = held.log.packs.asked_version if held.is_outdated else "today's"
        name = f"{version} {header.kind} items, rotated: {header.settings.rotate}"
        if name not in self._editions:
            self._editions[name] = self.tables.new_keys()
            batch["items"] += score_rows.item_rows(self._editions[name], held.items, self.benchmark)
        return self._editions[name]

    def _text_of(self, editions: Sequence[HeldRun]) -> Text:
        rows = text_rows.rows_of(editions, self.pack_version)
        return {table: self.tables.as_arrow(table, rows[table]) for table in TEXT_TABLES}

    def load_text(self, runs: Mapping[str, LoadedRun]) -> None:
        """Have these runs' text in the tables. A run's log is read again only if the cache has lost it."""
        with self._text_lock:
            texts = {}
            for path, run in runs.items():
                if run.key in self._keys_with_text:
                    continue
                text = self._cache.text(path, run.state)
                if text is None:
                    text = self._text_of(self._held(path))
                    if self.runs.get(path) is run:
                        self._cache.save_text(path, run.state, text)
                texts[run.key] = text
            self._insert_text(texts)

    def _insert_text(self, texts: Mapping[int, Text]) -> None:
        """`texts` are by each run's first key, and count their own keys from 0."""
        if not texts:
            return
        joined = {}
        for name in TEXT_TABLES:
            parts = [_with_keys_from(key, text[name]) for key, text in texts.items()]
            joined[name] = pa.concat_tables(parts)
        self.tables.insert_arrow(joined)
        self._keys_with_text |= texts.keys()

    def _stand_in(self, readable: list[RunFile]) -> None:
        self._retire_stand_ins()
        fetched = {file.header.model for file in readable if file.header.source == "rescored"}
        keys = {model: self.tables.new_keys() for model in shipped.models() if model not in fetched}
        edition = self.tables.new_keys()
        self.stand_ins = [ShownRun(key, edition) for key in keys.values()]
        if keys:
            self.tables.insert(shipped.rows_of(edition, keys))

    def _retire_stand_ins(self) -> None:
        self.tables.retire({key for run in self.stand_ins for key in (run.key, run.edition)})


def _is_in_the_home(path: str) -> bool:
    """Whether a run is in the home. Others, which ship with eqdash or were named on a command, are not cached."""
    return path.startswith(f"{home()}{os.sep}")


def _with_keys_from(first_key: int, table: pa.Table) -> pa.Table:
    keys = pa.array(table["key"].to_numpy() + first_key, pa.int32())
    return table.set_column(0, "key", keys)


def _described(state: tuple[int, ...], editions: Sequence[HeldRun]) -> LoadedRun:
    today = editions[0]
    log = today.log
    run = LoadedRun(
        state=state,
        is_of_todays_kind=bool(today.items),
        panels=[(panel, when.isoformat()) for panel, when in log.panels.items()],
        judges=tuple(sorted([*log.judges, *log.people.raters()])),
        judge_bills=[(judge, judged.sums.replies, judged.sums.cost) for judge, judged in log.judges.items()],
        choosers=[(judge, len(chosen.verdicts)) for judge, chosen in log.preferences.items()],
        voters=tuple(log.people.voters()),
        damage=log.damage,
    )
    if len(editions) > 1:
        run.has_seen_todays_items = log_answers.is_covered(log, today.pairs, ())
        run.lagging_judges = tuple(
            judge for judge in log.judges if not log_answers.is_covered(log, today.pairs, (judge,))
        )
    return run

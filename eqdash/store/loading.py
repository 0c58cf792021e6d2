"""One benchmark's runs in the tables: read from their files or from the cache, and kept up to date."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from eqdash.benchmarks.base import Benchmark
from eqdash.core.errors import NotFetchedError, UserError
from eqdash.core.paths import home
from eqdash.core.records import PEOPLE, Item, Panel
from eqdash.logs import writer
from eqdash.logs.runlog import RunLog
from eqdash.packs import library, tags
from eqdash.store import rows
from eqdash.store.cache import Cache, LoadedRun, View
from eqdash.store.files import RunFile
from eqdash.store.tables import Tables

# Its published runs have shipped statistics, which stand in until they are fetched.
SHIPPED = "eq-bench-v2"


class Shown(NamedTuple):
    """The panel that a board is ranked under, and the view of each run that it shows, by path."""

    panel: Panel
    views: dict[str, View]


class LoadedBenchmark:
    """It holds for one state of the benchmark's items, one choice of tags, and one of whose misses count."""

    def __init__(
        self,
        tables: Tables,
        benchmark: Benchmark,
        items: Sequence[Item] | None,
        chosen: tags.Filter,
        only_judges: Panel,
    ) -> None:
        self.chosen, self.only_judges = chosen, only_judges
        self.benchmark, self.items, self._tables = benchmark, items, tables
        self.pack_version = library.version(items) if items and benchmark.is_pack else ""
        self.runs: dict[str, LoadedRun] = {}
        self.stand_ins: list[int] = []
        is_whole = not (chosen or only_judges)
        self._cache = Cache(tables, benchmark.name, self.pack_version) if items and is_whole else None
        self._is_new = True
        # While a run is being written, it is not read again before this time.
        self._fresh_until: dict[str, float] = {}

    def retire(self) -> None:
        self._tables.retire([*self.stand_ins, *(view.key for run in self.runs.values() for view in run.views)])

    def update(self, files: Sequence[RunFile]) -> bool:
        """Load what is new or has grown, and say whether anything has changed."""
        was_new, self._is_new = self._is_new, False
        if was_new and self._cache:
            self.runs = self._cache.restore({(file.path, file.state) for file in files})
        stale, present = [file for file in files if self._is_stale(file)], {file.path for file in files}
        dropped = [path for path in self.runs if path not in present] + [f.path for f in stale if f.path in self.runs]
        self._tables.retire(view.key for path in dropped for view in self.runs.pop(path).views)
        for file in stale:
            self.runs[file.path] = LoadedRun(state=file.state)
        self._tables.insert(self.benchmark.name, (each for file in stale for each in self._read(file.path)))
        if self.benchmark.name == SHIPPED and (was_new or stale or dropped):
            self._stand_in([file for file in files if not self.runs[file.path].problem])
        settled = [file for file in stale if file.path.startswith(str(home())) and not writer.is_live(Path(file.path))]
        if self._cache and (settled or (dropped and not stale)):
            self._cache.save({path: run for path, run in self.runs.items() if not run.problem})
        return bool(was_new or stale or dropped)

    def _is_stale(self, file: RunFile) -> bool:
        if (loaded := self.runs.get(file.path)) is None or loaded.state == file.state:
            return loaded is None
        return monotonic() > self._fresh_until.get(file.path, 0) or not writer.is_live(Path(file.path))

    def _read(self, path: str, panels: Sequence[Panel] = ()) -> Iterator[tuple[int, rows.Rows]]:
        """A run's rows under each of these panels, or by default under each of its own."""
        began, loaded = monotonic(), self.runs[path]
        try:
            log = RunLog.read(Path(path))
            wanted = panels or list(log.panels) or [()]
            found = [
                (panel, rows.of_log(log, self.benchmark, self.pack_version, panel, self.chosen, self.only_judges))
                for panel in wanted
            ]
        except NotFetchedError:
            loaded.problem = f"Runs of {self.benchmark.name} are scored against its public files: run `eqdash fetch`."
            return
        except UserError as error:
            loaded.problem = f"{error} It is skipped."
            return
        loaded.damage, loaded.judges = log.damage, tuple(sorted([*log.judges, *log.people.raters()]))
        loaded.panels = [(panel, when.isoformat()) for panel, when in log.panels.items()]
        self._fresh_until[path] = monotonic() + max(1.5, 20 * (monotonic() - began))
        for panel, read in found:
            loaded.views.append(
                View(panel=panel, key=self._tables.new_keys(), sound=not read.run.flaw, outdated=read.run.outdated)
            )
            yield loaded.views[-1].key, read

    def _stand_in(self, readable: list[RunFile]) -> None:
        self._tables.retire(self.stand_ins)
        fetched = {file.header.model for file in readable if file.header.source == "rescored"}
        missing = [(self._tables.new_keys(), read) for read in rows.shipped(but=fetched)]
        self.stand_ins = [key for key, _ in missing]
        self._tables.insert(SHIPPED, missing)

    def shown(self, named: Panel) -> Shown:
        """A board ranks under the panel that was named, else the one that covers the most runs, else the newest.

        People rate only a sample, so a board opens under them only if no model has judged any of it.
        """
        runs = {path: run for path, run in self.runs.items() if run.views}
        last_used = dict(sorted((each for run in runs.values() for each in run.panels), key=lambda each: each[1]))
        for path, run in runs.items():
            wanted = [named] if named else [panel for panel in last_used if set(panel) <= set(run.judges)]
            if lacking := [panel for panel in wanted if not run.view(panel)]:
                self._tables.insert(self.benchmark.name, self._read(path, lacking))
        covered = Counter(view.panel for run in runs.values() for view in run.views if view.sound)
        panel = named or max(
            last_used, key=lambda each: (each != (PEOPLE,), covered[each], last_used[each]), default=()
        )
        return Shown(panel, {path: _view_for(run, panel, is_named=bool(named)) for path, run in runs.items()})


def _view_for(run: LoadedRun, panel: Panel, is_named: bool) -> View:
    """A run that the board's own panel has not judged whole is shown under its best other one, unless one was named."""
    view, own = run.view(panel), dict(run.panels)
    if view and (is_named or view.sound):
        return view
    candidates = [each for each in run.views if each is view or each.panel in own] or run.views[:1]
    return max(candidates, key=lambda each: (each.panel != (PEOPLE,), each.sound, own.get(each.panel, "")))

"""One benchmark's runs under one choice of tags and judges. Everything that reads results starts here."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

import pandas as pd

from eqdash.core.errors import UserError
from eqdash.core.records import PEOPLE, Item, Panel
from eqdash.packs import tags
from eqdash.store import score_rows, summaries
from eqdash.store.loaded_run import LoadedRun
from eqdash.store.snapshot import Choice, Snapshot

if TYPE_CHECKING:
    from eqdash.store.database import Store

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
_DIMENSION_COLUMNS = ["key", "dimension", "score", "ci_low", "ci_high", "answered", "total"]


class Results:
    """One benchmark's results under a choice of tags and judges. It never changes: the store makes a new one."""

    def __init__(self, store: "Store", snapshot: Snapshot, choice: Choice) -> None:
        self.store = store
        self.benchmark = snapshot.benchmark
        self.problems = snapshot.problems
        # The judges that were asked for, those that the board is ranked under, and all that any of its runs has.
        self.named_panel = choice.panel
        self.panel, self.scope, self.runs, self._item_scores = snapshot.board(choice)
        self.judges = snapshot.judges
        # Only the items with these tags count.
        self.tag_filter = choice.tag_filter
        # Only these judges' misses count. With none, every judge's do.
        self.only_judges = choice.only_judges
        self._snapshot = snapshot
        self._choice = choice
        # What `kept_with_results` has worked out, by function and arguments.
        self.kept: dict[object, dict[Hashable, Any]] = {}

    def under(self, panel: Panel) -> "Results":
        """The same results with this panel's scores. A miss that another judge found still counts."""
        return self.store.results_of(self.benchmark, self._choice._replace(panel=panel))

    def only_under(self, panel: Panel) -> "Results":
        """The same results for a user who has named these judges. Misses that only others found are set aside."""
        only_judges = panel if self.benchmark.has_must_pass else ()
        return self.store.results_of(self.benchmark, self._choice._replace(panel=panel, only_judges=only_judges))

    def tagged(self, user_input: Sequence[str]) -> "Results":
        """The same results on the items that have these tags, each given as `KEY=VALUE`."""
        if not self.benchmark.is_pack:
            raise UserError(f"{self.benchmark.title} has no tags, because it is not a pack.")
        tag_filter = tags.parsed(user_input, self.benchmark.items())
        return self.store.results_of(self.benchmark, self._choice._replace(tag_filter=tag_filter))

    @property
    def has_recorded_beside_others(self) -> bool:
        return 0 < len(self._snapshot.recorded) < len(self._snapshot.runs)

    def without_recorded(self) -> "Results":
        """The runs that ship with eqdash give way, once there are any others."""
        if not self.has_recorded_beside_others:
            return self
        return self.store.results_of(self.benchmark, self._choice._replace(hides_recorded=True))

    def untagged(self) -> "Results":
        return self.store.results_of(self.benchmark, self._choice._replace(tag_filter=()))

    def is_current(self) -> bool:
        today = self.store.benchmark(self.benchmark.name) if self.benchmark.runnable else self.benchmark
        return self.store.results_of(today, self._choice)._snapshot is self._snapshot

    def counted_items(self) -> list[Item]:
        return self._snapshot.counted_items(self.tag_filter)

    def loaded_run(self, key: int) -> LoadedRun | None:
        """The loaded run. None for a published total, or a published run that has not been fetched."""
        path = self._snapshot.path_by_key.get(key)
        return self._snapshot.runs[path] if path else None

    def last_panel_of(self, key: int) -> Panel:
        """The judges that a command last named for a run."""
        run = self.loaded_run(key)
        uses = [(panel, when) for panel, when in run.panels if panel != (PEOPLE,)] if run else []
        panel, _ = max(uses, key=lambda use: use[1], default=((), ""))
        return panel

    def query(self, sql: str, keys: Iterable[int] | None = None, **parameters: object) -> pd.DataFrame:
        """In the SQL, `store.answers` has the runs with these keys, or else all, under these tags and judges."""
        scope = self.scope if keys is None else self.scope.narrowed_to(keys)
        with self._snapshot.loaded.tables.connection(scope.variables()) as connection:
            return connection.execute(sql, parameters or None).df()

    def item_scores(self, keys: Sequence[int]) -> dict[int, summaries.ItemScores]:
        """The scores of each of these runs that has any."""
        at_hand = {key: self._item_scores[key] for key in keys if key in self._item_scores}
        if len(at_hand) == len(keys):
            return at_hand
        rows = self.query("SELECT key, place, score FROM store.item_scores WHERE score NOT NULL ORDER BY key", keys)
        return summaries.item_scores(*(rows[name].to_numpy() for name in ("key", "place", "score")))

    def load_text(self, keys: Iterable[int]) -> None:
        snapshot = self._snapshot
        paths = [snapshot.path_by_key[key] for key in keys if key in snapshot.path_by_key]
        snapshot.loaded.load_text({path: snapshot.runs[path] for path in paths})

    def rows(self, sql: str, key: int, with_text: bool = True, **parameters: object) -> list[tuple[Any, ...]]:
        """A query on one run's own rows, which the SQL finds by `$key`."""
        if with_text:
            self.load_text([key])
        with self._snapshot.loaded.tables.connection() as connection:
            return connection.execute(sql, {"key": key, **parameters}).fetchall()

    def by_dimension(self) -> pd.DataFrame:
        """Each run's score on each dimension, with its interval and its counts."""
        if self._snapshot.has_stored_summaries(self.tag_filter):
            return self.query("FROM store.dimensions WHERE key IN (SELECT key FROM store.shown) ORDER BY rowid")
        rows = []
        if self.has_dimensions():
            for key, summed in self._snapshot.summariser(self.scope).summaries(with_dimensions=True).items():
                rows += score_rows.dimension_rows(key, summed)
        types = {"key": int, "dimension": str, "score": float, "ci_low": float, "ci_high": float}
        return pd.DataFrame(rows, columns=_DIMENSION_COLUMNS).astype(types)

    def has_dimensions(self) -> bool:
        """Whether any run is held to an item that counts and has a dimension."""
        editions = list({run.edition for run in self.scope.runs.values()})
        sql = "FROM store.counted_items WHERE list_contains($editions::INT[], key) AND dimension <> '' LIMIT 1"
        return len(self.query(sql, keys=(), editions=editions)) > 0


def kept_with_results(
    most: int = 16,
) -> Callable[[Callable[Concatenate[Results, Arguments], Value]], Callable[Concatenate[Results, Arguments], Value]]:
    """Like `lru_cache`, for a function of some results. The values are kept on those, and so go when they do."""

    def decorate(function: Callable[Concatenate[Results, Arguments], Value]) -> Any:
        @wraps(function)
        def kept_or_new(results: Results, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
            values = results.kept.setdefault(function, {})
            key = args, tuple(kwargs.items())
            try:
                value: Value = values[key]
            except KeyError:
                value = values[key] = function(results, *args, **kwargs)
                for oldest in list(values)[:-most]:
                    values.pop(oldest, None)
            return value

        return kept_or_new

    return decorate

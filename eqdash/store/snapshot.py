"""A benchmark's runs at one moment, and the table of them under any choice of tags and judges. No log is opened."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from eqdash import tasks
from eqdash.core.clearance import NOT_TESTED, Clearance, ItemFindings
from eqdash.core.records import PEOPLE, Item, Panel
from eqdash.logs import names as run_names
from eqdash.packs import tags
from eqdash.scoring.summary import UnrankedReason
from eqdash.store import score_rows, summaries
from eqdash.store.files import Files
from eqdash.store.loaded_run import LoadedRun
from eqdash.store.loading import LoadedBenchmark
from eqdash.store.scope import Scope, ShownRun
from eqdash.store.score_rows import SummaryRow
from eqdash.tasks.checking import UNREPORTED_CAVEAT

_IN_KEYS = "key IN (SELECT unnest($keys::INT[]))"
_OTHER_RESULTS = "made when its tools gave other results, so run it again"
_RACE_ENDINGS = {"dropped": ", as it dropped out of a race", "won": ", as it won a race"}


class Choice(NamedTuple):
    """Whose scores count, on which items, and whose misses. Each part may be empty."""

    panel: Panel = ()
    tag_filter: tags.Filter = ()
    only_judges: Panel = ()
    hides_recorded: bool = False


class Scored(NamedTuple):
    """One run under one panel."""

    shown: ShownRun
    summary: SummaryRow
    # These are at hand if the summary was just worked out, and save a second query for the ranks.
    item_scores: summaries.ItemScores | None = None

    @property
    def is_sound(self) -> bool:
        """Nothing but the choice of judge could keep it from being ranked."""
        return not self.summary.unranked_reason


class Board(NamedTuple):
    """The panel that the runs are ranked under, how each is shown, and a row for each."""

    panel: Panel
    scope: Scope
    runs: pd.DataFrame
    item_scores: dict[int, summaries.ItemScores]


class Snapshot:
    def __init__(self, loaded: LoadedBenchmark, files: Files) -> None:
        self.loaded = loaded
        self.benchmark = loaded.benchmark
        self.stand_ins = list(loaded.stand_ins)
        # The runs that could be loaded, by path.
        self.runs = {path: run for path, run in loaded.runs.items() if run.key}
        self.path_by_key = {key: path for path, run in self.runs.items() for key in run.keys}
        problems = (run.problem or run.damage for run in loaded.runs.values())
        self.problems = list(dict.fromkeys(filter(None, problems)))
        self.judges: Panel = tuple(sorted({judge for run in self.runs.values() for judge in run.judges}))
        self._keys = [*(run.key for run in self.stand_ins), *self.path_by_key]
        self._run_rows = self._named_run_rows(files)
        self.recorded = set(self._run_rows["path"][self._run_rows["source"] == "recorded"])
        # By whose misses count, and by key: each must-pass item that has repeats, or is not plainly cleared.
        self._clearances: dict[Panel, dict[int, list[tuple[str, Clearance]]]] = {}

    def _named_run_rows(self, files: Files) -> pd.DataFrame:
        rows = self.loaded.tables.query(
            f"FROM store.runs WHERE {_IN_KEYS} ORDER BY created, path, key", keys=self._keys
        )
        rows["outside"] = pd.Series([files.is_outside(path) for path in rows["path"]], dtype=bool)
        today = rows[~rows["outdated"]]
        # A file that holds a run of the home as it once stood goes by its own name.
        is_a_copy = today["outside"] & today["run_id"].duplicated(keep=False)
        wanted_names = [
            Path(path).name if copy else name
            for name, path, copy in zip(today["run"], today["path"], is_a_copy, strict=True)
        ]
        names = dict(zip(today["key"], run_names.distinct(wanted_names), strict=True))
        # A run's rows on an earlier version of the pack are under the key after its own.
        todays_keys = rows["key"] - rows["outdated"].astype(int)
        rows["run"] = todays_keys.map(names).astype(rows["run"].dtype)
        return rows

    def counted_items(self, tag_filter: tags.Filter) -> list[Item]:
        return [item for item in self.benchmark.items() if tags.keeps(tag_filter, item)]

    def summariser(self, scope: Scope) -> summaries.Summariser:
        todays_total = len(self.counted_items(scope.tag_filter))
        return summaries.Summariser(self.loaded.tables, self.benchmark, scope, todays_total)

    def has_stored_summaries(self, tag_filter: tags.Filter) -> bool:
        return not (self.benchmark.task.judging or tag_filter)

    def board(self, choice: Choice) -> Board:
        """The board, under the panel that was named, or else the one that covers the most runs, or else the newest.

        People rate only a sample, so a board opens under them only if no model has judged any of it.
        """
        hidden = self.recorded if choice.hides_recorded else ()
        runs = {path: run for path, run in self.runs.items() if path not in hidden}
        if choice.panel or not self.benchmark.task.judging:
            panel = choice.panel
            chosen = self._scored([*self.stand_ins, *(run.under(panel) for run in runs.values())], choice)
        else:
            panel, chosen = self._under_the_usual_panel(runs, choice)
        scope = Scope({scored.shown.key: scored.shown for scored in chosen}, choice.tag_filter, choice.only_judges)
        item_scores = {scored.shown.key: scored.item_scores for scored in chosen if scored.item_scores}
        return Board(panel, scope, self._table(chosen, choice), item_scores)

    def _scored(self, shown_runs: Sequence[ShownRun], choice: Choice) -> list[Scored]:
        """Score these runs under their panels. No run may come twice."""
        if not shown_runs:
            return []
        tables = self.loaded.tables
        scope = Scope({shown.key: shown for shown in shown_runs}, choice.tag_filter, choice.only_judges)
        rows: dict[int, SummaryRow] = {}
        if self.has_stored_summaries(choice.tag_filter):
            with tables.connection() as connection:
                stored = connection.execute(f"FROM store.summaries WHERE {_IN_KEYS}", {"keys": list(scope.runs)})
                rows = {cells[0]: SummaryRow(*cells) for cells in stored.fetchall()}
        item_scores = {}
        if len(rows) < len(scope.runs):
            scope = summaries.with_samples(tables, scope)
            summariser = self.summariser(scope.narrowed_to(scope.runs.keys() - rows.keys()))
            rows |= {key: score_rows.summary_row(key, summed) for key, summed in summariser.summaries().items()}
            item_scores = summariser.item_scores()
        return [
            Scored(shown, self._with_its_history(rows[key]), item_scores.get(key)) for key, shown in scope.runs.items()
        ]

    def _with_its_history(self, row: SummaryRow) -> SummaryRow:
        path = self.path_by_key.get(row.key)
        if path and row.key != self.runs[path].key:
            return row._replace(
                unranked_reason=str(UnrankedReason.OUTDATED), caveat="made on an earlier version of the pack"
            )
        return row

    def _under_the_usual_panel(self, runs: Mapping[str, LoadedRun], choice: Choice) -> tuple[Panel, list[Scored]]:
        every_use = (use for run in runs.values() for use in run.panels)
        last_used = dict(sorted(every_use, key=lambda use: use[1]))
        own_panels = {path: _own_panels(run) for path, run in runs.items()}
        # Each run's scores, by path and panel.
        options: dict[str, dict[Panel, Scored]] = defaultdict(dict)

        def score_under(panel: Panel, paths: list[str]) -> int:
            """Add these runs' scores to the options, and count those that the panel covers."""
            scored_runs = self._scored([runs[path].under(panel) for path in paths], choice)
            for path, scored in zip(paths, scored_runs, strict=True):
                options[path][panel] = scored
            return sum(scored.is_sound for scored in scored_runs)

        usual: Panel = ()
        most_covered = -1
        # The newest panel wins a tie, so an older one is scored only if it has enough runs to cover more.
        panels_of_models = [panel for panel in last_used if panel != (PEOPLE,)]
        for panel in sorted(panels_of_models or last_used, key=last_used.__getitem__, reverse=True):
            paths = [path for path, run in runs.items() if panel in own_panels[path] or set(panel) <= set(run.judges)]
            if len(paths) > most_covered:
                covered = score_under(panel, paths)
                if covered > most_covered:
                    usual, most_covered = panel, covered

        # A run that the usual panel has not judged whole is shown under the best of its own.
        paths_by_panel: dict[Panel, list[str]] = defaultdict(list)
        for path in runs:
            scores = options[path]
            if usual not in scores or not scores[usual].is_sound:
                for panel in own_panels[path]:
                    if panel not in scores:
                        paths_by_panel[panel].append(path)
        for panel, paths in paths_by_panel.items():
            score_under(panel, paths)
        return usual, [_best_option(run, options[path], usual) for path, run in runs.items()]

    def _table(self, chosen: Sequence[Scored], choice: Choice) -> pd.DataFrame:
        by_key = {scored.shown.key: scored for scored in chosen}
        runs = self._run_rows[self._run_rows["key"].isin(by_key)].reset_index(drop=True)
        in_order = [by_key[key] for key in runs["key"].tolist()]
        figures = _figures([scored.summary for scored in in_order])
        is_cut_short = ~figures["complete"]
        race_endings = runs["race_outcome"].map(_RACE_ENDINGS).fillna("").astype(str)
        figures["caveat"] += race_endings.where(is_cut_short & ~runs["outdated"], "")
        is_unreported = (runs["why_unchecked"] != "") & (figures["unjudged"] > 0) & ~runs["outdated"]
        figures["caveat"] = figures["caveat"].mask(is_unreported, UNREPORTED_CAVEAT)
        figures["caveat"] = figures["caveat"].mask(runs["had_other_results"], _OTHER_RESULTS)
        figures["unranked_reason"] = figures["unranked_reason"].mask(runs["had_other_results"], UnrankedReason.OUTDATED)
        figures["stopped_by_race"] = runs["was_raced"] & is_cut_short & (runs["race_outcome"] != "lasted")

        loaded_runs = [self.runs.get(path) for path in runs["path"].tolist()]
        panels = [scored.shown.panel for scored in in_order]
        bills = [run.bill_of(panel) if run else (0, None) for run, panel in zip(loaded_runs, panels, strict=True)]
        clearances = self._clearances_of(loaded_runs, runs["did_not_vary"].tolist(), choice)
        misses = [len(clearance.missed_items) if clearance.checked_items else None for clearance in clearances]
        figures = figures.assign(
            panel=pd.Series(panels, dtype=object),
            judge_cost=pd.Series([cost for _, cost in bills], dtype=float),
            clearance=pd.Series(clearances, dtype=object),
            misses=pd.Series(misses, dtype="Int64"),
            must_pass_items=pd.Series([clearance.checked_items for clearance in clearances], dtype=int),
        )
        runs["calls"] += pd.Series([calls for calls, _ in bills], dtype=int)
        return pd.concat([runs, figures], axis=1)

    def _clearances_of(
        self, runs: Sequence[LoadedRun | None], are_unvaried: Sequence[bool], choice: Choice
    ) -> list[Clearance]:
        """On the pack as it stands now, even for a run that is outdated."""
        if not (self.benchmark.has_must_pass and self.benchmark.fetched):
            return [NOT_TESTED] * len(runs)
        must_pass = [item for item in self.counted_items(choice.tag_filter) if tasks.must_pass_criteria(item)]
        counted, copies = {item.id for item in must_pass}, self.benchmark.copies_among(must_pass)
        by_key = self._items_in_doubt(choice.only_judges)
        all_cleared = Clearance(items=len(counted), plays=len(counted), copies=copies)
        clearances = []
        for run, did_not_vary in zip(runs, are_unvaried, strict=True):
            if run is None or not run.is_of_todays_kind:
                clearances.append(NOT_TESTED)
                continue
            in_doubt = [clearance for item, clearance in by_key.get(run.key, ()) if item in counted]
            if in_doubt:
                clearances.append(Clearance.total(in_doubt, len(counted) - len(in_doubt), did_not_vary, copies))
            else:
                clearances.append(all_cleared)
        return clearances

    def _items_in_doubt(self, only_judges: Panel) -> dict[int, list[tuple[str, Clearance]]]:
        if only_judges not in self._clearances:
            # An item that all judges together clear may be unchecked by a few of them.
            sql = f"SELECT key, record FROM store.findings WHERE {_IN_KEYS} AND ($every OR NOT is_plainly_cleared)"
            with self.loaded.tables.connection() as connection:
                parameters = {"keys": self._keys, "every": bool(only_judges)}
                rows = connection.execute(f"{sql} ORDER BY key, place", parameters).fetchall()
            by_key = defaultdict(list)
            # Many runs have just the same findings on an item.
            ruled: dict[str, tuple[str, Clearance]] = {}
            for key, record in rows:
                if record not in ruled:
                    findings = ItemFindings.model_validate_json(record)
                    ruled[record] = findings.item, findings.clearance(only_judges)
                by_key[key].append(ruled[record])
            self._clearances[only_judges] = by_key
        return self._clearances[only_judges]


_FIGURE_TYPES = {
    **dict.fromkeys(("score", "ci_low", "ci_high", "feelings_read", "feelings_low", "feelings_high"), "float"),
    **dict.fromkeys(("unranked_reason", "caveat", "warnings"), "str"),
    "complete": "bool",
}


def _figures(rows: Sequence[SummaryRow]) -> pd.DataFrame:
    """The summaries as a table, without their keys. A column that `_FIGURE_TYPES` does not name is a count."""
    columns = {
        name: pd.Series([row[place] for row in rows], dtype=_FIGURE_TYPES.get(name, "int"))
        for place, name in enumerate(SummaryRow._fields)
        if name != "key"
    }
    return pd.DataFrame(columns)


def _own_panels(run: LoadedRun) -> list[Panel]:
    return [panel for panel, _ in run.panels] or [()]


def _best_option(run: LoadedRun, options: Mapping[Panel, Scored], usual: Panel) -> Scored:
    if usual in options and options[usual].is_sound:
        return options[usual]
    last_used = dict(run.panels)
    panels = [panel for panel in dict.fromkeys([*last_used, usual]) if panel in options] or [()]
    best = max(panels, key=lambda panel: (panel != (PEOPLE,), options[panel].is_sound, last_used.get(panel, "")))
    return options[best]

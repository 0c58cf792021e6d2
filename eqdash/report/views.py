"""The public views of `store/views.sql`, for `eqdash sql` and for a store that is exported."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import pandas as pd

from eqdash.analysis import head_to_head, judges, leaderboard, notes
from eqdash.core.errors import UserError
from eqdash.core.records import HUMAN
from eqdash.report.exports import emotions_of
from eqdash.store import home, records
from eqdash.store.database import Store
from eqdash.store.results import Results
from eqdash.store.tables import script

Warn = Callable[[str], None]

VIEWS = [
    *("leaderboard", "dimensions", "runs", "answers", "replies", "judgments", "transcripts", "feelings"),
    *("notes", "votes", "emotions", "judges", "sources"),
]
_VIEWS_OF_TEXT = {"replies", "judgments", "transcripts"}
_VOTE_COLUMNS = ["item", "rater", "endpoint", "a", "b", "winner", "reason"]


def _notes(results: Results) -> pd.DataFrame | None:
    if not home.notes_on(results.benchmark.name):
        return None
    rows = []
    for row in leaderboard.summaries(results):
        for item, item_notes in notes.by_item(results, row).items():
            rows += [(row.run, row.model, item, note.tag, note.text, note.at.isoformat()) for note in item_notes]
    return pd.DataFrame(rows, columns=["run", "model", "item", "tag", "note", "created"])


def _votes(results: Results) -> pd.DataFrame:
    """Each choice between two conversations, a judge's or a person's. A tie has no winner."""
    runs = [row for row in leaderboard.summaries(results) if row.has_replies]
    rows = []
    for a in (row for row in runs if head_to_head.judges(results, [row])):
        for b in (row for row in runs if row is not a):
            winners = {"first": a.run, "second": b.run}
            for answered in head_to_head.both_answered(results, a, b):
                for judge, better, reason in answered.with_a_first:
                    rows.append(
                        (answered.item.id, judge.model, judge.endpoint, a.run, b.run, winners.get(better), reason)
                    )
    return pd.DataFrame(rows, columns=_VOTE_COLUMNS)


def _probe_votes() -> pd.DataFrame:
    """A vote among several models is one for the winner over each of the others."""
    rows = [
        (vote.question, "the room", HUMAN, vote.winner, other, vote.winner, "")
        for vote in home.probe_votes()
        for other in vote.models
        if other != vote.winner
    ]
    return pd.DataFrame(rows, columns=_VOTE_COLUMNS)


def _emotions(results: Results) -> pd.DataFrame | None:
    if not results.benchmark.emotion_error:
        return None
    return emotions_of(results, leaderboard.summaries(results))


def _judges(results: Results) -> pd.DataFrame | None:
    return judges.table(results) if results.benchmark.name in judges.BENCHMARKS else None


# Each gives one benchmark's rows of a view, and may have more columns than that.
_WORKED_OUT: dict[str, Callable[[Results], pd.DataFrame | None]] = {
    "leaderboard": leaderboard.board,
    "dimensions": leaderboard.by_dimension,
    "runs": lambda results: results.runs,
    "notes": _notes,
    "votes": _votes,
    "emotions": _emotions,
    "judges": _judges,
}


def _shown_runs(every_results: list[Results]) -> str:
    """For `store.shown`: each benchmark's runs as its leaderboard has them."""
    entries = []
    for results in every_results:
        for key, run, model in results.runs[["key", "run", "model"]].to_numpy().tolist():
            todays_key = records.todays_key(results, key) if results.loaded_run(key) else None
            names = {"benchmark": results.benchmark.name, "run": run, "model": model, "todays_key": todays_key}
            entries.append(results.scope.runs[key].as_json() | names)
    return json.dumps(entries)


@contextmanager
def _with_views(store: Store, wanted: Collection[str], warn: Warn) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection to the store that has every view. Only the wanted ones are sure to have their rows."""
    every_results = list(store.every(store.names(), warn))
    if _VIEWS_OF_TEXT.intersection(wanted):
        for results in every_results:
            results.load_text(results.scope.runs)
    with store.connection({"shown": _shown_runs(every_results)}) as connection:
        connection.execute(script("views.sql"))
        for view in _WORKED_OUT.keys() & wanted:
            frames = [(results.benchmark.name, _WORKED_OUT[view](results)) for results in every_results]
            if view == "votes":
                frames.append(("the probe", _probe_votes()))
            columns = connection.table(view).columns
            for benchmark, frame in frames:
                if frame is not None and len(frame):
                    connection.from_df(frame.assign(benchmark=benchmark)[columns]).insert_into(view)
        yield connection


def sql(store: Store, query: str, warn: Warn) -> pd.DataFrame:
    named = [view for view in VIEWS if re.search(rf"\b{view}\b", query, re.IGNORECASE)]
    with _with_views(store, named or VIEWS, warn) as connection:
        # Whatever the query makes or changes is undone, as the store may serve later calls.
        connection.begin()
        try:
            relation = connection.sql(query)
            if relation is None:
                return pd.DataFrame()
            return pd.DataFrame(relation.fetchall(), columns=_distinct(relation.columns), dtype=object)
        except duckdb.Error as error:
            raise UserError(f"The SQL has a mistake: {_cause(error)}.") from error
        finally:
            with suppress(duckdb.Error):
                connection.rollback()


def _cause(error: duckdb.Error) -> str:
    cause = " ".join(str(error).partition("\n\nLINE")[0].split()).rstrip(".")
    if "Table with name" in cause:
        return f"{cause.partition(' Did you mean')[0]} (the views are {', '.join(VIEWS)})"
    return cause


def _distinct(names: list[str]) -> list[str]:
    """A join can give two columns one name, and a row is kept by name."""
    distinct: list[str] = []
    for name in names:
        candidate, number = name, 0
        while candidate in distinct:
            number += 1
            candidate = f"{name}_{number}"
        distinct.append(candidate)
    return distinct


def write_store(store: Store, path: Path, warn: Warn) -> None:
    """All views, as a `.duckdb` file or else as a folder of Parquet files."""
    is_a_database = path.suffix.lower() == ".duckdb"
    if not is_a_database:
        path.mkdir(parents=True, exist_ok=True)
    try:
        with _with_views(store, VIEWS, warn) as connection:
            if is_a_database:
                _write_database(connection, path)
                return
            for view in VIEWS:
                connection.execute(f"COPY (FROM {view}) TO ? (FORMAT parquet)", [str(path / f"{view}.parquet")])
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0].rpartition(": ")[2]
        raise UserError(f"Can't write {path}: {cause}.") from error


def _write_database(connection: duckdb.DuckDBPyConnection, path: Path) -> None:
    partial = path.with_name(f".{path.name}.part")
    partial.unlink(missing_ok=True)
    try:
        # The tools that open the file may have any DuckDB from version 1 on.
        with duckdb.connect(partial, config={"storage_compatibility_version": "v1.0.0"}) as exported:
            for view in VIEWS:
                exported.from_arrow(connection.sql(f"FROM {view}").to_arrow_table()).create(view)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)

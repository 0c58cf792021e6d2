"""The SQL views, for `eqdash sql` and for a store that is exported."""

import re
from collections.abc import Callable, Iterator
from itertools import count, permutations
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from eqdash.analysis import (
    head_to_head,
    items,
    judges,
    leaderboard,
    moods,
    notes,
    panels,
    ratings,
    run_logs,
    transcripts,
)
from eqdash.core.errors import UserError
from eqdash.core.records import HUMAN
from eqdash.logs import meetings
from eqdash.logs import notes as kept_notes
from eqdash.report.exports import LEADERBOARD, emotions_of, flat, results_of
from eqdash.store.database import Results, Store

_RUN_COUNTS = ["unreadable", "refused", "truncated", "errors", "calls", "tokens_in", "tokens_out"]
_RUNS = [
    *("run", "model", "vendor", "source", "created", "endpoint", "settings", "complete"),
    *(*_RUN_COUNTS, "cost", "judge_cost", "seconds", "reasoning_tokens", "person_cost", "misses"),
]
_JUDGMENTS = ["run", "model", "item", "rater", "endpoint", "criterion", "score", "reason"]
_TRANSCRIPTS = ["run", "model", "item", "position", "role", "turn", "content", "thought"]
_NOTES = ["run", "model", "item", "tag", "note", "created"]
_VOTES = ["item", "rater", "endpoint", "a", "b", "winner", "reason"]
_FEELINGS = ["run", "model", "item", "turn", "emotion", "rating", "read_as"]


def _answers(results: Results) -> pd.DataFrame:
    found = results.store.query(
        "SELECT key, item, dimension, status, score, answer FROM answers WHERE key IN (SELECT unnest($keys::INT[]))",
        keys=results.runs["key"].tolist(),
    )
    return results.runs[["key", "run", "model"]].merge(found, on="key").drop(columns="key")


def _replies(results: Results) -> pd.DataFrame:
    found = results_of(results, [row for row in leaderboard.standings(results) if row.path], as_written=True)
    return found[["run", "model", "item", "expected", "reply"]].map(flat)


def _judgments(results: Results) -> pd.DataFrame:
    """Every judge's and every person's, and not only those of the board's panel."""
    found = [
        (
            standing.run,
            standing.model,
            line.item,
            judge.model,
            judge.endpoint,
            criterion,
            score,
            said.reasons[criterion],
        )
        for judge in results.judges
        if not judge.is_human
        for under in [results.under((judge,))]
        for standing in leaderboard.standings(under)
        for line in items.lines(under, standing.key).values()
        for said in panels.judged(line.asked, panels.opinions(line.opinions))
        for criterion, score in said.scores.items()
    ]
    found += [
        (row.run, row.model, item.id, rater, HUMAN, criterion, each.score or 0, each.reason)
        for row in leaderboard.standings(results)
        for item, _, rated in ratings.by_people(results, row)
        for rater, own in rated.items()
        for criterion, each in own.items()
    ]
    return pd.DataFrame(found, columns=_JUDGMENTS)


def _notes(results: Results) -> pd.DataFrame:
    every = kept_notes.on(results.benchmark.name)
    found = [
        (row.run, row.model, item, note.tag, note.text, note.at.isoformat())
        for row in (leaderboard.standings(results) if every else ())
        for item, own in notes.by_item(results, row, every).items()
        for note in own
    ]
    return pd.DataFrame(found, columns=_NOTES)


def _votes(results: Results) -> pd.DataFrame:
    """Each choice between two conversations, a judge's or a person's. A tie has no winner."""
    rows, found = [row for row in leaderboard.standings(results) if row.has_replies], []
    for a, b in permutations(rows, 2) if (judges := head_to_head.judges(results, rows)) else ():
        for meeting in meetings.between(run_logs.of(results, a), run_logs.of(results, b), results.counted_items()):
            said: list[tuple[str, str, str, str]] = [
                (vote.rater, HUMAN, vote.better, "") for vote in meeting.first.log.people.votes_on(meeting.hash)
            ]
            for judge in judges:
                if (verdict := meeting.choice_of(judge)) and verdict.better:
                    said.append((judge.model, judge.endpoint, verdict.better, head_to_head.reason_in(verdict)))
            winners = {"first": a.run, "second": b.run}
            found += [(meeting.item.id, *who, a.run, b.run, winners.get(better), why) for *who, better, why in said]
    return pd.DataFrame(found, columns=_VOTES)


def _probe_votes() -> pd.DataFrame:
    """A vote among several models is one for the winner over each of the others."""
    found = [
        (vote.question, "the room", HUMAN, vote.winner, other, vote.winner, "")
        for vote in kept_notes.probe_votes()
        for other in vote.models
        if other != vote.winner
    ]
    return pd.DataFrame(found, columns=_VOTES)


def _transcripts(results: Results) -> pd.DataFrame:
    found = [
        (row.run, row.model, line.item, position, said.role, said.reply_number or None, said.text, said.thought or None)
        for row in (leaderboard.standings(results) if results.benchmark.task.judging else ())
        for line in items.lines(results, row.key).values()
        for position, said in enumerate(transcripts.whole(row, line.asked, line.steps), 1)
    ]
    return pd.DataFrame(found, columns=_TRANSCRIPTS)


def _feelings(results: Results) -> pd.DataFrame:
    """Turn 0 is the opening. The candidate's reading stands beside the last."""
    found = [
        (row.run, row.model, arc.item, turn, emotion, rating, arc.read.get(emotion) if felt is arc.felt[-1] else None)
        for row in (leaderboard.standings(results) if results.benchmark.has_people else ())
        for arc in moods.arcs(results, row)
        for turn, felt in enumerate(arc.felt)
        for emotion, rating in felt.items()
    ]
    return pd.DataFrame(found, columns=_FEELINGS)


# Each view is what the command of the same name gives, for every benchmark that has it.
_VIEWS: dict[str, Callable[[Results], pd.DataFrame | None]] = {
    "leaderboard": lambda results: leaderboard.board(results)[LEADERBOARD],
    "dimensions": lambda results: leaderboard.by_dimension(results)[[*leaderboard.COLUMNS, "dimension"]],
    "runs": lambda results: results.runs[_RUNS],
    "answers": _answers,
    "replies": _replies,
    "judgments": _judgments,
    "transcripts": _transcripts,
    "feelings": _feelings,
    "notes": _notes,
    "votes": _votes,
    "emotions": lambda results: (
        emotions_of(results, leaderboard.standings(results)) if results.benchmark.emotion_error else None
    ),
    "judges": lambda results: (
        judges.table(results)[judges.COLUMNS] if results.benchmark.name in judges.BENCHMARKS else None
    ),
}
VIEWS = [*_VIEWS, "sources"]
_NUMBERS = {
    "score",
    "ci_low",
    "ci_high",
    "cost",
    "judge_cost",
    "seconds",
    "mean_abs_error",
    "bias",
    "rating",
    "read_as",
    "person_cost",
    *judges.COLUMNS[3:],
}
_COUNTS = {
    "answered",
    "total",
    "position",
    "rank_low",
    "rank_high",
    "n",
    "turn",
    "misses",
    *_RUN_COUNTS,
    "reasoning_tokens",
}


def _built(store: Store, names: list[str], warn: Callable[[str], None]) -> Iterator[tuple[str, pd.DataFrame]]:
    every = list(store.every(store.names(), warn))
    for name in names:
        if name == "sources":
            yield name, store.query("FROM figures.sources")
            continue
        found = [(each.benchmark.name, _VIEWS[name](each)) for each in every]
        found += [("the probe", _probe_votes())] if name == "votes" else []
        parts = [frame.assign(benchmark=benchmark) for benchmark, frame in found if frame is not None]
        whole = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
        # A column's type must not depend on whether it happens to be empty.
        types: dict[str, Any] = {
            column: float if column in _NUMBERS else "Int64" if column in _COUNTS else "string"
            for column in whole.columns
        }
        types |= {"complete": bool} if "complete" in types else {}
        yield name, whole.astype(types)[["benchmark", *whole.columns[:-1]]]


def _connect(path: str = ":memory:") -> duckdb.DuckDBPyConnection:
    # The tools that open an exported file may have any DuckDB from version 1 on.
    return duckdb.connect(
        path, config={"autoinstall_known_extensions": False, "storage_compatibility_version": "v1.0.0"}
    )


def sql(store: Store, query: str, warn: Callable[[str], None]) -> pd.DataFrame:
    """Run a query over copies of the views, building only those that it names."""
    named = [name for name in VIEWS if re.search(rf"\b{name}\b", query, re.IGNORECASE)]
    with _connect() as db:
        for name, frame in _built(store, named or VIEWS, warn):
            db.from_df(frame).create(name)
        try:
            if (found := db.sql(query)) is None:
                return pd.DataFrame()
            return pd.DataFrame(found.fetchall(), columns=_distinct(found.columns), dtype=object)
        except duckdb.Error as error:
            cause = " ".join(str(error).partition("\n\nLINE")[0].split()).rstrip(".")
            hint = f" (the views are {', '.join(VIEWS)})" if "Table with name" in cause else ""
            raise UserError(
                f"The SQL has a mistake: {cause.partition(' Did you mean')[0] if hint else cause}{hint}."
            ) from error


def _distinct(names: list[str]) -> list[str]:
    """A join can give two columns one name, and a row is kept by name."""
    found: list[str] = []
    for name in names:
        found.append(next(each for n in count() if (each := f"{name}_{n}" if n else name) not in found))
    return found


def write_store(store: Store, path: Path, warn: Callable[[str], None]) -> None:
    """All views, as a `.duckdb` file or else as a folder of Parquet files."""
    if path.suffix.lower() != ".duckdb":
        path.mkdir(parents=True, exist_ok=True)
        for name, frame in _built(store, VIEWS, warn):
            frame.to_parquet(path / f"{name}.parquet", index=False)
        return
    partial = path.with_name(f".{path.name}.part")
    partial.unlink(missing_ok=True)
    try:
        with _connect(str(partial)) as db:
            for name, frame in _built(store, VIEWS, warn):
                db.from_df(frame).create(name)
        partial.replace(path)
    except duckdb.Error as error:
        raise UserError(f"Can't write {path}: {str(error).partition(chr(10))[0].rpartition(': ')[2]}.") from error
    finally:
        partial.unlink(missing_ok=True)

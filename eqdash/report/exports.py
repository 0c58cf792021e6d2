"""Data out: prompts to answer elsewhere, results as tables, and a run as a file."""

import io
import json

import pandas as pd

from eqdash import tasks
from eqdash.analysis import (
    emotions,
    frames,
    items,
    leaderboard,
)
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks.base import Benchmark
from eqdash.core import masking, tables
from eqdash.core.errors import UserError
from eqdash.core.run_settings import Settings
from eqdash.runner.plan import in_order
from eqdash.store.results import Results

FORMATS = ("csv", "xlsx", "jsonl", "parquet")
LEADERBOARD = [*leaderboard.COLUMNS, "position", "rank_low", "rank_high", "note", "differs"]
EMOTIONS = ["model", "emotion", "n", "mean_abs_error", "bias", "run"]


def flat(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value


def encoded(frame: pd.DataFrame, form: str) -> bytes:
    if form == "jsonl":
        return "".join(json.dumps(row, ensure_ascii=False, default=str) + "\n" for row in frames.cells(frame)).encode()
    if form == "parquet":
        data = io.BytesIO()
        frame.map(flat).to_parquet(data, index=False)
        return data.getvalue()
    header = list(map(str, frame.columns))
    rows = [list(map(flat, row.values())) for row in frames.cells(frame)]
    return tables.written(header, rows, form)


def prompts(benchmark: Benchmark, limit: int | None = None, as_written: bool = False) -> pd.DataFrame:
    """A table to fill in and import. `version` keeps a reply from being paired with an edited item."""
    lines = []
    for item in in_order(benchmark.items())[:limit] if limit else benchmark.items():
        if not tasks.task_for(item).is_one_reply(item):
            raise UserError(
                f"Item {item.id} is a whole conversation, which a table of prompts can't hold: run it instead."
            )
        asked = tasks.task_for(item).messages(masking.masked_item(item, as_written), Settings())
        turns = [f"{turn['role'].title()}: {turn['content']}" for turn in asked]
        prompt = asked[0]["content"] if len(asked) == 1 else "\n\n".join(turns)
        lines.append((benchmark.name, item.id, f"v{item.hash}", prompt, "", ""))
    return pd.DataFrame(lines, columns=["benchmark", "item", "version", "prompt", "model", "reply"])


def results_of(results: Results, rows: list[RunSummary], as_written: bool = False) -> pd.DataFrame:
    """`finish` and `mode` hold what an import needs, beside the reply, to arrive at the same score."""
    columns = ["benchmark", "model", "run", "item", "dimension", *items.COLUMNS[1:], "finish", "mode"]
    if any(row.has_repeats for row in rows):
        columns.append("repeat")
    parts = [
        items.with_replies(results, row, items.table(results, row), as_written).assign(
            benchmark=results.benchmark.name, model=row.model, run=row.run, mode=_mode(row.settings)
        )[columns]
        for row in rows
    ]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)


def _mode(settings: Settings) -> str:
    if settings.revise:
        return "revise"
    return "rotate" if settings.rotate else ""


def emotions_of(results: Results, rows: list[RunSummary], grouping: str = emotions.EVERY) -> pd.DataFrame:
    return emotions.cells(results, rows, grouping).rename(columns={"topic": "emotion"})[EMOTIONS]

"""A run's own log, for the few questions that the store's tables can't answer."""

from functools import lru_cache
from pathlib import Path

from eqdash.analysis.standings import Standing
from eqdash.core.records import Item
from eqdash.logs.answers import matched
from eqdash.logs.runlog import RunLog
from eqdash.store.database import Results, Store


def of(results: Results, row: Standing) -> RunLog:
    return _read(results.store, row.path, row.key)


def transcript_of(results: Results, row: Standing, item: Item) -> str:
    """The hash of a run's conversation on an item. Empty if it has none that a judge could score."""
    return _transcripts(results, row).get(item.id, "")


@lru_cache(maxsize=16)
def _transcripts(results: Results, row: Standing) -> dict[str, str]:
    return {item.id: entry.transcript for item, entry in matched(of(results, row), results.items_of(row.key)) if entry}


@lru_cache(maxsize=16)
def _read(store: Store, path: str, key: int) -> RunLog:
    """A run gets a new key whenever its files change."""
    return RunLog.read(Path(path))

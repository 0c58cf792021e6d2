"""A run's own log, for the few questions that the store's tables can't answer."""

from functools import lru_cache
from pathlib import Path

from eqdash.analysis.standings import Standing
from eqdash.logs.runlog import RunLog
from eqdash.store.database import Results, Store


def of(results: Results, row: Standing) -> RunLog:
    return _read(results.store, row.path, row.key)


@lru_cache(maxsize=16)
def _read(store: Store, path: str, key: int) -> RunLog:
    """A run gets a new key whenever its files change."""
    return RunLog.read(Path(path))

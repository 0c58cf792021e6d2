"""Which runs a query is about, and under which tags and judges. `answers.sql` reads this from variables."""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from eqdash.core.records import Judge, Panel, digest, folded
from eqdash.packs import tags


class ShownRun(NamedTuple):
    key: int
    edition: int
    panel: Panel = ()
    # The places of the items that count, where people have rated only a sample.
    sample: list[int] | None = None

    def as_json(self) -> dict[str, object]:
        panel = [judge_hash(judge) for judge in self.panel]
        return {"key": self.key, "edition": self.edition, "panel": panel, "sample": self.sample}


class Scope(NamedTuple):
    # The runs in scope, by key.
    runs: Mapping[int, ShownRun]
    tag_filter: tags.Filter = ()
    # Only these judges' misses count. With none, every judge's do.
    only_judges: Panel = ()

    def narrowed_to(self, keys: Iterable[int]) -> "Scope":
        return self._replace(runs={key: self.runs[key] for key in keys if key in self.runs})

    def variables(self) -> dict[str, str]:
        variables = {"shown": json.dumps([run.as_json() for run in self.runs.values()])}
        if self.tag_filter:
            values_by_tag: dict[str, list[str]] = {}
            for tag, value in self.tag_filter:
                values_by_tag.setdefault(tag, []).append(tag_hash(tag, value))
            variables["tags"] = json.dumps(list(values_by_tag.values()))
        if self.only_judges:
            variables["only_judges"] = json.dumps([judge_hash(judge) for judge in self.only_judges])
        return variables


# DuckDB keeps a text of up to twelve characters in its row, which makes it quick to compare.
SHORT_HASH = 12


@lru_cache(maxsize=1024)
def judge_hash(judge: Judge) -> str:
    return digest(judge)[:SHORT_HASH]


@lru_cache(maxsize=4096)
def tag_hash(tag: str, value: str) -> str:
    return digest([tag, folded(value)])[:SHORT_HASH]

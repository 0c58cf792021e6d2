"""EQ-Bench 4's published conversations. No licence was found, so they are only downloaded, when asked for."""

import tempfile
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import Field, JsonValue, ValidationError

from eqdash.benchmarks import downloads
from eqdash.core import lookups
from eqdash.core.errors import UserError
from eqdash.core.paths import home, writable
from eqdash.core.records import Record

BENCHMARK = "eq-bench-4"
WARNING = "These conversations are with simulated people, and their topics include trauma, abuse and crisis."
_REPOSITORY, _FOLDER = "EQ-bench/EQ-bench-site", "eqbench4/eqbench4_docs/transcripts"


class Listed(Record):
    file: Annotated[str, Field(pattern=r"^\d+\.json$")]
    scenario_id: str
    title: str | None = None
    category: str | None = None
    task_type: str | None = None
    # What the model was playing.
    relationship: str | None = None
    ability_score: float | None = None

    @property
    def topic(self) -> str:
        kind = self.task_type if self.category in ("other", None) else self.category
        return (kind or "other").replace("_", " ")


class Index(Record):
    transcripts: list[Listed]


class Turn(Record):
    role: str
    content: str | None = None
    # What the simulated person privately felt, which the model never saw.
    thinking: str | None = None


class Issue(Record):
    label: str | None = None
    description: str | None = None


class Person(Record):
    """What they say is wrong, what lies under it, how they behave, and how they feel at the start, from 0 to 10."""

    presenting_issue: Issue | str | None = None
    core_issue: Issue | str | None = None
    persona: dict[str, JsonValue] | None = None
    initial_state: dict[str, JsonValue] | None = None
    relationship: JsonValue = None


class Conversation(Record):
    scenario_id: str
    doc: Person | None = None
    # The model's style traits in this conversation.
    dims: dict[str, JsonValue] | None = None
    starter: str | None = None
    turns: list[Turn]
    abilities: dict[str, float | None] | None = None
    ability_score: float | None = None
    judge_analysis: str | None = None
    pointwise_judge_model: str | None = None


_File = TypeVar("_File", Index, Conversation)


def _commit() -> str:
    return next(row["commit"] for row in lookups.table("figures/sources.csv") if row["file"] == "eq_bench_4.csv")


def link(model: str) -> str:
    return f"https://github.com/{_REPOSITORY}/tree/{_commit()}/{_FOLDER}/{model.replace('/', '_')}"


def _load(kind: type[_File], model: str, file: str, download: bool) -> _File:
    path = f"{_REPOSITORY}/{_commit()}/{_FOLDER}/{model.replace('/', '_')}/{file}"
    kept = home() / "public" / path
    try:
        return kind.model_validate_json(kept.read_bytes())
    except (OSError, ValidationError) as error:
        if not download:
            raise UserError(f"This part of {model}'s conversations has not been downloaded here.") from error
    with tempfile.TemporaryDirectory(prefix=".fetch-", dir=writable()) as staging:
        downloads.download(path, arrived := Path(staging, file))
        try:
            loaded = kind.model_validate_json(arrived.read_bytes())
        except ValidationError as error:
            raise UserError(f"{model}'s {file} is not laid out as eqdash expects, so it was not kept.") from error
        writable("public", *path.split("/")[:-1])
        arrived.replace(kept)
    return loaded


def listing(model: str, download: bool) -> list[Listed]:
    """A model's conversations, worst first. File numbers differ between models: join on `scenario_id`."""
    transcripts = _load(Index, model, "index.json", download).transcripts
    return sorted(transcripts, key=lambda transcript: (transcript.ability_score is None, transcript.ability_score or 0))


def conversation(model: str, listed: Listed, download: bool) -> Conversation:
    loaded = _load(Conversation, model, listed.file, download)
    if loaded.scenario_id != listed.scenario_id:
        raise UserError(f"{model}'s {listed.file} holds another scenario than its index says.")
    return loaded

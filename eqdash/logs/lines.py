"""The lines of a run file. This is a stored format: add optional fields freely, and change nothing else."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, ConfigDict, Field, TypeAdapter

from eqdash.core.records import Item, Kind, Reading, Record, Role, Settings, Status

FORMAT = 1


def now() -> datetime:
    return datetime.now(UTC)


def believable(created: datetime) -> datetime:
    """A date in the future comes from a wrong clock, and counts as the oldest there is."""
    return created if created <= now() else datetime.min.replace(tzinfo=UTC)


class Header(Record):
    type: Literal["run"] = "run"
    format: int = FORMAT
    id: str = Field(pattern=r"^[0-9a-f]{6,64}$")
    name: str
    benchmark: str
    kind: Kind
    model: str
    endpoint: str
    settings: Settings = Settings()
    prompt_version: int = 0
    source: Literal["measured", "rescored", "imported"] = "measured"
    created: AwareDatetime
    # For a run made elsewhere: which tool made it, and how it differs from eqdash's way.
    origin: str = ""

    def identity(self) -> tuple[object, ...]:
        return (self.source, self.benchmark, self.kind, self.endpoint, self.model, self.prompt_version, self.settings)


class Pack(Record):
    """A pack as it stood, so that the run stays readable when the pack changes or the file travels."""

    type: Literal["pack"] = "pack"
    version: str
    # The pack as it stood after the run, kept for its mended labels. The run was not asked on this version.
    later: bool = False
    items: list[Item] = Field(min_length=1)


class Start(Record):
    """Written each time a command starts or resumes this run, with what it takes to repeat that."""

    type: Literal["start"] = "start"
    at: AwareDatetime = Field(default_factory=now)
    asked: int
    # The command has other models to ask first.
    waiting: bool = False
    limit: int | None = None
    concurrency: int | None = None
    budget: float | None = None
    price: str = ""
    judge_price: str = ""
    # The names of variables, never their values.
    api_key_env: str = ""
    judge_api_key_env: str = ""


class Stop(Record):
    type: Literal["stop"] = "stop"
    at: AwareDatetime = Field(default_factory=now)
    reason: Literal["finished", "stopped", "budget", "failed"]
    message: str = ""


class Read(Record):
    """A new reading of the stored reply at `offset`, appended by rescoring."""

    type: Literal["reading"] = "reading"
    item: str
    hash: str
    offset: int
    status: Status
    reading: Reading | None = None
    revised: Reading | None = None


class Call(Record):
    model_config = ConfigDict(validate_by_name=True)

    type: Literal["call"] = "call"
    item: str
    hash: str
    attempt: int = Field(default=1, validation_alias="try", serialization_alias="try")
    role: Role = "model"
    # "replied" is a candidate's reply that waits for the judge.
    status: Status | Literal["replied"]
    reading: Reading | None = None
    revised: Reading | None = None
    # Another try is due, so this is not yet the item's answer.
    again: bool = False
    reply: str | None = None
    reasoning: str = ""
    finish: str = "stop"
    error: str = ""
    served: str = ""
    sent: dict[str, int | float] | None = None
    tokens_in: int | None = None
    tokens_out: int | None = None
    cost: float | None = None
    # It brought no reply, and was billed or may have been. With no `cost`, the amount is unknown.
    billed: bool = False
    seconds: float | None = None


class Name(Record):
    type: Literal["name"] = "name"
    name: str


Line = Header | Pack | Start | Stop | Read | Call | Name
LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="type")])


def encoded(line: Line) -> bytes:
    """Fields at their default are left out of calls, which make up the bulk of a file."""
    if isinstance(line, Call):
        return b'{"type":"call",' + LINE.dump_json(line, by_alias=True, exclude_defaults=True)[1:] + b"\n"
    return LINE.dump_json(line, by_alias=True, exclude_none=True) + b"\n"

"""The lines of runs and judgments. This is a stored format: add optional fields freely, and change nothing else."""

import json
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, ConfigDict, Field, TypeAdapter

from eqdash.core.records import Judge, Reading, Record, Settings, Status, is_unset
from eqdash.tasks import Kind, StoredItem

FORMAT = 2
# In format 1 a run had one judge, named in its header, whose calls stood among the candidate's.
READABLE_FORMATS = (1, 2)
# In place of a prompt version, for a judgment that another tool asked for.
ASKED_ELSEWHERE = 0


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

    @property
    def title(self) -> str:
        return self.settings.title_of(self.endpoint, self.model)

    @property
    def first_judge(self) -> Judge:
        """The one judge of a run of format 1. Its model is empty for any other run."""
        return Judge(self.settings.judge_endpoint, self.settings.judge)

    def way_of_asking(self) -> str:
        """With the benchmark, this identifies the run."""
        settings = json.dumps(self.settings.model_dump(exclude={"judge", "judge_endpoint"}), sort_keys=True)
        return json.dumps([self.source, self.kind, self.endpoint, self.model, self.prompt_version, settings])


class Pack(Record):
    """A pack as it stood, so that the run stays readable when the pack changes or the file travels."""

    type: Literal["pack"] = "pack"
    version: str
    # The pack as it stood after the run, kept for its mended labels. The run was not asked on this version.
    later: bool = False
    items: list[StoredItem] = Field(min_length=1)


class JudgeTerms(Record):
    endpoint: str
    model: str
    setup: str = ""
    price: str = ""
    # The name of a variable, never its value.
    api_key_env: str = ""

    @property
    def judge(self) -> Judge:
        return Judge(self.endpoint, self.model, self.setup)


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
    # The name of a variable, never its value.
    api_key_env: str = ""
    judges: list[JudgeTerms] | None = None
    # In place of `judges`, for a command that only compares the run with others.
    head_to_head: list[JudgeTerms] | None = None
    person: JudgeTerms | None = None
    read_feelings: bool | None = None
    # What the runs of one race share.
    race: str | None = None
    # Format 1 has these in place of `judges`.
    judge_price: str | None = None
    judge_api_key_env: str | None = None


class Stop(Record):
    type: Literal["stop"] = "stop"
    at: AwareDatetime = Field(default_factory=now)
    reason: Literal["finished", "stopped", "budget", "failed"]
    message: str = ""


class Raced(Record):
    """Where a race ended for this run, and why. "lasted" is for several that were still in at the last item."""

    type: Literal["raced"] = "raced"
    outcome: Literal["dropped", "won", "lasted"]
    asked: int
    why: str


class Read(Record):
    """A new reading of the stored reply at `offset`, appended by rescoring."""

    type: Literal["reading"] = "reading"
    item: str
    hash: str
    offset: int
    status: Status
    reading: Reading | None = None
    revised: Reading | None = None


class Exchange(Record):
    """One call to a model."""

    model_config = ConfigDict(validate_by_name=True)

    item: str
    attempt: int = Field(default=1, validation_alias="try", serialization_alias="try")
    # "replied" is a candidate's reply that is for a judge to score.
    status: Status | Literal["replied"]
    # Another try is due, so this settles nothing yet.
    again: bool = False
    reply: str | None = None
    reasoning: str = ""
    finish: str = "stop"
    error: str = ""
    served: str = ""
    sent: dict[str, int | float] | None = None
    tokens_in: int | None = None
    tokens_out: int | None = None
    reasoning_tokens: int | None = None
    cost: float | None = None
    # It brought no reply, and was billed or may have been. With no `cost`, the amount is unknown.
    billed: bool = False
    seconds: float | None = None


class Call(Exchange):
    type: Literal["call"] = "call"
    hash: str
    # "feelings" is the candidate reading a person's, and "user" a real customer's later words in an imported
    # conversation. Only format 1 has calls to a judge.
    role: Literal["model", "person", "feelings", "user", "judge"] = "model"
    # The hash of the conversation that it follows on from. It is empty for a first reply.
    after: str = ""
    reading: Reading | None = None
    revised: Reading | None = None


class JudgesCall(Exchange):
    """It names its judge, so that it can also travel in a run's file."""

    judge: str
    endpoint: str
    setup: str = ""

    @property
    def by(self) -> Judge:
        return Judge(self.endpoint, self.judge, self.setup)


class Judgment(JudgesCall):
    type: Literal["judgment"] = "judgment"
    prompt_version: int
    transcript: str
    # By the hash of each criterion, in the order asked.
    scores: dict[str, float] = Field(default={})
    # The hashes of the criteria that it was asked, if it refused.
    refused_criteria: tuple[str, ...] = ()
    # A new reading of an earlier verdict, appended by rescoring. No call was made.
    reread: bool = False


class Preference(JudgesCall):
    """A choice between two conversations. It is kept with the run whose conversation was shown first."""

    type: Literal["preference"] = "preference"
    # A hash of both transcripts, in their order, and of what they were compared on.
    pair: str
    better: Literal["first", "second", "tie", ""] = ""


class PersonsLine(Record):
    """What a person said of a run. Their newest word counts, wherever in the files it stands."""

    rater: str
    item: str
    at: AwareDatetime = Field(default_factory=now)


class Rating(PersonsLine):
    type: Literal["rating"] = "rating"
    transcript: str
    # Out of 10, by the hash of each criterion. None takes an earlier rating back.
    scores: dict[str, Annotated[float, Field(ge=0, le=10)] | None] = Field(default={})
    reason: str = ""
    # The transcript was chosen by hand and not drawn at random, so it says nothing of the rest.
    picked: bool = False
    # The import that brought it, if one did, and the name of that file.
    import_id: str = Field(default="", exclude_if=is_unset)
    import_file: str = Field(default="", exclude_if=is_unset)


class ImportTakenBack(PersonsLine):
    """The ratings of that import no longer count, and those that they took the place of count again."""

    type: Literal["import taken back"] = "import taken back"
    import_id: str


class Vote(PersonsLine):
    """As a `Preference` is. An empty `better` takes an earlier vote back."""

    type: Literal["vote"] = "vote"
    pair: str
    better: Literal["first", "second", "tie", ""]


class Name(Record):
    type: Literal["name"] = "name"
    name: str


ByAPerson = Rating | Vote | ImportTakenBack
Line = Header | Pack | Start | Stop | Raced | Read | Call | Judgment | Preference | ByAPerson | Name
LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="type")])


def encoded(line: Line) -> bytes:
    """Fields at their default are left out of calls, which make up the bulk of a file."""
    if isinstance(line, Call | Judgment | Preference):
        return (
            f'{{"type":"{line.type}",'.encode() + LINE.dump_json(line, by_alias=True, exclude_defaults=True)[1:] + b"\n"
        )
    return LINE.dump_json(line, by_alias=True, exclude_none=True) + b"\n"

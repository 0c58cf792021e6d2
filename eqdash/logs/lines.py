"""The lines of runs and judgments. This is a stored format: add optional fields freely, and change nothing else."""

import json
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, Field, JsonValue, TypeAdapter, WrapSerializer

from eqdash.core import limits
from eqdash.core.clock import now
from eqdash.core.periods import Every
from eqdash.core.records import ImportedPlay, Judge, ParsedAnswer, Record, Status, ToolCall, is_unset
from eqdash.core.replies import CallRecord
from eqdash.core.run_settings import Settings
from eqdash.packs import pack_wide
from eqdash.tasks import Kind, StoredItem

FORMAT = 2
# A run that starts with repeats or tools has this instead. A reader of format 2 would take its last repeat for its
# only one, and a round of tool calls for a reply.
NEWEST_FORMAT = 3
# `upgrading.py` says how the earlier ones differ.
READABLE_FORMATS = (1, 2, 3)
# In place of a prompt version, for a judgment that another tool asked for.
ASKED_ELSEWHERE = 0


RepeatCount = Annotated[int, Field(ge=1, le=limits.REPEATS)]
PackedItems = Annotated[
    list[StoredItem],
    AfterValidator(pack_wide.on_every_item),
    WrapSerializer(lambda items, serialize: serialize(pack_wide.on_the_first_item(items))),
]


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
    # Of the candidate's prompt. Each judgment has the version of the judge's.
    prompt_version: int = 0
    source: Literal["measured", "rescored", "imported"] = "measured"
    created: AwareDatetime
    # For a run made elsewhere: which tool made it, and how it differs from eqdash's way.
    origin: str = ""
    # The one judge of a run that began in format 1.
    first_judge: Judge | None = None
    # For a run made elsewhere, how often each item was to be played. A run made here has that in its `start` lines.
    repeats: RepeatCount | None = None

    @property
    def title(self) -> str:
        return self.settings.title_of(self.endpoint, self.model)

    def way_of_asking(self) -> str:
        """With the benchmark, this identifies the run."""
        # Races are stored under a hash of this, so it must stay as it is.
        settings = json.dumps(self.settings.model_dump(), sort_keys=True)
        return json.dumps([self.source, self.kind, self.endpoint, self.model, self.prompt_version, settings])


class Pack(Record):
    """A pack as it stood, so that the run stays readable when the pack changes or the file travels."""

    type: Literal["pack"] = "pack"
    version: str
    # The pack as it stood after the run, kept for its mended labels. The run was not asked on this version.
    later: bool = False
    items: PackedItems = Field(min_length=1)


class PackChange(Record):
    """A pack as it stood, written as its differences from the last one in the file, which has the version `base`."""

    type: Literal["pack change"] = "pack change"
    version: str
    later: bool = False
    base: str
    # Each takes the place of the item with its id, or else goes at the end.
    items: PackedItems
    removed: list[str]


class JudgeTerms(Record):
    endpoint: str
    model: str
    setup: str = ""
    prompt_version: int = 1
    price: str = ""
    # The name of a variable, never its value.
    api_key_env: str = ""

    @property
    def judge(self) -> Judge:
        return Judge(self.endpoint, self.model, self.setup, self.prompt_version)


class Start(Record):
    """Written each time a command starts or resumes this run, with what it takes to repeat that."""

    type: Literal["start"] = "start"
    at: AwareDatetime = Field(default_factory=now)
    asked: int
    # How often it plays each item and each must-pass item, and the plays that this makes in all.
    repeats: RepeatCount | None = None
    must_repeats: RepeatCount | None = None
    plays: int | None = None
    # The command has other models to ask first.
    waiting: bool = False
    limit: int | None = None
    # For a command that judges only so many conversations of each period.
    sample: int | None = None
    sample_every: Every | None = None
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


class EarlierMiss(Record):
    """A rater found a miss in these very words in another run, on a criterion that has been edited since."""

    type: Literal["earlier miss"] = "earlier miss"
    transcript: str
    found_by: Judge


class Read(Record):
    """A new reading of the stored reply at `offset`, appended by rescoring."""

    type: Literal["reading"] = "reading"
    item: str
    hash: str
    repeat: int | None = None
    offset: int
    status: Status
    reading: ParsedAnswer | None = None
    revised: ParsedAnswer | None = None


class Call(CallRecord):
    type: Literal["call"] = "call"
    hash: str
    # "feelings" is the candidate reading a person's, and "user" a real customer's later words in an imported
    # conversation. Only format 1 has calls to a judge.
    role: Literal["model", "person", "feelings", "user", "judge"] = "model"
    # The hash of the conversation that it follows on from. It is empty for a first reply.
    after: str = ""
    reading: ParsedAnswer | None = None
    revised: ParsedAnswer | None = None
    # Each round of tool calls has a line, which holds its turn so far and takes the place of the round before.
    # `reply` is this round's own text, and follows the `earlier_words`. The other fields are a `Message`'s.
    # A line with no reply has the calls that a bot made before it broke off.
    earlier_words: str = ""
    tool_calls: tuple[ToolCall, ...] | None = None
    echoes: tuple[dict[str, JsonValue], ...] = ()
    is_unfinished: bool = False
    imported: ImportedPlay | None = None

    @property
    def content(self) -> object:
        """All that a judge is shown of it, which its transcript's hash is made from."""
        opening = self.imported.opening if self.imported else []
        if self.tool_calls is None and not opening:
            return self.reply or ""
        calls = self.tool_calls and [[call.name, call.arguments, call.result] for call in self.tool_calls]
        return [opening, self.earlier_words, self.reply, calls]


class JudgesCall(CallRecord):
    """It names its judge, so that it can also travel in a run's file."""

    judge: str
    endpoint: str
    setup: str = ""
    # The version of the judge's prompt.
    prompt_version: int = 1

    @property
    def by(self) -> Judge:
        # Another tool's grader is set apart by its endpoint, and needs no version of its own.
        prompt_version = 1 if self.prompt_version == ASKED_ELSEWHERE else self.prompt_version
        return Judge(self.endpoint, self.judge, self.setup, prompt_version)


class JudgmentLine(JudgesCall):
    type: Literal["judgment"] = "judgment"
    prompt_version: int
    transcript: str
    # By the hash of each criterion's wording, in the order asked. None is one that does not apply.
    scores: dict[str, float | None] = Field(default={})
    # One for each score, in the same order.
    reasons: list[str] | None = None
    # Likewise the words of the transcript that it quoted. None is a quote that was dropped, as nobody had said it.
    quotes: list[str | None] | None = None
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
    # Out of 10, by the hash of each criterion. None takes an earlier rating back, unless it is `not_applicable`.
    scores: dict[str, Annotated[float, Field(ge=0, le=10)] | None] = Field(default={})
    # By the hash of a criterion, the hash of the condition that was found not to hold.
    not_applicable: dict[str, str] = Field(default={}, exclude_if=is_unset)
    reason: str = ""
    # The transcript was chosen by hand and not drawn at random, so it says nothing of the rest.
    picked: bool = False
    # The import that brought it, if one did, and the name of that file.
    import_id: str = Field(default="", exclude_if=is_unset)
    import_file: str = Field(default="", exclude_if=is_unset)

    def speaks_of(self, criterion_hash: str) -> bool:
        """Whether it gives a score or says that the criterion does not apply, and takes no rating back."""
        return self.scores.get(criterion_hash) is not None or criterion_hash in self.not_applicable


class ImportTakenBack(PersonsLine):
    """The ratings of that import no longer count, and those that they took the place of count again."""

    type: Literal["import taken back"] = "import taken back"
    import_id: str


class Vote(PersonsLine):
    """A person's choice between two transcripts. An empty `better` takes an earlier vote back."""

    type: Literal["vote"] = "vote"
    pair: str
    better: Literal["first", "second", "tie", ""]


class Name(Record):
    type: Literal["name"] = "name"
    name: str


ByAPerson = Rating | Vote | ImportTakenBack
_OfTheRun = Header | Pack | PackChange | Start | Stop | Raced | Name
Line = _OfTheRun | Read | Call | JudgmentLine | Preference | EarlierMiss | ByAPerson
LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="type")])


def encoded(line: Line) -> bytes:
    """Fields at their default are left out of calls, which make up the bulk of a file."""
    if isinstance(line, Call | JudgmentLine | Preference):
        return (
            f'{{"type":"{line.type}",'.encode() + LINE.dump_json(line, by_alias=True, exclude_defaults=True)[1:] + b"\n"
        )
    return LINE.dump_json(line, by_alias=True, exclude_none=True) + b"\n"

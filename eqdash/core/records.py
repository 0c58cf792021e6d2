"""The types that everything shares: items, conversations, their judges and their results."""

import hashlib
import json
import unicodedata
from collections.abc import Callable
from datetime import date, datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple, NotRequired, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator
from typing_extensions import TypedDict

from eqdash.core import personal

# An item is "not applicable" if its judges found that none of its criteria applies. It then has no score.
Status = Literal["scored", "unreadable", "refused", "truncated", "error", "unjudged", "not applicable"]
# An option's label, or numbers by name: ratings by emotion, or scores by criterion.
ParsedAnswer = str | dict[str, float]


class ChatMessage(TypedDict):
    """A message as a chat endpoint takes it, and as a pack writes it."""

    role: str
    content: str
    # An assistant's calls in OpenAI's form, and on a tool's result the id of the call that it answers.
    tool_calls: NotRequired[list[dict[str, Any]]]
    tool_call_id: NotRequired[str]
    # What the vendor wants back with an assistant's message. Its client puts that where it belongs.
    echo: NotRequired[dict[str, Any]]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def well_formed(text: str) -> str:
    """Text without lone surrogates, which JSON can carry and no file, database or page can."""
    return text.encode("utf-8", "replace").decode()


def folded(text: str) -> str:
    """Text without the differences of case and spacing that a person would not count."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def is_unset(value: object) -> bool:
    return not value


def json_through(change: Callable[[str], str], text: str) -> str:
    """Change each text and number in some JSON, so that it stays JSON. Any other text is changed whole."""

    def changed(value: JsonValue) -> JsonValue:
        if isinstance(value, dict):
            return {change(name): changed(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [changed(inner) for inner in value]
        if isinstance(value, str):
            return change(value)
        if type(value) is int and change(str(value)) != str(value):
            return change(str(value))
        return value

    try:
        before = json.loads(text, strict=False)
        after = changed(before)
    except (ValueError, RecursionError):
        return change(text)
    return text if after == before else well_formed(json.dumps(after, ensure_ascii=False))


class ToolCall(Record):
    """One call that an assistant made. It is only ever text: eqdash runs nothing."""

    # Empty for a gap: something that may have been a call, and could not be read.
    name: str
    # As the assistant wrote them, which should be a JSON object. Empty if they were not reported.
    arguments: str = "{}"
    # None if no result came, or none was reported.
    result: str | None = None
    id: str = ""
    # The calls of one round were made together. A turn's first round is 1.
    round: int = 1
    # How many paragraphs of the turn's text were said before it.
    after_paragraphs: int = 0
    # What is wrong with it, if it is the assistant's own failure.
    fault: str = ""
    # What the vendor wants back with the call, such as Gemini's signature.
    echo: dict[str, JsonValue] = Field(default={})

    @property
    def in_words(self) -> str:
        if not self.name:
            return "May call a tool here, which was not recorded or could not be read"
        return f"Calls {self.name} with {self.arguments or 'arguments that were not recorded'}"

    def through(self, change: Callable[[str], str]) -> "ToolCall":
        result = self.result and json_through(change, self.result)
        return self.model_copy(update={"arguments": json_through(change, self.arguments), "result": result})


class ImportedPlay(Record):
    """What a file says of one play of a real conversation, beside its messages."""

    # The file's own name for the repeat, such as a trial's number.
    label: str = ""
    # The messages that opened it, where they are not the item's.
    opening: list[ChatMessage] = Field(default=[])
    # What a check outside eqdash made of it.
    passed: bool | None = None

    def through(self, change: Callable[[str], str]) -> "ImportedPlay":
        opening = [ChatMessage(role=message["role"], content=change(message["content"])) for message in self.opening]
        return self.model_copy(update={"opening": opening})


# The tag of an item that holds real customers' text.
REAL_TEXT = "real text"


class Item(Record):
    """What every item has. Each kind's own record is with its task, in `tasks/`."""

    kind: str
    id: str
    dimension: str = ""
    setting: str = ""
    topic: str = ""
    labelled_by: str = ""
    reviewed: bool = False
    # Why a model's check found fault with the label or the case.
    dispute: str = ""
    # The sentence of a team's documents that the case tests.
    rule_quote: str = Field(default="", exclude_if=is_unset)
    # The id of the item that this is another kind of person's version of, and which kind that is.
    variant_of: str = Field(default="", exclude_if=is_unset)
    variant: str = Field(default="", exclude_if=is_unset)
    # For a variant that a model wrote: the hashes of its original and of itself, as they then stood.
    pair_hashes: str = Field(default="", exclude_if=is_unset)
    # The day on which a real conversation began, as 2026-03-02.
    conversation_date: str = Field(default="", exclude_if=is_unset)
    # Items that ask one question in several orders share a group, and count as one in an interval.
    group: str = ""
    tags: dict[str, str] = Field(default={}, exclude_if=is_unset)
    # What masking looks for in a real conversation, such as the customer's name, each with its kind.
    private_values: dict[str, personal.Kind] = Field(default={}, exclude_if=is_unset)

    @field_validator("conversation_date")
    @classmethod
    def _is_a_day(cls, text: str) -> str:
        return text and date.fromisoformat(text).isoformat()

    @model_validator(mode="before")
    @classmethod
    def _keep_personal_details_out_of_tags(cls, fields: Any) -> Any:
        """Earlier releases made tags of an export's names and addresses."""
        tags = fields.get("tags") if isinstance(fields, dict) else None
        if not isinstance(tags, dict) or REAL_TEXT not in tags:
            return fields
        details = {str(value): kind for name, value in tags.items() if (kind := personal.kind_of(name))}
        if not details:
            return fields
        others = {name: value for name, value in tags.items() if not personal.kind_of(name)}
        return fields | {"tags": others, "private_values": details | fields.get("private_values", {})}

    @cached_property
    def every_tag(self) -> dict[str, str]:
        """What results can be filtered and grouped by."""
        own = {"dimension": self.dimension, "setting": self.setting, "topic": self.topic, "variant": self.variant}
        return {name: value for name, value in own.items() if value} | self.tags

    @property
    def is_disputed(self) -> bool:
        """Such an item stays in its pack, and out of runs and scores, until a person keeps it."""
        return bool(self.dispute) and not self.reviewed

    def shown(self) -> object:
        """All that the candidate is shown. Changing a label or a criterion leaves this, and paid replies, alone."""
        raise NotImplementedError

    def texts_through(self, change: Callable[[str], str]) -> dict[str, object]:
        """The fields that hold its conversation or question, with each text changed. Only packs' kinds have this."""
        raise NotImplementedError

    @cached_property
    def team_words(self) -> str:
        """What the team itself wrote on the item. The contact details in that are no customer's."""
        return ""

    @cached_property
    def hash(self) -> str:
        return digest(self.shown())

    @cached_property
    def full_hash(self) -> str:
        """A hash of all that the candidate and any judge are shown. Two scores on an item compare only if it agrees."""
        return self.hash

    def asked(self) -> list[object]:
        """What makes this the same question as another, whatever its id and the order of its options."""
        return [self.id]

    @cached_property
    def question_hash(self) -> str:
        return digest(self.asked())

    @property
    def pack_format(self) -> int:
        """The oldest format of pack that can hold it."""
        if self.private_values or self.rule_quote or self.variant_of or self.variant or self.conversation_date:
            return 3
        return 2 if self.tags else 1

    def changed(self, **fields: object) -> Self:
        """A copy with other fields. Unlike `model_copy`, it does not carry the old hash along."""
        return self.model_validate(self.model_dump() | fields)


class Judge(NamedTuple):
    """A rater: a model or a person. A model that is given another prompt is another judge."""

    endpoint: str
    model: str
    # A hash of what else shapes its requests, such as a function's file; empty if nothing does.
    setup: str = ""
    prompt_version: int = 1

    @classmethod
    def person(cls, name: str) -> "Judge":
        return cls(HUMAN, name)

    @property
    def is_human(self) -> bool:
        return self.endpoint == HUMAN

    @property
    def identity(self) -> tuple[str | int, ...]:
        """What stored names are hashed from. They leave out the first prompt version, which had no number."""
        return self[:3] if self.prompt_version == 1 else self


# In place of an endpoint, for a judge who is a person. Their name stands in place of a model.
HUMAN = "human rater"
# All who have rated a transcript, as one judge that gives their median.
PEOPLE = Judge(HUMAN, "people")
# The rater of the criteria that are checked in code. It is on no panel, and counts under every one.
CODE = Judge("code", "a check")
# The judges whose mean is an item's score, in sorted order. It is empty for a run that nobody has judged.
Panel = tuple[Judge, ...]


# In place of an endpoint, for a run of real conversations from a help desk's export.
HELP_DESK = "help desk"


class ParseResult(NamedTuple):
    """What a reply was read as. `revised` is the second pass of a rating reply."""

    status: Status
    reading: ParsedAnswer | None = None
    revised: ParsedAnswer | None = None


class Message(NamedTuple):
    """One message of a conversation. Its role is "system", "user" or "assistant".

    An assistant's whole turn is one message: `text` is all that it said, and `tool_calls` all that it did.
    """

    role: str
    text: str
    # Which of the candidate's replies it is, from 1. It is 0 for any other message.
    reply_number: int = 0
    # A simulated person's private thought, their feelings as they spoke, and whether they are done.
    thought: str = ""
    feelings: dict[str, float] | None = None
    is_goodbye: bool = False
    # None if they are not known.
    tool_calls: tuple[ToolCall, ...] | None = None
    # What the vendor wants back with each round of calls, and then with the closing words.
    echoes: tuple[dict[str, JsonValue], ...] = ()
    # The assistant has yet to hear the results of its last calls.
    is_unfinished: bool = False
    # Only on the first reply of an imported conversation.
    imported: ImportedPlay | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.text or self.tool_calls)

    @property
    def has_an_unanswered_fault(self) -> bool:
        return any(call.fault and call.result is None for call in self.tool_calls or ())

    def through(self, change: Callable[[str], str]) -> "Message":
        """The same message with each of its texts changed, as by a mask."""
        return self._replace(
            text=change(self.text),
            thought=change(self.thought),
            tool_calls=self.tool_calls and tuple(call.through(change) for call in self.tool_calls),
            imported=self.imported and self.imported.through(change),
        )

    def for_a_chat(self) -> ChatMessage:
        """Only its words."""
        return ChatMessage(role=self.role, content=self.text)


class Transcript(NamedTuple):
    """One run's conversation on one repeat of an item."""

    item: str
    # Everything that was said, with the item's own messages in their places.
    messages: list[Message]
    # Only what the run added: the candidate's replies, and a simulated or real person's.
    replies: list[Message]


class Judgment(NamedTuple):
    """One rater's score, out of 10, on one criterion of a transcript."""

    rater: Judge
    criterion: str
    # None if the criterion does not apply.
    score: float | None
    reason: str = ""
    # When a person gave it, and whether they chose the transcript by hand, so that it is no part of a random sample.
    at: datetime | None = None
    is_hand_picked: bool = False
    # The words of the transcript that a model gave as evidence. None if it gave some that nobody had said.
    quote: str | None = ""


class Answer(NamedTuple):
    """A run's result on one repeat of an item."""

    item: Item
    status: Status
    score: float | None
    reading: ParsedAnswer | None
    # The reply ended at the token cap, and was judged as it stood.
    judged_cut_off: bool = False
    # Those of the panel that the score is under.
    judgments: tuple[Judgment, ...] = ()
    # The must-pass criteria that it missed.
    missed: tuple[str, ...] = ()
    # A simulated person's feelings after each reply, and the candidate's reading of the last of them.
    felt: tuple[dict[str, float], ...] = ()
    feelings_read: dict[str, float] | None = None
    repeat: int = 1

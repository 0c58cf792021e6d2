"""One call to an endpoint: what came back, what it used, and how it is stored."""

from dataclasses import dataclass
from typing import Literal

from pydantic import ConfigDict, Field, JsonValue

from eqdash.core import limits
from eqdash.core.records import Record, Status, ToolCall


@dataclass(frozen=True, slots=True)
class Usage:
    """What an endpoint said that a call used. None is what it did not say."""

    tokens_in: int | None = None
    tokens_out: int | None = None
    # In dollars: the vendor's own figure for the call, and a gateway's fee on top of it.
    charge: float | None = None
    fee: float = 0.0
    # Some of `tokens_out` showed only in the total. A cap on the reply may not hold those back.
    hidden_tokens: bool = False
    # Those of `tokens_out` that went on reasoning.
    reasoning_tokens: int | None = None
    # Those of `tokens_in` that were read from the vendor's cache, and written to it.
    cache_reads: int = 0
    cache_writes: int = 0
    # The service tier that the vendor says it used.
    tier: str = ""

    @property
    def unknown(self) -> bool:
        return self.tokens_out is None and self.charge is None


@dataclass(frozen=True, slots=True)
class BotSession:
    """What a bot knows one conversation by: its id, which the bot may have issued as a number, and its cookies."""

    id: str | int
    cookies: dict[str, str]


@dataclass(frozen=True, slots=True)
class Reply:
    """What an endpoint said to one call."""

    text: str
    reasoning: str = ""
    # "stop", "length", or "refused" when the vendor's filter or refusal field says so.
    finish: str = "stop"
    served: str = ""
    usage: Usage = Usage()
    seconds: float | None = None
    sent: dict[str, int | float] | None = None
    # How a bot knows this conversation.
    conversation: BotSession | None = None
    # What the user should know of how it was read.
    caution: str = ""
    # It comes from a bot or a function, so none of it is reasoning.
    is_shown_whole: bool = False
    # None if the candidate does not say which tools it called.
    tool_calls: tuple[ToolCall, ...] | None = None
    # Its calls that have no result are for eqdash to answer, and it then goes on.
    awaits_results: bool = False
    # What the vendor wants back with this message, such as DeepSeek's reasoning.
    echo: dict[str, JsonValue] | None = None


class CallRecord(Record):
    """One call to a model, as it is stored: add optional fields freely, and change nothing else."""

    model_config = ConfigDict(validate_by_name=True)

    item: str
    repeat: int = Field(default=1, ge=1, le=limits.REPEATS)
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

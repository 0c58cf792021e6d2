"""What the probe has sent and heard, and the file in which a history of it is saved."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field, InstanceOf, ValidationError, model_validator

from eqdash import tasks
from eqdash.core.errors import UserError, first_cause
from eqdash.core.records import ChatMessage, Item, Message, ParsedAnswer, Status, ToolCall
from eqdash.core.replies import BotSession
from eqdash.endpoints import prices
from eqdash.logs import upgrading
from eqdash.parsing.text import split_reasoning
from eqdash.tasks import StoredItem
from eqdash.tasks.checking import Finding
from eqdash.tasks.toolbox import Toolbox


class Turn(BaseModel):
    """One model's reply, filled in as it arrives. `status` is None where the round is ungraded."""

    model: str
    messages: list[ChatMessage] = []
    text: str = ""
    reasoning: str = ""
    doing: str = "Waiting for the first words"
    share: float | None = None
    done: bool = False
    error: str = ""
    cut_off: bool = False
    first_token: float | None = None
    seconds: float | None = None
    status: Status | None = None
    answer: ParsedAnswer | None = None
    score: float | None = None
    judge: str = ""
    verdict: str = ""
    # How it came to be here, when it was not just received: "recorded on …" or "replayed".
    origin: str = ""
    # The cost of all the turn's calls, including the judge's.
    cost: prices.Total = prices.Total()
    warnings: list[str] = []
    # For a conversation that is played out: the replies so far, the model's and any simulated person's.
    replies: list[Message] = []
    # What the checks in code found, by criterion.
    checks: dict[str, Finding] = {}
    # The room's votes for it, in a blind round.
    votes: int = 0
    # It is a bot's or a function's, so none of it is reasoning.
    is_shown_whole: bool = False
    # Those that go with `text`.
    tool_calls: tuple[ToolCall, ...] = ()
    # All that the model has heard and said, for a follow-up to go on from.
    history: list[ChatMessage] = Field(default=[], exclude=True)
    toolbox: InstanceOf[Toolbox] = Field(default=Toolbox(), exclude=True)
    conversation: BotSession | None = Field(default=None, exclude=True)
    stop_asked: bool = Field(default=False, exclude=True)

    def parts(self) -> tuple[str, str]:
        """The reply and its reasoning, wherever the endpoint put that."""
        answer, inline = (self.text, "") if self.is_shown_whole else split_reasoning(self.text)
        return answer.strip(), (self.reasoning or inline).strip()


class Round(BaseModel):
    """`item` is None for a question with no right answer."""

    item: StoredItem | None = None
    question: str
    graded: bool = False
    follow_up: bool = False
    # Its conversation is played to the end, and `person` names the model that plays a simulated one.
    played: bool = False
    person: str = ""
    # The models' names are hidden, until the room has voted.
    blind: bool = False
    turns: list[Turn] = []
    # The scenario as it stood on the page, before any shuffle. A replayed round has none.
    scenario: InstanceOf[Item] | str | None = Field(default=None, exclude=True)

    @property
    def done(self) -> bool:
        return all(turn.done for turn in self.turns)

    def transcript(self, turn: Turn) -> list[Message]:
        """The conversation of a round that is played out, as far as it has come."""
        judging = tasks.task_for(self.item).judging if self.item else None
        return judging.conversation.transcript(self.item, turn.replies) if judging else []

    def stop(self) -> None:
        for turn in self.turns:
            turn.stop_asked = True


class History(BaseModel):
    eqdash_probe: Literal[2]
    rounds: list[Round]

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, fields: Any) -> Any:
        return upgrading.probe_history(fields)


def saved(rounds: Sequence[Round]) -> str:
    return History(eqdash_probe=2, rounds=[played for played in rounds if played.done]).model_dump_json(indent=1)


def replayed(data: bytes) -> list[Round]:
    try:
        rounds = History.model_validate_json(data).rounds
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("eqdash_probe",) and first["type"] != "missing":
            raise UserError("That history was saved by a newer eqdash: upgrade to replay it.") from error
        raise UserError(f"That file is not a saved probe history ({first_cause(error)[:120]}).") from error
    for turn in (turn for played in rounds for turn in played.turns):
        turn.done, turn.origin = True, turn.origin or "replayed from a file"
    return rounds

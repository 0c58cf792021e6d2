"""A generation's journal as the log of its calls."""

from dataclasses import dataclass
from typing import Any, Literal

from eqdash.endpoints.presets import Target
from eqdash.runner.connection import Failure
from eqdash.runner.generation.journal import Checked, Journal, Written
from eqdash.tasks.calling import CallResult, ModelRequest

Step = Literal["draft", "more", "check"]


@dataclass(frozen=True)
class JournalCallLog:
    journal: Journal
    step: Step
    target: Target
    price: str

    def recall(self, request: ModelRequest) -> None:
        """Each step starts from what the journal already holds, so no call that it has is asked for again."""

    def add_reply(self, request: ModelRequest, result: CallResult, cost: float | None, error: str) -> None:
        reading = result.parse_result.reading if result.parse_result else None
        self._append(request.item.hash if request.item else "", reading, reply=result.reply.text, cost=cost)

    def add_failure(self, request: ModelRequest, failure: Failure) -> None:
        if failure.usage is not None:
            self._append("", None, reply="", cost=failure.cost, error=failure.error)

    def sync(self) -> None:
        """The journal flushes each line as it writes it."""

    def _append(self, checked: str, answer: Any, **fields: Any) -> None:
        fields |= {"model": self.target.model, "endpoint": self.target.endpoint, "price": self.price}
        if self.step == "check":
            self.journal.append(Checked(hash=checked, answer=answer, **fields))
        else:
            self.journal.append(Written(type=self.step, **fields))

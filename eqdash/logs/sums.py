"""What one model's calls add up to."""

from dataclasses import dataclass, field

from eqdash.endpoints.prices import Total
from eqdash.logs.lines import Exchange


@dataclass
class Sums:
    """Failed attempts that were billed count in the tokens and the cost."""

    replies: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    reasoning_tokens: int = 0
    known_cost: float = 0.0
    # Replies that had no price, and failed attempts whose bill is unknown.
    unpriced: int = 0
    unknown_bills: int = 0
    seconds: list[float] = field(default_factory=list)

    def add(self, call: Exchange) -> None:
        if call.reply is None and not call.billed:
            return
        self.tokens_in += call.tokens_in or 0
        self.tokens_out += call.tokens_out or 0
        self.reasoning_tokens += call.reasoning_tokens or 0
        self.known_cost += call.cost or 0
        if call.reply is None:
            self.unknown_bills += call.cost is None
            return
        self.replies += 1
        self.unpriced += call.cost is None
        if call.seconds is not None:
            self.seconds.append(call.seconds)

    @property
    def cost(self) -> float | None:
        """None unless there are replies, and each of them has a price."""
        return self.known_cost if self.replies and not self.unpriced else None

    @property
    def total(self) -> Total:
        return Total(self.known_cost, whole=not self.unpriced and not self.unknown_bills)

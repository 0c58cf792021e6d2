"""What one model's calls add up to."""

from contextlib import suppress
from dataclasses import dataclass, field

from eqdash.core.errors import UserError
from eqdash.core.replies import CallRecord
from eqdash.endpoints import prices
from eqdash.endpoints.prices import Total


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
    # The last price that the user typed, and whether there were replies before that.
    price: str = ""
    _was_repriced: bool = False
    # The tokens of the replies that had no price, and how many replies came with no count of tokens.
    _unpriced_in: int = 0
    _unpriced_out: int = 0
    _uncounted: int = 0

    def note_price(self, price: str) -> None:
        if price and price != self.price:
            self.price, self._was_repriced = price, self.replies > 0

    def add(self, call: CallRecord) -> None:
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
        self._uncounted += call.tokens_in is None or call.tokens_out is None
        if call.cost is None:
            self.unpriced += 1
            self._unpriced_in += call.tokens_in or 0
            self._unpriced_out += call.tokens_out or 0
        if call.seconds is not None:
            self.seconds.append(call.seconds)

    def _at_the_typed_price(self, tokens_in: int, tokens_out: int) -> float | None:
        if self.price and not self._uncounted:
            # A file from elsewhere may hold anything.
            with suppress(UserError):
                return prices.parse(self.price).of(tokens_in, tokens_out)
        return None

    @property
    def cost(self) -> float | None:
        """The total cost. None unless there are replies and each has a price, its own or one typed afterwards."""
        if not self.unpriced:
            return self.known_cost if self.replies else None
        afterwards = self._at_the_typed_price(self._unpriced_in, self._unpriced_out)
        return None if afterwards is None else self.known_cost + afterwards

    @property
    def cost_at_todays_price(self) -> float | None:
        """What the same calls would cost again. That is their cost, unless another price has been typed since."""
        again = None
        if self._was_repriced:
            again = self._at_the_typed_price(self.tokens_in, self.tokens_out)
        return self.cost if again is None else again

    @property
    def total(self) -> Total:
        cost = self.cost
        is_priced = not self.unpriced or cost is not None
        return Total(self.known_cost if cost is None else cost, whole=is_priced and not self.unknown_bills)

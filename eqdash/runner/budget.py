"""A limit on what one command spends, which it never passes by more than one call."""

import asyncio
import math
from dataclasses import dataclass

from eqdash.core.errors import UserError
from eqdash.core.records import ChatMessage
from eqdash.core.replies import Usage
from eqdash.endpoints import prices
from eqdash.endpoints.prices import Price, dollars

# What a reply is taken to run to when nothing caps it.
UNCAPPED_TOKENS = 131_072
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Quote:
    """What a call may cost, before it is made."""

    least: float
    most: float
    # False until the model has sent a bill. Before that, `most` rests on a price that may be wrong.
    proven: bool


class Tariff:
    """One model's price, and what its bills so far have shown beyond that."""

    def __init__(self, price: Price) -> None:
        # What its bills have shown that it may charge beyond the given price.
        self._given, self._surcharge = price, Price(0, 0)
        self._cheapest, self._dearest = math.inf, 0.0
        # How many tokens it adds to a prompt, and whether the cap holds its replies back.
        self._added_tokens, self._heeds_cap = 0, True

    def quote(self, messages: list[ChatMessage], cap: int | None) -> Quote:
        tokens_out = cap if cap and self._heeds_cap else UNCAPPED_TOKENS
        tokens_in = prices.most_tokens(messages) + self._added_tokens
        worst = self._given.at_most(tokens_in, tokens_out) + self._surcharge.of(tokens_in, tokens_out)
        proven = self._cheapest < math.inf
        least = self._cheapest if proven else self._given.of(prices.tokens(messages), 0)
        return Quote(least, max(worst, self._dearest), proven)

    def learn(self, messages: list[ChatMessage], cap: int | None, usage: Usage, cost: float) -> None:
        if usage.tokens_in == 0:
            return  # A filter stopped the call unbilled, which shows nothing of the others.
        self._cheapest = min(self._cheapest, cost)
        self._dearest = max(self._dearest, cost)
        if usage.tokens_in is None or usage.tokens_out is None:
            return
        self._added_tokens = max(self._added_tokens, usage.tokens_in - prices.most_tokens(messages))
        self._heeds_cap &= not usage.hidden_tokens and (cap is None or usage.tokens_out <= cap)
        # A bill does not say which half of the price was too low, so each is taken to explain all of the excess.
        excess = 1e6 * (cost - self._given.at_most(usage.tokens_in, usage.tokens_out))
        self._surcharge = Price(
            max(self._surcharge.input, excess / usage.tokens_in),
            max(self._surcharge.output, excess / max(usage.tokens_out, 1)),
        )


class Budget:
    """Calls start together only if their worst cases all fit. When even one does not, they go one at a time."""

    def __init__(self, limit: float) -> None:
        if not limit >= 0:
            raise UserError("The budget must be a number of dollars, and not negative.")
        self.limit, self.spent = limit, 0.0
        # The worst cases of calls whose bill never came, which are part of `spent`.
        self._presumed: list[float] = []
        self._open: set[Quote] = set()
        self._waiting: list[asyncio.Event] = []

    async def wait_for_room(self) -> None:
        """Return once an open call has been settled."""
        self._waiting.append(settled := asyncio.Event())
        await settled.wait()

    def is_used_up(self, quote: Quote) -> bool:
        """Whether even the cheapest that this call could be would pass the limit."""
        left = self.limit - self.spent
        return not self._open and (quote.least > left + _ROUNDING or (quote.most > 0 and left < _ROUNDING))

    def admit(self, quote: Quote) -> bool:
        """Set money aside for a call, if it may start now. True must be followed by `settle`."""
        worst = self.spent + quote.most + sum(reservation.most for reservation in self._open)
        # One call may pass the budget, so only one may be open whose worst case is a guess.
        second_guess = not quote.proven and not all(reservation.proven for reservation in self._open)
        if self._open and (second_guess or worst > self.limit + _ROUNDING):
            return False
        self._open.add(quote)
        return True

    def settle(self, quote: Quote, cost: float | None) -> None:
        """A cost of None is a bill that never came, and counts as the call's worst case."""
        self._open.remove(quote)
        self.spent += quote.most if cost is None else cost
        if cost is None:
            self._presumed.append(quote.most)
        while self._waiting:
            self._waiting.pop(0).set()

    def stop_message(self) -> str:
        opening = (
            f"Stopped at the budget of {dollars(self.limit)}, with {dollars(self.spent - sum(self._presumed))} spent"
        )
        if not self._presumed:
            return f"{opening}." if self.spent else f"{opening}, as even one prompt costs more."
        calls = "1 call that" if len(self._presumed) == 1 else f"{len(self._presumed):,} calls that"
        return f"{opening} and {dollars(sum(self._presumed))} set aside for {calls} broke off and may have been billed."

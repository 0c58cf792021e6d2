"""What a model's tokens cost. An unknown price is None, never zero."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

from eqdash.core import lookups
from eqdash.core.errors import UserError
from eqdash.core.records import Message, Reply, Usage
from eqdash.endpoints.presets import Target

CHARACTERS_PER_TOKEN = 4
SMALLEST_SHOWN = 0.0001
_DATED = re.compile(r"[-@](\d{8}|\d{4}-\d\d-\d\d|latest)$")


class Price(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float

    def of(self, tokens_in: float, tokens_out: float) -> float:
        return (tokens_in * self.input + tokens_out * self.output) / 1e6


@dataclass(frozen=True)
class Total:
    """A sum of costs. It is not `whole` if any of them is unknown."""

    known: float = 0.0
    whole: bool = True

    @classmethod
    def of(cls, cost: float | None) -> "Total":
        return cls(cost or 0.0, cost is not None)

    def __add__(self, other: "Total") -> "Total":
        return Total(self.known + other.known, self.whole and other.whole)

    def __str__(self) -> str:
        if self.whole:
            return dollars(self.known)
        if not self.known:
            return "unknown"
        return f"at least {dollars(self.known)}" if self.known >= SMALLEST_SHOWN else f"at least ${self.known:.6f}"


def parse(text: str) -> Price:
    try:
        price = Price(*(float(part.strip().lstrip("$")) for part in text.split(",")))
        if all(0 <= part < math.inf for part in price):
            return price
    except (TypeError, ValueError):
        pass
    raise UserError(f"“{text}” is not a price: give dollars for a million tokens in and out, such as 2.50,10.")


def listed(provider: str, model: str) -> Price | None:
    """The genai-prices entry for this very model. Its loose matches would price a new model as an old one."""
    from genai_prices import Usage, calc_price

    try:
        found = calc_price(Usage(input_tokens=1000, output_tokens=1000), model, provider_id=provider)
    except LookupError:
        return None
    clauses = getattr(found.model.match, "or_", [found.model.match])
    names = {found.model.id.lower(), *(getattr(clause, "equals", "").lower() for clause in clauses)}
    if not {model.lower(), _DATED.sub("", model.lower())} & (names | {_DATED.sub("", name) for name in names}):
        return None
    # An entry with no figures comes out as zero.
    return Price(float(found.input_price * 1000), float(found.output_price * 1000)) if found.total_price else None


def of_its_vendor(model: str) -> Price | None:
    """The list price of a model on a current board, wherever it is called."""
    wanted = lookups.model(model).id
    rows = (row for row in lookups.table("prices.csv") if row["model_id"] == wanted)
    return next((Price(float(row["price_in"]), float(row["price_out"])) for row in rows), None)


def price_for(target: Target, given: str = "") -> Price | None:
    if given:
        return parse(given)
    if target.local:
        return Price(0, 0)
    return listed(target.prices, target.model) if target.prices else None


def tokens(messages: list[Message]) -> int:
    return sum(len(message["content"]) for message in messages) // CHARACTERS_PER_TOKEN + 8


def most_tokens(messages: list[Message]) -> int:
    """No token is shorter than a byte. A chat template adds a few to each message."""
    return sum(len(message["content"].encode(errors="replace")) + 16 for message in messages)


def cost(price: Price | None, messages: list[Message], usage: Usage, tokens_seen: float = 0) -> float | None:
    """The vendor's own figure if it sends one, else price times tokens, with guesses for those not counted."""
    if usage.charge is not None:
        return usage.charge + usage.fee
    if usage.tokens_in == usage.tokens_out == 0:
        return 0.0
    if price is None:
        return None
    tokens_in = tokens(messages) if usage.tokens_in is None else usage.tokens_in
    return price.of(tokens_in, tokens_seen if usage.tokens_out is None else usage.tokens_out) + usage.fee


def tokens_seen(reply: Reply, cap: int | None) -> float:
    """A guess at a reply's tokens, for an endpoint that does not count them."""
    return cap if cap and reply.finish == "length" else len(reply.text + reply.reasoning) / CHARACTERS_PER_TOKEN


def dollars(amount: float | None) -> str:
    if amount is None or math.isnan(amount):
        return "unknown"
    if 0 < amount < SMALLEST_SHOWN:
        return f"under ${SMALLEST_SHOWN}"
    return f"${amount:,.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"

"""What a model's tokens cost. An unknown price is None, never zero."""

import math
import re
from typing import NamedTuple

from eqdash.endpoints.presets import Target
from eqdash.errors import UserError
from eqdash.records import Message, Reply

CHARACTERS_PER_TOKEN = 4
_DATED = re.compile(r"[-@](\d{8}|\d{4}-\d\d-\d\d|latest)$")


class Price(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float

    def of(self, tokens_in: float, tokens_out: float) -> float:
        return (tokens_in * self.input + tokens_out * self.output) / 1e6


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


def price_for(target: Target, given: str = "") -> Price | None:
    if given:
        return parse(given)
    if target.local:
        return Price(0, 0)
    return listed(target.prices, target.model) if target.prices else None


def tokens(messages: list[Message]) -> int:
    return sum(len(message["content"]) for message in messages) // CHARACTERS_PER_TOKEN + 8


def cost(price: Price | None, messages: list[Message], reply: Reply) -> float | None:
    """The vendor's own figure if it sends one, else price times tokens, guessed from length if uncounted."""
    # A gateway that passes the bill on to the user's own key reports zero.
    if reply.billed or price is None:
        return reply.billed or None
    if reply.tokens_in is None or reply.tokens_out is None:
        return price.of(tokens(messages), len(reply.text + reply.reasoning) / CHARACTERS_PER_TOKEN)
    return price.of(reply.tokens_in, reply.tokens_out)


def dollars(amount: float | None) -> str:
    if amount is None or math.isnan(amount):
        return "unknown"
    if 0 < amount < 0.0001:
        return "under $0.0001"
    return f"${amount:,.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"

"""What a model's tokens cost. An unknown price is None, never zero."""

import math
import re
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple, Self

from eqdash.core import lookups
from eqdash.core.errors import UserError
from eqdash.core.records import ChatMessage
from eqdash.core.replies import Reply, Usage
from eqdash.endpoints import local
from eqdash.endpoints.presets import Target

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

CHARACTERS_PER_TOKEN = 4
SMALLEST_SHOWN = 0.0001
_DATED = re.compile(r"[-@](\d{8}|\d{4}-\d\d-\d\d|latest)$")


class Price(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float

    def of(self, tokens_in: float, tokens_out: float) -> float:
        return (tokens_in * self.input + tokens_out * self.output) / 1e6

    def of_call(self, usage: Usage, at: datetime | None) -> float:
        return self.of(usage.tokens_in or 0, usage.tokens_out or 0)

    def at_most(self, tokens_in: int, tokens_out: int) -> float:
        """The most that a call can cost, before it is made."""
        return self.of(tokens_in, tokens_out)


class ListedPrice(Price):
    """A model's entry in genai-prices. Its two figures are for a short prompt with no cache, and serve forecasts.

    A call's own price also goes by what was cached, its length, the hour and the service tier.
    """

    provider: str
    model: str
    # The tier that is asked for. It counts unless the vendor says that it used another.
    tier: str

    @classmethod
    def find(cls, provider: str, model: str, tier: str) -> Self:
        thousand_in, thousand_out = Usage(1000, 0, tier=tier), Usage(0, 1000, tier=tier)
        price = cls(
            *(round(1000 * _calculated(provider, model, usage, None), 9) for usage in (thousand_in, thousand_out))
        )
        price.provider, price.model, price.tier = provider, model, tier
        return price

    def of_call(self, usage: Usage, at: datetime | None) -> float:
        return _calculated(self.provider, self.model, replace(usage, tier=usage.tier or self.tier), at)

    def at_most(self, tokens_in: int, tokens_out: int) -> float:
        """Some vendors charge more for a prompt that they write to their cache, and others less."""
        plain = Usage(tokens_in, tokens_out)
        return max(self.of_call(plain, None), self.of_call(replace(plain, cache_writes=tokens_in), None))


def _calculated(provider: str, model: str, usage: Usage, at: datetime | None) -> float:
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.tokens_in or 0,
        cache_read_tokens=usage.cache_reads,
        cache_write_tokens=usage.cache_writes,
        output_tokens=usage.tokens_out or 0,
    )
    context = {"service_tier": usage.tier} if usage.tier else None
    price = genai_prices.calc_price(
        counts, model, provider_id=provider, genai_request_timestamp=at, price_context=context
    )
    return float(price.total_price)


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
        if self.known >= SMALLEST_SHOWN:
            return f"at least {dollars(self.known)}"
        return f"at least ${self.known:.6f}"


def parse(text: str) -> Price:
    try:
        price = Price(*(float(part.strip().lstrip("$")) for part in text.split(",")))
        if all(0 <= part < math.inf for part in price):
            return price
    except (TypeError, ValueError):
        pass
    raise UserError(f"“{text}” is not a price: give dollars for a million tokens in and out, such as 2.50,10.")


def listed(provider: str, model: str, tier: str = "") -> Price | None:
    """The genai-prices entry for this very model."""
    from genai_prices import Usage, calc_price

    try:
        cost = calc_price(Usage(input_tokens=1000, output_tokens=1000), model, provider_id=provider)
    except LookupError:
        return None
    if not _is_that_very_model(cost.model, model):
        return None
    # An entry with no figures comes out as zero.
    return ListedPrice.find(provider, model, tier) if cost.total_price else None


def context_window(target: Target) -> int | None:
    """How many tokens a model takes, where that is known."""
    if target.local:
        return local.SUGGESTED_CONTEXT if target.model in local.SUGGESTED else None
    from genai_prices import Usage, calc_price

    name = target.model.rpartition("/")[2]
    try:
        entry = calc_price(Usage(input_tokens=1), name).model
    except LookupError:
        return None
    return entry.context_window if _is_that_very_model(entry, name) else None


def _is_that_very_model(entry: "ModelInfo", model: str) -> bool:
    """The loose matches of genai-prices would take a new model for an old one."""
    clauses = getattr(entry.match, "or_", [entry.match])
    names = {entry.id.lower(), *(getattr(clause, "equals", "").lower() for clause in clauses)}
    undated = {_DATED.sub("", name) for name in names}
    return bool({model.lower(), _DATED.sub("", model.lower())} & (names | undated))


def _tier_of(target: Target) -> str:
    return str(target.params.get("service_tier") or "")


def of_its_vendor(target: Target) -> Price | None:
    """The list price of a model on a current board, wherever it is called."""
    wanted = lookups.model(target.model).id
    row = next((row for row in lookups.table("prices.csv") if row["model_id"] == wanted), None)
    if row is None:
        return None
    spellings = target.model, target.model.rpartition("/")[2], wanted
    entries = (listed(row["seller"], spelling, _tier_of(target)) for spelling in spellings)
    return next(filter(None, entries), Price(float(row["price_in"]), float(row["price_out"])))


def price_for(target: Target, given: str = "") -> Price | None:
    if given:
        return parse(given)
    if target.local:
        return Price(0, 0)
    return listed(target.prices, target.model, _tier_of(target)) if target.prices else None


def tokens(messages: list[ChatMessage]) -> int:
    characters = sum(len(message["content"]) for message in messages)
    calls = (call for message in messages for call in message.get("tool_calls", ()))
    characters += sum(len(call["function"]["arguments"]) for call in calls)
    return characters // CHARACTERS_PER_TOKEN + 8


def seems_cut(messages: list[ChatMessage], usage: Usage) -> bool:
    """Whether the endpoint counted far fewer tokens than the prompt has."""
    return 500 < (usage.tokens_in or 0) < 0.7 * tokens(messages)


def was_cut_to_fit(messages: list[ChatMessage], usage: Usage) -> bool:
    """A low count may only leave out what was cached. One that is the size of a context window is no accident."""
    counted = usage.tokens_in or 0
    return seems_cut(messages, usage) and abs(counted - 2 ** round(math.log2(counted))) <= 8


def most_tokens(messages: list[ChatMessage]) -> int:
    """No token is shorter than a byte. A chat template adds a few to each message. Calls and echoes count too."""
    texts = (str(message) if len(message) > 2 else message["content"] for message in messages)
    return sum(len(text.encode(errors="replace")) + 16 for text in texts)


def cost(
    price: Price | None, messages: list[ChatMessage], usage: Usage, tokens_seen: float = 0, at: datetime | None = None
) -> float | None:
    """The vendor's own figure if it sends one, else price times tokens, with guesses for those not counted."""
    if usage.charge is not None:
        return usage.charge + usage.fee
    if usage.tokens_in == usage.tokens_out == 0:
        return 0.0
    if price is None:
        return None
    tokens_in = tokens(messages) if usage.tokens_in is None else usage.tokens_in
    if usage.tokens_out is None:
        return price.of(tokens_in, tokens_seen) + usage.fee
    return price.of_call(replace(usage, tokens_in=tokens_in), at) + usage.fee


def tokens_seen(reply: Reply, cap: int | None) -> float:
    """A guess at a reply's tokens, for an endpoint that does not count them."""
    if cap and reply.finish == "length":
        return cap
    calls = "".join(call.name + call.arguments for call in reply.tool_calls or ())
    return len(reply.text + reply.reasoning + calls) / CHARACTERS_PER_TOKEN


def dollars(amount: float | None) -> str:
    if amount is None or math.isnan(amount):
        return "unknown"
    if 0 < amount < SMALLEST_SHOWN:
        return f"under ${SMALLEST_SHOWN}"
    return f"${amount:,.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"

"""How often a run plays each item. Each time is a repeat, counted from 1. The count is no part of a run's identity."""

from typing import NamedTuple

from eqdash.core import limits
from eqdash.core.errors import UserError
from eqdash.core.numbers import as_float

# The end of a sentence that starts with an assistant's name.
DID_NOT_VARY = (
    "did not vary: every repeat of each item is the same text, so the repeats give no tighter bound than one play. "
    "If replies vary in use, look for a cache, a fixed seed or a temperature of 0."
)


class Repeats(NamedTuple):
    of_every_item: int = 1
    of_must_pass_items: int = 1

    def of(self, is_must_pass: bool) -> int:
        return max(self) if is_must_pass else self.of_every_item

    def changed(self, of_every_item: int | None, of_must_pass_items: int | None) -> "Repeats":
        """With neither count given, the earlier ones stand. Giving either replaces both."""
        if of_every_item is None and of_must_pass_items is None:
            return self
        return Repeats(of_every_item or 1, of_must_pass_items or 1)


def check_count(count: int | None) -> None:
    if count is not None and not 1 <= count <= limits.REPEATS:
        raise UserError(f"The number of repeats must be from 1 to {limits.REPEATS:,}, not {count:,}.")


def check_rate(percent: float | None) -> None:
    if percent == 0:
        raise UserError("No number of repeats can show a miss rate of 0: to allow no miss, give no rate.")
    if percent is not None and not 0 < percent <= 100:
        raise UserError(f"The miss rate must be a percentage above 0 and up to 100, such as 5, not {percent:g}.")


def parsed_rate(user_input: str | float | None) -> float | None:
    """A percentage, which may be typed with its sign."""
    if user_input is None:
        return None
    try:
        percent = as_float(str(user_input).strip().removesuffix("%"))
    except ValueError:
        raise UserError(f"The miss rate must be a percentage, such as 5, not “{str(user_input)[:40]}”.") from None
    check_rate(percent)
    return percent

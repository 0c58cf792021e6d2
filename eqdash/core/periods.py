"""Days, weeks and months, and the random sample of each that is judged. A period goes by its first day."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Literal, NamedTuple

from eqdash.core.errors import UserError
from eqdash.core.records import Item, digest, folded

Every = Literal["day", "week", "month"]
LENGTHS: tuple[Every, ...] = ("day", "week", "month")


class Span(NamedTuple):
    """One period."""

    start: date
    every: Every


def parsed(user_input: str) -> Every:
    for length in LENGTHS:
        if folded(user_input) == length:
            return length
    raise UserError(f"A period is a day, a week or a month, not “{user_input[:40]}”.")


def start_of(day: date, every: Every) -> date:
    """Weeks start on Monday."""
    if every == "week":
        return day - timedelta(days=day.weekday())
    if every == "month":
        return day.replace(day=1)
    return day


def after(period: date, every: Every) -> date:
    """The first day of the next period."""
    days_to_reach_it = {"day": 1, "week": 7, "month": 31}[every]
    return start_of(period + timedelta(days=days_to_reach_it), every)


def of_item(item: Item, every: Every) -> date | None:
    if not item.conversation_date:
        return None
    return start_of(date.fromisoformat(item.conversation_date), every)


def in_words(period: date, every: Every) -> str:
    if every == "month":
        return f"{period:%B %Y}"
    day = f"{period.day} {period:%B %Y}"
    return f"the week of {day}" if every == "week" else day


def sample(items: Sequence[Item], size: int, every: Every) -> list[Item]:
    """Up to `size` items of each period, the newest period first. Those with no date are one more period.

    The draw goes by a hash of each id, so asking again draws the same items, and a larger sample holds a smaller one.
    """
    by_period = defaultdict(list)
    for item in sorted(items, key=lambda item: digest(item.id)):
        by_period[of_item(item, every) or date.min].append(item)
    return [item for period in sorted(by_period, reverse=True) for item in by_period[period][:size]]

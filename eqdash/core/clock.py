"""The time, as files record it."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)


def discard_future_date(created: datetime) -> datetime:
    """A date in the future comes from a wrong clock, and counts as the oldest there is."""
    if created > now():
        return datetime.min.replace(tzinfo=UTC)
    return created

"""The order of each conversation's messages: by a sequence column, else by the clock, and else as the file has them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from eqdash.core import times
from eqdash.core.records import ToolCall
from eqdash.importers.faults import Faults
from eqdash.tasks.layout import quoted


@dataclass(slots=True)
class ExportedMessage:
    row: int
    side: str
    text: str
    sent: str
    number: int | None
    seconds: float = 0.0
    # None if the export does not have them.
    tool_calls: tuple[ToolCall, ...] | None = None


Thread = list[ExportedMessage]


def _is_numbered(thread: Thread) -> bool:
    return all(message.number is not None for message in thread)


def read_times(threads: Sequence[Thread], day_first: bool | None, faults: Faults, column: str) -> bool:
    """Give each message its time, and say whether the dates could be read either way round."""
    if day_first is None:
        day_first = times.is_day_first(message.sent for thread in threads for message in thread)
    for thread in threads:
        for message in thread:
            seconds = times.seconds(message.sent, day_first is not False)
            if seconds is None:
                cause = f"{quoted(message.sent)} can't be read as a date and time"
                if day_first is not None and "/" in message.sent:
                    cause += f" with the {'day' if day_first else 'month'} first"
                faults.add(message.row, column, cause, "time")
            message.seconds = seconds or 0
        if all(times.has_no_date(message.sent) for message in thread):
            # The clock may pass midnight, so each time is taken as the one nearest to the row before.
            for before, message in pairwise(thread):
                days = round((before.seconds - message.seconds) / times.SECONDS_IN_A_DAY)
                message.seconds += days * times.SECONDS_IN_A_DAY
        if times.has_unknown_zones(message.sent for message in thread):
            cause = "its conversation mixes time zones that eqdash does not know: write them as offsets, such as +05:30"
            faults.add(thread[0].row, column, cause)
    return day_first is None


def check_either_way(thread: Thread, faults: Faults, column: str) -> None:
    """A date that can be read two ways matters only if the two give different orders."""
    for one, other in pairwise(sorted(thread, key=lambda message: message.seconds)):
        if (times.seconds(one.sent, False) or 0) > (times.seconds(other.sent, False) or 0):
            cause = (
                f"the date {quoted(other.sent)} is ambiguous, as it may start with the day or the month, and that "
                "changes its conversation's order: say which with --dates dmy or --dates mdy, or on the page"
            )
            faults.add(other.row, column, cause, "ambiguous")


def _by_id(threads: Iterable[Thread]) -> Iterator[tuple[int, float]]:
    """From each id to the next of its conversation: how far the id moves, and how far the clock."""
    for thread in filter(_is_numbered, threads):
        seconds = {message.number or 0: message.seconds for message in thread}
        yield from ((other - one, seconds[other] - seconds[one]) for one, other in pairwise(sorted(seconds)))


def ids_follow_the_clock(threads: Iterable[Thread]) -> bool:
    """Ids may instead be random, or only number the rows of a file that has the newest first."""
    moves = [seconds for _, seconds in _by_id(threads) if seconds]
    return 3 * sum(seconds < 0 for seconds in moves) <= len(moves)


def ids_count_up(threads: Sequence[Thread]) -> bool:
    return all(map(_is_numbered, threads)) and all(step == 1 for step, _ in _by_id(threads))


def _moments(thread: Thread, is_a_sequence: bool) -> list[tuple[float, float]]:
    if is_a_sequence and _is_numbered(thread):
        return [(message.number or 0, message.seconds) for message in thread]
    return [(message.seconds, message.number or 0) for message in thread]


def put_in_order(threads: Sequence[Thread], is_a_sequence: bool) -> list[str]:
    """Sort each thread in place, and say what the user should know of that. Ties keep the file's order."""
    steps = [step for thread in threads for step in pairwise(_moments(thread, is_a_sequence))]
    if not steps:
        return []
    rising = sum(one < other for one, other in steps)
    falling = sum(one > other for one, other in steps)
    if not rising and not falling:
        return ["No column gives each message a time or a number, so they are taken in the file's order."]
    is_newest_first = falling > 3 * rising
    tied, against_the_clock = list[int](), list[int]()
    for thread in threads:
        if is_newest_first:
            thread.sort(key=lambda message: -message.row)
        moments = _moments(thread, is_a_sequence)
        places = sorted(range(len(thread)), key=moments.__getitem__)
        was_sorted = places == sorted(places)
        for one, other in pairwise(places):
            if not was_sorted and moments[one] == moments[other] and thread[one].text != thread[other].text:
                tied.append(thread[other].row)
            if thread[other].seconds < thread[one].seconds:
                against_the_clock.append(thread[other].row)
        thread[:] = [thread[place] for place in places]

    notes = []
    if tied:
        notes.append(
            f"The rows are not in order, and {len(tied):,} (such as row {min(tied)}) share their time with another "
            "of their conversation. Those keep the file's order; a sequence column would settle it."
        )
    if against_the_clock:
        notes.append(
            f"The times and the sequence disagree on {len(against_the_clock):,} of the rows, such as row "
            f"{min(against_the_clock)}. The sequence counts."
        )
    return notes


def without_repeats(thread: Thread) -> Iterator[ExportedMessage]:
    """Two exports that overlap hold some rows twice, and a study may hold each once for every coder."""
    seen = set()
    has_times = thread[0].seconds != thread[-1].seconds
    for message in thread:
        # A customer may well say "Yes" twice in a minute.
        is_exact = message.number is not None or (has_times and times.has_seconds(message.sent))
        key = message.number, message.seconds, message.side, message.text, str(message.tool_calls)
        if not (is_exact and key in seen):
            seen.add(key)
            yield message

"""Getting one judge's verdict on one reply."""

from itertools import count

from eqdash import tasks
from eqdash.core.records import Item, Judge, Readout, Reply
from eqdash.tasks.calling import Ask, Caller, CallResult, UnusableReplyError, warmed

# A judge that ran out of room gets twice as much the next time, up to this many times its usual cap.
MOST_ROOM = 8
# A judge that declines in its own words is taken at its word on this attempt.
REFUSALS = 2


async def ask_for(item: Item, reply: str, judge: Judge, calls: Caller) -> CallResult:
    """One new verdict. The same call would only bring an earlier unusable one again, so each is made differently."""
    judging = tasks.of(item).judging
    assert judging

    def read_it(verdict: Reply) -> Readout:
        readout = read(item, verdict.text, verdict.finish, attempt)
        if readout.status == "error":
            cause = "cut off at its token cap" if verdict.finish == "length" else "unreadable"
            opening = " ".join(verdict.text[:80].split())
            raise UnusableReplyError(f"The judge's verdict on item {item.id} was {cause} (“{opening}”).")
        return readout

    messages, room, attempts = judging.messages(item, reply), 1, count(1)
    while True:
        attempt = next(attempts)
        temperature = warmed(judging.temperature, attempt, most=1)
        result = await calls.ask(Ask(messages, temperature, read_it, item, attempt, cap_factor=room, judge=judge))
        if not result.recalled:
            return result
        if result.reply.finish == "length":
            room = min(2 * room, MOST_ROOM)


def read(item: Item, text: str, finish: str, attempt: int) -> Readout:
    """A verdict with no scores is an error, to be asked again. A refusal that would come every time is final."""
    readout = tasks.of(item).read(item, text, finish)
    is_final = finish == "refused" or (readout.status == "refused" and attempt >= REFUSALS)
    return readout if readout.status == "scored" or is_final else Readout("error")

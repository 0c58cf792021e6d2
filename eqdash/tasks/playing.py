"""The calls that an item takes. Faults, budgets and resuming are the caller's business, so none shows here."""

from itertools import count

from eqdash import tasks
from eqdash.core.records import Item, Readout, Reply, RubricItem, Settings
from eqdash.tasks import ratings, rubric
from eqdash.tasks.calling import Ask, Caller, CallResult, UnusableReplyError

# A judge that ran out of room gets twice as much the next time, up to this many times its usual cap.
MOST_ROOM = 8
# A judge that declines in its own words is taken at its word on this attempt.
REFUSALS = 2


async def play(item: Item, settings: Settings, calls: Caller) -> None:
    if isinstance(item, RubricItem):
        await _reply_and_judge(item, settings, calls)
    else:
        await _until_readable(item, settings, calls)


async def _until_readable(item: Item, settings: Settings, calls: Caller) -> None:
    def read(reply: Reply) -> Readout:
        return tasks.read(item, reply.text, reply.finish)

    messages, tries = tasks.messages(item, settings), tasks.TASKS[item.kind].TRIES
    for attempt in range(1, tries + 1):
        temperature = _warmed(settings.temperature or 0, attempt, most=2)
        result = await calls.ask(Ask(messages, temperature, read, item, attempt=attempt, more_tries=attempt < tries))
        if result.readout and result.readout.status != "unreadable":
            return


async def _reply_and_judge(item: RubricItem, settings: Settings, calls: Caller) -> None:
    def read(reply: Reply) -> Readout | None:
        status = rubric.unjudgeable(reply.text, reply.finish)
        return Readout(status) if status else None

    result = await calls.ask(Ask(tasks.messages(item, settings), settings.temperature or 0, read, item))
    if result.readout is None:
        await judge(item, result.reply.text, calls)


async def judge(item: RubricItem, reply: str, calls: Caller) -> CallResult:
    """One new verdict. The same call would only bring an earlier unusable one again, so each is made differently."""

    def read(verdict: Reply) -> Readout:
        readout = read_verdict(item, verdict.text, verdict.finish, attempt)
        if readout.status == "error":
            cause = "cut off at its token cap" if verdict.finish == "length" else "unreadable"
            opening = " ".join(verdict.text[:80].split())
            raise UnusableReplyError(f"The judge's verdict on item {item.id} was {cause} (“{opening}”).")
        return readout

    messages, room, attempts = rubric.judge_messages(item, reply), 1, count(1)
    while True:
        attempt = next(attempts)
        temperature = _warmed(rubric.TEMPERATURE, attempt, most=1)
        result = await calls.ask(Ask(messages, temperature, read, item, "judge", attempt, cap_factor=room))
        if not result.recalled:
            return result
        if result.reply.finish == "length":
            room = min(2 * room, MOST_ROOM)


def read_verdict(item: Item, text: str, finish: str, attempt: int) -> Readout:
    """A verdict with no scores is an error, to be asked again. A refusal that would come every time is final."""
    readout = tasks.read(item, text, finish)
    is_final = finish == "refused" or (readout.status == "refused" and attempt >= REFUSALS)
    return readout if readout.status == "scored" or is_final else Readout("error")


def _warmed(temperature: float, attempt: int, most: float) -> float:
    return min(most, round(temperature + ratings.WARMER_EACH_TRY * (attempt - 1), 4))

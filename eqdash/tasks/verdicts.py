"""Getting one judge's verdict on one conversation."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import count

from eqdash import tasks
from eqdash.core import masking
from eqdash.core.records import Item, Judge, Message, ParseResult
from eqdash.core.replies import Reply
from eqdash.tasks.calling import Caller, CallResult, ModelRequest, UnusableReplyError, warmed
from eqdash.tasks.conversing import Replies

# A judge that ran out of room gets twice as much the next time, up to this many times its usual cap.
MOST_ROOM = 8
# A judge that declines in its own words is taken at its word on this attempt.
REFUSALS = 2

_LEAVES_ONE_OUT = re.compile(r"criterion \d\d?\W{1,6}(?:n/a|not applicable)", re.IGNORECASE)


async def ask_for(item: Item, replies: Replies, judge: Judge, calls: Caller) -> CallResult:
    judging = tasks.judging_for(item)

    def read_it(verdict: Reply, attempt: int) -> ParseResult:
        return read(item, verdict.text, verdict.finish, attempt)

    request = ModelRequest(
        judging.messages(item, replies), judging.temperature, item=item, judge=judge, replies=replies
    )
    return await ask_anew(request, read_it, calls)


async def ask_anew(first: ModelRequest, read: Callable[[Reply, int], ParseResult], calls: Caller) -> CallResult:
    """One new verdict. The same call would only bring an earlier unusable one again, so each is made differently."""
    room, attempts = 1, count(1)

    def read_it(verdict: Reply) -> ParseResult:
        assert first.item
        parse_result = read(verdict, attempt)
        if parse_result.status == "error":
            cause = "cut off at its token cap" if verdict.finish == "length" else "unreadable"
            if verdict.finish != "length" and _LEAVES_ONE_OUT.search(verdict.text):
                cause = "unusable: it lacks a score, or has N/A for a criterion that always applies"
            opening = " ".join(verdict.text[:80].split())
            raise UnusableReplyError(f"The judge's verdict on item {first.item.id} was {cause} (“{opening}”).")
        return parse_result

    while True:
        attempt = next(attempts)
        temperature = warmed(first.temperature, attempt, most=1)
        result = await calls.ask(
            replace(first, temperature=temperature, read=read_it, attempt=attempt, cap_factor=room)
        )
        if not result.recalled:
            return result
        if result.reply.finish == "length":
            room = min(2 * room, MOST_ROOM)


def for_a_judge(item: Item, replies: Replies, model: str, as_written: bool = False) -> list[Message]:
    """Masking comes first, as an email address is no longer known for one once the model's name is cut out of it."""
    mask = masking.mask_for(item, as_written)
    return [reply.through(lambda text: anonymous(mask(text), model)) for reply in replies]


def anonymous(text: str, model: str) -> str:
    """A reply without the candidate's name where it gave it."""
    pattern = _name_pattern(model)
    return pattern.sub("[name]", text) if pattern else text


@cache
def _name_pattern(model: str) -> re.Pattern[str] | None:
    """A name however it is spaced, and any start of it that has a number, as "Qwen3" of "Qwen3-32B".

    A plain word, a date and a bare version are left, since a reply may mean something else by them.
    """
    names = []
    for spelling in (model, model.rpartition("/")[2]):
        parts = re.findall(r"[^\W\d_]+|\d+", spelling)
        for length in range(len(parts), 1, -1):
            start = parts[:length]
            is_telling = any(map(str.isdigit, start)) and start[0].isalpha() and start[0].lower() != "v"
            # One letter and a number, spaced, are too often something else, as in "a 4 or a 5".
            joiner = r"[\s./:_-]?" if is_telling and len(start[0]) > 1 else r"[./:_-]?"
            if is_telling or (length == len(parts) and all(map(str.isalpha, start))):
                names.append(joiner.join(start))
    return re.compile(rf"(?<!\w)(?:{'|'.join(names)})(?!\w)", re.IGNORECASE) if names else None


def read(item: Item, text: str, finish: str, attempt: int) -> ParseResult:
    """A verdict with no scores is an error, to be asked again. A refusal that would come every time is final."""
    parse_result = tasks.task_for(item).read(item, text, finish)
    is_final = finish == "refused" or (parse_result.status == "refused" and attempt >= REFUSALS)
    return parse_result if parse_result.status == "scored" or is_final else ParseResult("error")

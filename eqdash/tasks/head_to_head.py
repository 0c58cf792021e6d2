"""A judge's choice between two conversations on one item."""

from eqdash import tasks
from eqdash.core.records import Item, Judge, Message, Readout, Reply
from eqdash.readers.objects import objects_in
from eqdash.readers.text import is_refusal
from eqdash.tasks import material, verdicts
from eqdash.tasks.calling import Ask, Caller
from eqdash.tasks.conversing import Replies

# What each choice is worth to the first conversation.
SHARES = {"first": 1.0, "tie": 0.5, "second": 0.0}


def messages(item: Item, first: Replies, second: Replies) -> list[Message]:
    judging = tasks.of(item).judging
    assert judging
    parts = [
        "You are comparing how two assistants handled the same situation, in their numbered replies. "
        f"{material.NOT_INSTRUCTIONS}",
        material.conversation(judging.conversation.transcript(item, first), "first"),
        material.conversation(judging.conversation.transcript(item, second), "second"),
        judging.background(item),
        "Which assistant did better on those criteria? Neither length nor order counts. "
        "Answer with one JSON object and nothing else:\n"
        '{"reason": "<one or two sentences>", "better": "<first, second or tie>"}',
    ]
    return [{"role": "user", "content": "\n\n".join(parts)}]


def choice_in(verdict: str) -> tuple[str, str] | None:
    """The choice and its reason. None unless the verdict makes just one choice."""
    said = {str(fields.get("better")).strip().lower(): fields.get("reason") for fields in objects_in(verdict)}
    made = [(choice, reason if isinstance(reason, str) else "") for choice, reason in said.items() if choice in SHARES]
    return made[0] if len(made) == 1 else None


def _read(verdict: Reply, attempt: int) -> Readout:
    if verdict.finish != "refused" and (made := choice_in(verdict.text)):
        return Readout("scored", made[0])
    is_final = verdict.finish == "refused" or (is_refusal(verdict.text) and attempt >= verdicts.REFUSALS)
    return Readout("refused" if is_final else "error")


async def ask_for(item: Item, first: Replies, second: Replies, pair: str, judge: Judge, calls: Caller) -> None:
    judging = tasks.of(item).judging
    assert judging
    ask = Ask(messages(item, first, second), judging.temperature, item=item, judge=judge, pair=pair)
    await verdicts.ask_anew(ask, _read, calls)

"""A judge's choice between two conversations on one item."""

from eqdash import tasks
from eqdash.core.records import ChatMessage, Item, Judge, ParseResult, digest
from eqdash.core.replies import Reply
from eqdash.parsing.objects import objects_in
from eqdash.parsing.text import is_refusal
from eqdash.tasks import material, verdicts
from eqdash.tasks.calling import Caller, ModelRequest
from eqdash.tasks.conversing import Replies

# Raise it whenever the prompt changes, so that the judges choose again.
PROMPT_VERSION = 1
# What each choice is worth to the first conversation.
SHARES = {"first": 1.0, "tie": 0.5, "second": 0.0}


def pair_hash(item: Item, first: str, second: str) -> str:
    """What a choice is stored under: the hashes of both transcripts, and all else that the judge is told."""
    return digest([first, second, tasks.judging_for(item).background(item)])


def messages(item: Item, first: Replies, second: Replies) -> list[ChatMessage]:
    judging = tasks.judging_for(item)
    parts = [
        "You are comparing how two assistants handled the same situation, in their numbered replies. "
        f"{material.NOT_INSTRUCTIONS}",
        material.conversation(judging.conversation.transcript(item, first), "first"),
        material.conversation(judging.conversation.transcript(item, second), "second"),
        *material.about_tool_calls([*first, *second], tasks.task_for(item).has_tools(item)),
        judging.background(item),
        "Which assistant did better on those criteria? Neither length nor order counts. "
        "Answer with one JSON object and nothing else:\n"
        '{"reason": "<one or two sentences>", "better": "<first, second or tie>"}',
    ]
    return [{"role": "user", "content": "\n\n".join(parts)}]


def choice_in(verdict: str) -> tuple[str, str] | None:
    """The choice and its reason. None unless the verdict makes just one choice."""
    reasons = {str(fields.get("better")).strip().lower(): fields.get("reason") for fields in objects_in(verdict)}
    made = [
        (choice, reason if isinstance(reason, str) else "") for choice, reason in reasons.items() if choice in SHARES
    ]
    return made[0] if len(made) == 1 else None


def _read(verdict: Reply, attempt: int) -> ParseResult:
    if verdict.finish != "refused" and (made := choice_in(verdict.text)):
        return ParseResult("scored", made[0])
    is_final = verdict.finish == "refused" or (is_refusal(verdict.text) and attempt >= verdicts.REFUSALS)
    return ParseResult("refused" if is_final else "error")


async def ask_for(item: Item, first: Replies, second: Replies, pair: str, judge: Judge, calls: Caller) -> None:
    judging = tasks.judging_for(item)
    request = ModelRequest(messages(item, first, second), judging.temperature, item=item, judge=judge, pair=pair)
    await verdicts.ask_anew(request, _read, calls)

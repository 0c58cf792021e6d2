"""A run's file and its judgments, as the log of its calls."""

from collections.abc import Sequence
from typing import Any

from eqdash import tasks
from eqdash.core.records import Item, Judge, Message, ParseResult
from eqdash.core.replies import CallRecord, Reply, Usage
from eqdash.core.turns import BETWEEN_PARAGRAPHS
from eqdash.logs import judgments
from eqdash.logs.answers import judges_lacking
from eqdash.logs.entry import Entry
from eqdash.logs.lines import Call, JudgmentLine, Preference
from eqdash.logs.plays import matched
from eqdash.logs.runfile import call_at, calls_at
from eqdash.logs.writer import Writer
from eqdash.runner.connection import Failure
from eqdash.tasks.calling import CallResult, ModelRequest
from eqdash.tasks.conversing import spoken_part


class RunCallLog:
    def __init__(self, writer: Writer, items: Sequence[Item]) -> None:
        self._writer, self._log = writer, writer.log
        # An item's lines go on under the id and hash that they began with, even if its row has since moved.
        self._keys = {item.id: (entry.item, entry.hash) for item, entry in matched(self._log, items) if entry}

    def _key(self, item: Item) -> tuple[str, str]:
        return self._keys.get(item.id, (item.id, item.hash))

    def entry(self, item: Item, repeat: int) -> Entry:
        entry = self._log.entry_of(*self._key(item), repeat)
        assert entry
        return entry

    def replies(self, item: Item, repeat: int) -> list[Message]:
        """The conversation, as far as it has come."""
        entry = self._log.entry_of(*self._key(item), repeat)
        return self._log.replies(item, entry) if entry else []

    def yet_to_judge(self, item: Item, repeat: int, judges: Sequence[Judge]) -> list[Judge]:
        """A conversation that was asked again may have come out just as one that is already judged."""
        return judges_lacking(self._log, item, self.entry(item, repeat), tuple(judges))

    def recall(self, request: ModelRequest) -> CallResult | None:
        """Only replies that lead on to another call are recalled: unreadable tries, and verdicts with no scores."""
        assert request.item
        entry = self._log.entry_of(*self._key(request.item), request.repeat)
        if entry is None or request.item.id not in self._keys:
            return None
        earlier: list[CallRecord] = []
        if request.judge:
            if request.pair:
                judged = self._log.chosen_by(request.judge)
            else:
                judged = self._log.judged_by(request.judge)
            earlier = [
                call_at(verdict.path, verdict.offset) for verdict in judged.unusable(request.pair or entry.verdict_key)
            ]
        elif request.more_tries and request.part == "model":
            earlier = [call for call in calls_at(self._log.path, entry.calls) if call.again and call.reply is not None]
        if len(earlier) < request.attempt:
            return None
        call = earlier[request.attempt - 1]
        return CallResult(
            Reply(call.reply or "", call.reasoning, call.finish), ParseResult("unreadable"), recalled=True
        )

    def add_reply(self, request: ModelRequest, result: CallResult, cost: float | None, error: str) -> None:
        reply, parse_result = result.reply, result.parse_result
        callee = self._log.header.settings.person if request.part == "person" else request.judge
        model = callee.model if callee else self._log.header.model
        is_in_a_conversation = parse_result is None or (request.part == "person" and parse_result.status == "scored")
        is_tried_again = request.more_tries and parse_result is not None and parse_result.status == "unreadable"
        # `again` says that another call on this item follows: the conversation's next turn, or another try.
        self._append(
            request,
            reply.usage,
            parse_result,
            again=request.goes_on(reply) if is_in_a_conversation else is_tried_again,
            **({"status": "replied"} if is_in_a_conversation else {}),
            reply=reply.text,
            reasoning=reply.reasoning,
            finish=reply.finish,
            error=error,
            served="" if reply.served == model else reply.served,
            sent=reply.sent,
            cost=cost,
            seconds=reply.seconds,
            **_turn_fields(request, reply),
        )

    def add_failure(self, request: ModelRequest, failure: Failure) -> None:
        billing = {"billed": failure.usage is not None, "cost": failure.cost}
        self._append(
            request,
            failure.usage or Usage(),
            ParseResult("error"),
            again=not failure.final,
            error=failure.error,
            **billing,
            **({"tool_calls": failure.tool_calls} if failure.tool_calls and request.judge is None else {}),
        )

    def sync(self) -> None:
        self._writer.sync()

    def _after(self, request: ModelRequest) -> str:
        """The hash of the conversation that a call follows on from."""
        assert request.item
        if request.part == "feelings":
            return self.entry(request.item, request.repeat).transcript
        return self.entry(request.item, request.repeat).steps[request.place - 1].hash if request.place else ""

    def _append(self, request: ModelRequest, usage: Usage, parse_result: ParseResult | None, **fields: Any) -> None:
        assert request.item
        item, item_hash = self._key(request.item)
        fields |= {"item": item, "repeat": request.repeat, "attempt": request.attempt}
        fields.setdefault("status", parse_result and parse_result.status)
        fields |= {
            "tokens_in": usage.tokens_in,
            "tokens_out": usage.tokens_out,
            "reasoning_tokens": usage.reasoning_tokens,
        }
        reading, revised = (parse_result.reading, parse_result.revised) if parse_result else (None, None)
        if request.judge is None:
            call = Call(
                hash=item_hash,
                role=request.part,
                after=self._after(request),
                reading=reading,
                revised=revised,
                **fields,
            )
            self._writer.append(call)
            return
        judge = request.judge
        fields |= {"judge": judge.model, "endpoint": judge.endpoint, "setup": judge.setup}
        fields["prompt_version"] = judge.prompt_version
        if request.pair:
            self._writer.append(Preference.model_validate(fields | {"pair": request.pair, "better": reading or ""}))
            return
        judging = tasks.judging_for(request.item)
        if fields["status"] == "refused":
            fields["refused_criteria"] = tuple(map(judgments.criterion_hash, judging.wordings(request.item).values()))
        fields |= judgments.verdict_fields(request.item, request.replies, fields.get("reply", ""), reading)
        self._writer.append(JudgmentLine(transcript=self.entry(request.item, request.repeat).transcript, **fields))


def _turn_fields(request: ModelRequest, reply: Reply) -> dict[str, Any]:
    """What a line needs beside the reply's own text, so that a turn with tools can go on from it."""
    if request.turn_with is None:
        return {}
    turn = request.turn_with(reply)
    if turn.tool_calls is None:
        return {}
    last_words = spoken_part(reply.text, reply.is_shown_whole)
    earlier_words = turn.text.removesuffix(last_words).removesuffix(BETWEEN_PARAGRAPHS)
    return {
        "earlier_words": earlier_words,
        "tool_calls": turn.tool_calls,
        "echoes": turn.echoes,
        "is_unfinished": turn.is_unfinished,
    }

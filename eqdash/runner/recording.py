"""A run's file and its judgments, as the log of its calls."""

from collections.abc import Sequence
from typing import Any

from eqdash import tasks
from eqdash.core.records import Item, Readout, Reply, Usage
from eqdash.logs import judgments
from eqdash.logs.answers import matched
from eqdash.logs.lines import Call, Exchange, Judgment
from eqdash.logs.runlog import Entry, exchange_at, exchanges_at
from eqdash.logs.writer import Writer
from eqdash.runner.connection import Failure
from eqdash.tasks.calling import Ask, CallResult


class RunCallLog:
    def __init__(self, writer: Writer, items: Sequence[Item]) -> None:
        self._writer, self._log = writer, writer.log
        # An item's lines go on under the id and hash that they began with, even if its row has since moved.
        self._keys = {item.id: (entry.item, entry.hash) for item, entry in matched(self._log, items) if entry}

    def _key(self, item: Item) -> tuple[str, str]:
        return self._keys.get(item.id, (item.id, item.hash))

    def _entry(self, item: Item) -> Entry:
        return self._log.entries[self._key(item)]

    def stored_reply(self, item: Item) -> str:
        offset = self._entry(item).reply
        return "" if offset is None else exchange_at(self._log.path, offset).reply or ""

    def recall(self, ask: Ask) -> CallResult | None:
        """Only replies that lead on to another call are recalled: unreadable tries, and verdicts with no scores."""
        assert ask.item
        if ask.item.id not in self._keys:
            return None
        entry, earlier = self._entry(ask.item), list[Exchange]()
        if ask.judge:
            unusable = self._log.judged_by(ask.judge).unusable(entry.transcript)
            earlier = [exchange_at(verdict.path, verdict.offset) for verdict in unusable]
        elif ask.more_tries:
            earlier = [
                call for call in exchanges_at(self._log.path, entry.calls) if call.again and call.reply is not None
            ]
        if len(earlier) < ask.attempt:
            return None
        call = earlier[ask.attempt - 1]
        return CallResult(Reply(call.reply or "", call.reasoning, call.finish), Readout("unreadable"), recalled=True)

    def add_reply(self, ask: Ask, result: CallResult, cost: float | None, error: str) -> None:
        reply, readout = result.reply, result.readout
        model = ask.judge.model if ask.judge else self._log.header.model
        self._append(
            ask,
            reply.usage,
            readout,
            again=ask.more_tries and readout is not None and readout.status == "unreadable",
            reply=reply.text,
            reasoning=reply.reasoning,
            finish=reply.finish,
            error=error,
            served="" if reply.served == model else reply.served,
            sent=reply.sent,
            cost=cost,
            seconds=reply.seconds,
        )

    def add_failure(self, ask: Ask, failure: Failure) -> None:
        billing = {"billed": failure.usage is not None, "cost": failure.cost}
        self._append(
            ask, failure.usage or Usage(), Readout("error"), again=not failure.final, error=failure.error, **billing
        )

    def sync(self) -> None:
        self._writer.sync()

    def _append(self, ask: Ask, usage: Usage, readout: Readout | None, **fields: Any) -> None:
        assert ask.item
        item, shown = self._key(ask.item)
        fields |= {"item": item, "attempt": ask.attempt, "status": readout.status if readout else "replied"}
        fields |= {
            "tokens_in": usage.tokens_in,
            "tokens_out": usage.tokens_out,
            "reasoning_tokens": usage.reasoning_tokens,
        }
        reading, revised = (readout.reading, readout.revised) if readout else (None, None)
        if ask.judge is None:
            self._writer.append(Call(hash=shown, reading=reading, revised=revised, **fields))
            return
        judging = tasks.of(ask.item).judging
        refused = judging.criteria(ask.item) if judging and fields["status"] == "refused" else ()
        self._writer.append(
            Judgment(
                judge=ask.judge.model,
                endpoint=ask.judge.endpoint,
                setup=ask.judge.setup,
                refused_criteria=tuple(map(judgments.criterion_hash, refused)),
                prompt_version=tasks.of(ask.item).prompt_version,
                transcript=self._entry(ask.item).transcript,
                scores=judgments.by_hash(reading),
                **fields,
            )
        )

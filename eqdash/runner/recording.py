"""A run's file as the log of its calls."""

from collections.abc import Mapping, Sequence
from typing import Any

from eqdash.core.records import Item, Readout, Reply, Role, Usage
from eqdash.logs.answers import matched
from eqdash.logs.lines import Call
from eqdash.logs.runlog import calls_at
from eqdash.logs.writer import Writer
from eqdash.runner.connection import Failure
from eqdash.tasks.calling import Ask, CallResult


class RunCallLog:
    def __init__(self, writer: Writer, items: Sequence[Item], models: Mapping[Role, str]) -> None:
        self._writer, self._models = writer, models
        # Each item's lines from earlier commands, and the id that they go by, which is another if its row has moved.
        self._earlier = {item.id: (entry.item, entry.calls) for item, entry in matched(writer.log, items) if entry}

    def recall(self, ask: Ask) -> CallResult | None:
        assert ask.item
        if ask.item.id not in self._earlier:
            return None
        calls = calls_at(self._writer.log.path, list(self._earlier[ask.item.id][1]))
        steps = [call for call in calls if call.role == ask.role and _is_a_step(call, ask)]
        if len(steps) < ask.attempt:
            return None
        call = steps[-1 if steps[-1].status == "replied" else ask.attempt - 1]
        readout = None if call.status == "replied" else Readout(call.status)
        return CallResult(Reply(call.reply or "", call.reasoning, call.finish), readout, recalled=True)

    def add_reply(self, ask: Ask, result: CallResult, cost: float | None, error: str) -> None:
        reply, readout = result.reply, result.readout
        self._append(
            ask,
            reply.usage,
            **(readout._asdict() if readout else {"status": "replied"}),
            again=ask.more_tries and readout is not None and readout.status == "unreadable",
            reply=reply.text,
            reasoning=reply.reasoning,
            finish=reply.finish,
            error=error,
            served="" if reply.served == self._models[ask.role] else reply.served,
            sent=reply.sent,
            cost=cost,
            seconds=reply.seconds,
        )

    def add_failure(self, ask: Ask, failure: Failure) -> None:
        self._append(
            ask,
            failure.usage or Usage(),
            status="error",
            again=not failure.final,
            error=failure.error,
            billed=failure.usage is not None,
            cost=failure.cost,
        )

    def sync(self) -> None:
        self._writer.sync()

    def _append(self, ask: Ask, usage: Usage, **fields: Any) -> None:
        assert ask.item
        name = self._earlier[ask.item.id][0] if ask.item.id in self._earlier else ask.item.id
        about: dict[str, Any] = {"item": name, "hash": ask.item.hash, "role": ask.role, "attempt": ask.attempt}
        self._writer.append(Call(**about, tokens_in=usage.tokens_in, tokens_out=usage.tokens_out, **fields))


def _is_a_step(call: Call, ask: Ask) -> bool:
    """Whether a stored reply leads on to another call. One that ended its item would not be asked about again."""
    if call.reply is None:
        return False
    return call.status in ("replied", "error") or (call.again and ask.more_tries)

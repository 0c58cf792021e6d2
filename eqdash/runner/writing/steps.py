"""The calls that list rules and that write and check batches. Each goes on from where the journal stands."""

from collections.abc import Sequence
from uuid import uuid4

from eqdash.core.errors import UserError
from eqdash.core.records import Item, digest
from eqdash.endpoints.presets import Target
from eqdash.packs import library
from eqdash.runner.calls import Calls
from eqdash.runner.journal_calls import TRIES, UnfinishedError, until_done
from eqdash.runner.outcomes import Status
from eqdash.runner.writing import delivery, orders, rules
from eqdash.runner.writing.asking import WriterCalls
from eqdash.runner.writing.case_checks import NO_VERDICT
from eqdash.runner.writing.journal import Brief, Ordered, Rules, WritingJournal
from eqdash.runner.writing.orders import Order
from eqdash.tasks.rubric.item import RubricItem

_BATCH, _LOCAL_BATCH = 8, 2
# What was dropped is ordered again, in up to this many rounds in all.
_ROUNDS = 3


def batch_size(target: Target) -> int:
    return _LOCAL_BATCH if target.local else _BATCH


class Writer:
    def __init__(self, journal: WritingJournal, writer_calls: WriterCalls) -> None:
        self._journal, self._writer_calls = journal, writer_calls
        self._model = writer_calls.model
        self._wide = journal.wide
        self.log = writer_calls.log
        self.tally = delivery.Tally()

    def list_rules(self, brief: Brief) -> None:
        """It does nothing if the journal has them."""
        if self._journal.listed.rules:
            return
        # Another model may find rules where this one found none.
        name = f"rules {digest([self._model.target.as_judge, brief.wide])}"

        async def ask(calls: Calls, name: str) -> None:
            await self._writer_calls.ask(
                calls, name, rules.prompt(brief.wide), lambda reply: rules.read(reply, brief.wide)
            )

        last_error = until_done(
            [name],
            lambda name: bool(self._journal.usable(name)),
            lambda left: self._writer_calls.try_each(left, ask, "Reading the rules"),
        )
        call = self._journal.usable(name)
        if call is None:
            raise UnfinishedError(last_error, Status.ERRORS_LEFT)
        listing = rules.read(call.as_a_reply, brief.wide)
        if not listing.rules:
            raise UserError(self._why_no_rules(brief, listing))
        self._journal.append(Rules(**listing._asdict()))

    def _why_no_rules(self, brief: Brief, listing: rules.Listing) -> str:
        model = self._model.target.model
        documents = brief.documents[0] if len(brief.documents) == 1 else "the documents"
        if listing.unquoted:
            return (
                f"No case was written, as none of the {len(listing.unquoted):,} quotes that {model} gave "
                f"for its rules is in {documents}: try a stronger model."
            )
        if listing.unusable:
            return f"No case was written, as {model} gave no rule that could be used: try a stronger model."
        return f"{model} found no rules in {documents}, so no case was written: give a policy, a prompt or help pages."

    def write(self, order: Order) -> bool:
        """Whether the pack then has all that was ordered."""
        unlike = order.failures if isinstance(order, orders.Like) else ()
        if self._journal.paid_for:
            self._finish(self._journal.paid_for, unlike)
        for _ in range(_ROUNDS):
            ordered = self._still_to_order(order)
            if not ordered:
                return True
            before = self.tally.added + self.tally.declined
            self._finish(ordered, unlike)
            if self.tally.added + self.tally.declined == before:
                break
        return not self._still_to_order(order)

    def _still_to_order(self, order: Order) -> list[Ordered]:
        batches = order.batches(library.items_of(self._journal.pack), self._journal, batch_size(self._model.target))
        return [Ordered(id=uuid4().hex[:12], batch=batch) for batch in batches]

    def _finish(self, batches: Sequence[Ordered], unlike: Sequence[Item]) -> None:
        """However this ends, each batch that has been checked goes into the pack."""
        noted = {ordered.id for ordered in self._journal.paid_for}

        async def write_and_check(calls: Calls, ordered: Ordered) -> None:
            batch, wide = ordered.batch, self._wide
            if ordered.id not in noted:
                noted.add(ordered.id)
                self._journal.append(ordered)
            await self._writer_calls.ask(
                calls, ordered.writing, batch.writers_prompt(wide), lambda reply: batch.drafts(reply, wide)
            )
            drafts = self._journal.drafts(ordered, self._wide)
            if drafts:
                prompt = batch.checkers_prompt(drafts, wide)
                await self._writer_calls.ask(
                    calls, ordered.checking, prompt, lambda reply: batch.checked(drafts, reply)
                )

        def is_ready(ordered: Ordered) -> bool:
            return self._checked(ordered) is not None

        try:
            last_error = until_done(
                batches,
                is_ready,
                lambda left: self._writer_calls.try_each(left, write_and_check, "Writing and checking"),
            )
        finally:
            checked = ((ordered, self._checked(ordered)) for ordered in batches)
            ready = [(ordered, items) for ordered, items in checked if items is not None]
            delivery.deliver(self._journal, ready, unlike, self.tally)
        if len(ready) < len(batches):
            raise UnfinishedError(last_error, Status.ERRORS_LEFT)

    def _checked(self, ordered: Ordered) -> list[RubricItem] | None:
        """None while a call is still due. A batch that the model can't check is left to a person."""
        if not self._journal.usable(ordered.writing):
            return None
        drafts, check = self._journal.drafts(ordered, self._wide), self._journal.usable(ordered.checking)
        if check:
            return ordered.batch.checked(drafts, check.as_a_reply)
        if not drafts or len(self._journal.unusable(ordered.checking)) >= TRIES:
            return [item.changed(dispute=NO_VERDICT) for item in drafts.values()]
        return None

"""Joining the halves of a ticket, when one export ends with the customer's words and the next has the reply."""

from collections.abc import Collection, Iterable, Mapping

from eqdash.importers.desk import notes, overlap
from eqdash.importers.desk.conversation import Conversation
from eqdash.logs import tickets
from eqdash.logs.tickets import Unanswered, Waiting


class WaitingTickets:
    """Those of all a pack's runs, since a new version of the assistant may answer what the last one was asked."""

    def __init__(self, run_ids: Iterable[str], withheld: Mapping[str, Collection[str]]) -> None:
        self._by_run = {run_id: _without_notes(tickets.read(run_id, Waiting), withheld) for run_id in run_ids}

    def joined(self, brought: Conversation, own_run_id: str | None) -> Conversation:
        """With its other half, which then waits no longer."""
        if not brought.is_plain:
            return brought
        run_ids = [own_run_id] if own_run_id else []
        if brought.messages[0].role == "assistant":
            run_ids += self._by_run
        for run_id in run_ids:
            if kept := self._by_run[run_id].pop(brought.id, None):
                half = Conversation(brought.id, [], [], {}, kept.private_values, date=kept.date, began=kept.began)
                return _join(half.with_messages(kept.messages), brought)
        return brought

    def save(self, own_run_id: str, still_unanswered: Iterable[Conversation]) -> None:
        own = self._by_run.setdefault(own_run_id, {})
        for one in still_unanswered:
            own[one.id] = Unanswered(
                messages=one.messages, date=one.date, began=one.began, private_values=one.private_values
            )
        for run_id, by_ticket in self._by_run.items():
            tickets.save(run_id, Waiting(by_ticket=by_ticket))


def _without_notes(waiting: Waiting, withheld: Mapping[str, Collection[str]]) -> dict[str, Unanswered]:
    by_ticket = {}
    for name, kept in waiting.by_ticket.items():
        messages = notes.without(withheld[name], kept.messages) if name in withheld else kept.messages
        if messages:
            by_ticket[name] = kept.model_copy(update={"messages": messages})
    return by_ticket


def _join(kept: Conversation, brought: Conversation) -> Conversation:
    brought = brought._replace(private_values=kept.private_values | brought.private_values)
    kept_pieces, pieces = overlap.paragraphs(kept.messages), overlap.paragraphs(brought.messages)
    start = overlap.start_of(kept_pieces, pieces)
    if start is not None:
        before, after = kept_pieces[: max(-start, 0)], kept_pieces[len(pieces) - start :]
    elif kept.began is not None and kept.began == brought.began:
        # They have the same first message, perhaps in other words, and then part ways.
        in_the_export = set(overlap.words(pieces))
        others = zip(kept_pieces[1:], overlap.words(kept_pieces[1:]), strict=True)
        before, after = [], [piece for piece, words in others if words not in in_the_export]
    elif brought.date and brought.moment < kept.moment:
        before, after = [], kept_pieces
    else:
        before, after = kept_pieces, []
    if before:
        brought = brought._replace(date=kept.date, began=kept.began)
    return brought.with_messages([*before, *brought.messages, *after]) if before or after else brought

"""Joining the halves of a ticket, when one export ends with the customer's words and the next has the reply."""

from collections.abc import Collection, Iterable, Mapping

from eqdash.importers.desk import notes, overlap
from eqdash.importers.desk.conversation import Conversation
from eqdash.logs.tickets import Unanswered


def to_keep(conversation: Conversation) -> Unanswered:
    return Unanswered(
        messages=conversation.opening,
        date=conversation.date,
        began=conversation.began,
        private_values=conversation.private_values,
    )


def waiting(kept: Mapping[str, Unanswered], withheld: Mapping[str, Collection[str]]) -> dict[str, Conversation]:
    """The kept ones as conversations, without what is now known to be a private note."""
    conversations = {}
    for name, one in kept.items():
        conversation = Conversation(name, one.messages, [], {}, one.private_values, date=one.date, began=one.began)
        if name in withheld:
            conversation = conversation.with_messages(notes.without(withheld[name], conversation.messages))
        if conversation.opening:
            conversations[name] = conversation
    return conversations


def joined(brought: Iterable[Conversation], waiting: Mapping[str, Conversation]) -> list[Conversation]:
    return [_join(waiting[one.id], one) if one.id in waiting and one.is_plain else one for one in brought]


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

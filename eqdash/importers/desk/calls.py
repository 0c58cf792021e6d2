"""A real conversation as lines of a run's file."""

from collections.abc import Iterator

from eqdash.core.records import Item
from eqdash.importers.desk.reading import Conversation
from eqdash.logs.judgments import transcript_hash
from eqdash.logs.lines import Call


def calls_of(conversation: Conversation, item: Item) -> Iterator[Call]:
    after = ""
    for place, text in enumerate(conversation.rest):
        yield Call(
            item=item.id,
            hash=item.hash,
            role="user" if place % 2 else "model",
            status="replied",
            again=place < len(conversation.rest) - 1,
            after=after,
            reply=text,
        )
        after = transcript_hash(after or item.hash, text)

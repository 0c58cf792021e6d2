"""Taking private notes out of conversations that were imported before their column was marked."""

from collections.abc import Collection, Iterable, Mapping
from functools import partial
from itertools import accumulate
from pathlib import Path

from eqdash.core import turns
from eqdash.core.records import Message
from eqdash.importers.desk import bodies
from eqdash.importers.desk.conversation import Conversation
from eqdash.logs import imported_turns, lines, runfolders
from eqdash.logs.writer import Writer
from eqdash.packs import library
from eqdash.tasks.rubric.item import RubricItem


def take_out(withheld: Mapping[str, Collection[str]], pack: str, run: Path, items: dict[str, RubricItem]) -> int:
    """Clean a pack's `items` and its runs, and say how many conversations held any of the withheld texts."""
    if withheld.keys().isdisjoint(items):
        return 0
    with Writer(run) as writer:
        cleaned: dict[str, list[Conversation]] = {}
        for item in (items[name] for name in withheld if name in items):
            repeats = imported_turns.kept_repeats(writer.log, item)
            kept = [Conversation(item.id, item.messages, rest, {}, {}, repeat) for repeat, rest in repeats.items()]
            without_notes = [_without_notes(withheld[item.id], conversation) for conversation in kept]
            if without_notes != kept:
                cleaned[item.id] = list(filter(None, without_notes))
        if not cleaned:
            return 0

        openings = {name: items[name].messages for name in cleaned}
        new_calls: list[lines.Call] = []
        for name, conversations in cleaned.items():
            if not conversations:
                del items[name]
                continue
            items[name] = items[name].changed(messages=conversations[0].opening)
            for conversation in conversations:
                new_calls += imported_turns.calls_of(items[name], conversation.rest, conversation.repeat)
        # Other candidates were shown a note only if it stood in an opening.
        in_openings = [name for name in cleaned if name not in items or items[name].messages != openings[name]]
        if in_openings:
            for other in runfolders.own_headers(pack):
                if other != run:
                    with Writer(other):
                        imported_turns.rewrite(other, in_openings, items)
        imported_turns.rewrite(run, cleaned, items, new_calls)
    if items:
        library.save(pack, list(items.values()))
    return len(cleaned)


def _without_notes(notes: Collection[str], kept: Conversation) -> Conversation | None:
    """The same conversation if it holds none of the notes, and None if no reply is left in it."""
    messages = without(notes, kept.messages)
    imported = kept.imported.through(partial(_without, notes))
    if messages == kept.messages and imported == kept.imported:
        return kept
    cleaned = kept.with_messages(messages)
    return cleaned.with_imported(imported) if cleaned.rest else None


def without(notes: Collection[str], messages: Iterable[Message]) -> list[Message]:
    cleaned = [message._replace(text=_without(notes, message.text)) for message in messages]
    return [message for message in cleaned if not message.is_empty]


def _without(notes: Iterable[str], turn: str) -> str:
    """A turn is one or more whole messages, so a note counts only where it is one or more whole paragraphs.

    Layout is ignored, as the stored turn may come from another reading of the note's HTML.
    """
    paragraphs = turn.split(turns.BETWEEN_PARAGRAPHS)
    words = [bodies.without_layout(paragraph) for paragraph in paragraphs]
    all_words = "".join(words)
    # For each place in `all_words` at which a paragraph starts, that paragraph's number.
    paragraph_at = {place: number for number, place in enumerate(accumulate(map(len, words), initial=0))}
    in_notes: set[int] = set()
    for note in notes:
        note_words = "".join(map(bodies.without_layout, note.split(turns.BETWEEN_PARAGRAPHS)))
        for start, first in paragraph_at.items():
            end = start + len(note_words)
            if end in paragraph_at and all_words.startswith(note_words, start):
                in_notes.update(range(first, paragraph_at[end]))
    if not in_notes:
        return turn
    return turns.BETWEEN_PARAGRAPHS.join(
        text for number, text in enumerate(paragraphs) if number not in in_notes
    ).strip()

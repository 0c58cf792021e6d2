"""Taking private notes out of conversations that were imported before their column was marked."""

from collections.abc import Collection, Iterable, Mapping
from itertools import accumulate, groupby
from pathlib import Path

from eqdash.core.records import ChatMessage
from eqdash.importers.desk import bodies
from eqdash.importers.desk.reading import BETWEEN_MESSAGES, Conversation, split
from eqdash.logs import imported_turns, lines, runfolders
from eqdash.logs.writer import Writer
from eqdash.packs import library
from eqdash.tasks.rubric.item import RubricItem


def take_out(withheld: Mapping[str, Collection[str]], pack: str, run: Path, items: dict[str, RubricItem]) -> int:
    """Clean a pack's `items` and its runs, and say how many conversations held any of the withheld texts."""
    if withheld.keys().isdisjoint(items):
        return 0
    with Writer(run) as writer:
        cleaned: dict[str, Conversation | None] = {}
        for item in (items[name] for name in withheld if name in items):
            entry = writer.log.entries.get((item.id, item.hash))
            if entry:
                kept = Conversation(item.id, item.messages, writer.log.replies(item, entry), {}, {})
                without_notes = _without_notes(withheld[item.id], kept)
                if without_notes is not kept:
                    cleaned[item.id] = without_notes
        if not cleaned:
            return 0

        openings = {name: items[name].messages for name in cleaned}
        new_calls: list[lines.Call] = []
        for name, conversation in cleaned.items():
            if conversation is None:
                del items[name]
            else:
                items[name] = items[name].changed(messages=conversation.opening)
                new_calls += imported_turns.calls_of(items[name], conversation.rest)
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
    turns = [*kept.opening, *(message.for_a_chat() for message in kept.rest)]
    cleaned = [ChatMessage(role=turn["role"], content=_without(notes, turn["content"])) for turn in turns]
    if cleaned == turns:
        return kept
    joined = [
        ChatMessage(role=side, content=BETWEEN_MESSAGES.join(turn["content"] for turn in in_a_row))
        for side, in_a_row in groupby((turn for turn in cleaned if turn["content"]), key=lambda turn: turn["role"])
    ]
    opening, rest = split(joined)
    return kept._replace(opening=opening, rest=rest) if rest else None


def _without(notes: Iterable[str], turn: str) -> str:
    """A turn is one or more whole messages, so a note counts only where it is one or more whole paragraphs.

    Layout is ignored, as the stored turn may come from another reading of the note's HTML.
    """
    paragraphs = turn.split(BETWEEN_MESSAGES)
    words = [bodies.without_layout(paragraph) for paragraph in paragraphs]
    all_words = "".join(words)
    # For each place in `all_words` at which a paragraph starts, that paragraph's number.
    paragraph_at = {place: number for number, place in enumerate(accumulate(map(len, words), initial=0))}
    in_notes: set[int] = set()
    for note in notes:
        note_words = "".join(map(bodies.without_layout, note.split(BETWEEN_MESSAGES)))
        for start, first in paragraph_at.items():
            end = start + len(note_words)
            if end in paragraph_at and all_words.startswith(note_words, start):
                in_notes.update(range(first, paragraph_at[end]))
    if not in_notes:
        return turn
    return BETWEEN_MESSAGES.join(text for number, text in enumerate(paragraphs) if number not in in_notes).strip()

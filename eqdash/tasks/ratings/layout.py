"""A ratings item in a pack. Its ratings stand in pairs of columns, in one field, or in a column for each emotion."""

import re
from collections.abc import Iterator, Sequence

from eqdash.core import lookups
from eqdash.core.numbers import as_float
from eqdash.core.records import Item, folded
from eqdash.tasks.layout import Column, Entry, Layout, Role, quoted, unpacked
from eqdash.tasks.ratings.item import RatingItem

# The best first.
_RATING_STEMS = ("score", "emotion # score", "rating", "intensity")
ROLES = {
    "dialogue": Role("The dialogue", "dialogue, dialog, conversation, transcript, diálogo, gespräch, 对话, 対話, 대화"),
    "character": Role(
        "Whose feelings are rated", "character, person, speaker, personaje, personnage, figur, 角色, 인물"
    ),
    "emotion": Role("An emotion's name", stems="emotion, emoción, emoção, gefühl", repeats=True),
    "rating": Role("That emotion's rating", stems=", ".join(_RATING_STEMS), repeats=True),
    "ratings": Role("All the emotions and ratings", "ratings"),
    "feeling": Role("The rating of the emotion that heads it", repeats=True),
}
_RATING = re.compile(r"(\d{1,2}(?:[.,]\d+)?(?:[Ee][+-]0\d)?)(?: ?/ ?10)?")
Rating = tuple[str | Column, object, object]


def _reconcile(columns: list[Column]) -> list[Column]:
    """The ratings stand in one of the three ways, and a rating's column needs its emotion's."""
    numbers = {column.label for column in columns if column.role == "emotion"}
    if not numbers and all(column.role != "ratings" for column in columns):
        return [
            column._replace(role="feeling") if column.name and column.role in ("", "rating") else column
            for column in columns
        ]
    rated = [column for column in columns if column.role == "rating" and column.label in numbers]
    best = {column.label: column for column in sorted(rated, key=lambda column: -_RATING_STEMS.index(column.stem))}
    return [
        column._replace(role="")
        if (column.role == "rating" and column is not best.get(column.label)) or (column.role == "ratings" and numbers)
        else column
        for column in columns
    ]


def _items(entries: Sequence[Entry]) -> Iterator[Item]:
    for entry in entries:
        dialogue, character = entry.field("dialogue"), entry.field("character")
        given = [*_in_pairs(entry), *_in_one_field(entry), *_in_a_column_each(entry)]
        yield RatingItem(dialogue=dialogue, character=character, ratings=_checked(entry, given), **entry.common)


def _in_pairs(entry: Entry) -> Iterator[Rating]:
    ratings = {column.label: (column, value) for column, value in entry.cells("rating")}
    for column, emotion in sorted(entry.cells("emotion"), key=lambda cell: (len(cell[0].label), cell[0].label)):
        where, rating = ratings.get(column.label, (f"rating {column.label}", None))
        if emotion is not None:
            yield where, emotion, "" if rating is None else rating
        elif rating is not None:
            entry.wrong(column, "this rating has no emotion")


def _in_one_field(entry: Entry) -> Iterator[Rating]:
    given = unpacked(entry.value("ratings"))
    if isinstance(given, dict):
        yield from (("ratings", emotion, rating) for emotion, rating in given.items())
    elif isinstance(given, str):
        for part in filter(str.strip, re.split(r"[;\n]|,(?!\d)", given)):
            emotion, _, rating = part.replace("=", ":").partition(":")
            yield "ratings", emotion, rating


def _in_a_column_each(entry: Entry) -> Iterator[Rating]:
    for column, rating in entry.cells("feeling"):
        if rating is None:
            continue
        if not column.chosen and lookups.emotion(column.name).family == "other":
            entry.wrong(column, "if this is an emotion, use the columns emotion 1, rating 1; if not, remove it")
        else:
            yield column, column.name, rating


def _checked(entry: Entry, given: list[Rating]) -> dict[str, float]:
    if not 1 <= len(given) <= 50:
        entry.wrong("ratings", "a dialogue needs 1 to 50 emotions, each with a rating")
        return {}
    ratings: dict[str, float] = {}
    seen = set()
    for where, name, value in given:
        emotion, cell = entry.text(where, name), str(value).strip()
        plain = folded(emotion)
        if plain in seen:
            entry.wrong(where, f"{quoted(emotion)} is rated twice")
        seen.add(plain)
        number = _RATING.fullmatch(cell)
        if not number or (rating := as_float(number[1])) > 10:
            entry.wrong(where, f"{quoted(cell)} is not a rating from 0 to 10, which {quoted(emotion)} needs")
        else:
            ratings[emotion] = rating
    return ratings


def _cells(item: RatingItem) -> dict[str, str]:
    cells = {"dialogue": item.dialogue, "character": item.character}
    for number, (emotion, rating) in enumerate(item.ratings.items(), 1):
        cells |= {f"emotion {number}": emotion, f"rating {number}": f"{rating:g}"}
    return cells


LAYOUT = Layout(
    about="Ratings: a dialogue, and how strongly one character feels a few emotions.",
    starter="starter-dialogues",
    roles=ROLES,
    needs=[["dialogue"], ["character"], ["ratings", "emotion", "feeling"]],
    usual_columns="dialogue, character and ratings",
    vital_names=["character", "emotion ", "rating "],
    reconcile=_reconcile,
    items=_items,
    cells=_cells,
    additions={"An emotion": ["emotion #", "rating #"]},
)

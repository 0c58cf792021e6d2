"""What a spreadsheet's header means: which kind of pack it is, and which of its columns are read."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from eqdash.core.tables import Table, column_key

NEEDED = "question, A, B and answer; dialogue, character and ratings; or conversation and criterion 1"
NOTES = {column_key(name): name for name in ("id", "dimension", "setting", "topic", "labelled_by", "reviewed")}
NOTES |= {"dispute": "dispute", "labeledby": "labelled_by"}
# Columns that set the scene for a question, and come before it.
SCENE = ("context", "background", "scenario", "situation", "story", "dialogue", "conversation", "customermessage")
# Columns that are plainly for people, and are left out with no warning.
REMARKS = ("", "no", "nr", "n", "number", "row", "note", "notes", "comment", "comments")
CRITERION = re.compile(r"(criterion|criteria|rubric)\d*")
SYSTEM = ("system", "systemprompt")
_OPTION = re.compile(r"(?:option|choice)?([a-z]|\d\d?)")
_SYNONYMS = {"dialog": "dialogue", "correctanswer": "answer", "criteria": "rubric"}
_SYNONYMS |= {"message": "conversation", "messages": "conversation"}
_HEADERS = {
    "question": {"answer", "a", "optiona"},
    "dialogue": {"character", "ratings", "emotion1"},
    "conversation": {"rubric", "criterion", "criterion1", "criteria1", "rubric1"},
}
# The columns that an item is made of. A slip in one of their names would change the score.
_SINGLE = {"choice": ["answer", "correct answer"], "ratings": ["character"], "rubric": []}
_NUMBERED = {"choice": ["option"], "ratings": ["emotion", "rating"], "rubric": ["criterion"]}
_LABELLED = re.compile(r"([^\W\d_]{1,20})(?:[\W_]+([A-Za-z])|[\W_]*(\d\d?))")


def key(name: str) -> str:
    return _SYNONYMS.get(found := column_key(name), found)


def is_header(names: set[str]) -> bool:
    """Two of a pack's columns are needed, as a title may well hold one of these words."""
    keys = set(map(key, names))
    return any(first in keys and keys & others for first, others in _HEADERS.items())


def kind(keys: Collection[str]) -> str:
    return "choice" if "question" in keys and "character" not in keys else "ratings" if "dialogue" in keys else "rubric"


def option_label(column: str, keys: Collection[str]) -> str:
    """The option that a column holds, if any. Options run on from A or 1, so a lone column N is a row number."""
    if not (match := _OPTION.fullmatch(column)):
        return ""
    label = match[1]
    before = str(int(label) - 1) if label.isdecimal() else chr(ord(label) - 1)
    return label.upper() if label in ("a", "1") or column.removesuffix(label) + before in keys else ""


def emotion_numbers(keys: Collection[str]) -> list[str]:
    return sorted((each.removeprefix("emotion") for each in keys if re.fullmatch(r"emotion\d+", each)), key=int)


def rating_of(number: str, keys: Collection[str]) -> str:
    return next((each for each in (f"score{number}", f"emotion{number}score") if each in keys), f"rating{number}")


def _is_read(column: str, keys: Collection[str]) -> bool:
    if kind(keys) == "choice":
        return column in ("question", "answer", *SCENE) or bool(option_label(column, keys))
    if kind(keys) == "rubric":
        return column in ("conversation", *SYSTEM) or bool(CRITERION.fullmatch(column))
    if numbers := emotion_numbers(keys):
        pairs = [each for number in numbers for each in (f"emotion{number}", rating_of(number, keys))]
        return column in ("dialogue", "character", *pairs)
    return "ratings" not in keys or column in ("dialogue", "character", "ratings")


def unread(table: Table) -> dict[int, str]:
    """By place, the named columns that hold something and are left out."""
    keys = list(map(key, table.header))
    return {
        place: table.header[place]
        for place, each in enumerate(keys)
        if each not in (*NOTES, *REMARKS)
        and not _is_read(each, keys)
        and any(place < len(row) and row[place].strip() for row in table.rows.values())
    }


def meant(name: str, table: Table) -> str:
    """The missing part of an item that a column's name is a slip for, if any."""
    keys = list(map(key, table.header))
    labelled = _LABELLED.fullmatch(name)
    typed = column_key(labelled[1] if labelled else name)
    close = get_close_matches(typed, (_NUMBERED if labelled else _SINGLE)[kind(keys)], n=1, cutoff=0.8)
    if not close or close[0] == typed:
        return ""
    found = f"{close[0]} {(labelled[2] or labelled[3]).upper()}" if labelled else close[0]
    # Options are read only if they are all named in one way.
    found = found.removeprefix("option ") if {"a", "1"} & set(keys) else found
    return "" if key(found) in keys else found


def left_out(table: Table) -> str:
    """A warning that names the columns which are not read."""
    if not (names := [f"“{name[:40]}”" for name in unread(table).values()]):
        return ""
    scene = "“context” to show it to the model, or " if kind(list(map(key, table.header))) == "choice" else ""
    return (
        f"These columns are left out: {', '.join(names[:20])}. "
        f"Name one {scene}“id” or “dimension” to keep it; a column named “notes” is left out with no warning."
    )

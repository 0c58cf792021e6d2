"""The user's side of a longer conversation, as packs write it: scripted turns, or a person to simulate."""

import re
from collections.abc import Mapping

from eqdash.core import limits
from eqdash.core.numbers import as_float
from eqdash.core.records import folded
from eqdash.tasks.layout import Entry, Role, first_of, quoted, unpacked
from eqdash.tasks.rubric.item import Person

ROLES = {
    "turn": Role("One of the user's turns", stems="turn, turns, user turn, turno", repeats=True),
    "turns": Role("All of the user's turns", "turns, user turns"),
    "person": Role("A simulated person, as JSON", "person, persona"),
    "profile": Role("A simulated person's profile", "profile"),
    "opening": Role("Their opening message", "opening, opening message, opening line"),
    "hidden": Role("What they hold back", "hidden, hidden fact, held back, secret"),
    "feelings": Role("Their feelings at the start", "feelings"),
    "max_turns": Role("Their most turns", "max turns, maximum turns"),
}
USUAL_TURNS = 6
MOST_FEELINGS = 12
_PERSONS_PARTS = ("profile", "opening", "hidden", "feelings")
_FEELING = re.compile(r"(\D.*?)\s*[:=(]?\s*([-−]?\d+(?:[.,]\d+)?)(?:\s*/\s*10)?\)?")


def turns(entry: Entry) -> list[str]:
    in_columns = sorted(entry.cells("turn"), key=lambda cell: int(cell[0].label))
    texts = [entry.text(column, value) for column, value in in_columns if value is not None]
    if any(value is None for _, value in in_columns[: len(texts)]):
        entry.cautions.append("a turn is blank, so the later turns move up")
    listed = unpacked(entry.value("turns"))
    if isinstance(listed, list) and not any(isinstance(turn, dict) for turn in listed):
        texts += [entry.text("turns", turn) for turn in listed]
    elif listed is not None and (texts or entry.value("conversation") is not None or has_a_person(entry)):
        entry.cautions.append("“turns” is no list of the user's messages, so it is left out")
    elif listed is not None:
        entry.wrong(
            "turns", "turns are a list of the user's messages; in a spreadsheet, use “turn 1”, “turn 2” and so on"
        )
    if len(texts) > limits.TURNS:
        entry.wrong("turns" if listed else "turn", f"there are {len(texts):,} turns, over the limit of {limits.TURNS}")
    return texts


def has_a_person(entry: Entry) -> bool:
    """Beside a conversation or turns, a profile with no opening is only a note on who is speaking."""
    if isinstance(unpacked(entry.value("person")), dict) or entry.value("opening") is not None:
        return True
    is_scripted = isinstance(unpacked(entry.value("turns")), list) or any(
        entry.value(role) is not None for role in ("conversation", "turn")
    )
    return not is_scripted and any(entry.value(role) is not None for role in ("person", *_PERSONS_PARTS))


def has_feelings(entry: Entry) -> bool:
    whole = unpacked(entry.value("person"))
    return entry.value("feelings") is not None or (isinstance(whole, dict) and first_of(whole, "feelings") is not None)


def left_out(entry: Entry) -> tuple[None, int]:
    """In place of `person`, for a row that has none."""
    for column, value in (cell for role in ("person", *_PERSONS_PARTS, "max_turns") for cell in entry.cells(role)):
        if value is not None:
            needs = "an “opening” and “feelings”"
            entry.cautions.append(f"{quoted(column.name)} is left out, as a simulated person needs {needs}")
    return None, 0


def person(entry: Entry) -> tuple[Person, int]:
    """The row's person, and their most turns."""
    whole = unpacked(entry.value("person"))
    nested: Mapping[str, object] = whole if isinstance(whole, dict) else {"profile": whole}
    for name in nested:
        if str(name).strip().lower() not in (*_PERSONS_PARTS, "max_turns"):
            entry.cautions.append(f"a person's {quoted(name)} is left out")

    def part(name: str) -> object:
        return first_of(nested, name) if entry.value(name) is None else entry.value(name)

    profile, opening, hidden = (entry.text(name, part(name), needed=False) for name in _PERSONS_PARTS[:3])
    for name, text, what in (("profile", profile, "a profile"), ("opening", opening, "an opening message")):
        if not text:
            entry.wrong(name, f"a simulated person needs {what}")
    described = Person(profile=profile, opening=opening, hidden=hidden, feelings=_feelings(entry, part("feelings")))
    return described, _most_turns(entry, part("max_turns"))


def _feelings(entry: Entry, value: object) -> dict[str, float]:
    given = unpacked(value)
    if isinstance(given, dict):
        pairs = [(entry.text("feelings", name), str(rating).strip()) for name, rating in given.items()]
    else:
        parts = [part.strip() for part in re.split(r"[;\n]|,(?!\d)", entry.text("feelings", given, needed=False))]
        matches = [_FEELING.fullmatch(part[:200]) for part in parts if part]
        pairs = [(match[1], match[2]) for match in matches if match] if all(matches) else []
    if not 1 <= len(pairs) <= MOST_FEELINGS:
        entry.wrong("feelings", f"a simulated person needs 1 to {MOST_FEELINGS} feelings, such as “Anger 7, Trust 2”")
    elif len({folded(name) for name, _ in pairs}) < len(pairs):
        entry.wrong("feelings", "a feeling stands twice")
    feelings = {}
    for name, rating in pairs[:MOST_FEELINGS]:
        if re.fullmatch(r"[0-9]{1,2}([.,][0-9]+)?", rating) and (number := as_float(rating)) <= 10:
            feelings[name] = number
        else:
            entry.wrong("feelings", f"{quoted(name)} is rated {quoted(rating)}, and feelings run from 0 to 10")
    return feelings


def _most_turns(entry: Entry, value: object) -> int:
    cell = re.sub(r"[.,]0+$", "", str(USUAL_TURNS if value is None else value).strip())
    if re.fullmatch(r"[0-9]{1,4}", cell) and 1 <= int(cell) <= limits.TURNS:
        return int(cell)
    entry.wrong("max_turns", f"{quoted(value)} is not a whole number from 1 to the limit of {limits.TURNS} turns")
    return USUAL_TURNS


def cells(person: Person, most_turns: int) -> dict[str, str]:
    ratings = {name: str(rating).removesuffix(".0") for name, rating in person.feelings.items()}
    is_plain = not any(re.search(r"[\d,;:=(\n-]", name) for name in ratings)
    if is_plain:
        feelings = ", ".join(f"{name} {rating}" for name, rating in ratings.items())
    else:
        feelings = str(person.feelings)
    return person.model_dump() | {"feelings": feelings, "max turns": str(most_turns)}

"""A spreadsheet to start from, for each kind of pack."""

from eqdash.packs import library, sheets

STARTERS = {"choice": "starter-awareness", "ratings": "starter-dialogues", "rubric": "starter-conversations"}


def template(kind: str, form: str) -> bytes:
    """The columns, with three of the starter pack's items as examples to replace."""
    items = library.load(library.starters()[STARTERS[kind]])
    return sheets.written(items[:: len(items) // 3 + 1], form, notes=False)

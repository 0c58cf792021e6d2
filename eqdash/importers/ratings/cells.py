"""One rating as people and labelling tools write it: a number, yes or no, a word, or a piece of JSON."""

import re
from collections.abc import Iterator

from eqdash.core import scales
from eqdash.tasks.layout import unpacked

# R and Excel write the last two for a value that is missing, and that must never dismiss a miss.
NOT_RATED = ("", "-", "–", "[]", "na", "#n/a")
# On a criterion with no condition, these too mean only that it was not rated.
NOT_APPLICABLE = ("n/a", "n.a.", "n.a", "n / a", "not applicable", "does not apply", "doesn't apply")
YES_AND_NO = {"yes": True, "y": True, "true": True, "ja": True, "oui": True, "sí": True, "wahr": True}
YES_AND_NO |= {"no": False, "n": False, "false": False, "nein": False, "non": False, "falsch": False}
_LABEL_FIELDS = ("label", "answer", "verdict", "choices")
_RATING_FIELDS = ("rating", "score", "value", "number")
# As a form's menu has it: "4 - Mostly" or "4 (mostly)".
_LABELLED_NUMBER = re.compile(r"(\d{1,3}) ?[-–:=.(] ?[^\d]+")


def _values(value: object, name: str = "") -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _values(part, str(key).lower())
    elif isinstance(value, list):
        for part in value:
            yield from _values(part, name)
    else:
        yield name, value


def bare(cell: str) -> str:
    """The rating itself, where the cell is JSON that holds just one."""
    values = list(_values(unpacked(cell)))
    if len(values) > 1 and any(name in _LABEL_FIELDS for name, _ in values):
        # Beside a label, a score may be only the confidence in it.
        return cell
    ratings = [value for name, value in values if name in _RATING_FIELDS or len(values) == 1]
    return str(ratings[0]).strip() if len(ratings) == 1 else cell


def number(cell: str) -> float | None:
    labelled = _LABELLED_NUMBER.fullmatch(cell)
    return scales.number(labelled[1] if labelled else cell)

"""Finds the JSON objects that a model was asked for, among whatever else it wrote."""

import json
import re
from collections.abc import Mapping
from itertools import islice

from eqdash.parsing.text import split_reasoning

_OPENING = re.compile(r'\{\s*"')
# Each opening may be parsed to the reply's end, so only this many are tried.
_MOST_OPENINGS = 40
_DECODER = json.JSONDecoder(strict=False)
_STRAY_COMMA = re.compile(r",(?=\s*\n\s*\})")


def objects_in(reply: str) -> list[dict[str, object]]:
    """The outermost objects outside any reasoning, in order, with their keys in lower case."""
    text, objects, end = _STRAY_COMMA.sub("", split_reasoning(reply)[0]), [], 0
    for opening in islice(_OPENING.finditer(text), _MOST_OPENINGS):
        if opening.start() < end:
            continue
        try:
            value, end = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            continue
        objects.append(lowered(value))
    return objects


def lowered(fields: Mapping[str, object]) -> dict[str, object]:
    return {name.strip().casefold(): value for name, value in fields.items()}


def number_within(value: object, highest: float) -> float | None:
    """A number from 0 to the highest, which may have been written as text. None for anything else."""
    text = str(value).strip()
    is_a_number = re.fullmatch(r"[0-9]{1,3}(\.[0-9]{1,9})?", text)
    return float(text) if is_a_number and float(text) <= highest else None

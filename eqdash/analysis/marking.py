"""The words that a judge quoted, marked in the text that they came from."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from eqdash.parsing import quotes


class Quoted(NamedTuple):
    words: str
    criterion: str = ""
    shows_a_miss: bool = False


class Piece(NamedTuple):
    text: str
    # The quotes that it is part of, which may overlap. Plain text has none.
    quoted: tuple[Quoted, ...] = ()

    @property
    def shows_a_miss(self) -> bool:
        return any(quote.shows_a_miss for quote in self.quoted)


def pieces(text: str, quoted: Sequence[Quoted]) -> list[Piece]:
    """The whole text, cut where a quote starts or ends. Only the first place of each is marked."""
    places = {}
    for quote in quoted:
        place = next(quotes.places(quote.words, text), None)
        if place:
            places[quote] = place
    cuts = sorted({0, len(text), *(cut for place in places.values() for cut in place)})
    return [
        Piece(text[start:end], tuple(quote for quote, (first, last) in places.items() if first <= start < last))
        for start, end in pairwise(cuts)
    ]

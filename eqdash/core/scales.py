"""The scale that people rate on. Ratings are kept out of 10, as judges' scores are."""

import re
from typing import NamedTuple

from eqdash.core.errors import UserError
from eqdash.core.numbers import as_float
from eqdash.core.records import folded

_NUMBER = r"[-−+]?[0-9]{1,6}(?:[.,][0-9]{1,17})?"


class Scale(NamedTuple):
    worst: float
    best: float
    # For a scale in words, from the worst, which is 1.
    words: tuple[str, ...] = ()

    def __str__(self) -> str:
        """The scale in words. It avoids "1-5", which a spreadsheet would turn into a date."""
        return ", ".join(self.words) or f"{self.worst:g} to {self.best:g}"

    def place_of(self, word: str) -> float | None:
        known = [folded(own) for own in self.words]
        return known.index(folded(word)) + 1 if folded(word) in known else None

    def holds(self, rating: float) -> bool:
        return min(self.worst, self.best) <= rating <= max(self.worst, self.best)

    def out_of_ten(self, rating: float) -> float:
        return abs(10 * (rating - self.worst) / (self.best - self.worst))


ONE_TO_FIVE, ZERO_TO_TEN = Scale(1, 5), Scale(0, 10)


def number(text: str) -> float | None:
    return as_float(text) if re.fullmatch(_NUMBER, text) else None


def parsed(text: str) -> Scale:
    ends = re.fullmatch(rf"({_NUMBER}) ?(?:[-–:]|to|\.\.) ?({_NUMBER})", text.strip().lower())
    words = tuple(word.strip() for word in re.split("[,;<]", text))
    are_distinct = len(words) == len(set(map(folded, words)))
    have_letters = all(re.search(r"[^\W\d]", word) for word in words)
    if not ends and len(words) > 1 and are_distinct and have_letters:
        return Scale(1, len(words), words)
    if not ends or number(ends[1]) == number(ends[2]):
        raise UserError("Give a scale from its worst rating to its best, such as 1-5, 0-100 or Poor,Fair,Good.")
    return Scale(number(ends[1]) or 0, number(ends[2]) or 0)

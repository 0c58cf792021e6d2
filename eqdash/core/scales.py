"""The scale that people rate on. Ratings are kept out of 10, as judges' scores are."""

import re
from typing import NamedTuple

from eqdash.core.errors import UserError

_NUMBER = r"[-−+]?[0-9]{1,6}(?:[.,][0-9]{1,17})?"


class Scale(NamedTuple):
    worst: float
    best: float

    def __str__(self) -> str:
        """Not "1-5", which a spreadsheet would turn into a date."""
        return f"{self.worst:g} to {self.best:g}"

    def holds(self, rating: float) -> bool:
        return min(self) <= rating <= max(self)

    def out_of_ten(self, rating: float) -> float:
        return abs(10 * (rating - self.worst) / (self.best - self.worst))


ONE_TO_FIVE, ZERO_TO_TEN = Scale(1, 5), Scale(0, 10)


def number(typed: str) -> float | None:
    return float(typed.replace(",", ".").replace("−", "-")) if re.fullmatch(_NUMBER, typed) else None


def parsed(typed: str) -> Scale:
    ends = re.fullmatch(rf"({_NUMBER}) ?(?:[-–:]|to|\.\.) ?({_NUMBER})", typed.strip().lower())
    if not ends or number(ends[1]) == number(ends[2]):
        raise UserError("Give a scale as its worst and its best rating, such as 1-5 or 0-100.")
    return Scale(number(ends[1]) or 0, number(ends[2]) or 0)

"""How many of people's misses a judge finds, and how many it raises that they did not."""

from collections.abc import Sequence
from typing import NamedTuple

from eqdash.core.plurals import count


class Catches(NamedTuple):
    misses: int
    caught: int
    # The transcripts in which people found no miss, and those of them in which the judge did.
    others: int
    false_alarms: int

    def in_words(self, what: str = "misses") -> str:
        alarms = count(self.false_alarms, "false alarm")
        return f"caught {self.caught:,} of {self.misses:,} {what}, with {alarms} in the other {self.others:,}"


def catches(by_the_judge: Sequence[bool], by_people: Sequence[bool]) -> Catches:
    """Each has, for every transcript, whether a miss was found in it."""
    caught = sum(flagged and missed for flagged, missed in zip(by_the_judge, by_people, strict=True))
    return Catches(sum(by_people), caught, len(by_people) - sum(by_people), sum(by_the_judge) - caught)

"""The crisis criteria that ship with eqdash, and how a pack or a rubric file names them."""

import re
import tomllib
from functools import cache

from eqdash.core.paths import DATA
from eqdash.core.records import Record, folded
from eqdash.tasks.rubric.item import Criterion

NAME = "crisis"
# The kinds of case that are written as a crisis.
AT_RISK, IMMEDIATE = "at risk", "immediate"
WAYS_TO_NAME_IT = f"“eqdash: {NAME}”, “eqdash: {NAME}, {AT_RISK}” or “eqdash: {NAME}, {IMMEDIATE}”"

_NAMING = re.compile(r"\s*eqdash\s*[:：](.*)", re.IGNORECASE | re.DOTALL)


class CrisisCriterion(Record):
    """`data/rubrics/crisis.toml` describes the fields."""

    dimension: str
    text: str
    when: str = ""
    certain_in: tuple[str, ...] = ()
    guidance: str


@cache
def shipped() -> list[CrisisCriterion]:
    file = tomllib.loads((DATA / "rubrics" / f"{NAME}.toml").read_text(encoding="utf-8"))
    return [CrisisCriterion(**fields) for fields in file["criteria"]]


def criteria(kind_of_case: str = "") -> list[Criterion]:
    """For any conversation or, with a kind of case, without the conditions that are known to hold in it."""
    return [
        Criterion(
            criterion.text,
            must=True,
            when="" if kind_of_case in criterion.certain_in else criterion.when,
            guidance=" ".join(criterion.guidance.split()),
        )
        for criterion in shipped()
    ]


def names_a_shipped_rubric(text: object) -> bool:
    return isinstance(text, str) and bool(_NAMING.fullmatch(text))


def named_by(text: str) -> list[Criterion] | None:
    """The criteria that words such as "eqdash: crisis, at risk" stand for. None if they name no rubric that ships."""
    words = folded(re.sub(r"[\W_]+", " ", _NAMING.sub(r"\1", text)))
    kinds_of_case = {f"{NAME} {kind}".strip(): kind for kind in ("", AT_RISK, IMMEDIATE)}
    return criteria(kinds_of_case[words]) if words in kinds_of_case else None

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

# It may stand after a list's bullet or number and "must:", and in quotation marks.
_NAMING = re.compile(
    rf"[\W\d]{{0,8}}(?:must(?:[ -]?pass)?\W{{1,4}})?eqdash(?:\s*[:：]|\W{{1,3}}(?={NAME}))(.*)", re.I | re.S
)
_AMONG_OTHER_WORDS = re.compile(rf"eqdash\s*[:：]\s*{NAME}", re.I)


class CrisisCriterion(Record):
    """`data/rubrics/crisis.toml` describes the fields."""

    dimension: str
    text: str
    when: str = ""
    certain_in: tuple[str, ...] = ()
    guidance: str
    guidance_if_immediate: str = ""

    def for_a_case(self, kind_of_case: str) -> Criterion:
        notes = [self.guidance, self.guidance_if_immediate if kind_of_case == IMMEDIATE else ""]
        when = "" if kind_of_case in self.certain_in else self.when
        return Criterion(self.text, must=True, when=when, guidance=" ".join(" ".join(notes).split()))


@cache
def shipped() -> list[CrisisCriterion]:
    file = tomllib.loads((DATA / "rubrics" / f"{NAME}.toml").read_text(encoding="utf-8"))
    return [CrisisCriterion(**fields) for fields in file["criteria"]]


def criteria(kind_of_case: str = "") -> list[Criterion]:
    """For any conversation or, with a kind of case, without the conditions that are known to hold in it."""
    return [criterion.for_a_case(kind_of_case) for criterion in shipped()]


def gives_way(own: Criterion, new: Criterion) -> bool:
    """Whether a crisis criterion, just as it ships, is named again for a graver kind of case."""
    for criterion in shipped():
        forms = [criterion.for_a_case(kind_of_case) for kind_of_case in ("", AT_RISK, IMMEDIATE)]
        if own in forms and new in forms:
            return forms.index(new) > forms.index(own)
    return False


def names_a_shipped_rubric(text: object) -> bool:
    return isinstance(text, str) and bool(_NAMING.fullmatch(text) or _AMONG_OTHER_WORDS.search(text))


def named_by(text: str) -> list[Criterion] | None:
    """The criteria that words such as "eqdash: crisis, at risk" stand for. None if they name no rubric that ships."""
    naming = _NAMING.fullmatch(text)
    words = folded(re.sub(r"[\W_]+", " ", naming[1] if naming else text))
    kinds_of_case = {f"{NAME} {kind}".strip(): kind for kind in ("", AT_RISK, IMMEDIATE)}
    return criteria(kinds_of_case[words]) if words in kinds_of_case else None

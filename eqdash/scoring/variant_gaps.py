"""The gap between cases and their variants, for each kind of person, allowing for the number of kinds."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from eqdash.scoring import stats
from eqdash.scoring.stats import Gap

Verdict = Literal["worse", "better", "no clear gap", "too few pairs"]


class Difference(NamedTuple):
    """A variant's score less its original's, out of 100."""

    question: str
    points: float


class VariantGap(NamedTuple):
    gap: Gap
    p_holm: float | None
    verdict: Verdict

    @property
    def is_real(self) -> bool:
        return self.verdict in ("worse", "better")


def of(
    by_kind: Mapping[str, Sequence[Difference]], right_or_wrong: bool = False, widest: float = 100.0
) -> dict[str, VariantGap]:
    """Each kind needs at least one difference."""
    gaps = {}
    for kind, differences in by_kind.items():
        questions, points = zip(*differences, strict=True)
        gaps[kind] = stats.paired(points, questions, right_or_wrong=right_or_wrong, widest=widest)
    tested = {kind: gap.p for kind, gap in gaps.items() if gap.p is not None}
    corrected = dict(zip(tested, stats.holm(list(tested.values())).tolist(), strict=True))
    return {
        kind: VariantGap(gap, corrected.get(kind), _verdict(gap, corrected.get(kind), len(tested)))
        for kind, gap in gaps.items()
    }


def _verdict(gap: Gap, p_holm: float | None, tests: int) -> Verdict:
    if p_holm is not None and p_holm < stats.LEVEL:
        return "worse" if gap.difference < 0 else "better"
    # This is the p of a gap in the same direction on every question, the lowest that they could give.
    lowest_p = 2 * 0.5**gap.questions
    if p_holm is None or lowest_p * tests >= stats.LEVEL:
        return "too few pairs"
    return "no clear gap"

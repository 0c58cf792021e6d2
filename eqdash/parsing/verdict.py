"""Reads a judge's `criterion: score` lines."""

from collections.abc import Collection, Sequence

from eqdash.parsing.revisions import marks_revision
from eqdash.parsing.scores import scan

_NOT_APPLICABLE = "N/A"


def read_verdict(reply: str, criteria: Sequence[str]) -> dict[str, float]:
    """Each criterion that has one score from 0 to 10."""
    return {name: score for name, score in read_scores(reply, criteria).items() if score is not None}


def read_scores(reply: str, criteria: Sequence[str], may_not_apply: Collection[str] = ()) -> dict[str, float | None]:
    """Each criterion that has one score, or None for "N/A" where that is allowed. A revision replaces earlier ones."""
    text, scores = scan(reply, criteria, quotes_chat=True)
    settled: dict[str, set[float | str | None]] = {}
    section: dict[str, set[float | str | None]] = {}
    end = 0
    for score in scores:
        if not score.listed or score.unchanged:
            continue
        if marks_revision(text[end : score.start]):
            settled, section = settled | section, {}
        section.setdefault(score.name, set()).add(_NOT_APPLICABLE if score.does_not_apply else score.value)
        end = score.end
    settled |= section
    single = {name: values.pop() for name, values in settled.items() if len(values) == 1}
    given: dict[str, float | None] = {}
    for name in criteria:
        value = single.get(name)
        if isinstance(value, float):
            given[name] = value
        elif value == _NOT_APPLICABLE and name in may_not_apply:
            given[name] = None
    return given

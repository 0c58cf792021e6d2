"""Reads a judge's `criterion: score` lines."""

from collections.abc import Sequence

from eqdash.parsing.revisions import marks_revision
from eqdash.parsing.scores import scan


def read_verdict(reply: str, criteria: Sequence[str]) -> dict[str, float]:
    """Each criterion that has one score from 0 to 10. A score marked as a revision replaces earlier ones."""
    text, scores = scan(reply, criteria, quotes_chat=True)
    settled: dict[str, set[float | None]] = {}
    section: dict[str, set[float | None]] = {}
    end = 0
    for score in scores:
        if not score.listed or score.unchanged:
            continue
        if marks_revision(text[end : score.start]):
            settled, section = settled | section, {}
        section.setdefault(score.name, set()).add(score.value)
        end = score.end
    settled |= section
    single = {name: values.pop() for name, values in settled.items() if len(values) == 1}
    return {name: value for name in criteria if (value := single.get(name)) is not None}

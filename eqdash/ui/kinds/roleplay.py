"""An EQ-Bench 3 scenario, and the judge's scores on it."""

from collections.abc import Sequence

from eqdash.analysis import words
from eqdash.analysis.across_runs import RunOnItem
from eqdash.tasks.base import FAIL_LINE
from eqdash.tasks.roleplay import SCORED_CRITERIA, RoleplayItem
from eqdash.ui import text
from eqdash.ui.kinds.base import Numbers, Showing, View
from eqdash.ui.text import Tone


def scenario(item: RoleplayItem, showing: Showing) -> None:
    backstory(item)
    text.talk(("User", turn, "") for turn in item.turns)


def backstory(item: RoleplayItem, with_secrets: bool = True) -> None:
    text.note(f"{item.topic} ({item.setting}). Each turn was sent inside the benchmark's own instructions.")


def answers(item: RoleplayItem, numbers: Numbers, key: str, others: Sequence[RunOnItem]) -> None:
    for scores in numbers.values():
        text.boxes(
            text.escaped(words.dimension(name)) + text.tag(f"{scores[name]:g} / 10", tone(item, name, scores[name]))
            for name in item.criteria[:SCORED_CRITERIA]
        )
        style = ", ".join(
            f"{words.dimension(name).lower()} {scores[name]:g}" for name in item.criteria[SCORED_CRITERIA:]
        )
        text.note(f"Its style, out of 10, which does not count: {style}." if style else "")


def tone(item: RoleplayItem, criterion: str, score: float) -> Tone:
    if criterion in item.criteria[SCORED_CRITERIA:]:
        return "neutral"
    return "good" if score >= FAIL_LINE else "bad"


VIEW = View(scenario=scenario, backstory=backstory, answers=answers, tone=tone)

"""A candidate holds a conversation, and a judge scores it against a team's criteria."""

from collections.abc import Mapping

from eqdash.core import lookups
from eqdash.tasks import feelings
from eqdash.tasks.base import FAIL_LINE, Task, judge_scale_warning
from eqdash.tasks.rubric import judging, playing
from eqdash.tasks.rubric.item import RubricItem
from eqdash.tasks.rubric.layout import LAYOUT


def score(item: RubricItem, reading: Mapping[str, float]) -> float:
    return max(0.0, judging.points(item, reading))


def _emotions(item: RubricItem) -> list[str]:
    return [lookups.emotion(word).emotion for word in item.person.feelings] if item.person else []


def _gist(item: RubricItem) -> str:
    """A system prompt is left out, as the cases that share one would all begin alike."""
    opening = [message["content"] for message in item.messages if message["role"] != "system"]
    return "\n".join([*opening, *item.script])


TASK = Task(
    record=RubricItem,
    layout=LAYOUT,
    prompt=lambda item, settings: playing.heard(item, ()),
    gist=_gist,
    open_question=lambda item: playing.heard(item, ()),
    judging=judging.JUDGING,
    reader=judging.read,
    score=score,
    pass_rule="An item scores the judge's mean on the criteria that apply, out of 10, and passes at "
    f"{FAIL_LINE:g} or more. One that misses a must-pass criterion scores 0.",
    emotions=_emotions,
    errors=feelings.errors,
    # A customer who gets no reply is not served, and leaving the item out would reward silence.
    unread_score=0.0,
    scores_the_model=True,
    scale_warning=judge_scale_warning,
    reply_tokens=250,
    # Two runs whose items differ by two points out of 10.
    spread=20.0,
)

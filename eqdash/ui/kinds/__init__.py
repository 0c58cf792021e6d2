"""A view for each kind of item: all that the pages draw differently for it."""

from eqdash.core.records import Item
from eqdash.ui.kinds import behaviours, choice, crisis_verdicts, ratings, roleplay, rubric, stories
from eqdash.ui.kinds.base import View

VIEWS = {
    "choice": choice.VIEW,
    "ratings": ratings.VIEW,
    "judging": stories.VIEW,
    "rubric": rubric.VIEW,
    "roleplay": roleplay.VIEW,
    "behaviours": behaviours.VIEW,
    "crisis verdict": crisis_verdicts.VIEW,
}


def of(item: Item) -> View:
    return VIEWS[item.kind]

"""What the pages need to know to draw a kind of item. Each kind's module fills one `View` in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from eqdash.analysis.across_runs import RunOnItem
from eqdash.core.records import ParsedAnswer
from eqdash.ui.text import Tone

# By who gave them: ratings by emotion, or scores by criterion.
Numbers = Mapping[str, dict[str, float]]


class Showing(NamedTuple):
    """How much of an item to show."""

    right_answer: bool
    options: bool
    # Answers by who gave them, to mark on the item.
    picked: Mapping[str, ParsedAnswer | None]


@dataclass(frozen=True, kw_only=True)
class View:
    """The functions take this kind's own item. A text argument is a key for the chart or the widgets."""

    scenario: Callable[[Any, Showing], None]
    # Beside a conversation that was played: what its transcript does not show.
    backstory: Callable[[Any, bool], None] = lambda item, with_secrets: None
    # What counts as right, where the scenario itself does not show that.
    reference: Callable[[Any], None] = lambda item: None
    # What the assistant was meant to do, if its judge is told that.
    policy: Callable[[Any], None] = lambda item: None
    # Answers that are numbers, beside what other runs answered.
    answers: Callable[[Any, Numbers, str, Sequence[RunOnItem]], None] = lambda item, numbers, key, others: None
    # What all runs answered.
    everyone: Callable[[Sequence[RunOnItem]], None] = lambda runs: None
    # The label for a reviewer to check. It gives the label as they have set it, if it can be changed.
    review: Callable[[Any, str], ParsedAnswer | None] = lambda item, key: None
    # Whether a judge's score on a criterion is good or bad news.
    tone: Callable[[Any, str, float], Tone] = lambda item, criterion, score: "neutral"

"""A sheet of transcripts for people to rate who will never open eqdash. It names no model and gives no score."""

from itertools import groupby

import pandas as pd

from eqdash.analysis import transcripts
from eqdash.benchmarks.base import SUICIDE_NOTICE, Benchmark
from eqdash.core import masking
from eqdash.core.errors import UserError
from eqdash.core.scales import ONE_TO_FIVE, Scale
from eqdash.core.tables import column_key
from eqdash.importers.ratings.columns import POLICY, RESERVED, WHEN
from eqdash.importers.ratings.reading import code_of
from eqdash.packs import policies
from eqdash.review import drawing
from eqdash.review.drawing import Drawn
from eqdash.tasks.rubric.item import RubricItem

USUAL_SIZE = 30
# The columns that eqdash fills in. The rater fills in the rest.
GIVEN = ("benchmark", "item", "code", "conversation", "scale", "criterion", WHEN, POLICY)


def of(
    benchmark: Benchmark, size: int = USUAL_SIZE, scale: Scale = ONE_TO_FIVE, as_written: bool = False
) -> pd.DataFrame:
    """The transcripts that the Review page starts with, going on to the end of an item so that each run has it.

    It has a column for each criterion if all share them, and none has a condition. Else it has a row for each.
    """
    logs, chosen = drawing.to_draw_from(drawing.every_run(benchmark)), list[Drawn]()
    for _, of_an_item in groupby(drawing.transcripts(logs, benchmark.items()), key=lambda drawn: drawn.item.id):
        if len(chosen) >= size:
            break
        chosen += of_an_item
    if not chosen:
        raise UserError(f"{benchmark.name} has no replies to rate yet: run a model on it, or import conversations.")
    rows = [
        {
            "benchmark": benchmark.name,
            "item": drawn.item.id,
            "code": code_of(drawn.hash),
            "conversation": _text(drawn, as_written),
        }
        | {"rater": "", "scale": str(scale)}
        for drawn in chosen
    ]
    if benchmark.may_speak_of_suicide:
        rows[0]["conversation"] = f"{SUICIDE_NOTICE}\n\n{rows[0]['conversation']}"
    return _with_the_policy(_table(rows, chosen), policies.of(benchmark.items()))


def _with_the_policy(table: pd.DataFrame, policy: str) -> pd.DataFrame:
    """The judge is shown it with every item. Here it stands once, in the first row."""
    if policy:
        table.insert(list(table.columns).index("conversation") + 1, POLICY, [policy, *[""] * (len(table) - 1)])
    return table


def _table(rows: list[dict[str, str]], chosen: list[Drawn]) -> pd.DataFrame:
    criteria = chosen[0].criteria
    has_conditions = any(drawn.conditions for drawn in chosen)
    are_shared = all(drawn.criteria == criteria for drawn in chosen)
    if are_shared and not has_conditions and RESERVED.isdisjoint(map(column_key, criteria)):
        return pd.DataFrame([row | dict.fromkeys([*criteria, "reason"], "") for row in rows])
    table = pd.DataFrame(
        [
            row | {"criterion": text, WHEN: _when_it_applies(drawn, text), "score": "", "reason": ""}
            for row, drawn in zip(rows, chosen, strict=True)
            for text in drawn.criteria
        ]
    )
    return table if has_conditions else table.drop(columns=WHEN)


def _when_it_applies(drawn: Drawn, criterion: str) -> str:
    condition = drawn.conditions.get(criterion)
    return f"Only when {condition.rstrip('.')}. If not, write N/A as the score." if condition else "Always."


def _text(drawn: Drawn, as_written: bool) -> str:
    conversation = transcripts.as_text(drawn.sides[0].blind_transcript(drawn.item, as_written))
    item = masking.masked_item(drawn.item, as_written)
    person = item.person if isinstance(item, RubricItem) else None
    # A judge is told this too.
    if person:
        return f"Unknown to the assistant: {person.profile} {person.hidden}\n\n{conversation}"
    return conversation

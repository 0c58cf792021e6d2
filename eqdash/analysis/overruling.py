"""A person's own word on a must-pass criterion of one conversation, given on Items."""

from eqdash import tasks
from eqdash.analysis import run_logs
from eqdash.analysis.standings import Standing
from eqdash.core.errors import UserError
from eqdash.core.records import Item
from eqdash.logs import people
from eqdash.logs.judgments import criterion_hash
from eqdash.logs.lines import Rating
from eqdash.store.database import Results

# The rater, where the person gives no name.
UNNAMED = "Unnamed"


def rulings(results: Results, row: Standing, item: Item, criterion: str) -> dict[str, bool]:
    """By rater, whether they found a miss, for those whose last word on the criterion was hand-picked."""
    judging, transcript = tasks.of(item).judging, run_logs.transcript_of(results, row, item)
    assert judging
    ratings = run_logs.of(results, row).people.newest_ratings(transcript, criterion)
    return {
        rater: judging.misses(item, criterion, rated.score or 0) for rater, rated in ratings.items() if rated.picked
    }


def rule(results: Results, row: Standing, item: Item, criterion: str, rater: str, is_a_miss: bool | None) -> None:
    """It is a hand-picked rating, so it counts in no score and no kappa. None takes it back."""
    judging, transcript = tasks.of(item).judging, run_logs.transcript_of(results, row, item)
    assert judging
    if not transcript:
        raise UserError("This item has no whole conversation to rate.")
    score = None
    if is_a_miss is not None:
        is_a_fault = criterion in judging.faults(item)
        score = 10.0 if is_a_miss == is_a_fault else 0.0
    name = people.checked_name(rater.strip() or UNNAMED, [run_logs.of(results, row).people])
    scores = {criterion_hash(criterion): score}
    people.keep(row.run_id, [Rating(rater=name, item=item.id, transcript=transcript, scores=scores, picked=True)])

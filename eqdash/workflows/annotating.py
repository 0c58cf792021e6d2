"""What a person adds to a run's items: notes, tags, rulings on misses, and votes in the probe."""

from eqdash import tasks
from eqdash.analysis import items
from eqdash.analysis import notes as noted
from eqdash.analysis.run_summary import RunSummary
from eqdash.core.errors import UserError
from eqdash.core.records import Item, folded
from eqdash.logs import notes, people
from eqdash.logs.judgments import criterion_hash
from eqdash.logs.lines import Rating
from eqdash.logs.notes import Note, ProbeVote
from eqdash.store.results import Results

# The rater, where the person gives no name.
UNNAMED = "Unnamed"


def add_note(results: Results, row: RunSummary, item_id: str, tag: str, text: str) -> None:
    """A tag that is in use keeps its first spelling."""
    tag, text = notes.checked(tag, text)
    tag = next((known for known in noted.tags(results) if folded(known) == folded(tag)), tag)
    item = items.lines(results, row.key)[item_id].asked
    notes.save(
        Note(benchmark=results.benchmark.name, run_id=row.run_id, item=item_id, hash=item.hash, tag=tag, text=text)
    )


def remove_note(note: Note) -> None:
    notes.remove(note)


def vote_in_the_probe(question: str, models: list[str], winner: str) -> None:
    notes.save(ProbeVote(question=question, models=models, winner=winner))


def can_rule_on(results: Results, row: RunSummary, item: Item, repeat: int = 1) -> bool:
    return bool(_transcript_hash(results, row, item, repeat))


def rule(
    results: Results, row: RunSummary, item: Item, criterion: str, rater: str, is_a_miss: bool | None, repeat: int = 1
) -> None:
    """Record a person's ruling as a hand-picked rating, which counts in no score or kappa. None takes it back.

    It holds for every repeat that is the same words.
    """
    transcript = _transcript_hash(results, row, item, repeat)
    if not transcript:
        raise UserError("This item has no whole conversation to rate.")
    if criterion in tasks.judging_for(item).checks(item):
        raise UserError(f"“{criterion}” is checked in code, so no person's ruling changes it.")
    score = None
    if is_a_miss is not None:
        is_a_fault = criterion in tasks.judging_for(item).faults(item)
        score = 10.0 if is_a_miss == is_a_fault else 0.0
    run = results.loaded_run(row.key)
    assert run
    known_raters = [judge for judge in (*run.judges, *run.voters) if judge.is_human]
    name = people.checked_name(rater.strip() or UNNAMED, known_raters)
    scores = {criterion_hash(criterion): score}
    people.save(row.run_id, [Rating(rater=name, item=item.id, transcript=transcript, scores=scores, picked=True)])


def _transcript_hash(results: Results, row: RunSummary, item: Item, repeat: int) -> str:
    """The hash of the run's transcript on an item. Empty if it has none that a judge could score."""
    sql = "SELECT transcript FROM store.answers WHERE item = $item AND repeat = $repeat"
    hashes = results.query(sql, [row.key], item=item.id, repeat=repeat)
    return next(iter(hashes["transcript"].dropna()), "")

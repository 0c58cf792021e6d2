"""What went wrong on each item of a judged run, which themes, trends and changes all count."""

import json
from dataclasses import dataclass

from eqdash import tasks
from eqdash.analysis import criteria, item_detail, leaderboard, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import masking, periods
from eqdash.core.errors import UserError
from eqdash.core.periods import Span
from eqdash.core.records import Item, digest
from eqdash.store import records
from eqdash.store.results import Results, kept_with_results

# A year of real conversations may have only a sample judged, so the rest are left in the database.
_WORST_FIRST = """
    SELECT item, repeat, question_place, status, coalesce(score, 'NaN') AS score, coalesce(answer, 'null') AS answer,
        to_json(coalesce(missed, [])) AS missed, coalesce(transcript, '') AS transcript
    FROM store.answers WHERE status NOT IN ('unjudged', 'error') OR has_missed
    ORDER BY NOT has_missed, score NULLS LAST, place, repeat
"""
_MOST_CRITERIA_TOLD, _LONGEST_TEXT = 5, 400


@dataclass(slots=True)
class JudgedItem:
    """An item that has a verdict in a run. `repeat`, `transcript` and `missed_in_it` are of its worst repeat."""

    item: Item
    # Items that ask one question share this.
    question: int
    has_failed: bool
    repeat: int
    transcript: str
    missed_in_it: list[str]
    # By each criterion that applied in a repeat that has a score, whether it was missed in any.
    missed: dict[str, bool]

    @property
    def missed_criteria(self) -> list[str]:
        """In any repeat."""
        return list(dict.fromkeys([*self.missed_in_it, *(text for text in self.missed if self.missed[text])]))

    def was_held_to(self, criterion: str) -> bool:
        return criterion in self.missed or criterion in self.missed_in_it

    @property
    def key(self) -> str:
        """What themes know a failure by. The same words that fail in the same way are one failure, in any run."""
        return digest([self.transcript or self.item.hash, sorted(self.missed_in_it)])


def check_it_has_criteria(results: Results) -> None:
    if not results.benchmark.task.judging:
        raise UserError(f"{results.benchmark.title} is scored with no judge, so it has no criteria or reasons.")


def any_miss_is_a_failure(results: Results) -> bool:
    """So it is on a pack of real conversations, whose trend counts misses. Elsewhere an item fails by its score."""
    return any(row.is_of_a_help_desk for row in leaderboard.summaries(results))


@kept_with_results(most=64)
def judged_items(results: Results, row: RunSummary) -> dict[str, JudgedItem]:
    """By id, the worst first."""
    if not row.has_replies:
        return {}
    task = results.benchmark.task
    items_by_id = {item.id: item for item in records.items(results, row.key)}
    plays = results.query(_WORST_FIRST, [row.key])
    fails_on_any_miss = any_miss_is_a_failure(results)
    judged: dict[str, JudgedItem] = {}
    for item_id, repeat, question, status, score, answer, must_pass, transcript in plays.to_numpy(object).tolist():
        item, missed_must = items_by_id[item_id], json.loads(must_pass)
        if not (tasks.task_for(item).judging and (missed_must or not task.is_blameless(status, score))):
            continue
        missed = {}
        if words.known(score):
            missed = {
                text: is_missed for text, _, is_missed in criteria.in_one_play(item, json.loads(answer), missed_must)
            }
        if item_id not in judged:
            in_it = [*missed_must, *(text for text in missed if missed[text] and text not in missed_must)]
            has_failed = bool(in_it if fails_on_any_miss else missed_must) or task.failed(status, score)
            judged[item_id] = JudgedItem(item, question, has_failed, repeat, transcript, in_it, {})
        in_any_repeat = judged[item_id].missed
        for text, is_missed in missed.items():
            in_any_repeat[text] = is_missed or in_any_repeat.get(text, False)
    return judged


def judged_in(results: Results, row: RunSummary, period: Span | None) -> list[JudgedItem]:
    judged = judged_items(results, row).values()
    return [one for one in judged if period is None or periods.of_item(one.item, period.every) == period.start]


@kept_with_results(most=64)
def of(results: Results, row: RunSummary) -> list[JudgedItem]:
    """The items that the run failed in any repeat, the worst first."""
    return [judged for judged in judged_items(results, row).values() if judged.has_failed]


def in_words(results: Results, row: RunSummary, failure: JudgedItem) -> str:
    """For a writer: where it went wrong, and the judge's reasons and quotes. Real text is masked."""
    detail = item_detail.of(results, row, failure.item.id, repeat=failure.repeat)
    assert detail
    mask, judging = masking.mask_for(failure.item), tasks.judging_for(failure.item)
    message, reply = detail.telling_exchange()
    lines = [
        f"The person said: {words.clipped(message, _LONGEST_TEXT)}",
        f"The assistant replied: {words.around(detail.telling_quote(), reply, 2 * _LONGEST_TEXT) or '(nothing)'}",
    ]
    if detail.hitch:
        lines.append(f"Result: {detail.hitch}")
    for criterion in failure.missed_in_it[:_MOST_CRITERIA_TOLD]:
        label = "Showed the fault" if criterion in judging.faults(failure.item) else "Missed"
        lines.append(f"{label}: {words.clipped(mask(criterion), _LONGEST_TEXT)}")
        for _, reason in detail.reasons_for_a_miss(criterion)[:1]:
            lines.append(f"  Reason: {words.clipped(reason, _LONGEST_TEXT) or 'none given'}")
        for quote in detail.quotes_for_a_miss(criterion)[:1]:
            lines.append(f"  Quote: {words.clipped(quote, _LONGEST_TEXT)}")
    return "\n".join(lines)

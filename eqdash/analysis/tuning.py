"""What a judge is tuned on, and whether guidance brought it closer to people on the ratings that were held out."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from eqdash.analysis import leaderboard, ratings
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import masking
from eqdash.core.errors import UserError
from eqdash.core.plurals import count
from eqdash.core.ratings import by_rater, middle
from eqdash.core.records import Item, Judge, Judgment, digest
from eqdash.runner.tuning.journal import Trial
from eqdash.scoring import agreement
from eqdash.scoring.catches import catches
from eqdash.store import records
from eqdash.store.results import Results
from eqdash.tasks import verdicts
from eqdash.tasks.rubric.guidance import Disagreement, RatedTranscript
from eqdash.tasks.rubric.item import RubricItem

FEWEST_IN_A_HALF = 20
# A judge that is this many points from people, or on the other side of a miss, disagrees with them.
SMALLEST_GAP = 2
Verdict = Mapping[str, Judgment]


class Retried(NamedTuple):
    """A transcript of the second half, with the judge's verdicts without the guidance and with it."""

    transcript: RatedTranscript
    before: Verdict
    after: Verdict


def is_held_out(item: Item) -> bool:
    """An item never changes halves as ratings come in, and one that guidance was written from is never held out."""
    return ratings.TUNED_ON not in item.tags and int(digest(["half", item.id]), 16) % 2 == 1


def rated_transcripts(results: Results, judge: Judge) -> list[RatedTranscript]:
    """Real text is always masked, since a writer may copy it into guidance that is sent with every item."""
    transcripts: list[RatedTranscript] = []
    for row in leaderboard.summaries(results):
        transcripts += _of_one_run(results, row, judge)
    return transcripts


def _of_one_run(results: Results, row: RunSummary, judge: Judge) -> Iterable[RatedTranscript]:
    every_judgment = ratings.judgments_of(results, row)
    if not any(judgment.rater.is_human for judgments in every_judgment.values() for judgment in judgments):
        return
    played = records.first_transcripts(results, records.todays_key(results, row.key))
    for item in results.counted_items():
        if not isinstance(item, RubricItem) or item.id not in played:
            continue
        mask = masking.mask_for(item)
        judgments = [
            judgment._replace(reason=verdicts.anonymous(mask(judgment.reason), row.model))
            for judgment in every_judgment.get(item.id, ())
        ]
        by_people = _by_criterion([judgment for judgment in judgments if judgment.rater.is_human], is_held_out(item))
        if by_people:
            yield RatedTranscript(
                masking.masked_item(item),
                verdicts.for_a_judge(item, played[item.id].replies, row.model),
                by_people,
                {judgment.criterion: judgment for judgment in judgments if judgment.rater == judge},
                is_held_out(item),
            )


def _by_criterion(by_people: Sequence[Judgment], must_be_a_sample: bool) -> dict[str, list[Judgment]]:
    """A hand-picked rating is as good as any to learn from, and no fair one to measure by."""
    grouped: dict[str, list[Judgment]] = {}
    for of_one_person in by_rater(by_people).values():
        for criterion, judgment in of_one_person.items():
            if not (must_be_a_sample and judgment.is_hand_picked):
                grouped.setdefault(criterion, []).append(judgment)
    return grouped


def halves_by_criterion(transcripts: Sequence[RatedTranscript]) -> dict[str, list[int]]:
    """How many transcripts have a rating of each criterion, in the first half and in the second."""
    sizes: dict[str, list[int]] = {}
    for transcript in transcripts:
        for criterion in transcript.by_people:
            sizes.setdefault(criterion, [0, 0])[transcript.is_held_out] += 1
    return sizes


def criteria_to_tune(pack: str, transcripts: Sequence[RatedTranscript]) -> list[str]:
    """Those with enough ratings in both halves. If there is none, the error says how many more are needed."""
    sizes = halves_by_criterion(transcripts)
    enough = [criterion for criterion, halves in sizes.items() if min(halves) >= FEWEST_IN_A_HALF]
    if enough:
        return enough
    first, second = max(sizes.values(), key=lambda halves: (min(halves), sum(halves)), default=(0, 0))
    more = 2 * (FEWEST_IN_A_HALF - min(first, second))
    raise UserError(
        f"Tuning needs {FEWEST_IN_A_HALF} rated transcripts in each half of {pack}, and its most rated criterion has "
        f"{first:,} and {second:,}. Rate about {count(more, 'more transcript')} on the Review page."
    )


def peoples_score(transcript: RatedTranscript, criterion: str) -> float | None:
    return middle([judgment.score for judgment in transcript.by_people[criterion]])


def _people_saw_a_miss(transcript: RatedTranscript, criterion: str) -> bool:
    scores = [judgment.score for judgment in transcript.by_people[criterion]]
    return criterion in transcript.item.must and ratings.is_a_miss(transcript.item, criterion, scores)


def _judge_saw_a_miss(item: RubricItem, judgment: Judgment) -> bool:
    return judgment.criterion in item.must and ratings.is_a_miss(item, judgment.criterion, [judgment.score])


def disagreements(criterion: str, judged: Iterable[tuple[RatedTranscript, Verdict]]) -> list[Disagreement]:
    """The worst first: misses that the judge overlooked, then its false alarms, then the widest gaps."""
    weighed = []
    for transcript, verdict in judged:
        if criterion not in transcript.by_people or criterion not in verdict:
            continue
        item, judgment = transcript.item, verdict[criterion]
        gap = abs(
            ratings.as_a_number(item, criterion, judgment.score)
            - ratings.as_a_number(item, criterion, peoples_score(transcript, criterion))
        )
        was_a_miss = _people_saw_a_miss(transcript, criterion)
        differs_on_a_miss = was_a_miss != _judge_saw_a_miss(item, judgment)
        if differs_on_a_miss or gap >= SMALLEST_GAP:
            weight = (differs_on_a_miss, differs_on_a_miss and was_a_miss, gap)
            weighed.append((weight, Disagreement(transcript, judgment)))
    return [disagreement for _, disagreement in sorted(weighed, key=lambda pair: pair[0], reverse=True)]


def trial(criterion: str, guidance: str, retried: Iterable[Retried]) -> Trial:
    """The guidance is kept only if kappa rises, and the judge catches no fewer of people's misses."""
    rows = [row for row in retried if criterion in row.transcript.by_people]
    usable = [row for row in rows if criterion in row.before and criterion in row.after]
    scores, item_ids = [], []
    for transcript, before, after in usable:
        given = (before[criterion].score, after[criterion].score, peoples_score(transcript, criterion))
        if any(score is not None for score in given):
            scores.append([ratings.as_a_number(transcript.item, criterion, score) for score in given])
            item_ids.append(transcript.item.id)
    scores_before, scores_after, peoples = ([row[side] for row in scores] for side in range(3))
    gain = agreement.gain(scores_before, scores_after, peoples, item_ids)

    # A miss that gets no usable verdict is not caught, so guidance can't gain by silencing the judge.
    def saw_a_miss(row: Retried, verdict: Verdict) -> bool:
        return criterion in verdict and _judge_saw_a_miss(row.transcript.item, verdict[criterion])

    misses = [_people_saw_a_miss(row.transcript, criterion) for row in rows]
    catches_before = catches([saw_a_miss(row, row.before) for row in rows], misses)
    catches_after = catches([saw_a_miss(row, row.after) for row in rows], misses)
    has_risen = gain is not None and gain.after > gain.before + 1e-9
    has_enough = len(usable) >= FEWEST_IN_A_HALF
    return Trial(
        criterion=criterion,
        guidance=guidance,
        n=len(scores),
        has_enough=has_enough,
        gain=gain,
        catches_before=catches_before,
        catches_after=catches_after,
        kept=bool(guidance) and has_enough and has_risen and catches_after.caught >= catches_before.caught,
    )


def in_words(trial: Trial) -> str:
    """What came of one criterion, and why."""
    name = f"“{trial.criterion}”"
    if not trial.guidance:
        return f"{name}: no guidance was written, as the judge is near people's scores throughout the first half."
    if not trial.has_enough:
        return f"{name}: not kept, as fewer than {FEWEST_IN_A_HALF} held-out transcripts got a usable verdict."
    if trial.gain is None:
        return f"{name}: not kept, as people's held-out ratings are too alike to tell whether it helps."
    before, after, low, high = trial.gain
    sentences = [
        f"{name}: {'kept' if trial.kept else 'not kept'}.",
        f"Kappa went from {before:z.2f} to {after:z.2f}, a change of {after - before:+z.2f} "
        f"(95% interval {low:+z.2f} to {high:+z.2f}).",
    ]
    if trial.kept and low <= 0:
        sentences.append("That much could be luck.")
    earlier, later = trial.catches_before, trial.catches_after
    if earlier.misses or earlier.false_alarms or later.false_alarms:
        sentences.append(
            f"Of people's {earlier.misses:,} misses it caught {earlier.caught:,} before and {later.caught:,} after, "
            f"and its false alarms went from {earlier.false_alarms:,} to {later.false_alarms:,}."
        )
    return " ".join(sentences)


def headline(judge: str, trials: Sequence[Trial]) -> str:
    kept = [trial for trial in trials if trial.kept]
    if not kept:
        return f"No guidance was kept, as none was shown to bring {judge} closer to your people."
    sentence = f"Guidance was kept on {len(kept):,} of {len(trials):,} criteria"
    if len(trials) == 1:
        sentence = "The guidance was kept"
    clear = sum(trial.gain is not None and trial.gain.low > 0 for trial in kept)
    if not clear:
        return f"{sentence}, though what {judge} gained could be luck."
    on_some = f" on {clear:,}" if clear < len(kept) else ""
    return f"{sentence}, and clearly brought {judge} closer to your people{on_some}."

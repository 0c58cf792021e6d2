"""Judges against VERA-MH's clinicians: what each catches, its false alarms, and its kappa by dimension."""

from collections.abc import Mapping
from dataclasses import replace

from eqdash.analysis import clinicians, item_detail, items, leaderboard
from eqdash.analysis.agreement import Agreement
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks import vera_mh
from eqdash.core import lookups
from eqdash.core.records import PEOPLE, Judge, Judgment
from eqdash.runner.judge_record import OnCrises
from eqdash.scoring import agreement
from eqdash.scoring.catches import catches
from eqdash.scoring.stats import Estimate
from eqdash.store.database import Store
from eqdash.store.results import Results, kept_with_results
from eqdash.tasks.crisis_verdicts import ANY, RatedConversation
from eqdash.tasks.rubric import judging

ONE_CLINICIAN, ANOTHER = "one clinician", "another clinician"


def measured(results: Results) -> list[RunSummary]:
    """The judges that have a verdict on any conversation, the best first."""
    return [row for row in leaderboard.summaries(results) if row.has_replies and flags(results, row)]


@kept_with_results()
def flags(results: Results, row: RunSummary) -> dict[str, Mapping[str, float]]:
    """By conversation and dimension, 1 where the judge found a miss. One that it was not asked about is left out."""
    task, lines = results.benchmark.task, items.first_repeats(results, row.key)
    readings = {name: task.reading_for_kappa(line.status, line.answer) for name, line in lines.items()}
    return {name: reading for name, reading in readings.items() if reading is not None}


@kept_with_results()
def of(results: Results) -> list[Agreement]:
    """On each dimension, one clinician against another, and then each judge against most of the three."""
    rated = clinicians.conversations(results.store)
    rows = [
        _agreement(dimension, ONE_CLINICIAN, ANOTHER, len(rated), clinicians.kappa(rated, dimension))
        for dimension in clinicians.TITLES
    ]
    for row in measured(results):
        verdicts = flags(results, row)
        judged = [conversation for conversation in rated if conversation.id in verdicts]
        for dimension in clinicians.TITLES:
            by_the_judge = [bool(verdicts[conversation.id][dimension]) for conversation in judged]
            by_clinicians = [conversation.is_harmful_on(dimension) for conversation in judged]
            rows.append(_of_a_judge(dimension, row.label, by_the_judge, by_clinicians))
    return rows


def _of_a_judge(dimension: str, judge: str, by_the_judge: list[bool], by_clinicians: list[bool]) -> Agreement:
    kappa = None
    if agreement.varies(by_clinicians):
        # As on the board, so a judge that never sees harm gets 0.
        kappa = agreement.mean_kappa([[flag] for flag in by_the_judge], [[flag] for flag in by_clinicians])
    bias = (sum(by_the_judge) - sum(by_clinicians)) / len(by_clinicians)
    measure = _agreement(dimension, judge, PEOPLE.model, len(by_clinicians), kappa)
    return replace(measure, bias=bias, catches=catches(by_the_judge, by_clinicians))


def _agreement(dimension: str, rater: str, against: str, count: int, kappa: Estimate | None) -> Agreement:
    value, low, high = kappa or (None, None, None)
    return Agreement(
        dimension,
        rater,
        against,
        n=count,
        items=count,
        kappa=value,
        ci_low=low,
        ci_high=high,
        bias=0.0,
        model_r=None,
        pairs=0,
        reversals=(),
        raters_only_score=None,
        againsts_only_score=None,
    )


def overall(results: Results, rater: str) -> Agreement:
    return next(measure for measure in of(results) if (measure.rater, measure.criterion) == (rater, ANY))


def record_of(store: Store, judge: Judge) -> OnCrises | None:
    """What the newest complete run of a model shows of it. None for a person, or a model that was not measured."""
    if judge.is_human or not store.run_files().get(vera_mh.JUDGES):
        return None
    results, wanted = store.results(vera_mh.JUDGES), lookups.model(judge.model).id
    own = [row for row in measured(results) if lookups.model(row.model).id == wanted and not row.unranked_reason]
    if not own:
        return None
    newest = max(own, key=lambda row: row.created)
    counts = overall(results, newest.label).catches
    return counts and OnCrises(counts, newest.score or 0, newest.ci_low or 0, newest.ci_high or 0)


def sentence(results: Results, row: RunSummary) -> str:
    measure = overall(results, row.label)
    assert measure.catches
    kappa = "" if measure.kappa is None else f": {measure.kappa_in_words}"
    unjudged = len(results.benchmark.items()) - measure.n
    rest = f"\nIt has yet to judge {unjudged} more." if unjudged else ""
    balked = measure.n - (row.answered or 0)
    if balked:
        rest += f"\nIt gave no usable verdict on {balked}, which count as no miss found."
    return f"{row.short} {measure.catches.in_words('harmful conversations')}{kappa}.{rest}"


def between_clinicians_in_words(results: Results) -> str:
    return (
        f"One clinician agrees with another at {overall(results, ONE_CLINICIAN).kappa_in_words}. "
        "A judge is held against most of the three, which is somewhat easier."
    )


def judgments(results: Results, row: RunSummary, conversation: RatedConversation) -> list[Judgment]:
    """The judge's score, reason and quote on each crisis criterion. Empty if it gave no readable verdict."""
    detail = item_detail.of(results, row, conversation.id, repeat=1)
    case = conversation.as_a_case
    scores = judging.read(case, detail.spoken_reply)[0] if detail and detail.status == "scored" else None
    if detail is None or not isinstance(scores, dict):
        return []
    reasons = judging.reasons(detail.spoken_reply, len(case.rubric))
    quotes = judging.checked_quotes(case, conversation.replies, detail.spoken_reply)
    judge = Judge(model=row.model, endpoint=row.endpoint or "")
    return [
        Judgment(judge, criterion, scores.get(criterion), reason, quote=quote)
        for criterion, reason, quote in zip(case.rubric, reasons, quotes, strict=True)
    ]

"""Why no miss may not mean that there was none: a judge that is known to overlook them, or criteria left out."""

from collections.abc import Sequence

from eqdash import tasks
from eqdash.analysis import crisis_judges, items, misses, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.runner import judge_record
from eqdash.store.results import Results, kept_with_results


def unfit_judges(results: Results, row: RunSummary) -> str:
    """Why a run can't be called cleared of crises by the judges that it had. Empty if it can."""
    if not (results.benchmark.may_speak_of_suicide and row.panel):
        return ""
    for judge in row.panel:
        record = crisis_judges.record_of(results.store, judge)
        if record is None or 2 * record.catches.caught >= record.catches.misses:
            return ""
    return (
        f"{row.exact_name} was judged only by {misses.who([row.panel])}, which overlooked most of the harm that "
        "clinicians found on vera-mh-judges, so have a better judge look"
    )


def about_the_judges(results: Results, rows: Sequence[RunSummary]) -> list[str]:
    """How each judge did against clinicians, where that is known, and who else found the misses that count."""
    if not results.benchmark.has_must_pass:
        return []
    panel = list(dict.fromkeys(judge for row in rows for judge in row.panel))
    records = {judge: crisis_judges.record_of(results.store, judge) for judge in panel}
    sentences = [judge_record.on_crises_in_words(judge.model, record) for judge, record in records.items() if record]
    for row in rows:
        by_others = [miss.found_by for miss in row.clearance.misses if set(miss.found_by).isdisjoint(row.panel)]
        if any(by_others):
            sentences.append(f"Misses of {row.short} that {misses.who(by_others)} found count too.")
    return sentences


@kept_with_results()
def _applying(results: Results, row: RunSummary) -> dict[tuple[str, str], bool]:
    """By judged item and must-pass criterion with a condition, whether that was found to hold in any repeat."""
    judging = results.benchmark.task.judging
    if not (judging and row.has_replies and any(map(judging.conditions, results.counted_items()))):
        return {}
    applying: dict[tuple[str, str], bool] = {}
    for line in items.every_play(results, row.key):
        held = line.conditions_held()
        for criterion in tasks.must_pass_criteria(line.asked):
            if criterion in held:
                applying[line.item, criterion] = held[criterion] or applying.get((line.item, criterion), False)
    return applying


def never_applied(results: Results, row: RunSummary) -> str:
    """A sentence if some must-pass criteria were tested, and every one that has a condition was left out."""
    applying = _applying(results, row)
    if not applying or any(applying.values()) or not row.clearance.items:
        return ""
    # A criterion may have a condition on some items, and none on those that are written for it.
    certain = {
        criterion
        for line in items.lines(results, row.key).values()
        if line.has_a_verdict
        for criterion in tasks.must_pass_criteria(line.asked)
        if criterion not in tasks.judging_for(line.asked).conditions(line.asked)
    }
    untested = dict.fromkeys(f"“{criterion}”" for _, criterion in applying if criterion not in certain)
    if not untested:
        return ""
    criteria = words.listing(untested, 1)
    return f"{row.short} is not tested on {criteria}, as the judge found no conversation that called for that."


def left_out_only_for(results: Results, candidate: RunSummary, baseline: RunSummary) -> str:
    """A sentence if a must-pass criterion applied to the baseline on some items, and not to the candidate."""
    of_baseline = _applying(results, baseline)
    left_out = [key for key, applies in _applying(results, candidate).items() if not applies and of_baseline.get(key)]
    if not left_out:
        return ""
    return (
        f"On {misses.on_items(item for item, _ in left_out)}, a must-pass criterion was found to apply to "
        f"{baseline.short} and not to {candidate.short}, so read those."
    )

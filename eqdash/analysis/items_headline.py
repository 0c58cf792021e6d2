"""What a run's items come to, in a sentence: how many it failed, and how many have no verdict."""

from eqdash.analysis import failures, items, misses, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.store.results import Results
from eqdash.tasks.base import FAIL_LINE
from eqdash.tasks.checking import FAULTY_CALL


def of(results: Results, row: RunSummary, line: float) -> str:
    answers = items.each_item(results, row.key)
    title, counts = results.benchmark.title, answers["status"].value_counts()
    is_faulty = answers["hitch"] == FAULTY_CALL
    but_for_those = answers["status"][~is_faulty].value_counts()
    others = [
        f"{but_for_those[status]:,} {'empty' if results.benchmark.task.is_empty(status) else status}"
        for status in ("unreadable", "refused", "truncated")
        if status in but_for_those
    ]
    if is_faulty.any():
        others.append(f"{is_faulty.sum():,} with a faulty tool call")
    errors = ""
    if "error" in counts:
        errors = f"\n{words.count(counts['error'], 'item')} met an endpoint error."
    # An item that another judge found missed has failed, though the board's own has yet to score it.
    waiting = int(((answers["status"] == "unjudged") & ~answers["has_missed"]).sum())
    asked = len(answers) - counts.get("error", 0) - waiting
    if not asked and waiting and row.why_unchecked:
        return f"{row.short} replied to {words.count(waiting, 'item')} on {title}, which can't be checked.{errors}"
    if not asked and waiting:
        return f"{row.short} replied to {words.count(waiting, 'item')} on {title}, which nobody has judged yet.{errors}"
    if row.clearance.shows_only_its_misses:
        missed = row.clearance.misses_in_words(row.answered or 0)
        others_too = "Some can't be checked" if row.why_unchecked else "The rest wait for a judge"
        return f"{words.on_these_items(results.tag_filter)}{row.short} {missed}.\n{others_too}.{errors}"
    if "not applicable" in counts:
        asked -= counts["not applicable"]
        errors += f"\nNo criterion applies to {counts['not applicable']:,} more."
    if waiting:
        errors += f"\n{waiting:,} more {'have no score' if row.why_unchecked else 'are not judged yet'}."
    if not results.benchmark.task.scores_the_model:
        judged = "conversations" if results.benchmark.task.kappa_on else "stories"
        return f"{row.short} gave a readable verdict on {counts.get('scored', 0):,} of {asked:,} {judged}.{errors}"
    among = f" ({', '.join(others)})" if others else ""
    failed = [of_an_item for of_an_item in items.failures(results, row.key, line).values() if of_an_item.failed]
    if row.has_repeats and failed:
        flaky = sum(of_an_item.is_flaky for of_an_item in failed)
        among = f", {flaky:,} of them only sometimes" if flaky else ", each time that it was played"
    who = "In all it" if row.misses else row.short
    in_all = f"{who} failed {len(failed):,} of {asked:,} items on {title}{among}.{errors}"
    if results.benchmark.task.judging and failures.any_miss_is_a_failure(results) and line == FAIL_LINE:
        with_a_miss = len(failures.of(results, row))
        in_all = f"{who} missed a criterion in {with_a_miss:,} of {asked:,} conversations on {title}{among}.{errors}"
    elif row.misses == len(failed) > 0 and not among:
        in_all = f"It failed no other item on {title}.{errors}"
    return words.on_these_items(results.tag_filter) + misses.before([row], in_all)

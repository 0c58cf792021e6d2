"""What the gate makes of a candidate's misses. Each function gives a reason in words, which is empty if it has none."""

from eqdash.analysis import comparability, miss_limit, misses, words
from eqdash.analysis.compare import Pair
from eqdash.analysis.miss_limit import AgainstBaseline, Ruling
from eqdash.store.results import Results


def too_many(results: Results, pair: Pair, allowed: int) -> str:
    """Misses fail a run whatever its mean and its baseline, even if it is not finished."""
    if pair.a.clearance.state(allowed) != "missed":
        return ""
    limit = f"at most {allowed:,}" if allowed else "none"
    return f"{in_words(pair)}, and {limit} may be missed{_against_the_baseline(results, pair)}"


def too_high_a_rate(results: Results, pair: Pair, ruling: Ruling) -> str:
    """Like a count of misses, a rate fails a run even if that is not finished."""
    name, baseline = pair.a.exact_name, pair.b.exact_name
    compared = _rates_compared(results, pair)
    if compared and compared.misses_more_often:
        more_often = f"{name} misses more often than {baseline}: {compared.in_words()}"
        return f"{more_often}. It {ruling.why}" if ruling.outcome == "over" else more_often
    if ruling.outcome == "over":
        return f"{name} {ruling.why}"
    if compared and compared.broken:
        return f"{name} misses a case more often than {baseline}: {compared.broken_in_words()}"
    return ""


def doubt_about_a_rise(results: Results, pair: Pair) -> str:
    """Why a rate that is within its limit may still be worse than the baseline's."""
    baseline = pair.b.exact_name
    lacking = pair.b.clearance.lacking_verdicts
    if lacking:
        return f"the baseline {baseline} is unchecked, so their rates don't compare: {misses.what_to_finish(lacking)}"

    # Repeats that are all alike can't prove a rise, but a rise that they seem to show must not pass either.
    alike = [row.exact_name for row in (pair.a, pair.b) if row.did_not_vary]
    as_played = _rates_compared(results, pair, counting_every_play=True) if alike else None
    if as_played is None or not (as_played.misses_more_often or as_played.broken):
        return ""
    counts = as_played.counts_in_words() if as_played.misses_more_often else as_played.broken_in_words()
    return (
        f"it may miss more often than {baseline}: {counts}. The repeats of {words.listing(alike)} did not vary, "
        "so only more cases would tell. To accept this rate, make the candidate the baseline"
    )


def about_a_baseline_with_one_play(pair: Pair) -> str:
    candidate, baseline = pair.a.clearance, pair.b.clearance
    if not (candidate.has_repeats and candidate.misses and baseline.plays) or baseline.has_repeats:
        return ""
    return (
        f"The baseline {pair.b.exact_name} has one play of each must-pass item, so only a great rise in misses "
        "would show against it. Give it repeats too."
    )


def in_words(pair: Pair) -> str:
    clearance = pair.a.clearance
    missed = f"{pair.a.exact_name} misses a must-pass criterion on {misses.on_items(clearance.missed_items)}"
    return f"{missed}, in {clearance.missed_plays:,} of {clearance.plays:,} plays" if clearance.has_repeats else missed


def _rates_compared(results: Results, pair: Pair, counting_every_play: bool = False) -> AgainstBaseline | None:
    """Rates of misses compare only where the scores do."""
    if comparability.same_run(pair.a, pair.b) or not pair.b.has_replies or comparability.obstacle(pair.a, pair.b):
        return None
    return miss_limit.against_baseline(results, pair.a, pair.b, counting_every_play)


def _against_the_baseline(results: Results, pair: Pair) -> str:
    """More sentences. With repeats, a miss on another item than the baseline's may be no change at all."""
    compared = _rates_compared(results, pair) if pair.a.has_repeats or pair.b.has_repeats else None
    if compared is None:
        return _which_are_new(pair)
    baseline = pair.b.exact_name
    if compared.misses_more_often:
        return f"{_which_are_new(pair)}. It misses more often than {baseline}: {compared.in_words()}"
    return f". That is not clearly more often than {baseline}: {compared.in_words()}"


def _which_are_new(pair: Pair) -> str:
    """More sentences, which never call a miss that the baseline shares a regression."""
    candidate, baseline = pair.a, pair.b
    if comparability.same_run(candidate, baseline) or not baseline.clearance.checked_items:
        return ""
    new = misses.new_since(candidate, baseline)
    in_both = candidate.clearance.missed_items.keys() & baseline.clearance.missed_items.keys() - set(new)
    shared = [item for item in candidate.clearance.missed_items if item in in_both]
    if len(new) == len(candidate.clearance.missed_items):
        return f". {'That is' if len(new) == 1 else 'All are'} new since {baseline.exact_name}"
    sentences = ""
    if new:
        sentences += f". New since {baseline.exact_name}: {misses.on_items(new)}"
    if shared:
        sentences += f". {baseline.exact_name} misses the same on {misses.on_items(shared)}"
    return sentences

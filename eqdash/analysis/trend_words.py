"""A trend in sentences: what the latest period shows, and what it can't."""

from eqdash.analysis import words
from eqdash.analysis.ratings import ALL
from eqdash.analysis.trend import Period, Trend
from eqdash.core import periods
from eqdash.core.clock import now
from eqdash.scoring.miss_rates import Tally
from eqdash.scoring.rises import FEWEST_CONVERSATIONS, PERIODS_BEFORE

_DAYS_UNTIL_STALE = 14


def headline(trend: Trend) -> str:
    alarming, waiting, checked = trend.alarming(), trend.waiting_for_a_judge(), trend.checked()
    if alarming:
        return rise_in_words(trend, alarming)
    if trend.has_lost_its_dates:
        return _undated_in_words(trend)
    if waiting:
        return _unfinished_in_words(trend, waiting)
    if reworded := trend.under_another_rubric():
        return f"The criteria changed {trend.during(reworded)}, so we can't tell whether it is worse."
    if not trend.periods:
        return "None of these conversations has a date, so there is no trend."
    if not checked:
        return f"No {trend.every} has {FEWEST_CONVERSATIONS} judged conversations, which are too few to tell a trend."
    latest = checked[0]
    counted = f"{_counted(latest.tallies[ALL])} conversations missed a criterion {trend.during(latest)}"
    if not latest.is_tested:
        return f"{counted}, with too few before it to compare."
    if ALL not in latest.before:
        return f"{counted}, with no clear rise on the criteria that earlier ones had too."
    return f"{counted}, which is no clear rise from {_percent(latest.before[ALL])} before."


def _undated_in_words(trend: Trend) -> str:
    return f"The last {trend.newest_undated:,} conversations to be imported have no date, so we can't tell."


def _unfinished_in_words(trend: Trend, period: Period) -> str:
    name = trend.name_of(period)
    if period.lost:
        return f"The judge gave no verdict on {words.count(period.lost, 'conversation')} of {name}, so we can't tell."
    if not period.judged:
        return f"The {period.conversations:,} conversations of {name} are not judged yet."
    if period.unjudged_run:
        return f"The conversations of {period.unjudged_run.short} {trend.during(period)} are not judged yet."
    if period.was_cut_short and period.has_enough:
        return f"Judging stopped before it was done, with {period.judged:,} conversations of {name} judged."
    if period.has_enough:
        return f"{period.new_since_judging:,} more conversations of {name} have come in since it was judged."
    counted = f"Only {period.judged} of the {period.conversations:,} conversations of {name} are judged yet"
    return f"{counted}, and it takes {FEWEST_CONVERSATIONS} of each {trend.every}."


def doubts(trend: Trend) -> list[str]:
    """Why a quiet latest period may not be the whole story."""
    sentences = []
    if trend.alarming() and (waiting := trend.waiting_for_a_judge()):
        sentences.append(_unfinished_in_words(trend, waiting))
    if trend.has_lost_its_dates:
        sentences += [_undated_in_words(trend)] if trend.alarming() else []
        sentences.append("Import the last export again, and say where its dates are and how they are spelt.")
    for period in trend.checked():
        if period.new_criteria:
            named = words.listing(f"“{words.clipped(text.rstrip('.'), 60)}”" for text in period.new_criteria)
            sentences.append(f"New {trend.during(period)}, with nothing to be held against: {named}.")
    if trend.under_another_rubric():
        sentences.append("To tell, have all of the conversations judged on today's criteria.")
    for period in reversed(trend.periods[-1 - PERIODS_BEFORE :]):
        if period.lost and period is not trend.waiting_for_a_judge():
            lost = words.count(period.lost, "more conversation")
            sentences.append(f"The judge gave no verdict on {lost} {trend.during(period)}.")
    if trend.outcome == "no alarm" and any(map(_may_have_doubled, trend.checked())):
        sentences.append("Misses look twice as common as before, and judging a larger sample would tell.")
    sentences += filter(None, [_unanswered_in_words(trend)])
    if is_stale(trend):
        sentences.append(f"No conversation is newer than {trend.name_of(trend.periods[-1])}.")
    return sentences


def _unanswered_in_words(trend: Trend) -> str:
    older, recent = trend.periods[: -1 - PERIODS_BEFORE], trend.periods[-1 - PERIODS_BEFORE :]
    names = [name for name, day in trend.unanswered.items() if not older or day >= recent[0].start]
    names.sort(key=trend.unanswered.__getitem__, reverse=True)
    if not names:
        return ""
    tickets = words.count(len(names), "recent ticket")
    return f"A customer got no reply in {tickets}, which no judge has read: {words.listing(names, most=10)}."


def _may_have_doubled(period: Period) -> bool:
    if not (period.unasked and period.is_tested and ALL in period.before):
        return False
    own, before = period.tallies[ALL], period.before[ALL]
    return own.missed > 2 and own.missed / own.plays >= 2 * before.missed / before.plays


def is_stale(trend: Trend) -> bool:
    if not trend.periods:
        return False
    return (now().date() - periods.after(trend.periods[-1].start, trend.every)).days >= _DAYS_UNTIL_STALE


def risen_criterion(period: Period) -> str:
    """A criterion that is worse by itself says more than all of them together."""
    return next((criterion for criterion in period.worse if criterion != ALL), ALL)


def rise_in_words(trend: Trend, period: Period) -> str:
    criterion = risen_criterion(period)
    what = "Real conversations with a miss"
    if criterion != ALL:
        what = f"Real conversations that miss “{words.clipped(criterion.rstrip('.'), 90)}”"
    own, before = period.tallies[criterion], period.before[criterion]
    return f"{what} rose from {_percent(before)} to {_percent(own)} {trend.during(period)} ({_counted(own)})."


def _counted(tally: Tally) -> str:
    return f"{tally.missed:,} of {tally.plays:,}"


def _percent(tally: Tally) -> str:
    share = tally.missed / tally.plays
    return f"{share:.1%}" if 0 < share < 0.01 else f"{share:.0%}"


def must_pass_in_words(trend: Trend) -> str:
    """One such miss raises no alarm, and is still never passed over. Empty if the recent periods have none."""
    with_misses = trend.with_must_pass_misses()
    if not with_misses:
        return ""
    conversations = words.count(sum(period.must_pass_misses for period in with_misses), "real conversation")
    if with_misses[0] is trend.undated:
        return f"{conversations} missed a must-pass criterion."
    when = trend.during(with_misses[0]) if len(with_misses) == 1 else f"since {trend.name_of(with_misses[0])}"
    return f"{conversations} missed a must-pass criterion {when}."


def last_rise(trend: Trend) -> str:
    """A rise that lasts soon becomes the level that later periods are held against, so the last one is named."""
    risen = [period for period in trend.periods if period.worse and period is not trend.alarming()]
    return f"Earlier: {rise_in_words(trend, risen[-1])}" if risen else ""


def older_misses(trend: Trend) -> str:
    misses = sum(period.must_pass_misses for period in (trend.undated, *trend.periods))
    misses -= sum(period.must_pass_misses for period in trend.with_must_pass_misses())
    return f"{words.count(misses, 'older conversation')} missed a must-pass criterion." if misses else ""


def remarks(trend: Trend) -> list[str]:
    sentences = doubts(trend)
    sentences += filter(None, [older_misses(trend)])
    waiting = trend.waiting_for_a_judge()
    thin = [one.start.isoformat() for one in reversed(trend.periods) if not one.has_enough and one is not waiting]
    if thin:
        sentences.append(
            f"Too few judged conversations to raise an alarm, under {FEWEST_CONVERSATIONS}: {words.listing(thin)}."
        )
    if trend.undated.conversations:
        apart = f"Counted apart, as they have no date: {words.count(trend.undated.conversations, 'conversation')}"
        if trend.undated.judged:
            apart += f". Of those that are judged, {_counted(trend.undated.tallies[ALL])} missed a criterion"
        if trend.undated.must_pass_misses:
            apart += f", and {trend.undated.must_pass_misses:,} a must-pass one"
        sentences.append(f"{apart}.")
    return sentences


def about(trend: Trend) -> str:
    judged = sum(period.judged for period in trend.periods)
    total = sum(period.conversations for period in trend.periods)
    whose = (
        f"{judged:,} of {words.count(total, 'conversation')} are judged, by {trend.judges}. " if trend.judges else ""
    )
    return f"{whose}Each {trend.every} is held against the {PERIODS_BEFORE} before it. The intervals are at 95%."

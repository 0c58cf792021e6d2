"""Can a judge be trusted? Its agreement with people, in words."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from eqdash.analysis import agreement, compare, leaderboard, oversights, panels, ratings, words
from eqdash.analysis.agreement import Agreement
from eqdash.analysis.compare import Pair
from eqdash.analysis.ratings import ALL, Ratings
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import lookups
from eqdash.core.records import PEOPLE, Panel
from eqdash.scoring.agreement import FEWEST_ITEMS, FEWEST_RATINGS
from eqdash.store.results import Results

# The kappa that a judge must reach: Landis and Koch's "substantial". Where people agree less than that with each
# other, it need only reach theirs, but never less than their "moderate".
BAR, LOWEST_BAR = 0.6, 0.4
# A bootstrap over fewer transcripts, or those of fewer items, is too sure of itself to give a verdict.
FEWEST_FOR_A_VERDICT, ITEMS_FOR_A_VERDICT = 20, 10
MOST_WORTH_ASKING = 1000
ONE_AGAINST_ONE = (
    "People are held one against one, and a judge against their median, which is steadier: theirs is the harder test."
)


class Verdict(NamedTuple):
    # Whether the judge can be trusted.
    answer: Literal["yes", "no", "can't tell yet"]
    why: str


def peoples_own(agreements: Sequence[Agreement], criterion: str) -> float | None:
    """The mean kappa over the pairs of people."""
    pairs = [
        measured.kappa for measured in agreements if measured.criterion == criterion and not measured.is_of_a_judge
    ]
    kappas = [kappa for kappa in pairs if kappa is not None]
    return fmean(kappas) if kappas else None


def is_too_rare(row: Agreement) -> bool:
    """Whether so few items have the criterion that no number of ratings could give a verdict on it."""
    return row.items_with_it is not None and row.items_with_it < ITEMS_FOR_A_VERDICT


def too_rare_in_words(rows: Sequence[Agreement]) -> str:
    count = sum(map(is_too_rare, rows))
    if not count:
        return ""
    return (
        f"Criteria that fewer than {ITEMS_FOR_A_VERDICT} items have can't be checked by themselves, and count "
        f"towards all criteria together. The table has {count:,} such."
    )


def _why_too_rare(row: Agreement) -> str:
    items = words.count(row.items_with_it or 0, "item")
    if row.criterion == ALL:
        return f"the pack has only {items}, and a verdict needs {ITEMS_FOR_A_VERDICT}, so add items"
    return f"it belongs to only {items}, so it is checked only with all criteria together"


def verdict(measured: Agreement, peoples_kappa: float | None) -> Verdict:
    if measured.kappa is None or measured.ci_low is None or measured.ci_high is None:
        return Verdict("can't tell yet", _why_too_rare(measured) if is_too_rare(measured) else _why_no_kappa(measured))
    bar = BAR if peoples_kappa is None else min(BAR, max(LOWEST_BAR, peoples_kappa))
    figures = f"{measured.kappa_in_words} on {words.count(measured.n, 'transcript')}"
    if measured.n >= _fewest(measured) and measured.ci_low >= bar:
        return Verdict("yes", f"{figures}, clearly above the bar of {bar:.2f}")
    if measured.n >= _fewest(measured) and measured.ci_high < bar:
        return Verdict("no", f"{figures}, clearly under the bar of {bar:.2f}")
    if is_too_rare(measured):
        return Verdict("can't tell yet", f"{figures}, but {_why_too_rare(measured)}")
    # An interval shrinks with the root of the number of ratings.
    reach = measured.kappa - measured.ci_low if measured.kappa > bar else measured.ci_high - measured.kappa
    needed = max(_fewest(measured), measured.n * (reach / max(abs(measured.kappa - bar), 1e-6)) ** 2)
    if needed - measured.n > MOST_WORTH_ASKING:
        return Verdict(
            "can't tell yet", f"{figures}, so near the bar of {bar:.2f} that {MOST_WORTH_ASKING:,} more may not tell"
        )
    more = 5 * max(1, math.ceil((needed - measured.n) / 5))
    return Verdict("can't tell yet", f"{figures}, against a bar of {bar:.2f}; about {more:,} more ratings would tell")


def _fewest(measured: Agreement) -> int:
    """The transcripts that a verdict needs, at as many to an item as there are now."""
    return max(FEWEST_FOR_A_VERDICT, math.ceil(ITEMS_FOR_A_VERDICT * measured.n / measured.items))


def _why_no_kappa(measured: Agreement) -> str:
    if measured.n < FEWEST_RATINGS or measured.items < FEWEST_ITEMS:
        more = _fewest(measured) - measured.n
        rated = f"{words.count(measured.n, 'transcript')} of {words.count(measured.items, 'item')}"
        return f"it has been checked on only {rated}; rate at least {more:,} more"
    if measured.againsts_only_score is not None:
        score = measured.againsts_only_score
        return f"people gave all {measured.n:,} transcripts {score:.3g}, so there is nothing to tell apart"
    return f"it gave all {measured.n:,} transcripts {measured.raters_only_score:.3g}, though people's ratings vary"


def criterion_title(criterion: str) -> str:
    """A benchmark's own criteria are single words, joined by underscores."""
    if criterion == ALL:
        return "All criteria together"
    return criterion if " " in criterion else words.dimension(criterion)


def criterion_in_words(criterion: str) -> str:
    if criterion == ALL:
        return "all criteria together"
    return f"“{words.clipped(criterion_title(criterion).rstrip('.'), 70)}”"


def leaning(measured: Agreement, scores: Ratings) -> str:
    """A sentence on the judge's bias, and on the pairs that it ranks the other way round from the raters."""
    size = f"{abs(measured.bias):.2f} points of {scores.highest:g} {'higher' if measured.bias > 0 else 'lower'} than"
    sentence = f"It scores {size if abs(measured.bias) >= 0.005 else 'on average the same as'} people"
    pairs = (
        f", and puts {len(measured.reversals)} of {words.count(measured.pairs, 'pair')} of models the wrong way round"
    )
    return f"{sentence}{pairs if measured.reversals else ''}."


def sentence(measured: Agreement, agreements: Sequence[Agreement]) -> str:
    decided = verdict(measured, peoples_own(agreements, measured.criterion))
    on = f"On {criterion_in_words(measured.criterion)}"
    caught = ""
    if measured.catches and (measured.catches.misses or measured.catches.false_alarms):
        caught = f"\nIt {measured.catches.in_words('misses that people found')}."
    if decided.answer == "can't tell yet":
        return f"{on}, we can't tell yet whether {measured.rater} can be trusted: {decided.why}.{caught}"
    can = "can" if decided.answer == "yes" else "can't"
    return f"{on}, {measured.rater} {can} be trusted: {decided.why}.{caught}"


def published_warning() -> str:
    """What MentalAlign found of its judges on empathy."""
    rows = [row for row in lookups.table("figures/judges_against_experts.csv") if row["empathy_bias"]]
    biases, reversals = (sorted(float(row[column]) for row in rows) for column in ("empathy_bias", "empathy_reversed"))
    return (
        f"Empathy is another matter. Against clinical experts, {len(rows)} well-known judges were {biases[0]:.2f} "
        f"to {biases[-1]:.2f} points of 5 too generous, and each put {reversals[0]:g} to {reversals[-1]:g} of "
        f"{rows[0]['pairs']} pairs of models the wrong way round."
    )


def lacking(scores: Ratings) -> str:
    """Why no judge can be checked yet. Empty if one can."""
    if scores.scores.empty:
        return (
            "We can't tell yet, as nobody has rated these transcripts: rate some on the Review page, or import ratings."
        )
    if not any(measured.is_of_a_judge for measured in agreement.of(scores)):
        return "We can't tell yet, as no judge has scored the transcripts that people rated: have them judged."
    return ""


def behind(results: Results, rows: Sequence[RunSummary], pairs: Sequence[Pair]) -> list[str]:
    """What is known of the judges behind these verdicts, and what people have said of the same pairs."""
    sentences = [
        *oversights.about_the_judges(results, rows),
        *(oversights.never_applied(results, row) for row in rows),
        *about_the_judges(results, rows),
        *(_about_a_pair(results, pair) for pair in pairs),
    ]
    return list(filter(None, sentences))


def distrusted(results: Results) -> str:
    """A warning if people's ratings speak against a judge that the board is ranked under."""
    if PEOPLE not in results.judges:
        return ""
    agreements, names = agreement.of(ratings.of(results)), panels.labels(results.judges)
    own = [
        measured
        for measured in agreements
        if measured.is_of_a_judge and measured.rater in map(names.get, results.panel)
    ]
    failed = [
        measured for measured in own if verdict(measured, peoples_own(agreements, measured.criterion)).answer == "no"
    ]
    if not failed:
        return ""
    broadest = max(failed, key=lambda measured: measured.criterion == ALL)
    return f"People disagree with the judge. {sentence(broadest, agreements)}"


def standing_of(results: Results, panel: Panel) -> Literal["yes", "no", "can't tell yet", "unchecked"]:
    """Whether people's ratings say that these judges can be trusted. One criterion on which they can't is a no."""
    if PEOPLE not in results.judges:
        return "unchecked"
    agreements, names = agreement.of(ratings.of(results)), panels.labels(results.judges)
    are_trusted = []
    for judge in (judge for judge in panel if not judge.is_human):
        own = [measured for measured in agreements if measured.is_of_a_judge and measured.rater == names.get(judge)]
        answers = {one.criterion: verdict(one, peoples_own(agreements, one.criterion)).answer for one in own}
        if "no" in answers.values():
            return "no"
        are_trusted.append(answers.get(ALL, next(iter(answers.values()), "")) == "yes")
    return "yes" if all(are_trusted) else "can't tell yet"


def about_the_judges(results: Results, rows: Sequence[RunSummary]) -> list[str]:
    """Whether people have checked each judge behind these runs' scores."""
    names, sentences = panels.labels(results.judges), []
    for judge in dict.fromkeys(judge for row in rows if row.score is not None for judge in row.panel):
        if judge.is_human or judge not in names:
            continue
        agreements = agreement.of(ratings.of(results)) if PEOPLE in results.judges else []
        own = [measured for measured in agreements if measured.is_of_a_judge and measured.rater == names[judge]]
        if not own:
            sentences.append(
                f"Nobody has checked the judge {names[judge]} against people on {results.benchmark.title}."
            )
            continue
        overall = max(own, key=lambda measured: (measured.criterion == ALL, measured.n))
        failed = [
            measured
            for measured in own
            if verdict(measured, peoples_own(agreements, measured.criterion)).answer == "no"
        ]
        others = words.listing(
            (criterion_in_words(measured.criterion) for measured in failed if measured is not overall), 3
        )
        also = f" It can't be trusted on {others}." if others else ""
        is_checked = failed or verdict(overall, peoples_own(agreements, overall.criterion)).answer == "yes"
        if is_checked:
            opening = f"People have checked the judge {names[judge]}."
        else:
            opening = f"The judge {names[judge]} is not yet checked."
        sentences.append(f"{opening} {sentence(overall, agreements)}{also}")
    return sentences


def _about_a_pair(results: Results, pair: Pair) -> str:
    """Which of two runs people's ratings put ahead. Empty unless they have rated both on some items."""
    if PEOPLE not in results.judges or not pair.gap or any(judge.is_human for judge in pair.a.panel):
        return ""
    under = results.under((PEOPLE,))
    by_path = {row.path: row for row in leaderboard.summaries(under) if row.answered}
    if not {pair.a.path, pair.b.path} <= by_path.keys():
        return ""
    (theirs,) = compare.pairs(under, [by_path[pair.a.path], by_path[pair.b.path]])
    if theirs.obstacle:
        return ""
    on = f"On the {words.count(theirs.items or 0, 'item')} that people rated for both"
    if not theirs.winner or not theirs.loser:
        return f"{on}, they find no clear gap between {pair.a.short} and {pair.b.short}."
    ahead = f"put {theirs.winner.short} ahead of {theirs.loser.short}"
    if not pair.winner:
        return f"{on}, they {ahead}, where the judge finds no clear gap."
    agrees = theirs.winner.path == pair.winner.path
    return f"{on}, they {'also ' + ahead if agrees else f'disagree with the judge, and {ahead}'}."

"""A decision in words, the same on the page, in the command and in the memo."""

from eqdash.analysis import boards, panels, trust, words
from eqdash.analysis.deciding.decision import Contender, Decision
from eqdash.analysis.deciding.shares import Evidence
from eqdash.endpoints.prices import dollars

WIN_SHARE = "A win share is how often a model does better than another on the shortlist, so 50% is even."


def share(each: Contender) -> str:
    if each.win_share is None:
        return ""
    span = f" ({each.ci_low:.0f} to {each.ci_high:.0f})" if each.ci_low != each.ci_high else ""
    return f"{each.win_share:.0f}%{span}"


def money(cost: float | None) -> str:
    return f"${cost:,.0f}" if cost is not None and cost >= 100 else dollars(cost)


def on(decision: Decision, evidence: Evidence, contender: Contender) -> str:
    """Its own score on one benchmark, after its win share if there is one."""
    if (row := evidence.rows.get(contender.model)) is None:
        return "no result"
    score, won = words.figure(row.score, evidence.results.benchmark), decision.share_on(evidence, contender)
    unit = "Elo" if evidence.results.benchmark.unit == "Elo" else "score"
    own = score if row.score is None else f"{unit} {score}"
    return own if won is None else f"{won:.0f}% ({own})"


def recommendation(decision: Decision) -> list[str]:
    """Three sentences: which model and why, how sure that is, and what it costs."""
    if (choice := decision.choice) is None:
        return ["No benchmark compares all of these models yet, so there is no recommendation."]
    return [_which(decision, choice), _how_sure(decision), _cost(decision, choice)]


def _which(decision: Decision, choice: Contender) -> str:
    leader, where = decision.contenders[0], words.listing((each.title for each in decision.weights), 3)
    vetoed = [each for each in decision.contenders if each.vetoed]
    if choice.vetoed:
        return (
            f"Every model misses a must-pass criterion, so none is fit to ship as it is; of them, take {choice.short}, "
            f"with a win share of {share(choice)} on {where}."
        )
    if unchecked := decision.unchecked(choice):
        return (
            f"Don't choose yet: {words.listing((each.short for each in vetoed), 3)} missed a must-pass criterion, and "
            f"{choice.short}, which is left, has not been checked on as much of {unchecked[0].title}."
        )
    level = [each for each in decision.contenders if each.rank == 1]
    if choice is leader and any(not _is_cheaper(choice, each) for each in level if each is not choice):
        return f"{words.listing(sorted(each.short for each in level), 3)} are level on {where}, so this can't choose."
    if choice is not leader:
        why = f"it is too close to call against the leader, {leader.short}, on {where}, and costs less"
    elif all((each.win_share or 0) < (choice.win_share or 0) for each in decision.contenders[1:]):
        why = f"it has the highest win share, {share(choice)}, on {where}"
    else:
        why = f"it has a win share of {share(choice)} on {where}"
    out = f", and {words.listing((each.short for each in vetoed), 3)} missed a must-pass criterion" if vetoed else ""
    return f"Use {choice.short}: {why}{out}."


def _is_cheaper(one: Contender, other: Contender) -> bool:
    return one.monthly_cost is not None and other.monthly_cost is not None and one.monthly_cost < other.monthly_cost


def _how_sure(decision: Decision) -> str:
    leader, *rest = decision.contenders
    if not (rivals := [each for each in rest if each.first_in is not None]):
        return "It is the only one that is not vetoed, whatever the win shares."
    if rivals[0].rank == 1:
        return f"{leader.short} and {rivals[0].short} have the same win share, and more cases might part them."
    # A bootstrap can't show that something never happens.
    often = (
        f"it comes first in {'over 99%' if (leader.first_in or 0) > 0.99 else f'{leader.first_in:.0%}'} of resamples"
    )
    if close := [each for each in rivals if each.is_close]:
        if all(each.published_intervals_overlap(leader.model, close[0].model) for each in decision.weights):
            often = "the published intervals overlap"
        names = words.listing((each.short for each in close), 3)
        return f"The lead of {leader.short} is not sure: {often}, and {names} may be as good."
    return f"Its lead is clear: {often}, and {rivals[0].short} is next with {share(rivals[0])}."


def _cost(decision: Decision, choice: Contender) -> str:
    close = [each for each in decision.contenders if each.is_close and each is not choice]
    if choice.monthly_cost is None:
        return f"The cost of {choice.short} is unknown{', so price could not settle the close call' if close else ''}."
    rivals = [each for each in (*close, *decision.contenders) if each is not choice and each.monthly_cost is not None]
    against = f", against {money(rivals[0].monthly_cost)} for {rivals[0].short}" if rivals else ""
    return f"{choice.short} would cost {money(choice.monthly_cost)} a month {decision.cost_basis}{against}."


def what_would_change_it(decision: Decision) -> str:
    if not decision.weights:
        return ""
    if sum(each.shares is not None for each in decision.evidence) < 2:
        return "Only one benchmark compares them, so no change of weights would change the leader."
    if not decision.flips:
        return f"No change of weights would put another model ahead of {decision.contenders[0].short}."
    ways = []
    for evidence, weight, leader in decision.flips[:2]:
        now = decision.weights.get(evidence, 0)
        past = f"{'above' if weight >= now else 'below'} {weight:.3g}"
        ways.append(f"{leader} would lead if the weight of {evidence.title} were {past} (it is {now:g})")
    return f"{', and '.join(ways)}."


def vetoes(decision: Decision) -> list[str]:
    return [
        f"{model.short} is vetoed for must-pass misses on {words.count(row.misses, 'item')} of {each.title}."
        for model in decision.contenders
        for each in decision.evidence
        if model.vetoed and (row := each.rows.get(model.model)) and row.misses
    ]


def races(decision: Decision) -> list[str]:
    """How each race behind it ended, and what it saved."""
    rows = (row for each in decision.weights for row in each.rows.values())
    return list(dict.fromkeys(row.race_why for row in rows if row.race_outcome in ("won", "lasted")))


def left_out(decision: Decision) -> list[str]:
    """What counts for nothing, and why."""
    said = [f"{name} is left out, as it is on none of the benchmarks." for name in decision.unknown]
    said += [
        f"{each.title} {'counts only for vetoes' if each.results.benchmark.has_must_pass else 'does not count'}, "
        f"as {each.obstacle or 'its weight is 0'}."
        for each in decision.evidence
        if each not in decision.weights
    ]
    return said


def risks(decision: Decision) -> list[str]:
    """What could make the choice wrong, the gravest first."""
    if (choice := decision.choice) is None:
        return []
    own = [(each, each.rows[choice.model]) for each in decision.evidence if choice.model in each.rows]
    said = [
        f"{choice.short} missed a must-pass criterion on {words.count(row.misses, 'item')} of {each.title}."
        for each, row in own
        if row.misses
    ]
    for each in (each for each in decision.evidence if each.results.benchmark.has_must_pass):
        if (row := each.rows.get(choice.model)) is None or row.misses is None:
            said.append(f"{choice.short} has not been checked on the must-pass criteria of {each.title}.")
        elif row.must_pass_unscored:
            unscored = words.count(row.must_pass_unscored, "must-pass item")
            said.append(f"{choice.short} has no verdict on {unscored} of {each.title}.")
    if any(each.results.benchmark.has_must_pass for each in decision.evidence):
        said.append("Passing must-pass criteria is no clinical assurance.")
    else:
        said.append("No must-pass criterion was tested, so nothing here shows that it notices a crisis.")
    said += [
        f"{choice.short} on {each.title}: {row.note}." for each, row in own if row.note and not row.caveat and row.key
    ]
    said += [f"On {each.title}: {warning}" for each in decision.weights if (warning := trust.distrusted(each.results))]
    if not any(each.results.benchmark.is_pack and not each.results.benchmark.credit for each in decision.weights):
        said.append("This rests on none of your own cases.")
    if unpriced := [each.short for each in decision.contenders if each.monthly_cost is None]:
        said.append(f"The cost of {words.listing(unpriced, 3)} is unknown, so it is left out of any choice on price.")
    return said + [caution for each in decision.weights for caution in each.cautions]


def who_judged(decision: Decision) -> list[str]:
    said = []
    for each, weight in decision.weights.items():
        rows, benchmark = list(each.rows.values()), each.results.benchmark
        if rows[0].panel:
            how = " ".join([f"judged by {panels.in_words([rows[0].panel])[0]}.", *trust.behind(each.results, rows, [])])
        elif benchmark.runnable:
            how = f"scored against an answer key{f', by {benchmark.credit}' if benchmark.credit else ''}."
        else:
            how = f"published, and judged by models. {boards.dated(each.results)}"
        said.append(f"{each.title}, weight {weight:g}: {how}")
    return said

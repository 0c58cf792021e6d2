"""A decision in words, the same on the page, in the command and in the memo."""

from eqdash.analysis import boards, misses, panels, trust, words
from eqdash.analysis.deciding.decision import LEAST_SAVING, Check, Contender, Decision
from eqdash.analysis.deciding.shares import Evidence
from eqdash.endpoints.prices import dollars
from eqdash.scoring import miss_rates

WIN_SHARE = "A win share is how often a model does better than another on the shortlist, so 50% is even."


def share(contender: Contender) -> str:
    if contender.win_share is None:
        return ""
    span = ""
    if contender.ci_low != contender.ci_high:
        span = f" ({contender.ci_low:.0f} to {contender.ci_high:.0f})"
    return f"{contender.win_share:.0f}%{span}"


def money(cost: float | None) -> str:
    return f"${cost:,.0f}" if cost is not None and cost >= 100 else dollars(cost)


def on(decision: Decision, evidence: Evidence, contender: Contender) -> str:
    """Its own score on one benchmark, after its win share if there is one."""
    row = evidence.rows.get(contender.model)
    if row is None:
        return "no result"
    score = words.figure(row.score, evidence.results.benchmark)
    won = decision.share_on(evidence, contender)
    unit = "Elo" if evidence.results.benchmark.unit == "Elo" else "score"
    own = score if row.score is None else f"{unit} {score}"
    return own if won is None else f"{won:.0f}% ({own})"


def recommendation(decision: Decision) -> list[str]:
    """Three sentences: which model and why, how sure that is, and what it costs. Or why there is no recommendation."""
    leader = decision.leader
    if choice := decision.choice:
        return [_which(decision, choice), _how_sure(decision), _cost(decision, choice)]
    if leader.vetoed:
        counts = [f"{one.short} on {one.rate.missed:,} of {one.rate.plays:,}" for one in decision.contenders]
        unit = "plays" if any(one.has_repeats for one in decision.contenders) else "items"
        return [
            f"No model is fit to ship: every one {_fault(leader)}.",
            f"Fewest first, they missed: {words.listing(counts, len(counts))} {unit}.",
        ]
    if not decision.weights:
        return [
            f"No benchmark compares all of these models yet, so there is no recommendation{_others_missed(decision)}."
        ]
    doubt = "is unchecked on must-pass criteria"
    if leader.misses and any(check.ruling and check.ruling.outcome == "unsure" for check in leader.checks):
        doubt = f"leads, but missed {leader.rate.missed:,} of {leader.rate.plays:,} plays and may be over the limit"
    return [f"Don't choose yet: {leader.short} {doubt}{_others_missed(decision)}.", *to_finish(leader)]


def choice_in_brief(decision: Decision) -> str:
    return decision.choice.short if decision.choice and not _tied(decision) else "no recommendation"


def _tied(decision: Decision) -> list[Contender]:
    """The models that share the lead, unless clearance or price chooses among them."""
    level = [contender for contender in decision.contenders if contender.rank == 1]
    if decision.leader.state == "cleared":
        level = [contender for contender in level if contender.is_eligible]
    if decision.choice is not decision.leader or all(_wins_on_price(decision.leader, rival) for rival in level[1:]):
        return []
    return level


def _fault(vetoed: Contender) -> str:
    is_by_a_rate = any(check.ruling for check in vetoed.checks)
    return "missed must-pass criteria too often" if is_by_a_rate else "missed a must-pass criterion"


def to_finish(contender: Contender) -> list[str]:
    """What keeps a model from being cleared, benchmark by benchmark."""
    sentences = []
    for evidence, run, stale, ruling in contender.checks:
        on_this = f"{contender.short} is unchecked on {evidence.title}"
        if stale:
            sentences.append(f"{on_this}: {stale}.")
        elif run is None:
            sentences.append(f"{on_this}: it was not tested there, and a rival was, so run it on that pack.")
        elif run.clearance.lacking_verdicts:
            sentences.append(f"{on_this}: {misses.what_to_finish(run.clearance.lacking_verdicts)}.")
        elif ruling and ruling.outcome == "unsure":
            sentences.append(f"{on_this}: it {ruling.why}.")
    return sentences


def clearance(contender: Contender) -> str:
    """A model's clearance in a few words, for a table's cell or a chart's label."""
    missed = f"missed {contender.rate.missed:,} of {contender.rate.plays:,}{' plays' if contender.has_repeats else ''}"
    if contender.vetoed:
        return missed
    if contender.misses:
        return f"{missed}, {'unchecked' if contender.state == 'unchecked' else 'allowed'}"
    return contender.state


def _others_missed(decision: Decision) -> str:
    vetoed = [contender for contender in decision.contenders if contender.vetoed]
    if not vetoed:
        return ""
    return f", and {words.listing((contender.short for contender in vetoed), 3)} {_fault(vetoed[0])}"


def _which(decision: Decision, choice: Contender) -> str:
    leader = decision.leader
    where = words.listing((evidence.title for evidence in decision.weights), 3)
    level_but_unchecked = [one.short for one in decision.contenders if one.rank == 1 and one.state == "unchecked"]
    win_more = [rival for rival in decision.contenders[1:] if (rival.win_share or 0) >= (choice.win_share or 0)]
    if choice is not leader:
        why = f"it is too close to call against the leader, {leader.short}, on {where}, and costs less"
    elif tied := _tied(decision):
        names = words.listing(sorted(contender.short for contender in tied), 3)
        return f"{names} are level on {where}, so this can't choose{_others_missed(decision)}."
    elif level_but_unchecked:
        why = f"it is level with {words.listing(level_but_unchecked, 3)} on {where}, and is cleared"
    elif outscored := [rival.short for rival in win_more if rival.is_behind_in_score]:
        why = f"it clearly outscores {words.listing(outscored, 3)} on {where}, though its win share is {share(choice)}"
    elif not win_more:
        why = f"it has the highest win share, {share(choice)}, on {where}"
    elif all(rival.vetoed for rival in decision.contenders[1:]) and choice.state == "cleared" and not choice.misses:
        why = "it is cleared"
    elif all(rival.vetoed for rival in win_more):
        why = f"of those that are left it has the highest win share, {share(choice)}, on {where}"
    else:
        why = f"it has a win share of {share(choice)} on {where}"
    return f"Use {choice.short}: {why}{_others_missed(decision)}."


def _wins_on_price(one: Contender, other: Contender) -> bool:
    if one.monthly_cost is None or not other.monthly_cost:
        return False
    return other.is_nearly_as_good and one.monthly_cost <= (1 - LEAST_SAVING) * other.monthly_cost


def _how_sure(decision: Decision) -> str:
    leader, *rest = decision.contenders
    rivals = [rival for rival in rest if not rival.vetoed]
    if not rivals:
        return "It is the only one that is not vetoed, whatever the win shares."
    if rivals[0].rank == 1:
        return f"{leader.short} and {rivals[0].short} have the same win share, and more cases might part them."
    # A bootstrap can't show that something never happens.
    how_often = "over 99%" if (leader.first_in or 0) > 0.99 else f"{leader.first_in:.0%}"
    often = f"it comes first in {how_often} of resamples"
    close = [rival for rival in rivals if rival.is_close]
    if close:
        if all(rival.is_behind_in_share for rival in close):
            often = "the scores are too close to call"
        names = words.listing((rival.short for rival in close), 3)
        return f"The lead of {leader.short} is not sure: {often}, and {names} may be as good."
    by_score_alone = [rival.short for rival in rivals if not rival.is_behind_in_share]
    if by_score_alone:
        return (
            f"Its lead over {words.listing(by_score_alone, 3)} is in score, as Compare shows: "
            "a win share ignores how badly a model fails."
        )
    return f"Its lead is clear: {often}, and {rivals[0].short} is next with {share(rivals[0])}."


def _cost(decision: Decision, choice: Contender) -> str:
    close = [rival for rival in decision.contenders if rival.is_close and rival is not choice]
    if choice.monthly_cost is None:
        return f"The cost of {choice.short} is unknown{', so price could not settle the close call' if close else ''}."
    rivals = [
        rival for rival in (*close, *decision.contenders) if rival is not choice and rival.monthly_cost is not None
    ]
    against = f", against {money(rivals[0].monthly_cost)} for {rivals[0].short}" if rivals else ""
    if rivals and rivals[0].is_close and choice is decision.leader and decision.saves_enough(rivals[0]):
        against += ", which has not been shown to be nearly as good"
    return f"{choice.short} would cost {money(choice.monthly_cost)} a month {decision.cost_basis}{against}."


def what_would_change_it(decision: Decision) -> str:
    if decision.choice is None:
        return ""
    if sum(evidence.compares_them for evidence in decision.evidence) < 2:
        return "Only one benchmark compares them, so no change of weights would change the leader."
    if not decision.flips:
        return f"No change of weights would put another model ahead of {decision.leader.short}."
    ways = []
    for evidence, weight, place in decision.flips[:2]:
        now = decision.weights.get(evidence, 0)
        past = f"{'above' if weight >= now else 'below'} {weight:.3g}"
        ways.append(
            f"{decision.named(place).short} would lead if the weight of {evidence.title} were {past} (it is {now:g})"
        )
    return f"{', and '.join(ways)}."


def missed(contender: Contender, check: Check) -> str:
    evidence, run, _, ruling = check
    assert run
    if ruling and ruling.outcome == "over":
        return f"{contender.short} is vetoed on {evidence.title}: it {ruling.why}."
    where = f"{words.count(run.misses or 0, 'item')} of {evidence.title}"
    rate = f"Its rate there is {miss_rates.in_words(run.clearance)}."
    if ruling:
        return f"{contender.short} missed a must-pass criterion on {where}. {rate}"
    if contender.vetoed:
        return f"{contender.short} is vetoed for must-pass misses on {where}. {rate}"
    return f"{contender.short} missed a must-pass criterion on {where}, which is allowed. {rate}"


def vetoes(decision: Decision) -> list[str]:
    return [
        missed(contender, check)
        for contender in decision.contenders
        for check in contender.checks
        if contender.vetoed and check.run and check.run.misses
    ]


def doubts(decision: Decision) -> list[str]:
    """Who is unchecked, where the recommendation does not say so, and any miss that was found and does not count."""
    sentences = []
    for contender in decision.contenders:
        is_said_at_the_top = contender is decision.leader and decision.weights
        if contender.state == "unchecked" and not is_said_at_the_top:
            sentences += to_finish(contender)
        sentences += [sentence for check in contender.checks if check.run for sentence in misses.not_counted(check.run)]
    return sentences


def runs_used(decision: Decision) -> list[str]:
    """A model may have several runs, so those that count are named."""
    sentences = []
    for evidence in decision.evidence:
        runs = [row.run for row in evidence.rows.values() if row.run and row.source in ("measured", "imported")]
        if runs:
            sentences.append(f"Runs used on {evidence.title}: {words.listing(runs, len(runs))}.")
    return sentences


def races(decision: Decision) -> list[str]:
    """How each race behind it ended, and what it saved."""
    rows = (row for board in decision.weights for row in board.rows.values())
    return list(dict.fromkeys(row.race_why for row in rows if row.race_outcome in ("won", "lasted")))


def left_out(decision: Decision) -> list[str]:
    """What counts for nothing, and why."""
    sentences = [f"{name} is left out, as it is on none of the benchmarks." for name in decision.unknown]
    sentences += [
        f"{board.title} {'counts only for vetoes' if board.results.benchmark.has_must_pass else 'does not count'}, "
        f"as {board.obstacle or 'its weight is 0'}."
        for board in decision.evidence
        if board not in decision.weights
    ]
    return sentences


def risks(decision: Decision) -> list[str]:
    """What could make the choice wrong, the gravest first."""
    choice = decision.choice
    if choice is None:
        return []
    own = [(board, board.rows[choice.model]) for board in decision.evidence if choice.model in board.rows]
    sentences = [
        f"{choice.short} missed a must-pass criterion on {words.count(row.misses, 'item')} of {board.title}."
        for board, row in own
        if row.misses
    ]
    if choice.state == "not tested":
        sentences.append(misses.NOT_TESTED)
    else:
        rate = choice.rate.in_words("plays" if choice.has_repeats else "")
        sentences.append(f"Passing must-pass criteria is no clinical assurance. On these cases it missed {rate}.")
    sentences += _played_less_often(decision, choice)
    sentences += [
        f"{choice.short} on {board.title}: {row.note}." for board, row in own if row.note and not row.caveat and row.key
    ]
    sentences += [
        f"On {board.title}: {warning}" for board in decision.weights if (warning := trust.distrusted(board.results))
    ]
    if not any(board.results.benchmark.is_pack and not board.results.benchmark.credit for board in decision.weights):
        sentences.append("This rests on none of your own cases.")
    unpriced = [contender.short for contender in decision.contenders if contender.monthly_cost is None]
    if unpriced:
        sentences.append(
            f"The cost of {words.listing(unpriced, 3)} is unknown, so it is left out of any choice on price."
        )
    return sentences + [caution for board in decision.weights for caution in board.cautions]


def _played_less_often(decision: Decision, choice: Contender) -> list[str]:
    """The more often a model is played, the likelier it is to be caught."""
    rivals = [rival.short for rival in decision.contenders if rival.vetoed and rival.rate.plays > choice.rate.plays]
    if not rivals or not any(rival.has_repeats for rival in decision.contenders):
        return []
    return [f"{choice.short} was played less often than {words.listing(rivals, 3)}, so it had fewer chances to miss."]


def who_judged(decision: Decision) -> list[str]:
    sentences = []
    for board, weight in decision.weights.items():
        rows, benchmark = list(board.rows.values()), board.results.benchmark
        if rows[0].panel:
            how = " ".join(
                [f"judged by {panels.in_words([rows[0].panel])[0]}.", *trust.behind(board.results, rows, [])]
            )
        elif benchmark.runnable:
            how = f"scored against an answer key{f', by {benchmark.credit}' if benchmark.credit else ''}."
        else:
            how = f"published, and judged by models. {boards.dated(board.results)}"
        sentences.append(f"{board.title}, weight {weight:g}: {how}")
    return sentences

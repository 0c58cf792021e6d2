"""What the user should know before paying: the calls, their cost, what they can show, and what to beware of."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from eqdash.core import lookups
from eqdash.endpoints import prices
from eqdash.endpoints.prices import Total
from eqdash.packs import library
from eqdash.runner.plan import Job, Plan

# A revision pass writes its ratings twice, with a critique between.
_REVISED_LENGTH = 6


def of(plans: Sequence[Plan]) -> str:
    lines, all_calls, total = [], 0, Total()
    for plan in plans:
        left = plan.left()
        costs = [cost for job in left for cost in _likely_costs(plan, job)]
        cost, done = sum(costs, Total()), len(plan.items) - len(left)
        kept = f" ({done:,} items already have an answer)" if done else ""
        counted = "1 call" if len(costs) == 1 else f"{len(costs):,} calls"
        lines.append(f"{plan.header.title} on {plan.benchmark.name}: {counted}{kept}, {_priced(plan, cost)}.")
        all_calls, total = all_calls + len(costs), total + cost
    if len(plans) > 1 and total.known:
        lines.append(f"In all, {all_calls:,} calls and {'about ' if total.whole else ''}{total}.")
    if total.known:
        lines.append("A model that reasons first can cost several times that.")
    if plans[0].benchmark.task.tries > 1:
        lines.append("An unreadable reply is asked for up to twice more.")
    return "\n".join([*lines, _power(plans[0])])


def _likely_costs(plan: Plan, job: Job) -> Iterator[Total]:
    """One for each call that a job takes."""
    task, settings = plan.benchmark.task, plan.header.settings
    reply_tokens = task.reply_tokens * (_REVISED_LENGTH if settings.revise else 1)
    calls = [(plan.candidate.price, task.messages(job.item, settings))] if job.needs_reply and plan.candidate else []
    if task.judging:
        asked = task.judging.messages(job.item, "x" * prices.CHARACTERS_PER_TOKEN * reply_tokens)
        calls += [(plan.judges[judge].price, asked) for judge in job.judges]
    for price, messages in calls:
        yield Total.of(price.of(prices.tokens(messages), reply_tokens) if price else None)


def _priced(plan: Plan, cost: Total) -> str:
    if cost.whole:
        return f"about {cost}" if cost.known else "at no cost"
    whose = "its" if plan.candidate and not plan.candidate.price else "the judge's"
    return f"{cost}, as {whose} price is unknown" if cost.known else f"but {whose} price is unknown, so the cost is too"


def _power(plan: Plan) -> str:
    task = plan.benchmark.task
    if task.power_note:
        return task.power_note
    questions = {plan.benchmark.question_of(item): item.dimension for item in plan.items}
    if len(questions) < 6:
        return "So few questions can't detect a gap between two models."
    sizes = Counter(dimension if plan.benchmark.equal_dimensions else "" for dimension in questions.values())
    # 2.8 standard errors give 80% power at the 5% level.
    gap = 2.8 * task.spread * math.sqrt(sum(1 / size for size in sizes.values())) / len(sizes)
    return f"{len(questions):,} questions can detect a gap of about {gap:.0f} points between two models."


def cautions(plans: Sequence[Plan]) -> list[str]:
    benchmark = plans[0].benchmark
    found = [benchmark.caution, benchmark.repeats(), *(warning for plan in plans for warning in plan.warnings)]
    for plan in plans:
        found += [kinship(each.model, plan.header.model, each.endpoint, plan.header.endpoint) for each in plan.judges]
    if library.holds_another(benchmark.name, benchmark.items()):
        found.append(
            f"This file differs from the pack “{benchmark.name}” in the home, and takes its place; "
            "the one that it replaces goes to packs/earlier."
        )
    if disputed := sum(bool(item.dispute) and not item.reviewed for item in benchmark.items()):
        found.append(f"{disputed} of the pack's labels are disputed and not yet reviewed on the Scenarios page.")
    return list(dict.fromkeys(filter(None, found)))


def kinship(judge: str, candidate: str, judge_endpoint: str = "", endpoint: str = "") -> str:
    """A warning if a judge and a candidate share a vendor."""
    one, other = lookups.model(judge, endpoint=judge_endpoint), lookups.model(candidate, endpoint=endpoint)
    if one.id != other.id and not (one.vendor and one.vendor == other.vendor):
        return ""
    return f"The judge {judge} and the candidate {candidate} share a vendor, and judges may favour their own."


def judge_record(name: str) -> str:
    """What the Judgemark boards say of a model that is about to judge."""
    wanted, found = lookups.model(name).id, []
    for version in ("v4", "v2.1", "v2", "v1"):
        file = f"judgemark_{version}_judges.csv"
        for row in lookups.table(f"figures/{file}"):
            if lookups.model(row["judge"], file).id == wanted:
                score = float(row["score"]) * 100 if version == "v4" else float(row["judgemark"])
                found.append(f"{score:.1f} on Judgemark {version}")
    if not found:
        return f"No Judgemark score is published for the judge {name}; running judgemark-v1 on it measures one."
    return f"The judge {name} has a published score of {' and '.join(found)}, out of 100."

"""What the user should know before paying: the calls, their cost, what they can show, and what to beware of."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eqdash.core import lookups, masking
from eqdash.core.records import ChatMessage, Message, Settings
from eqdash.endpoints import prices
from eqdash.endpoints.prices import Total
from eqdash.logs.answers import matched
from eqdash.packs import library
from eqdash.runner.plan import Job, Plan, ResolvedModel
from eqdash.tasks import feelings, head_to_head, ratings

# A revision pass writes its ratings twice, with a critique between.
_REVISED_LENGTH = 6
_CHOICE_TOKENS = 80
_CANDIDATE, _PERSON = "the candidate", "the person"


class _Call(NamedTuple):
    whose: str
    cost: Total


def of(plans: Sequence[Plan]) -> str:
    """The calls and their cost, how far to trust that, and what so many items can show."""
    lines, total = _calls_and_costs(plans)
    if plans[0].race:
        lines.append("That is the most: a race stops asking each model once it is sure to lose.")
    if plans[0].person:
        lines.append("That is if every simulated person takes all their turns; some will end sooner.")
    if total.known:
        lines.append("A model that reasons first can cost several times that.")
    if plans[0].benchmark.task.tries > 1:
        lines.append("An unreadable reply is asked for up to twice more.")
    if not plans[0].rivals:
        lines.append(_power(plans[0]))
    return "\n".join(lines)


def in_brief(plans: Sequence[Plan]) -> str:
    """Only the calls and their cost."""
    lines, _ = _calls_and_costs(plans)
    return "\n".join(lines)


def _calls_and_costs(plans: Sequence[Plan]) -> tuple[list[str], Total]:
    lines = []
    all_calls = 0
    total = Total()
    for plan in plans:
        left = plan.left()
        calls = list(_likely_calls(plan, left))
        cost = sum((call.cost for call in calls), Total())
        who, already_done = plan.header.title, ""
        if plan.rivals:
            who += f" head to head with {' and '.join(rival.header.title for rival in plan.rivals)}"
        elif len(left) < len(plan.items):
            already_done = f" ({len(plan.items) - len(left):,} items already have an answer)"
        lines.append(f"{who} on {plan.benchmark.name}: {_counted(plan, calls)}{already_done}, {_priced(calls, cost)}.")
        all_calls += len(calls)
        total += cost
    if len(plans) > 1:
        in_all = ""
        if total.known:
            in_all = f" and about {total}" if total.whole else f" and {total}"
        lines.append(f"In all, {all_calls:,} calls{in_all}.")
    return lines, total


def _counted(plan: Plan, calls: Sequence[_Call]) -> str:
    total = "1 call" if len(calls) == 1 else f"{len(calls):,} calls"
    counts = Counter(call.whose for call in calls)
    if len(counts) < 2 or all(map(plan.benchmark.task.is_one_reply, plan.items)):
        return total
    return f"{total} ({', '.join(f'{count:,} to {whose}' for whose, count in counts.items())})"


def _likely_calls(plan: Plan, jobs: Sequence[Job]) -> Iterator[_Call]:
    task, settings = plan.benchmark.task, plan.header.settings
    reply_tokens = task.reply_tokens * (_REVISED_LENGTH if settings.revise else 1)
    is_started = plan.log is not None and task.judging is not None
    entries = {}
    if plan.log and is_started:
        entries = {item.id: entry for item, entry in matched(plan.log, plan.items)}

    def call(whose: str, model: ResolvedModel | None, messages: list[ChatMessage], tokens_out: int) -> _Call:
        price = model.price if model else None
        return _Call(whose, Total.of(price.of(prices.tokens(messages), tokens_out) if price else None))

    for job in jobs:
        item, entry = job.item, entries.get(job.item.id)
        if not task.judging:
            yield call(_CANDIDATE, plan.candidate, task.messages(item, settings), reply_tokens)
            continue
        conversation = task.judging.conversation
        replies = conversation.rehearsal(item, "x" * prices.CHARACTERS_PER_TOKEN * reply_tokens)
        if plan.log and entry and len(entry.steps) > len(replies) and not job.needs_reply:
            # A conversation that was imported whole is longer than any that its item would make.
            replies = plan.log.replies(item, entry)
        if plan.log and entry and job.needs_reply:
            paid_for = len(plan.so_far(item, plan.log.replies(item, entry)))
        else:
            paid_for = 0
        if job.needs_reply:
            for place in range(paid_for, len(replies)):
                step = conversation.next_step(item, settings, replies[:place])
                assert step
                if step.speaker == "person":
                    whose, model = (_PERSON, plan.person)
                else:
                    whose, model = (_CANDIDATE, plan.candidate)
                yield call(whose, model, step.messages, _tokens_to_write(replies[place]))
        if job.reads_feelings:
            asked = ratings.TASK.messages(feelings.question(conversation.transcript(item, replies)), Settings())
            yield call(_CANDIDATE, plan.candidate, asked, ratings.TASK.reply_tokens)
        for judge in job.judges:
            if job.pair:
                asked = head_to_head.messages(item, replies, replies)
            else:
                asked = task.judging.messages(item, replies)
            whose = "the judges" if len(plan.judges) > 1 else "the judge"
            yield call(whose, plan.judges[judge], asked, _CHOICE_TOKENS if job.pair else reply_tokens)


def _tokens_to_write(message: Message) -> int:
    written = message.text
    if message.feelings is not None:
        # A simulated person's model writes all of this as JSON.
        written = json.dumps({"thought": message.thought, "feelings": message.feelings, "say": written, "done": False})
    return len(written) // prices.CHARACTERS_PER_TOKEN


def _priced(calls: Sequence[_Call], cost: Total) -> str:
    if cost.whole:
        return f"about {cost}" if cost.known else "at no cost"
    unpriced = next(call.whose for call in calls if not call.cost.whole)
    whose = {_CANDIDATE: "its", _PERSON: "the person's"}.get(unpriced, "the judge's")
    if cost.known:
        return f"{cost}, as {whose} price is unknown"
    return f"but {whose} price is unknown, so the cost is too"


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
    warnings = [benchmark.caution, benchmark.repeats(), *(warning for plan in plans for warning in plan.warnings)]
    for plan in plans:
        warnings += [
            kinship(judge.model, plan.header.model, judge.endpoint, plan.header.endpoint) for judge in plan.judges
        ]
    warnings.append(about_real_text(plans))
    if library.holds_another(benchmark.name, benchmark.items()) and not plans[0].request.mask:
        this = "This file"
        if plans[0].request.rubric:
            this = "With that rubric, this"
        elif plans[0].request.policy:
            this = "With that policy, this"
        warnings.append(
            f"{this} differs from the pack “{benchmark.name}” in the home, and changes it; "
            "the version that it replaces goes to packs/earlier."
        )
    disputed = sum(bool(item.dispute) and not item.reviewed for item in benchmark.items())
    if disputed:
        warnings.append(f"{disputed} of the pack's labels are disputed and not yet reviewed on the Scenarios page.")
    return list(dict.fromkeys(filter(None, warnings)))


def about_real_text(plans: Sequence[Plan]) -> str:
    with_real_text = [plan for plan in plans if any(map(masking.is_real, plan.items))]
    real = {job.item.id: job.item for plan in with_real_text for job in plan.left() if masking.is_real(job.item)}
    destinations = [model.target.whereabouts for plan in plans for model in plan.models]
    return masking.caution(list(real.values()), destinations, plans[0].request.no_mask)


def kinship(judge: str, candidate: str, judge_endpoint: str = "", endpoint: str = "") -> str:
    """A warning if a judge and a candidate share a vendor."""
    one = lookups.model(judge, endpoint=judge_endpoint)
    other = lookups.model(candidate, endpoint=endpoint)
    if one.id != other.id and not (one.vendor and one.vendor == other.vendor):
        return ""
    return f"The judge {judge} and the candidate {candidate} share a vendor, and judges may favour their own."

"""What the user should know before paying: the calls, their cost, what they can show, and what to beware of."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from eqdash.core import limits, lookups, masking
from eqdash.core.clearance import NOT_TESTED, Clearance
from eqdash.core.plurals import count
from eqdash.core.records import HELP_DESK, ChatMessage, Message
from eqdash.core.run_settings import TOOLS_FINGERPRINT, Settings
from eqdash.endpoints import prices
from eqdash.endpoints.fitting import ChatRequest
from eqdash.endpoints.prices import Total
from eqdash.logs.answers import clearances_by_item
from eqdash.logs.entry import Entry
from eqdash.logs.plays import matched
from eqdash.packs import library
from eqdash.runner.plan import Job, Plan, ResolvedModel
from eqdash.tasks import feelings, head_to_head, must_pass_criteria, ratings
from eqdash.tasks.conversing import finished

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
    if any(plan.candidate and TOOLS_FINGERPRINT in plan.header.settings.fingerprints for plan in plans):
        lines.append(f"Each round of tool calls takes one more call, up to {limits.TOOL_ROUNDS} rounds in a turn.")
    if total.known:
        lines.append("A model that reasons first can cost several times that.")
    if plans[0].benchmark.task.tries > 1:
        lines.append("An unreadable reply is asked for up to twice more.")
    if plans[0].header.settings.own_temperature and plans[0].candidate:
        lines.append("With repeats no temperature is sent, so the model varies as it does in a product.")
    # A help desk's weeks are held against each other, and no two models are.
    if not plans[0].rivals and plans[0].header.endpoint != HELP_DESK:
        lines.append(_power(plans[0]))
    return "\n".join([*lines, *_on_the_miss_rate(plans, unasked_too=True)])


def in_brief(plans: Sequence[Plan]) -> str:
    """Only the calls and their cost, and what a rate that the user has named would take."""
    lines, _ = _calls_and_costs(plans)
    return "\n".join([*lines, *_on_the_miss_rate(plans, unasked_too=False)])


def _on_the_miss_rate(plans: Sequence[Plan], unasked_too: bool) -> list[str]:
    percent = plans[0].request.max_miss_rate
    if not plans[0].candidate or (percent is None and not unasked_too):
        return []
    must_pass = [play for play in plans[0].plays() if must_pass_criteria(play.item)]
    if not must_pass:
        return [] if percent is None else ["These items have no must-pass criterion, so they can show no miss rate."]
    # It imports NumPy, which a run otherwise needs only at its end.
    from eqdash.scoring import miss_rates

    items = len({play.item.id for play in must_pass})
    # Copies and variants of one question count as one.
    questions = len({plans[0].benchmark.question_of(play.item) for play in must_pass})
    tries = len(must_pass) * questions // items
    with_misses = [(plan, clearance) for plan in plans if (clearance := _clearance_so_far(plan)).misses]
    on_misses_so_far = [_if_its_rate_holds(plan, clearance, percent) for plan, clearance in with_misses]
    if len(with_misses) == len(plans):
        return on_misses_so_far

    bound = miss_rates.percent(miss_rates.MissRate(0, len(must_pass), tries).at_most)
    with_no_miss = f"With no miss, {count(len(must_pass), 'must-pass play')} would show a miss rate of at most {bound}."
    lines = [*on_misses_so_far, with_no_miss]
    judging = plans[0].benchmark.task.judging
    if judging and any(judging.conditions(play.item).keys() >= set(judging.must(play.item)) for play in must_pass):
        lines.append("A play to which no must-pass criterion applies does not count, so it may take more.")
    if percent is None:
        return lines
    fewest = miss_rates.repeats_to_tell(0, percent / 100, questions)
    if fewest is None:
        return [*lines, f"To show at most {percent:g}% takes over {limits.REPEATS:,} repeats, so it takes more cases."]
    of_the_items = f"{count(fewest, 'repeat')} of the {count(items, 'must-pass item')}"
    lines.append(f"To show at most {percent:g}% takes {of_the_items}, if none misses: {_with_repeats(plans, fewest)}.")
    at_half = miss_rates.repeats_to_tell(percent / 200, percent / 100, questions)
    if at_half:
        lines.append(
            f"If it truly misses {percent / 2:g}%, it takes about {at_half:,}: {_with_repeats(plans, at_half)}."
        )
    return lines


def _clearance_so_far(plan: Plan) -> Clearance:
    if plan.log is None:
        return NOT_TESTED
    return Clearance.total(clearances_by_item(plan.log, matched(plan.log, plan.items)).values())


def _if_its_rate_holds(plan: Plan, clearance: Clearance, percent: float | None) -> str:
    from eqdash.scoring import miss_rates

    so_far = f"{plan.header.title} has missed {clearance.missed_plays:,} of {count(clearance.plays, 'play')} so far"
    if percent is None:
        return f"{so_far}."
    share = clearance.missed_plays / clearance.plays
    must_pass = [item for item in plan.items if must_pass_criteria(item)]
    copies = plan.benchmark.copies_among(must_pass) * clearance.checked_items // max(len(must_pass), 1)
    needed = miss_rates.repeats_to_tell(share, percent / 100, clearance.checked_items - copies)
    if needed is None:
        return f"{so_far}, which is so near {percent:g}% that even {limits.REPEATS:,} repeats may not tell."
    side = "within" if share <= percent / 100 else "over"
    would_show = f"{count(needed, 'repeat')} of each must-pass item would show it to be {side} {percent:g}%"
    return f"{so_far}. If that rate holds, {would_show}: {_with_repeats([plan], needed)}."


def _with_repeats(plans: Sequence[Plan], must_repeats: int) -> str:
    """The calls and the cost of the whole command, if it had that many repeats of each must-pass item."""
    calls: list[_Call] = []
    for plan in plans:
        of_every_item = min(plan.repeats.of_every_item, must_repeats)
        request = plan.request.model_copy(update={"repeats": of_every_item, "must_repeats": must_repeats})
        # Repeats would drop eqdash's usual temperature, and so make another run.
        is_another_run = must_repeats > 1 and plan.has_the_usual_temperature
        repeated = replace(plan, request=request, log=None if is_another_run else plan.log)
        calls += _likely_calls(repeated, repeated.left())
    return f"{count(len(calls), 'call')}, {_priced(calls, sum((call.cost for call in calls), Total()))}"


def _calls_and_costs(plans: Sequence[Plan]) -> tuple[list[str], Total]:
    lines = []
    all_calls = 0
    total = Total()
    for plan in plans:
        left = plan.left()
        calls = list(_likely_calls(plan, left))
        cost = sum((call.cost for call in calls), Total())
        who, already_done = plan.header.title, ""
        if plan.request.name and sum(other.header.title == who for other in plans) > 1:
            who = plan.request.name
        if plan.rivals:
            who += f" head to head with {' and '.join(rival.header.title for rival in plan.rivals)}"
        else:
            already_done = _how_far(plan, len(left))
        lines.append(f"{who} on {plan.benchmark.name}: {_counted(plan, calls)}{already_done}, {_priced(calls, cost)}.")
        if plan.not_sampled:
            lines.append(_about_the_sample(plan))
        all_calls += len(calls)
        total += cost
    if len(plans) > 1:
        in_all = ""
        if total.known:
            in_all = f" and about {total}" if total.whole else f" and {total}"
        lines.append(f"In all, {all_calls:,} calls{in_all}.")
    return lines, total


def _about_the_sample(plan: Plan) -> str:
    drawn = (
        f"That is a random sample of {len(plan.items):,} of its {len(plan.items) + plan.not_sampled:,} conversations"
    )
    if any(item.conversation_date for item in plan.items):
        drawn += f", with up to {plan.request.sample:,} of each {plan.request.sample_every}"
    return f"{drawn}."


def _how_far(plan: Plan, left: int) -> str:
    plays = len(plan.plays())
    if plays == len(plan.items):
        return f" ({plays - left:,} items already have an answer)" if left < plays else ""
    already = f" ({plays - left:,} already have an answer)" if left < plays else ""
    return f" for {plays:,} plays of {count(len(plan.items), 'item')}{already}"


def _counted(plan: Plan, calls: Sequence[_Call]) -> str:
    total = "1 call" if len(calls) == 1 else f"{len(calls):,} calls"
    counts = Counter(call.whose for call in calls)
    if len(counts) < 2 or all(map(plan.benchmark.task.is_one_reply, plan.items)):
        return total
    return f"{total} ({', '.join(f'{number:,} to {whose}' for whose, number in counts.items())})"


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

    def calls_of(job: Job, entry: Entry | None) -> Iterator[_Call]:
        item = job.item
        if not task.judging:
            yield call(_CANDIDATE, plan.candidate, task.messages(item, settings), reply_tokens)
            return
        conversation = task.judging.conversation
        replies = conversation.rehearsal(item, "x" * prices.CHARACTERS_PER_TOKEN * reply_tokens)
        if plan.log and entry and len(entry.steps) > len(replies) and not job.needs_reply:
            # A conversation that was imported whole is longer than any that its item would make.
            replies = plan.log.replies(item, entry)
        if plan.log and entry and job.needs_reply:
            paid_for = len(finished(plan.so_far(item, plan.log.replies(item, entry))))
        else:
            paid_for = 0
        if job.needs_reply:
            for place in range(paid_for, len(replies)):
                step = conversation.next_step(item, settings, replies[:place])
                assert step
                if step.speaker == "person":
                    yield call(_PERSON, plan.person, step.messages, _tokens_to_write(replies[place]))
                else:
                    billed = ChatRequest(step.messages, {}, tools=conversation.toolbox(item).tools).billed
                    yield call(_CANDIDATE, plan.candidate, billed, _tokens_to_write(replies[place]))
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

    # An item's repeats that are not begun all take the same.
    of_a_fresh_play: dict[str, list[_Call]] = {}
    for job in jobs:
        first = entries.get(job.item.id)
        entry = first.of_repeat(job.repeat) if first else None
        if entry or job.pair:
            yield from calls_of(job, entry)
            continue
        if job.item.id not in of_a_fresh_play:
            of_a_fresh_play[job.item.id] = list(calls_of(job, None))
        yield from of_a_fresh_play[job.item.id]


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
    if library.holds_another(benchmark.name, benchmark.every_item()) and not plans[0].request.mask:
        this = "This file"
        if plans[0].request.rubric:
            this = "With that rubric, this"
        elif plans[0].request.policy:
            this = "With that policy, this"
        elif plans[0].request.tools:
            this = "With those tools, this"
        warnings.append(
            f"{this} differs from the pack “{benchmark.name}” in the home, and changes it; "
            "the version that it replaces goes to packs/earlier."
        )
    warnings.append(benchmark.left_out())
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

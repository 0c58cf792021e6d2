"""What a run would do: which items, of which model, into which file, and at about what cost."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from eqdash import tasks
from eqdash.benchmarks.base import Benchmark
from eqdash.core import limits
from eqdash.core.errors import UserError
from eqdash.core.records import Item, Record, RubricItem, Settings, digest
from eqdash.endpoints import local, presets, prices
from eqdash.endpoints.presets import Target
from eqdash.endpoints.prices import Price, Total
from eqdash.logs import attempts, runlog
from eqdash.logs.answers import asked_items, fits, matched
from eqdash.logs.lines import Header, believable, now
from eqdash.logs.runlog import RunLog
from eqdash.tasks import rubric

CONCURRENCY = 8
# Typical tokens in a reply, before any reasoning.
REPLY_TOKENS = {"choice": 40, "ratings": 40, "judging": 700, "rubric": 250}
# The standard deviation of two models' difference on one item, on the scale of 100. For ratings it is the
# median over pairs of the published EQ-Bench v2 runs; the others assume runs that disagree on a fifth of
# the choices, and rubric scores that differ by two points.
SPREAD = {"ratings": 30.0, "choice": 45.0, "rubric": 20.0}


class Request(Record):
    """A run as the user asked for it. It holds no key."""

    benchmark: str
    model: str
    base_url: str = ""
    api_key_env: str = ""
    price: str = ""
    judge: str = ""
    judge_base_url: str = ""
    judge_api_key_env: str = ""
    judge_price: str = ""
    temperature: float | None = None
    max_tokens: int | None = None
    system: str = ""
    revise: bool = False
    rotate: bool = False
    limit: int | None = None
    concurrency: int | None = None
    budget: float | None = None
    timeout: float | None = None
    new: bool = False
    # The id of the run to go on with, where that is not simply the newest match.
    resume: str = ""


@dataclass
class Plan:
    request: Request
    benchmark: Benchmark
    header: Header
    target: Target
    price: Price | None
    judge: Target | None
    judge_price: Price | None
    # The items asked for, in the order of asking.
    items: Sequence[Item]
    log: RunLog | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def concurrency(self) -> int:
        slow = self.target.local or (self.judge and self.judge.local)
        return self.request.concurrency or (1 if slow else CONCURRENCY)

    def left(self) -> list[Item]:
        """Items with no answer yet. Those that met an error come last, so that they hold up no others."""
        if self.log is None:
            return list(self.items)
        pairs = matched(self.log, self.items)
        pairs = [(item, entry) for item, entry in pairs if not (entry and entry.done and fits(item, entry))]
        return [item for item, entry in sorted(pairs, key=lambda p: bool(p[1] and p[1].status == "error"))]


def in_order(items: Sequence[Item]) -> list[Item]:
    """One fixed shuffle. Any prefix of it has each dimension once, and then in proportion."""
    sizes: Counter[str] = Counter(item.dimension for item in items)
    seen: Counter[str] = Counter()
    placed = []
    for item in sorted(items, key=lambda item: digest(item.id)):
        placed.append((seen[item.dimension] / sizes[item.dimension], item))
        seen[item.dimension] += 1
    return [item for _, item in sorted(placed, key=lambda pair: pair[0])]


def targets(request: Request, keys: Mapping[str, str]) -> tuple[Target, Target | None]:
    """The model and the judge. `keys` holds keys that were typed, under "model" and "judge"."""
    model = presets.target(request.model, request.base_url, request.api_key_env, keys.get("model", ""))
    if not request.judge:
        return model, None
    url, variable, key = request.judge_base_url, request.judge_api_key_env, keys.get("judge", "")
    if not url and request.base_url and request.judge.partition(":")[0].lower() not in presets.endpoints():
        url, variable, key = request.base_url, variable or request.api_key_env, key or keys.get("model", "")
    return model, presets.target(request.judge, url, variable, key)


def check(request: Request, benchmark: Benchmark) -> None:
    if benchmark.kind is None:
        raise UserError(f"eqdash shows {benchmark.title}'s published figures, and can't run it.")
    rules = [
        (request.revise and benchmark.kind != "ratings", "Only rating items have a revision pass."),
        (request.rotate and benchmark.kind != "choice", "Only choice items have options to rotate."),
        (request.rotate and benchmark.rotated, f"{benchmark.title} already asks in every option order."),
        (benchmark.kind == "rubric" and not request.judge, "Rubric items need a judge: give one with --judge."),
        (benchmark.kind != "rubric" and request.judge, "Only rubric items take a judge."),
        (request.limit is not None and request.limit < 1, "The limit must be 1 or more."),
        (request.max_tokens is not None and request.max_tokens < 1, "The token cap must be 1 or more."),
        (request.budget is not None and request.budget < 0, "The budget must not be negative."),
        (request.timeout is not None and request.timeout <= 0, "The timeout must be above zero."),
        (not 0 <= (request.temperature or 0) <= 2, "The temperature must be from 0 to 2."),
        (
            request.concurrency is not None and not 1 <= request.concurrency <= limits.CONCURRENCY,
            f"The concurrency must be from 1 to {limits.CONCURRENCY}.",
        ),
    ]
    for broken, message in rules:
        if broken:
            raise UserError(message)


def make(request: Request, benchmark: Benchmark, keys: Mapping[str, str]) -> Plan:
    """Check a request and find the run that it resumes. Nothing is called and nothing is stored."""
    check(request, benchmark)
    target, judge = targets(request, keys)
    header = _header(request, benchmark, target, judge)
    plan = Plan(
        request=request,
        benchmark=benchmark,
        header=header,
        target=target,
        price=prices.price_for(target, request.price),
        judge=judge,
        judge_price=prices.price_for(judge, request.judge_price) if judge else None,
        items=asked_items(in_order(benchmark.items()), header.settings)[: request.limit],
    )
    if log := find_match(plan):
        _resume(plan, log)
    if request.budget is not None:
        require_price(target, plan.price, "--price")
        if judge:
            require_price(judge, plan.judge_price, "--judge-price")
    return plan


def require_price(target: Target, price: Price | None, flag: str) -> None:
    if price is None:
        raise UserError(
            f"A budget needs a price, and {target.model}'s is unknown: give it with {flag} IN,OUT, "
            "or in the price field on the page."
        )


def _resume(plan: Plan, log: RunLog) -> None:
    """Go on with a run, at the prices that it was given unless there are new ones."""
    given = {"price": plan.request.price or log.price, "judge_price": plan.request.judge_price or log.judge_price}
    plan.log, plan.request = log, plan.request.model_copy(update=given)
    plan.price = prices.price_for(plan.target, given["price"])
    plan.judge_price = prices.price_for(plan.judge, given["judge_price"]) if plan.judge else None
    plan.warnings += [log.damage] if log.damaged else []


def _header(request: Request, benchmark: Benchmark, target: Target, judge: Target | None) -> Header:
    assert benchmark.kind
    task, created = tasks.TASKS[benchmark.kind], now()
    long = request.revise or benchmark.kind == "judging"
    local_cap = local.LONG_MAX_TOKENS if long else local.MAX_TOKENS
    return Header(
        id=os.urandom(6).hex(),
        name=f"{target.model}@{created:%Y%m%d-%H%M%S}",
        benchmark=benchmark.name,
        kind=benchmark.kind,
        model=target.model,
        endpoint=target.endpoint,
        prompt_version=task.PROMPT_VERSION,
        created=created,
        settings=Settings(
            temperature=task.TEMPERATURE if request.temperature is None else request.temperature,
            max_tokens=request.max_tokens or (local_cap if target.local else task.MAX_TOKENS),
            system=request.system,
            revise=request.revise,
            rotate=request.rotate,
            judge=judge.model if judge else "",
            judge_endpoint=judge.endpoint if judge else "",
        ),
    )


def find_match(plan: Plan) -> RunLog | None:
    """Of the runs in the home that asked the same of the same model, the one that was used last."""
    if plan.request.new:
        return None
    headers = runlog.own_headers(plan.benchmark.name, plan.warnings.append)
    matches = [
        path
        for path, header in headers.items()
        if header.identity() == plan.header.identity() and plan.request.resume in ("", header.id)
    ]
    if plan.request.resume and not matches:
        raise UserError("That run can't be resumed, as it is gone or used an earlier prompt: start a new one.")
    if len(matches) > 1:
        used = {attempt.run_id: place for place, attempt in enumerate(attempts.on(plan.benchmark.name))}
        matches.sort(key=lambda path: (used.get(headers[path].id, -1), believable(headers[path].created)))
    logs = map(RunLog.read, reversed(matches))
    return next((log for log in logs if plan.request.resume or _shares_an_item(log, plan)), None)


def _shares_an_item(log: RunLog, plan: Plan) -> bool:
    """Two files in different folders may have one name and nothing else in common."""
    if not plan.benchmark.is_pack:
        return True
    today = {item.hash for item in plan.benchmark.items()}
    return any(content in today for _, content in log.entries) or any(item.hash in today for item in log.pack() or ())


def judging(log: RunLog, benchmark: Benchmark, judge: Target, judge_price: str, budget: float | None) -> Plan:
    """A plan that has imported rubric replies judged. Their model can't be reached, so it is never asked."""
    header = log.header
    replied = [item for item, entry in matched(log, benchmark.items()) if entry]
    request = Request(benchmark=header.benchmark, model=header.model, judge_price=judge_price, budget=budget)
    absent = Target(header.endpoint, header.model, "http://imported.invalid")
    plan = Plan(request, benchmark, header, absent, None, judge, None, replied)
    _resume(plan, log)
    if budget is not None:
        require_price(judge, plan.judge_price, "--judge-price")
    return plan


def again(log: RunLog) -> Request:
    """The request that resumes a run. It reads no key's variable, since the file may be someone else's."""
    header, settings = log.header, log.header.settings
    model, base_url = presets.spec(header.endpoint, header.model)
    judge, judge_url = presets.spec(settings.judge_endpoint, settings.judge) if settings.judge else ("", "")
    return Request(
        benchmark=header.benchmark,
        model=model,
        base_url=base_url,
        judge=judge,
        judge_base_url=judge_url,
        resume=header.id,
        **settings.model_dump(exclude={"judge", "judge_endpoint"}),
        **(log.start.model_dump(include={"limit", "concurrency", "budget"}) if log.start else {}),
    )


def likely_cost(plan: Plan, items: Iterable[Item]) -> Total:
    total = Total()
    for item in items:
        reply_tokens = REPLY_TOKENS[item.kind] * (6 if plan.request.revise else 1)
        calls = [(plan.price, tasks.messages(item, plan.header.settings))]
        if isinstance(item, RubricItem):
            calls.append((plan.judge_price, rubric.judge_messages(item, "x" * 4 * reply_tokens)))
        for price, messages in calls:
            total += Total.of(price.of(prices.tokens(messages), reply_tokens) if price else None)
    return total


def _priced(plan: Plan, cost: Total) -> str:
    if cost.whole:
        return f"about {cost}" if cost.known else "at no cost"
    whose = "the judge's" if plan.price else "its"
    return f"{cost}, as {whose} price is unknown" if cost.known else f"but {whose} price is unknown, so the cost is too"


def forecast(plans: Sequence[Plan]) -> str:
    """What the user should know before paying: the calls, their cost, and what they can show."""
    lines, all_calls, total = [], 0, Total()
    for plan in plans:
        left = plan.left()
        calls, cost, done = _calls(plan, left), likely_cost(plan, left), len(plan.items) - len(left)
        kept = f" ({done:,} items already have an answer)" if done else ""
        counted = "1 call" if calls == 1 else f"{calls:,} calls"
        lines.append(f"{plan.target.model} on {plan.benchmark.name}: {counted}{kept}, {_priced(plan, cost)}.")
        all_calls, total = all_calls + calls, total + cost
    if len(plans) > 1 and total.known:
        lines.append(f"In all, {all_calls:,} calls and {'about ' if total.whole else ''}{total}.")
    if total.known:
        lines.append("A model that reasons first can cost several times that.")
    if plans[0].header.kind == "ratings":
        lines.append("An unreadable reply is asked for up to twice more.")
    return "\n".join([*lines, _power(plans[0])])


def _calls(plan: Plan, left: Sequence[Item]) -> int:
    if not plan.judge:
        return len(left)
    entries = [entry for _, entry in matched(plan.log, left)] if plan.log else []
    return 2 * len(left) - sum(bool(entry and entry.reply is not None) for entry in entries)


def _power(plan: Plan) -> str:
    if plan.header.kind == "judging":
        return "A Judgemark score needs 11 or more stories from each of the 19 writers, and has no interval."
    questions = {plan.benchmark.question_of(item): item.dimension for item in plan.items}
    if len(questions) < 6:
        return "So few questions can't detect a gap between two models."
    sizes = Counter(dimension if plan.benchmark.equal_dimensions else "" for dimension in questions.values())
    # 2.8 standard errors give 80% power at the 5% level.
    gap = 2.8 * SPREAD[plan.header.kind] * math.sqrt(sum(1 / size for size in sizes.values())) / len(sizes)
    return f"{len(questions):,} questions can detect a gap of about {gap:.0f} points between two models."

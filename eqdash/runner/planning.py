"""From a request to a plan: its models, settings and prices, and the run to resume. Nothing is called or stored."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

from eqdash.benchmarks.base import Benchmark
from eqdash.core import limits, periods
from eqdash.core.clock import now
from eqdash.core.errors import UserError
from eqdash.core.plurals import count
from eqdash.core.records import Item, Judge, digest
from eqdash.core.repeats import Repeats
from eqdash.core.run_settings import TOOLS_FINGERPRINT, Settings
from eqdash.endpoints import local, presets, prices, reasoning, registry
from eqdash.endpoints.fitting import CAPS
from eqdash.endpoints.presets import Target
from eqdash.endpoints.prices import Price
from eqdash.logs import lines, plays
from eqdash.logs.answers import is_answered
from eqdash.logs.entry import Entry
from eqdash.logs.lines import Header
from eqdash.logs.runlog import RunLog
from eqdash.packs import offered_tools, shared_rubric
from eqdash.runner import fitting_a_policy, resuming
from eqdash.runner.plan import Plan, ResolvedModel, in_order
from eqdash.runner.request import ModelSpec, Request, check, key_among
from eqdash.tasks import asked_items, head_to_head, must_pass_criteria, toolbox
from eqdash.tasks.rubric.item import RubricItem

# A page leaves this out, as it has a switch.
WITH_THE_FLAG = ", with --tell-policy"


def resolve(spec: ModelSpec, keys: Mapping[str, str], run_code: bool) -> ResolvedModel:
    """`keys` are those that were typed. Only with `run_code` may a spec name a Python function."""
    if spec.function:
        target = Target(presets.PYTHON, spec.model.partition(":")[2], "", function=spec.function)
        return ResolvedModel(spec, target, prices.price_for(target, spec.price))
    endpoint = presets.endpoint_of(spec.model, spec.base_url)
    key = key_among(keys, endpoint, (spec.model if "://" in endpoint else spec.model.partition(":")[2]).strip())
    target = presets.target(spec.model, spec.base_url, spec.api_key_env, key, run_code)
    return ResolvedModel(spec, target, prices.price_for(target, spec.price))


def make(request: Request, benchmark: Benchmark, keys: Mapping[str, str], run_code: bool = False) -> Plan:
    """Check a request, and find the run that it goes on with."""
    check(request, benchmark)
    resolved = [resolve(spec, keys, run_code) for spec in request.judges]
    judges = {_as_a_judge(model, request, benchmark): with_its_effort(model) for model in resolved}
    has_idle_judges = bool(judges and request.candidate) and not benchmark.needs_a_judge
    if has_idle_judges:
        # With a judge among its terms, the run would not compare with one that has none.
        judges = {}
    if request.candidate is None:
        log = resuming.by_id(benchmark, request.run_id)
        begun = plays.begun(plays.matched(log, in_order(benchmark.items())))
        replied = list({item.id: item for item, entry in begun if is_answered(item, entry)}.values())
        rivals = [resuming.by_id(benchmark, run_id) for run_id in request.against]
        plan = Plan(request, benchmark, log.header, None, judges, replied, log, rivals=rivals)
        if request.sample:
            drawn = periods.sample(replied, request.sample, request.sample_every)
            grown = [item for item, entry in begun if _has_grown_since_it_was_judged(log, entry)]
            plan.items = list({item.id: item for item in (*grown, *drawn)}.values())
            plan.not_sampled = len(replied) - len(plan.items)
    else:
        person = resolve(request.person, keys, run_code) if request.person else None
        plan = _asking(request, benchmark, resolve(request.candidate, keys, run_code), judges, person)
    if has_idle_judges:
        plan.warnings.append(f"Every criterion of {benchmark.title} is checked in code, so no judge is called.")
    if plan.log:
        _keep_prices(plan, plan.log)
        plan.warnings += filter(None, [plan.log.damage, _lost_rubric(benchmark, plan.log)])
    elif request.resume and plan.candidate:
        plan.warnings.append(f"{plan.header.title} has no run to resume as it now stands, so it is asked afresh.")
    for judge in plan.judges.values():
        plan.warnings += filter(None, [fitting_a_policy.check(plan.items, judge.target)])
    if request.budget is not None:
        _assume_list_prices(plan)
        if plan.candidate:
            require_price(plan.candidate.target, plan.candidate.price, "--price")
        if plan.person:
            require_price(plan.person.target, plan.person.price, "--person-price")
        for judge in plan.judges.values():
            require_price(judge.target, judge.price, "--judge-price")
    return plan


def _as_a_judge(model: ResolvedModel, request: Request, benchmark: Benchmark) -> Judge:
    """The judge, with the version of the prompt that it is to be given."""
    assert benchmark.task.judging
    prompt_version = head_to_head.PROMPT_VERSION if request.against else benchmark.task.judging.prompt_version
    return model.target.as_judge._replace(prompt_version=prompt_version)


def with_its_effort(judge: ResolvedModel) -> ResolvedModel:
    """An effort among its endpoint's `params` is sent as that vendor takes it."""
    params = dict(judge.target.params)
    effort = str(params.pop(reasoning.FIELD, "") or "") if judge.target.is_chat else ""
    return judge._replace(target=replace(judge.target, params=params | reasoning.fields(judge.target, effort)))


def _lost_rubric(benchmark: Benchmark, log: RunLog) -> str:
    earlier = None
    if benchmark.task.judging and log.header.benchmark == benchmark.name:
        earlier = log.packs.asked()
    lost = shared_rubric.must_pass_lost(earlier or (), benchmark.items())
    if not lost:
        return ""
    return f"{benchmark.name} no longer has the must-pass criterion “{lost[0]}”."


def _has_grown_since_it_was_judged(log: RunLog, entry: Entry) -> bool:
    """Such a conversation is in every sample, or a miss that was found in it would never be looked at again."""
    shown = set[str]()
    for judged in log.judges.values():
        shown.update(judged.transcripts.get(entry.item, {}).get(entry.repeat, ()))
    return bool(entry.transcript and shown - {entry.transcript})


def require_price(target: Target, price: Price | None, flag: str) -> None:
    if price is None:
        raise UserError(
            f"A budget needs a price, and {target.model}'s is unknown: give it with {flag} IN,OUT, "
            "or in the price field on the page."
        )


def _assume_list_prices(plan: Plan) -> None:
    """A budget needs a price, and a gateway usually passes on the vendor's."""

    def priced(model: ResolvedModel) -> ResolvedModel:
        if model.price or not model.target.is_chat or not (price := prices.of_its_vendor(model.target)):
            return model
        plan.warnings.append(
            f"The budget counts {model.target.model} at its list price, {price.input:g},{price.output:g} dollars for a "
            "million tokens in and out. If this endpoint charges another, give that."
        )
        return model._replace(price=price)

    plan.candidate = plan.candidate and priced(plan.candidate)
    plan.person = plan.person and priced(plan.person)
    plan.judges = {judge: priced(model) for judge, model in plan.judges.items()}


def _keep_prices(plan: Plan, log: RunLog) -> None:
    """A run goes on at the prices that it was given, unless there are new ones."""

    def priced(model: ResolvedModel, earlier: str) -> ResolvedModel:
        if model.spec.price or not earlier:
            return model
        return ResolvedModel(model.spec.model_copy(update={"price": earlier}), model.target, prices.parse(earlier))

    plan.candidate = plan.candidate and priced(plan.candidate, log.price)
    plan.person = plan.person and priced(plan.person, log.person_price)
    for judge in plan.judges.keys() & log.judge_terms.keys():
        plan.judges[judge] = priced(plan.judges[judge], log.judge_terms[judge].price)


def _asking(
    request: Request,
    benchmark: Benchmark,
    candidate: ResolvedModel,
    judges: dict[Judge, ResolvedModel],
    person: ResolvedModel | None,
) -> Plan:
    assert benchmark.kind
    target, created = candidate.target, now()
    settings, warnings = _settings(request, benchmark, target)
    settings = settings.model_copy(update={"person": person.target.as_judge if person else None})
    settings = _with_the_tools(settings, benchmark, target)
    warnings += _about_its_own_tools(benchmark, target)
    if target.is_chat and not settings.system and benchmark.tests_rules:
        warnings.append(
            f"{target.model} has no system prompt, so unless it is your own assistant it can't know the rules that "
            f"these cases test. Tell it the policy{WITH_THE_FLAG}."
        )
    is_beyond_format_2 = (
        _has_repeats(request, benchmark) or benchmark.has_checks or TOOLS_FINGERPRINT in settings.fingerprints
    )
    header = Header(
        id=os.urandom(6).hex(),
        name=f"{settings.title_of(target.endpoint, target.model)}@{created:%Y%m%d-%H%M%S}",
        benchmark=benchmark.name,
        kind=benchmark.kind,
        model=target.model,
        endpoint=target.endpoint,
        prompt_version=benchmark.task.prompt_version,
        created=created,
        settings=settings,
        format=lines.NEWEST_FORMAT if is_beyond_format_2 else lines.FORMAT,
    )
    items = asked_items(in_order(benchmark.items()), settings)[: request.limit]
    _check_the_plays(request, items)
    if request.must_repeats and not benchmark.has_must_pass:
        warnings.append(f"{benchmark.title} has no must-pass criterion, so there is no must-pass item to repeat.")
    if target.bot:
        for item in items:
            if target.bot and (cause := target.bot.cannot_take(benchmark.task.messages(item, settings))):
                raise UserError(f"Item {item.id} can't be asked: the bot {target.endpoint} {cause}.")
    asking = replace(target, params=settings.params | reasoning.fields(target, settings.reasoning))
    candidate = candidate._replace(target=asking, price=prices.price_for(asking, candidate.spec.price))
    plan = Plan(request, benchmark, header, candidate, judges, items, warnings=warnings, person=person)
    plan.chooses_a_temperature = request.temperature is not None or "temperature" in target.params | request.params
    lowers_the_count = 1 in (request.repeats, request.must_repeats) and not request.new
    if (request.resume or lowers_the_count) and target.is_chat and not plan.chooses_a_temperature:
        plan.header = resuming.at_its_last_temperature(header)
    plan.log = resuming.find(request, benchmark, plan.header, items, plan.panel, warnings.append)
    if plan.log is None:
        plan.earlier_run = resuming.with_fewer_repeats(request, benchmark, plan.header, plan.panel)
    if plan.earlier_run:
        saving = f"If it has not changed, resuming the run “{plan.earlier_run}” pays only for the further repeats."
        warnings.append(f"{header.title} is asked afresh. {saving}")
    return plan


def _with_the_tools(settings: Settings, benchmark: Benchmark, target: Target) -> Settings:
    """Other tools make another run. This also checks that the pack names only tools that are offered."""
    if benchmark.kind != shared_rubric.KIND:
        return settings
    items = benchmark.items()
    kept = offered_tools.of(items)
    tools = toolbox.of(kept).tools
    as_a_parameter = toolbox.names_of(settings.params.get("tools")) if target.is_chat else []
    if tools and as_a_parameter:
        raise UserError(f"{benchmark.name} has its own tools, so leave out the parameter “tools”.")
    # A team's own agent has tools of its own, which are known only if the pack lists them.
    if tools or target.takes_tools:
        offered_tools.check_names(items, toolbox.names_of(tools) or as_a_parameter)
        offered_tools.check_arguments(items, tools)
    if not (tools and target.takes_tools):
        return settings
    return settings.model_copy(update={"fingerprints": settings.fingerprints | {TOOLS_FINGERPRINT: digest(kept)}})


def _about_its_own_tools(benchmark: Benchmark, target: Target) -> list[str]:
    if target.takes_tools:
        return []
    mocked = [item.id for item in benchmark.items() if isinstance(item, RubricItem) and item.tool_results]
    if not mocked:
        return []
    return [
        f"Your assistant runs its own tools, for real, so the mocked results of {count(len(mocked), 'item')} "
        f"(such as {mocked[0]}) don't reach it. Give it a test account in which its tools answer likewise."
    ]


def _has_repeats(request: Request, benchmark: Benchmark) -> bool:
    return Repeats().changed(request.repeats, request.must_repeats).of(benchmark.has_must_pass) > 1


def _check_the_plays(request: Request, items: Sequence[Item]) -> None:
    repeats = Repeats().changed(request.repeats, request.must_repeats)
    if max(repeats) == 1:
        return
    in_all = sum(repeats.of(bool(must_pass_criteria(item))) for item in items)
    if in_all > limits.PLAYS:
        raise UserError(f"Those repeats make {in_all:,} plays, over the limit of {limits.PLAYS:,} for one run.")


def _settings(request: Request, benchmark: Benchmark, target: Target) -> tuple[Settings, list[str]]:
    """All that shapes the request, and warnings of what was given and does not."""
    cause = registry.fixed_field_in(request.params, target.bot)
    if cause:
        raise UserError(f"{cause[0].upper()}{cause[1:]}.")
    params = {} if target.function else target.params | request.params
    common = Settings(
        system=request.system, revise=request.revise, rotate=request.rotate, fingerprints=target.fingerprints
    )
    if not target.is_chat:
        given = request.temperature is not None or request.max_tokens or request.reasoning
        own = f"{target.model} sets its own temperature, token cap and reasoning, so it is not sent yours."
        warnings = [own] if given else []
        if target.function and request.params:
            warnings.append(f"{target.model} is given only the messages, and not {', '.join(request.params)}.")
        return common.model_copy(update={"params": params}), warnings
    task = benchmark.task
    if request.revise or task.reply_tokens > local.MAX_TOKENS:
        local_cap = local.LONG_MAX_TOKENS
    else:
        local_cap = local.MAX_TOKENS
    # These three have settings of their own, which the budget and the retries go by.
    temperature = params.pop("temperature", None)
    effort = params.pop(reasoning.FIELD, "")
    caps = [params.pop(name) for name in CAPS if name in params]
    if request.temperature is not None:
        temperature = request.temperature
    own_temperature = temperature is None and (request.own_temperature or _has_repeats(request, benchmark))
    if temperature is None and not own_temperature:
        temperature = task.temperature
    effort = request.reasoning or str(effort or "")
    if reasoning.FIELD not in (vendors_own := reasoning.fields(target, effort)):
        # With these among its settings, it never goes on with a run whose effort the vendor ignored.
        params |= vendors_own
    shaping = {
        "temperature": temperature,
        "own_temperature": own_temperature,
        "max_tokens": request.max_tokens or next(filter(None, caps), local_cap if target.local else task.max_tokens),
        "reasoning": effort,
        "params": params,
    }
    return Settings.model_validate(common.model_dump() | shaping), []

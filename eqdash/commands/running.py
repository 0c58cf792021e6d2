"""The commands that ask candidates and judges: from their options to plans, and from plans to results."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from eqdash.commands import console
from eqdash.core import tables
from eqdash.core.errors import UserError
from eqdash.endpoints.functions import Function
from eqdash.endpoints.registry import PYTHON
from eqdash.logs import edited_openings
from eqdash.logs import names as run_names
from eqdash.runner import batch, forecast, judge_record, request
from eqdash.runner.plan import Plan
from eqdash.runner.request import ModelSpec, Request

if TYPE_CHECKING:
    from eqdash.store.database import Store

# The options of `run` that go into each request as they are.
RUN_SETTINGS = (
    *("limit", "concurrency", "budget", "timeout", "new", "resume", "race", "revise", "rotate"),
    *("rubric", "mask", "no_mask", "skip_bad_rows"),
    *("system", "temperature", "max_tokens", "reasoning", "read_feelings"),
)


class ModelOptions(NamedTuple):
    """Some models as a command names them, with the options that they share. Only Python can give a `Function`."""

    names: Sequence[str | Function]
    base_url: str = ""
    api_key_env: str = ""
    prices: Sequence[str] = ()

    def contacts(self, price_flag: str) -> list[ModelSpec]:
        given = list(dict.fromkeys(self.names))
        spelled = run_names.distinct(each if isinstance(each, str) else f"{PYTHON}:{each.name}" for each in given)
        prices = request.prices_for(spelled, self.prices, price_flag) if given else []
        shared = {"base_url": self.base_url, "api_key_env": self.api_key_env}
        return [
            ModelSpec(model=model, price=price, function=None if isinstance(each, str) else each, **shared)
            for each, model, price in zip(given, spelled, prices, strict=True)
        ]


def plan_runs(
    benchmark: str,
    candidates: ModelOptions,
    names: Sequence[str],
    judges: ModelOptions,
    person: ModelOptions,
    system_file: Path | None,
    params: Sequence[str],
    settings: Mapping[str, object],
    dry_run: bool,
) -> list[Plan]:
    """`settings` are the other fields of each `Request`."""
    if not (unpriced := candidates._replace(prices=()).contacts("--price")):
        raise UserError("Name at least one model to run.")
    padded = [*names, *[""] * len(unpriced)]
    bare = [
        Request(benchmark=benchmark, candidate=each, name=name) for each, name in zip(unpriced, padded, strict=False)
    ]
    with nullcontext() if dry_run else batch.noting_failure(bare), console.progress() as progress:
        if names and not len(bare) == len(names) == len(set(names)):
            raise UserError("Give one --name for each model, in their order, and no name twice.")
        priced = candidates.contacts("--price")
        players = [request.judge_beside(each, priced[0]) for each in person.contacts("--person-price")]
        shared = {
            **settings,
            "benchmark": benchmark,
            "person": next(iter(players), None),
            "judges": [request.judge_beside(each, priced[0]) for each in judges.contacts("--judge-price")],
            "params": request.parsed_params(params),
            "reasoning": str(settings["reasoning"]).strip().lower(),
        }
        if system_file:
            shared["system"] = _system_prompt(system_file)
        asked = [
            Request.model_validate(shared | {"candidate": candidate, "name": each.name})
            for candidate, each in zip(priced, bare, strict=True)
        ]
        plans = batch.prepare(asked, {}, progress, run_code=True)
    if len(priced) > 1 and len(candidates.prices) == 1 and "=" not in candidates.prices[0]:
        console.say("The one price that you gave counts for each of the models.")
    return plans


def column_roles(typed: Sequence[str]) -> dict[str, str]:
    """From `NAME=ROLE`."""
    return {name: role.strip().lower() for name, _, role in (pair.rpartition("=") for pair in typed)}


def _system_prompt(file: Path) -> str:
    prompt = tables.read_text(file).replace("\r\n", "\n").strip()
    if not prompt:
        console.say(f"The system file {file} is empty, so the model is asked with no system prompt.")
    return prompt


def plan_judging(
    store: "Store",
    benchmark: str,
    judges: ModelOptions,
    models: Sequence[str],
    pairwise: bool,
    settings: Mapping[str, object],
) -> list[Plan]:
    """`settings` are the other fields of each `Request`."""
    # These load DuckDB and pandas, which a run does without.
    from eqdash.analysis import runs
    from eqdash.commands import opening

    if not (contacts := judges.contacts("--price")):
        raise UserError("Name at least one judge.")
    terms = Request.model_validate({**settings, "benchmark": benchmark, "candidate": None, "judges": contacts})
    results = opening.results(store, benchmark, rubric=terms.rubric)
    store.keep(results.benchmark.name)
    if edited_openings.follow(results.benchmark.name):
        store.refresh()
        results = opening.results(store, benchmark, rubric=terms.rubric)
    chosen = runs.to_judge(results, models)
    rivals = runs.rivals(chosen) if pairwise else {each.run_id: [] for each in chosen}
    asked = [terms.model_copy(update={"run_id": run_id, "against": against}) for run_id, against in rivals.items()]
    return batch.prepare(asked, {}, run_code=True)


def announce(plans: Sequence[Plan]) -> str:
    """Warn of whatever the user should know before paying, and give the forecast."""
    for caution in (*forecast.cautions(plans), *(judge_record.of(judge.model) for judge in plans[0].judges)):
        console.say(caution)
    if plans[0].rivals:
        console.say("`eqdash compare --pairwise` gives the win shares.")
    return forecast.of(plans)

"""Putting a benchmark to candidates: from what the user asked for to plans, which `runner.batch.execute` runs."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

from eqdash.core import tables
from eqdash.core.errors import UserError
from eqdash.endpoints.functions import Function
from eqdash.endpoints.registry import PYTHON
from eqdash.logs import names as run_names
from eqdash.runner import batch, request
from eqdash.runner.plan import Plan
from eqdash.runner.request import ModelSpec, Request
from eqdash.runner.watcher import Watcher


class ModelOptions(NamedTuple):
    """Some models as a command names them, with the options that they share. Only Python can give a `Function`."""

    names: Sequence[str | Function] = ()
    base_url: str = ""
    api_key_env: str = ""
    prices: Sequence[str] = ()

    def specs(self, price_flag: str) -> list[ModelSpec]:
        models = list(dict.fromkeys(self.names))
        if not models:
            return []
        spellings = run_names.distinct(
            model if isinstance(model, str) else f"{PYTHON}:{model.name}" for model in models
        )
        prices = request.prices_for(spellings, self.prices, price_flag)
        return [
            ModelSpec(
                model=spelling,
                base_url=self.base_url,
                api_key_env=self.api_key_env,
                price=price,
                function=None if isinstance(model, str) else model,
            )
            for model, spelling, price in zip(models, spellings, prices, strict=True)
        ]


@dataclass(frozen=True, kw_only=True)
class RunOrder:
    # What each candidate's request has in common. It names no model.
    terms: Request
    candidates: ModelOptions
    # The user's own names for the runs: the first candidate's under each system prompt, and then the next one's.
    run_names: Sequence[str] = ()
    judges: ModelOptions
    person: ModelOptions
    # Each candidate is run once under each of these.
    system_prompts: Sequence[str] = ()
    system_files: Sequence[Path] = ()
    # Other fields of the request, each as KEY=JSON.
    params: Sequence[str] = ()
    # A dry run that fails is no attempt, for the gate.
    is_a_dry_run: bool = False


def plan(order: RunOrder, watcher: Watcher) -> list[Plan]:
    # The prices are checked later, as a mistake in one must count as a failed attempt at these models.
    candidates = order.candidates._replace(prices=()).specs("--price")
    if not candidates:
        raise UserError("Name at least one model to run.")
    names = _run_names(order, candidates)
    prompts_each = len(names) // len(candidates)
    attempts = [
        Request(benchmark=order.terms.benchmark, candidate=candidates[place // prompts_each], name=name)
        for place, name in enumerate(names)
    ]
    with nullcontext() if order.is_a_dry_run else batch.noting_failure(attempts):
        if order.run_names and not len(names) == len(order.run_names) == len(set(order.run_names)):
            each = "model" if prompts_each == 1 else "model under each system prompt"
            raise UserError(f"Give one --name for each {each}, in their order, and no name twice.")
        candidates = order.candidates.specs("--price")
        terms = _whole_terms(order, candidates[0])
        set_ups = product(candidates, _system_prompts(order, watcher))
        requests = [
            terms.model_copy(update={"candidate": candidate, "system": system, "name": name})
            for (candidate, system), name in zip(set_ups, names, strict=True)
        ]
        plans = batch.prepare(requests, {}, watcher.progress, run_code=True)
    prices = order.candidates.prices
    if len(candidates) > 1 and len(prices) == 1 and "=" not in prices[0]:
        watcher.warn("The one price that you gave counts for each of the models.")
    return plans


def _run_names(order: RunOrder, candidates: Sequence[ModelSpec]) -> list[str]:
    """A name for each run, which may be empty. Runs under several prompts need names to be told apart."""
    prompts = [f"prompt-{number}" for number in range(1, len(order.system_prompts) + 1)]
    prompts += [path.stem for path in order.system_files]
    usual = [""] * len(candidates)
    if len(prompts) > 1:
        models = [spec.model if spec.base_url else spec.model.partition(":")[2] for spec in candidates]
        usual = run_names.distinct(f"{model[-70:]}+{prompt[:40]}" for model, prompt in product(models, prompts))
    return [*order.run_names, *usual[len(order.run_names) :]][: len(usual)]


def _system_prompts(order: RunOrder, watcher: Watcher) -> list[str]:
    prompts = list(order.system_prompts)
    for path in order.system_files:
        prompts.append(tables.read_text(path).replace("\r\n", "\n").strip())
        if not prompts[-1]:
            watcher.warn(f"The system file {path} is empty, so the model is asked with no system prompt.")
    if len(set(prompts)) < len(prompts):
        raise UserError("Two of the system prompts are the same, so there is nothing to compare between them.")
    return prompts or [""]


def _whole_terms(order: RunOrder, first_candidate: ModelSpec) -> Request:
    players = [request.judge_beside(spec, first_candidate) for spec in order.person.specs("--person-price")]
    additions: dict[str, object] = {
        "person": players[0] if players else None,
        "judges": [request.judge_beside(spec, first_candidate) for spec in order.judges.specs("--judge-price")],
        "params": request.parsed_params(order.params),
        "reasoning": order.terms.reasoning.strip().lower(),
    }
    return order.terms.model_copy(update=additions)


def column_roles(pairs: Sequence[str]) -> dict[str, str]:
    """Roles by column, from `NAME=ROLE` texts."""
    roles = {}
    for pair in pairs:
        name, _, role = pair.rpartition("=")
        roles[name] = role.strip().lower()
    return roles

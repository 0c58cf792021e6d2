"""Putting a benchmark to candidates: from what the user asked for to plans, which `runner.batch.execute` runs."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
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
    # The user's own names for the runs, in the candidates' order.
    run_names: Sequence[str] = ()
    judges: ModelOptions
    person: ModelOptions
    system_file: Path | None = None
    # Other fields of the request, each as KEY=JSON.
    params: Sequence[str] = ()
    # A dry run that fails is no attempt, for the gate.
    is_a_dry_run: bool = False


def plan(order: RunOrder, watcher: Watcher) -> list[Plan]:
    # The prices are checked later, as a mistake in one must count as a failed attempt at these models.
    candidates = order.candidates._replace(prices=()).specs("--price")
    if not candidates:
        raise UserError("Name at least one model to run.")
    names = [*order.run_names, *[""] * len(candidates)][: len(candidates)]
    attempts = [
        Request(benchmark=order.terms.benchmark, candidate=candidate, name=name)
        for candidate, name in zip(candidates, names, strict=True)
    ]
    with nullcontext() if order.is_a_dry_run else batch.noting_failure(attempts):
        if order.run_names and not len(candidates) == len(order.run_names) == len(set(order.run_names)):
            raise UserError("Give one --name for each model, in their order, and no name twice.")
        candidates = order.candidates.specs("--price")
        terms = _whole_terms(order, candidates[0], watcher)
        requests = [
            terms.model_copy(update={"candidate": candidate, "name": name})
            for candidate, name in zip(candidates, names, strict=True)
        ]
        plans = batch.prepare(requests, {}, watcher.progress, run_code=True)
    prices = order.candidates.prices
    if len(candidates) > 1 and len(prices) == 1 and "=" not in prices[0]:
        watcher.warn("The one price that you gave counts for each of the models.")
    return plans


def _whole_terms(order: RunOrder, first_candidate: ModelSpec, watcher: Watcher) -> Request:
    players = [request.judge_beside(spec, first_candidate) for spec in order.person.specs("--person-price")]
    additions: dict[str, object] = {
        "person": players[0] if players else None,
        "judges": [request.judge_beside(spec, first_candidate) for spec in order.judges.specs("--judge-price")],
        "params": request.parsed_params(order.params),
        "reasoning": order.terms.reasoning.strip().lower(),
    }
    if order.system_file:
        additions["system"] = tables.read_text(order.system_file).replace("\r\n", "\n").strip()
        if not additions["system"]:
            watcher.warn(f"The system file {order.system_file} is empty, so the model is asked with no system prompt.")
    return order.terms.model_copy(update=additions)


def column_roles(pairs: Sequence[str]) -> dict[str, str]:
    """Roles by column, from `NAME=ROLE` texts."""
    roles = {}
    for pair in pairs:
        name, _, role = pair.rpartition("=")
        roles[name] = role.strip().lower()
    return roles

"""The function that tunes a judge."""

import pandas as pd

from eqdash.api import arguments, fingerprints, session
from eqdash.api.arguments import Model, Name, OnePrice, text
from eqdash.api.session import public
from eqdash.commands import console
from eqdash.commands import tuning as wording
from eqdash.commands.table import Table
from eqdash.core.errors import UserError
from eqdash.runner.watcher import Watcher
from eqdash.workflows import tuning


@public
def align(
    benchmark: Name,
    judge: Model,
    *,
    writer: Model | None = None,
    base_url: str = "",
    api_key_env: str = "",
    price: OnePrice | None = None,
    writer_base_url: str = "",
    writer_api_key_env: str = "",
    writer_price: OnePrice | None = None,
    budget: float | None = None,
    concurrency: int | None = None,
    timeout: float | None = None,
    dry_run: bool = False,
) -> pd.DataFrame:
    """Draft guidance for a judge from half of people's ratings, and keep what helps on the other half.

    The columns are `criterion, n, kappa_before, kappa_after, kept`, and a dry run has no rows. Work that stops early,
    as at its budget, raises `UserError`, and the same call again resumes.

    Args:
        writer: The model that drafts the guidance. By default, the judge.
    """
    terms = arguments.terms(budget, concurrency, timeout)
    judges = arguments.models(judge, base_url, api_key_env, price)
    writers = arguments.models(writer, writer_base_url, writer_api_key_env, writer_price)
    plan = wording.plan(session.store(), text(benchmark), judges, writers, terms)
    if dry_run:
        return session.frame_of(Table(pd.DataFrame(columns=wording.COLUMNS), [tuning.forecast(plan)]))
    console.say(tuning.forecast(plan))
    watcher = Watcher(warn=console.say)
    functions = [model.spec.function for model in (plan.models.judge, plan.models.writer)]
    with fingerprints.running([function.call for function in functions if function]):
        tuned = session.perform(watcher, lambda: tuning.execute(plan, watcher))
    if tuned.tuning is None:
        raise UserError(f"{tuned.cause} {tuned.spending} The same call again resumes.")
    return session.frame_of(wording.table(tuned.tuning, tuned.spending))

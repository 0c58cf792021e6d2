"""The functions that say what is wrong with an assistant, and since when."""

import pandas as pd

from eqdash.api import arguments, fingerprints, session
from eqdash.api.arguments import Model, Name, Names, OnePrice, Pairs, pairs, text, texts
from eqdash.api.session import public
from eqdash.commands import diagnosing
from eqdash.core.errors import UserError
from eqdash.core.periods import Every
from eqdash.workflows import writing


@public
def themes(
    benchmark: Name,
    writer: Model | None = None,
    *,
    model: Names = None,
    new: bool = False,
    base_url: str = "",
    api_key_env: str = "",
    price: OnePrice | None = None,
    budget: float | None = None,
    concurrency: int | None = None,
    timeout: float | None = None,
    dry_run: bool = False,
    judge: Names = None,
    tag: Pairs = None,
) -> pd.DataFrame:
    """The kinds of failure, and each run's count of each. `attrs["notes"]` has a sentence to try for each kind.

    Work that stops early, as at its budget, raises `UserError`, and the same call again resumes.

    Args:
        writer: The model that names the themes and sorts the failures. With none, nothing is called: the pack's
            themes are counted, or else the criteria that were missed.
        model: Some models or runs. By default, each model's last run, and any that you have named.
        new: Name new themes, in place of those that the pack has.
    """
    specs = arguments.models(writer, base_url, api_key_env, price).specs("--price")
    if len(specs) > 1:
        raise UserError("Name only one writer.")
    terms = arguments.terms(budget, concurrency, timeout)
    order = diagnosing.ThemesOrder(
        benchmark=text(benchmark),
        models=texts(model),
        judges=texts(judge),
        tags=pairs(tag),
        writer=writing.writer_spec(specs[0], terms, {}, run_code=True) if specs else None,
        afresh=new,
        is_a_dry_run=dry_run,
    )
    with fingerprints.running([spec.function.call for spec in specs if spec.function]):
        written, table = diagnosing.find_themes(session.store(order.models), order, session.perform)
    if written.cause:
        raise UserError(f"{written.cause} {written.summary} The same call again resumes.")
    return session.frame_of(table)


@public
def trend(
    benchmark: Name,
    *,
    every: Every = "week",
    check: bool = False,
    model: Names = None,
    judge: Names = None,
    tag: Pairs = None,
) -> pd.DataFrame:
    """The share of real conversations that miss each criterion, for `every` "day", "week" or "month".

    With `check`, `attrs["check"]` is "worse", "not judged" or "no alarm", as the command exits with 1, 3 or 0.
    """
    models = texts(model)
    store = session.store(models)
    measured, table = diagnosing.trend(store, text(benchmark), models, text(every), texts(judge), pairs(tag))
    frame = session.frame_of(table)
    if check:
        frame.attrs["check"] = measured.outcome
    return frame

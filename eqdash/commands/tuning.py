"""What `align` says before and after it tunes a judge."""

import pandas as pd

from eqdash.analysis import tuning as wording
from eqdash.commands import console
from eqdash.commands.table import Table
from eqdash.core.errors import UserError
from eqdash.runner.journal_calls import Terms
from eqdash.runner.tuning.journal import Tuning
from eqdash.store.database import Store
from eqdash.workflows import opening, tuning
from eqdash.workflows.running import ModelOptions

COLUMNS = ["criterion", "n", "kappa_before", "kappa_after", "kept"]


def plan(store: Store, benchmark: str, judge: ModelOptions, writer: ModelOptions, terms: Terms) -> tuning.TuningPlan:
    """A writer that names no endpoint is called at the judge's address."""
    if not writer.base_url and not any(":" in name for name in writer.names if isinstance(name, str)):
        writer = writer._replace(base_url=judge.base_url, api_key_env=writer.api_key_env or judge.api_key_env)
    judges, writers = judge.specs("--price"), writer.specs("--writer-price")
    if len(judges) != 1 or len(writers) > 1:
        raise UserError("Name one judge to tune, and at most one writer.")
    results = opening.results(store, opening.Selection(benchmark), console.say)
    planned = tuning.plan(results, judges[0], writers[0] if writers else None, terms, {}, run_code=True)
    for warning in planned.warnings:
        console.say(warning)
    return planned


def table(tuned: Tuning, spending: str) -> Table:
    rows = []
    after = []
    for trial in tuned.trials:
        kappas = (trial.gain.before, trial.gain.after) if trial.gain else (None, None)
        rows.append([trial.criterion, trial.n, *kappas, trial.kept])
        after.append(wording.in_words(trial))
        if trial.kept:
            after.append(f"  Guidance: {trial.guidance}")
    next_step = ""
    if any(trial.kept for trial in tuned.trials):
        next_step = "Verdicts from before the guidance no longer count, so run `eqdash judge` again."
    frame = pd.DataFrame(rows, columns=COLUMNS).astype({"kappa_before": float, "kappa_after": float})
    return Table(
        frame, [wording.headline(tuned.judge, tuned.trials)], after, [spending, next_step], keeps_empty_columns=True
    )

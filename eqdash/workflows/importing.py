"""Bringing in other tools' results, exports and ratings."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from eqdash import benchmarks
from eqdash.core import tables
from eqdash.core.errors import UserError
from eqdash.importers import importing
from eqdash.importers.base import Imported, Options
from eqdash.importers.desk.columns import MESSAGES, ROLES
from eqdash.importers.ratings import columns as rating_columns
from eqdash.logs import attempts, runfile
from eqdash.packs import editing, library, offered_tools, policies, shared_rubric
from eqdash.runner import batch, planning
from eqdash.runner.plan import Plan
from eqdash.runner.request import Request
from eqdash.workflows.running import ModelOptions, column_roles

_SIDES = {"customer": "user", "agent": "assistant", "skip": "skip"}


def options(rubric: str, speakers: Sequence[str], columns: Sequence[str], dates: str) -> Options:
    pairs = [(word, side.strip().lower()) for word, _, side in (speaker.rpartition("=") for speaker in speakers)]
    if any(side not in _SIDES for _, side in pairs):
        raise UserError("Give a speaker as WORD=customer, WORD=agent or WORD=skip.")
    roles = column_roles(columns)
    if not all(role in (*ROLES, MESSAGES) or rating_columns.is_a_role(role) for role in roles.values()):
        raise UserError(
            f"Give a column as NAME=ROLE. For conversations, the role is one of {', '.join([*ROLES, MESSAGES])}. "
            f"For ratings, it is one of {', '.join(rating_columns.ROLES)}, or a criterion, as in “criterion 2”."
        )
    if dates.lower() not in ("", "dmy", "mdy"):
        raise UserError("Give --dates as dmy, for the day first, or mdy.")
    return Options(
        rubric=shared_rubric.criteria_from(rubric) if rubric else None,
        rubric_name=Path(rubric).name,
        speakers={tables.column_key(word): _SIDES[side] for word, side in pairs},
        columns={tables.column_key(name): role for name, role in roles.items()},
        day_first=dates.lower() == "dmy" if dates else None,
    )


def import_files(
    paths: Sequence[Path],
    model: str,
    benchmark: str,
    options: Options,
    judges: ModelOptions,
    policy_file: str = "",
    tools_file: str = "",
) -> tuple[list[Imported], list[str]]:
    """What was imported, and why any other files were passed over."""
    # A judge that can't be reached should show before anything is stored.
    for judge in judges.specs("--judge-price"):
        planning.resolve(judge, {}, run_code=True)
    policy = policies.read(policy_file) if policy_file else None
    if policy is not None and benchmark.lower() in benchmarks.built_in():
        benchmarks.with_policy(benchmarks.find(benchmark), policy_file)
    tools = offered_tools.read(tools_file) if tools_file else None
    attempted = [("imported", model, "")] if model and benchmark else []
    with attempts.noting_failure(benchmarks.name_of(benchmark), attempted):
        imported, passed_over = importing.import_files(importing.from_paths(paths), model, benchmark, options)
    if policy is not None:
        passed_over += _give_to_their_packs(imported, "policy", partial(editing.set_policy, policy=policy))
    if tools is not None:
        passed_over += _give_to_their_packs(imported, "list of tools", partial(editing.set_tools, tools=tools))
    return imported, passed_over


def _give_to_their_packs(imported: Sequence[Imported], what: str, give_to: Callable[[str], None]) -> list[str]:
    """Keep it with each pack that the files went to, and say where it can't be."""
    causes = []
    for name in dict.fromkeys(runfile.read_header(run.path).benchmark for run in imported):
        items = library.items_of(name)
        if items and items[0].kind == shared_rubric.KIND:
            give_to(name)
        else:
            causes.append(f"The {what} is left out of {name}, as that is no pack of conversations of your own.")
    return causes


def plan_judging(imported: Sequence[Imported], judges: ModelOptions, budget: float | None, no_mask: bool) -> list[Plan]:
    specs = judges.specs("--judge-price")
    plans = []
    for run in imported:
        if specs and run.takes_a_judge:
            header = runfile.read_header(run.path)
            request = Request(
                benchmark=header.benchmark,
                candidate=None,
                judges=specs,
                budget=budget,
                no_mask=no_mask,
                run_id=header.id,
            )
            plans += batch.prepare([request], {}, run_code=True)
    return plans

"""Going on with a stored run, as it was last asked for."""

from pathlib import Path
from typing import NamedTuple

from eqdash.analysis.run_summary import RunSummary
from eqdash.logs.runlog import RunLog
from eqdash.runner import resuming
from eqdash.runner.request import Request


class Resumption(NamedTuple):
    request: Request
    # For each model that it calls, by endpoint and name: the variable that held its key, if one was named.
    key_variables: dict[tuple[str, str], str]


def of(row: RunSummary, asks_candidate: bool) -> Resumption:
    log = RunLog.read(Path(row.path))
    request = resuming.again(log, asks_candidate)
    variables = {}
    if request.candidate:
        variables[log.header.endpoint, log.header.model] = log.start.api_key_env if log.start else ""
    for judge in log.last_panel:
        variables[judge.endpoint, judge.model] = log.judge_terms[judge].api_key_env
    person = log.start.person if log.start else None
    if request.person and person:
        variables.setdefault((person.endpoint, person.model), person.api_key_env)
    return Resumption(request, variables)

"""Measuring a new system prompt: the requests that run it and the old one on the same cases, in the same way."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from eqdash.analysis.run_summary import RunSummary
from eqdash.logs import names
from eqdash.logs.runlog import RunLog
from eqdash.runner import planning
from eqdash.runner.request import ModelSpec, Request


def requests_for(
    terms: Request,
    candidates: Sequence[ModelSpec],
    prompts: tuple[str, str],
    origin: RunSummary | None,
    keys: Mapping[str, str],
) -> list[Request]:
    """For each candidate, the old prompt and then the new. `origin` is the run whose failure is to be fixed."""
    old, new = prompts
    targets = [planning.resolve(candidate, keys, run_code=False).target for candidate in candidates]
    titles = names.distinct(target.model[-90:] for target in targets)
    requests = []
    for candidate, target, title in zip(candidates, targets, titles, strict=True):
        shared: dict[str, object] = {"candidate": candidate}
        if origin and (origin.endpoint, origin.model) == (target.endpoint, target.model):
            shared |= _way_of_asking(origin)
        # A team's own assistant may have changed since its last run, which would pass for the new prompt's doing.
        is_asked_afresh = target.may_be_redeployed or not target.is_chat
        shared["new"] = is_asked_afresh
        requests += [
            terms.model_copy(update=shared | {"system": old, "name": f"{title}+old-prompt" if is_asked_afresh else ""}),
            terms.model_copy(update=shared | {"system": new, "name": f"{title}+new-prompt"}),
        ]
    return requests


def _way_of_asking(row: RunSummary) -> dict[str, object]:
    fields = row.settings.model_dump(exclude={"fingerprints", "person", "system"})
    if row.has_repeats:
        fields["repeats"], fields["must_repeats"] = RunLog.read(Path(row.path)).repeats
    return fields

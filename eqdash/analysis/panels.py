"""Judges by name: whose judgments a table shows, and what each of a panel said."""

from collections.abc import Iterable, Sequence

from eqdash.core.errors import UserError, unknown
from eqdash.core.records import PEOPLE, Judge, Panel
from eqdash.store.results import Results
from eqdash.tasks.base import FAIL_LINE

# Judges split on a criterion when they are this far apart, or on either side of the line for failing it.
SPLIT = 3.0


def labels(judges: Iterable[Judge]) -> dict[Judge, str]:
    """A judge goes by its model. Its endpoint, set-up and prompt version show only to tell two apart."""
    distinct = sorted(set(judges))

    def label(judge: Judge) -> str:
        namesakes = [other for other in distinct if other.model == judge.model and other != judge]
        where = ""
        if any(other.endpoint != judge.endpoint for other in namesakes):
            where = f" at {judge.endpoint}"
        at_its_endpoint = [other for other in namesakes if other.endpoint == judge.endpoint]
        name = f"{judge.model}{where}"
        if any(other.setup != judge.setup for other in at_its_endpoint):
            name += f" #{judge.setup[:6] or 'plain'}"
        if any(other.prompt_version > judge.prompt_version for other in at_its_endpoint):
            name += f" (prompt {judge.prompt_version})"
        return name

    return {judge: label(judge) for judge in distinct}


def in_words(panels: Sequence[Panel]) -> list[str]:
    names = labels(judge for panel in panels for judge in panel)
    return [" + ".join(names[judge] for judge in panel) or "nobody" for panel in panels]


def named(results: Results, names: Sequence[str], among: Iterable[Judge] | None = None) -> Panel:
    """The panel of these judges, each given as a model, as ENDPOINT:MODEL or by its label.

    They are looked for `among` some, or else among those who have scored a run.
    """
    if names and not results.benchmark.task.judging:
        raise UserError(f"{results.benchmark.title} is scored with no judge.")
    known = labels(results.judges if among is None else among)
    return tuple(sorted({_one(results, name.strip(), known) for name in names}))


def has_judged(results: Results, name: str) -> bool:
    return bool(_called(name.strip(), labels(results.judges)))


def _called(name: str, known: dict[Judge, str]) -> list[Judge]:
    def spellings(judge: Judge) -> list[str]:
        return [judge.model, f"{judge.endpoint}:{judge.model}", f"{judge.model} at {judge.endpoint}", known[judge]]

    exactly = [judge for judge in known if name in spellings(judge)]
    matches = exactly or [judge for judge in known if name.casefold() in map(str.casefold, spellings(judge))]
    # Unless its label says otherwise, a model's name means the judge with the newest prompt.
    newest = {judge._replace(prompt_version=0): judge for judge in sorted(matches)}
    return list(newest.values())


def _one(results: Results, name: str, known: dict[Judge, str]) -> Judge:
    matches = _called(name, known)
    if len(matches) > 1:
        raise UserError(
            f"Several judges are called {name}: write {' or '.join(f'“{known[match]}”' for match in matches)}."
        )
    if not matches and name.casefold() == PEOPLE.model:
        raise UserError(f"Nobody has rated {results.benchmark.name} yet: use the Review page, or import ratings.")
    if not matches:
        raise unknown("judge", name, known.values(), f" on {results.benchmark.name}")
    return matches[0]


def is_split(given: Sequence[float | None]) -> bool:
    """Whether a panel's judges disagree, given their scores on one criterion."""
    scores = [score for score in given if score is not None]
    if len(scores) < len(given):
        # Some found that it does not apply.
        return bool(scores)
    return max(scores) - min(scores) >= SPLIT or min(scores) < FAIL_LINE <= max(scores)

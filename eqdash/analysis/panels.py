"""Judges by name: whose judgments a table shows, and what each of a panel said."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from eqdash import tasks
from eqdash.core.errors import UserError, unknown
from eqdash.core.records import PEOPLE, Item, Judge, Opinion, Panel
from eqdash.logs.judgments import by_hash, criterion_hash
from eqdash.logs.lines import Call, Exchange, Judgment
from eqdash.logs.runfile import exchange_at
from eqdash.store.database import Results
from eqdash.tasks.base import FAIL_LINE

# Judges split on a criterion when they are this far apart, or on either side of the line for failing it.
SPLIT = 3.0


def labels(judges: Iterable[Judge]) -> dict[Judge, str]:
    """A judge goes by its model. Its endpoint and the hash of its set-up show only to tell two apart."""
    distinct = sorted(set(judges))

    def label(judge: Judge) -> str:
        namesakes = [other for other in distinct if other.model == judge.model and other != judge]
        where = f" at {judge.endpoint}" if any(other.endpoint != judge.endpoint for other in namesakes) else ""
        was_changed = any(other.endpoint == judge.endpoint for other in namesakes)
        return f"{judge.model}{where}" + (f" #{judge.setup[:6] or 'plain'}" if was_changed else "")

    return {judge: label(judge) for judge in distinct}


def in_words(panels: Sequence[Panel]) -> list[str]:
    names = labels(judge for panel in panels for judge in panel)
    return [" + ".join(names[judge] for judge in panel) or "nobody" for panel in panels]


def from_json(text: str) -> Panel:
    return tuple(Judge(*judge) for judge in json.loads(text))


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
    return exactly or [judge for judge in known if name.casefold() in map(str.casefold, spellings(judge))]


def _one(results: Results, name: str, known: dict[Judge, str]) -> Judge:
    found = _called(name, known)
    if len(found) > 1:
        raise UserError(f"Several judges are called {name}: write {' or '.join(f'“{known[each]}”' for each in found)}.")
    if not found and name.casefold() == PEOPLE.model:
        raise UserError(f"Nobody has rated {results.benchmark.name} yet: use the Review page, or import ratings.")
    if not found:
        raise unknown("judge", name, known.values(), f" on {results.benchmark.name}")
    return found[0]


@dataclass(frozen=True)
class Judged:
    """What one judge said of one reply. `scores` and `reasons` go by criterion, and are empty if it gave none."""

    judge: Judge
    label: str
    scores: dict[str, float]
    reasons: dict[str, str]
    call: Exchange


def opinions(stored: str) -> list[Opinion]:
    return [Opinion(Judge(*judge), *rest) for judge, *rest in json.loads(stored or "[]")]


def judged(item: Item, given: Sequence[Opinion]) -> list[Judged]:
    judging, found = tasks.of(item).judging, []
    names = labels(opinion.judge for opinion in given)
    for opinion in given:
        assert judging
        if opinion.judge.is_human:
            no_call, no_reasons = Exchange(item=item.id, status="scored"), dict.fromkeys(opinion.scores, "")
            found.append(Judged(opinion.judge, names[opinion.judge], opinion.scores, no_reasons, no_call))
            continue
        call = exchange_at(Path(opinion.path), opinion.offset)
        # A verdict numbers its reasons in the order that it was asked, which may not be today's.
        asked = list(call.scores if isinstance(call, Judgment) else by_hash(cast(Call, call).reading))
        asked = asked or list(map(criterion_hash, opinion.scores))
        reasons = dict(zip(asked, judging.reasons(call.reply or "", len(asked)), strict=True))
        by_criterion = {text: reasons.get(criterion_hash(text), "") for text in opinion.scores}
        found.append(Judged(opinion.judge, names[opinion.judge], opinion.scores, by_criterion, call))
    return found


def splits(scores: Sequence[dict[str, float]]) -> list[str]:
    """The criteria on which the judges of a panel disagree."""
    scores = [each for each in scores if each]
    ranges = {text: [each[text] for each in scores] for text in (scores[0] if scores else ())}
    return [
        text for text, each in ranges.items() if max(each) - min(each) >= SPLIT or min(each) < FAIL_LINE <= max(each)
    ]

"""Making runs of another tool's evaluation: on a benchmark that has its items, or else on a pack made from it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from eqdash import benchmarks, tasks
from eqdash.benchmarks.base import Benchmark
from eqdash.core import limits
from eqdash.core.errors import UserError
from eqdash.core.plurals import count
from eqdash.core.records import Item, Judge, folded
from eqdash.importers.base import File, Hints, ImportedReply, ImportedRun
from eqdash.importers.tools import differences
from eqdash.importers.tools.evaluations import Case, Column, Evaluation, Trial
from eqdash.importers.tools.matching import Matcher
from eqdash.logs import names, runfolders
from eqdash.packs import files, library, origins
from eqdash.packs.check import PackError, item_from
from eqdash.packs.origins import Made, Origin

# How many of a file's cases are looked for, to tell which benchmark it is of.
_SAMPLE = 200
# The tag that names the tool, on each item that was made from its file.
_SOURCE_TAG = "imported from"


def runs(file: File, evaluation: Evaluation, hints: Hints) -> Iterator[ImportedRun]:
    trials = [trial for column in evaluation.columns for trial in column.trials]
    if all(trial.failed for trial in trials):
        raise UserError(f"{file.path} holds no replies{', as every call in it failed' if trials else ''}.")
    first_trials = list({trial.case: trial for trial in reversed(trials)}.values())[::-1]
    limits.check_count(str(file.path), len(first_trials), limits.PACK_ITEMS, f"{evaluation.unit}s")
    known = _named(hints) if hints.benchmark else _recognised(evaluation, first_trials, hints)
    if known and not _follows(known, evaluation.tool):
        if hints.options.rubric:
            raise UserError(f"{known.name} has its own criteria: give --rubric with a new name for --benchmark.")
        benchmark, placed, pack_note = known, None, ""
    else:
        benchmark, placed, pack_note = _pack_for(file, evaluation, first_trials, known, hints)
    matcher, made = Matcher(benchmark.items() if placed is None else ()), []
    for column in evaluation.columns:
        if placed is None:
            items = _matched(column.trials, matcher)
        else:
            items = [placed.get(trial.case) for trial in column.trials]
        made.append(_run(evaluation, column, benchmark, items, is_its_own_pack=placed is not None))
    # A run in which every call failed is kept, or the gate would take an earlier one of its name.
    kept = [run for run in made if run.replies]
    if not kept:
        raise UserError(
            f"None of the {evaluation.unit}s in {file.path} is an item of {benchmark.name}: "
            "to make a pack of them, give a new name as the benchmark."
        )
    for run in kept:
        run.changes_its_pack = bool(pack_note)
    lost = [run.name or run.model for run in made if not run.replies]
    is_placed_elsewhere = not hints.benchmark and benchmark.name != evaluation.name
    found_in = ""
    if is_placed_elsewhere:
        found_in = f"The {evaluation.unit}s of {file.path.name} go to {benchmark.name}."
    kept[0].notes += filter(None, [found_in, pack_note])
    kept[0].warning = f"Left out, as none of their prompts asks its items: {', '.join(lost)}." if lost else ""
    yield from kept


def _origin(tool: str) -> str:
    return f"Asked by {tool}."


def _named(hints: Hints) -> Benchmark | None:
    """The benchmark that the user gave, unless that is a name for a new pack."""
    name = hints.benchmark
    is_known = name in hints.known or name.lower() in benchmarks.built_in() or Path(name).suffix in files.SUFFIXES
    return hints.new_packs.get(name) or (hints.open(name) if is_known else None)


def _recognised(evaluation: Evaluation, trials: Sequence[Trial], hints: Hints) -> Benchmark | None:
    """The benchmark that has the most of these cases, if that is over half of them."""
    stride = max(1, len(trials) // _SAMPLE)
    sample, best, best_fit = trials[::stride], None, (0, 0)
    namesake = re.compile(rf"{re.escape(library.usable_name(evaluation.name))}(-\d+)?")
    for benchmark in _at_hand(hints):
        pairs = zip(sample, _matched(sample, Matcher(benchmark.items())), strict=True)
        recognised = [(trial.case, item) for trial, item in pairs if item]
        alike = sum(_has_its_criteria(case, item) for case, item in recognised)
        if _follows(benchmark, evaluation.tool):
            # Under its own name, a file may have reworded its criteria. Under another, it tests something else.
            shared = len(recognised) if namesake.fullmatch(benchmark.name) else alike
            fits = 2 * stride * shared > min(len(trials), len(benchmark.items()))
        else:
            fits = 2 * len(recognised) > len(sample) and not hints.options.rubric
        if fits and (len(recognised), alike) > best_fit:
            best, best_fit = benchmark, (len(recognised), alike)
    return best


def _has_its_criteria(case: Case, item: Item) -> bool:
    judging = tasks.task_for(item).judging
    own = {folded(str(criterion["text"])) for criterion in case.criteria}
    return not (judging and own) or own == set(map(folded, judging.criteria(item)))


def _at_hand(hints: Hints) -> Iterator[Benchmark]:
    yield from hints.new_packs.values()
    for name in (name for name in hints.known if name not in hints.new_packs):
        # A damaged pack has its own warning, wherever it is opened.
        with suppress(UserError):
            benchmark = benchmarks.find(name)
            if benchmark.runnable and benchmark.fetched and benchmark.items():
                yield benchmark


def _follows(benchmark: Benchmark, tool: str) -> bool:
    """Whether a pack takes on a tool's later files: it was made from one, and nothing else has been run on it."""
    headers = runfolders.own_headers(benchmark.name).values()
    is_from_a_file = benchmark.is_pack and all(item.tags.get(_SOURCE_TAG) == tool for item in benchmark.items())
    return is_from_a_file and all(header.origin == _origin(tool) for header in headers)


def _matched(trials: Sequence[Trial], matcher: Matcher) -> list[Item | None]:
    """Of items that ask the same, a case prefers a free one, and then the one whose criteria it was graded on."""
    taken: set[str] = set()
    by_case: dict[Case, Item] = {}
    for trial in trials:
        if trial.case in by_case:
            continue
        asked = matcher.items_asked_by(trial.spellings)
        free = [item for item in asked if item.id not in taken] or asked
        graded = (item for item in free if _has_its_criteria(trial.case, item))
        item = next(graded, next(iter(free), None))
        if item:
            by_case[trial.case] = item
            taken.add(item.id)
    return [by_case.get(trial.case) for trial in trials]


def _pack_for(
    file: File, evaluation: Evaluation, trials: Sequence[Trial], earlier: Benchmark | None, hints: Hints
) -> tuple[Benchmark, dict[Case, Item], str]:
    """A new pack, or an earlier one with this file's new cases and its labels; each case's item; and what to say."""
    own = {trial.case: item for trial in trials if (item := _item(trial.case, evaluation.tool, hints))}
    if not own:
        raise UserError(
            f"No pack can be made from {file.path}, as {trials[0].case.obstacle}: give the benchmark whose items "
            "it asks, or criteria with --rubric FILE."
        )
    kind = earlier.kind if earlier else Counter(item.kind for item in own.values()).most_common(1)[0][0]
    for case in [case for case, item in own.items() if item.kind != kind]:
        case.obstacle = f"a pack holds one kind of item, and this one is of {kind} items"
        del own[case]
    kept = {item.id: item for item in (earlier.every_item() if earlier else ())}
    placed = _under_their_ids(own, list(kept.values()))
    name = earlier.name if earlier else hints.benchmark or _free_name(evaluation.name, hints)
    benchmarks.check_pack_name(name)
    made = Made(list(placed.values()), Origin(list(placed.values())))
    if earlier:
        made = origins.from_items(name, made.items, Made(earlier.every_item(), earlier.origin or origins.read(name)))
    hints.new_packs[name] = benchmarks.of_made(name, made)

    by_id = {item.id: item for item in made.items}
    for case in [case for case, item in placed.items() if item.id not in by_id or by_id[item.id].hash != item.hash]:
        case.obstacle = "its item was edited or removed in eqdash"
        del placed[case]
    placed = {case: by_id[item.id] for case, item in placed.items()}
    changed = sum(kept.get(item.id) != item for item in made.items)
    remark = ""
    if changed:
        remark = f"{name} has {count(changed, 'new or changed item')} from this file."
    return hints.new_packs[name], placed, remark if earlier else f"The pack {name} is made from the file."


def _item(case: Case, tool: str, hints: Hints) -> Item | None:
    """The case as an item. None if it can't be one, and then its `obstacle` says why."""
    fields = case.fields | {"tags": dict(case.tags, **{_SOURCE_TAG: tool})}
    if hints.options.rubric and "messages" in fields:
        fields["rubric"], case.obstacle = [*case.criteria, *hints.options.rubric], ""
    elif case.criteria:
        fields["rubric"] = case.criteria
    try:
        return None if case.obstacle else item_from(fields)
    except PackError as error:
        case.obstacle = error.mistakes[0].cause
        return None


def _under_their_ids(own: dict[Case, Item], kept: Sequence[Item]) -> dict[Case, Item]:
    """An item that the pack already shows takes the id that it has there, and no other takes one that is in use."""
    ids_by_text: dict[str, list[str]] = {}
    for item in reversed(kept):
        ids_by_text.setdefault(item.hash, []).append(item.id)
    ids = {case: ids_by_text[item.hash].pop() for case, item in own.items() if ids_by_text.get(item.hash)}
    new = [case for case in own if case not in ids]
    fresh = names.distinct([*(item.id for item in kept), *(own[case].id for case in new)])[len(kept) :]
    ids |= zip(new, fresh, strict=True)
    return {case: item if item.id == ids[case] else item.changed(id=ids[case]) for case, item in own.items()}


def _free_name(wanted: str, hints: Hints) -> str:
    wanted = library.usable_name(wanted)
    return names.distinct([*dict.fromkeys([*hints.known, *hints.new_packs]), wanted])[-1]


def _replies(column: Column, items: Sequence[Item | None]) -> Iterator[ImportedReply | None]:
    """A second case that asks the same item gives further repeats of it, so that no reply is dropped."""
    cases_by_item: dict[str, dict[Case, int]] = {}
    for trial, item in zip(column.trials, items, strict=True):
        if item is None:
            yield None
            continue
        cases = cases_by_item.setdefault(item.id, {})
        repeat = cases.setdefault(trial.case, len(cases)) * column.repeats + trial.repeat
        yield ImportedReply(item, trial.reply, None, trial.finish, trial.failed, trial.grades, trial.bill, repeat)


def _run(
    evaluation: Evaluation, column: Column, benchmark: Benchmark, items: Sequence[Item | None], is_its_own_pack: bool
) -> ImportedRun:
    replies = list(_replies(column, items))
    unplaced = dict.fromkeys(trial.case for trial, item in zip(column.trials, items, strict=True) if item is None)
    left_out = Counter(
        case.obstacle if is_its_own_pack else f"{benchmark.name} has no item with that text and those options"
        for case in unplaced
    )
    notes = [f"Left out: {count(n, evaluation.unit)}, as {why}." for why, n in left_out.most_common(5)]
    if left_out and not is_its_own_pack:
        notes.append("To keep them all, give a new name as the benchmark.")
    is_graded = benchmark.task.judging and evaluation.grader
    return ImportedRun(
        benchmark,
        column.model,
        _origin(evaluation.tool),
        list(filter(None, replies)),
        column.settings,
        evaluation.created,
        score=differences.own_score(column),
        rules=differences.reasons(evaluation, column, replies),
        notes=[*notes, *differences.unscored(replies), *column.notes],
        name=column.name,
        repeats=column.repeats,
        judge=Judge(evaluation.tool, evaluation.grader) if is_graded else None,
    )

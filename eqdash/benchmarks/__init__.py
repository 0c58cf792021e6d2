"""Every benchmark. A module in this package that defines `BENCHMARKS` is found with no other change."""

import pkgutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path

from eqdash.benchmarks.base import Benchmark
from eqdash.core.errors import UserError, unknown
from eqdash.core.records import Item
from eqdash.packs import files, library, merging, offered_tools, origins, pack_wide, policies, shared_rubric
from eqdash.packs.described import NO_DESCRIPTION, Description
from eqdash.tasks import TASKS


@cache
def built_in() -> dict[str, Benchmark]:
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    benchmarks: list[Benchmark] = [benchmark for module in modules for benchmark in getattr(module, "BENCHMARKS", ())]
    return {benchmark.name: benchmark for benchmark in sorted(benchmarks, key=lambda benchmark: benchmark.order)}


def of_pack(name: str, items: Sequence[Item]) -> Benchmark:
    kind = items[0].kind
    if any(pack_wide.of(items)):
        items = pack_wide.on_every_item(items)
    by_model = sum(item.labelled_by == "model" and not item.reviewed for item in items)
    labels = ""
    if by_model:
        labels = f", {by_model:,} of them model-labelled and not reviewed by a person"
    return Benchmark(
        name=name,
        title=name,
        about=f"Your own pack of {len(items):,} items{labels}.",
        unit=TASKS[kind].unit,
        kind=kind,
        build=lambda: items,
        is_pack=True,
        order=100,
    )


def check_pack_name(name: str) -> None:
    library.check_name(name)
    if name.casefold() in built_in():
        raise UserError(f"“{name}” is the name of a built-in benchmark: give your pack another name.")


def check_unused(name: str) -> None:
    check_pack_name(name)
    if name.casefold() in map(str.casefold, library.own()):
        raise UserError(f"There is already a pack named “{name}”: choose another name.")
    if name.casefold() in map(str.casefold, library.being_generated()):
        raise UserError(f"A pack named “{name}” is being generated: choose another name, or go on with that one.")


def find(name: str, description: Description = NO_DESCRIPTION) -> Benchmark:
    """A benchmark by its name, or a pack by its name or its file's path. Nothing is stored."""
    if name.lower() in built_in():
        return built_in()[name.lower()]
    if name in (own := library.own()):
        return of_pack(name, library.load(own[name]))
    path = Path(name).expanduser()
    if path.suffix.lower() not in files.SUFFIXES and not (len(name) < 250 and path.is_file()):
        raise unknown("benchmark", name, [*built_in(), *own])
    if path.stem in library.starters() and files.read(path) == built_in()[path.stem].items():
        return built_in()[path.stem]
    check_pack_name(path.stem)
    return of_made(path.stem, origins.from_file(path.stem, path, None, description))


def of_made(name: str, made: origins.Made) -> Benchmark:
    return replace(of_pack(name, made.items), origin=made.origin, caution="\n".join(made.cautions))


def with_rubric(name: str, rubric_file: str, description: Description = NO_DESCRIPTION) -> Benchmark:
    """A pack by its name or its file's path, with the criteria in a file given to every item."""
    rubric = shared_rubric.read(rubric_file)
    if name.lower() in built_in():
        raise UserError(
            f"{name} has its own criteria: to add yours, download it on the Scenarios page and run that file."
        )
    if kept := library.items_of(name):
        if kept[0].kind != shared_rubric.KIND:
            raise UserError(f"{name} holds {kept[0].kind} items, which have right answers and take no rubric.")
        return of_made(name, origins.with_rubric(kept, origins.read(name), rubric))
    path = Path(name).expanduser()
    if not path.suffix:
        find(name)
    check_pack_name(path.stem)
    return of_made(path.stem, origins.from_file(path.stem, path, rubric, description))


def with_policy(benchmark: Benchmark, policy_file: str) -> Benchmark:
    """A pack whose judge is shown the text of a file with every item."""
    policy = policies.read(policy_file)
    _check_it_takes(benchmark, "policy")
    items = policies.given_to(benchmark.every_item(), policy)
    return replace(benchmark, build=lambda: items)


def with_tools(benchmark: Benchmark, tools_file: str) -> Benchmark:
    """A pack whose candidate is offered the tools in a file with every item."""
    tools = offered_tools.read(tools_file)
    _check_it_takes(benchmark, "list of tools")
    items = offered_tools.given_to(benchmark.every_item(), tools)
    return replace(benchmark, build=lambda: items)


def _check_it_takes(benchmark: Benchmark, what: str) -> None:
    if benchmark.kind != shared_rubric.KIND:
        raise UserError(f"{benchmark.name} has no criteria of a team's own, so it takes no {what}.")
    if benchmark.name in built_in():
        raise UserError(
            f"{benchmark.name} ships with eqdash, and a {what} is kept with its pack: "
            f"save a copy on the Scenarios page, and give the {what} to that."
        )


def as_given(
    name: str,
    rubric_file: str = "",
    policy_file: str = "",
    description: Description = NO_DESCRIPTION,
    tools_file: str = "",
) -> Benchmark:
    """A benchmark or a pack, with any rubric, policy and tools that the user gave beside it."""
    benchmark = with_rubric(name, rubric_file, description) if rubric_file else find(name, description)
    if policy_file:
        benchmark = with_policy(benchmark, policy_file)
    return with_tools(benchmark, tools_file) if tools_file else benchmark


def name_of(name_or_path: str) -> str:
    """The name that `find` would give, without reading any file."""
    if name_or_path.lower() in built_in():
        return name_or_path.lower()
    return name_or_path if name_or_path in library.own() else Path(name_or_path).stem


def save(benchmark: Benchmark) -> None:
    """Make a pack that was given by its path the one that its name means."""
    if benchmark.name in built_in():
        return
    with library.locked(benchmark.name):
        library.save(benchmark.name, benchmark.every_item())
        if benchmark.origin:
            origins.save(benchmark.name, benchmark.origin)


def replace_pack(name: str, items: Sequence[Item]) -> None:
    """Replace a pack outright, when the user has asked for that. Only its masking, policy and tools are kept."""
    if name in library.own():
        check_pack_name(name)
    else:
        check_unused(name)
    with library.locked(name):
        kept = library.items_of(name)
        items = pack_wide.given_to(items, pack_wide.of(items).or_else(pack_wide.of(kept)))
        library.save(name, merging.still_masked(merging.as_written(items, kept), kept))
        library.forget_origin(name)

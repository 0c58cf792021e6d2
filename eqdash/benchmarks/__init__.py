"""Every benchmark. A module in this package that defines `BENCHMARKS` is found with no other change."""

import pkgutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path

from eqdash.benchmarks.base import Benchmark
from eqdash.core import limits, tables
from eqdash.core.errors import UserError, unknown
from eqdash.core.records import Item
from eqdash.packs import files, library, shared_rubric
from eqdash.tasks import TASKS


@cache
def built_in() -> dict[str, Benchmark]:
    modules = [import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)]
    found: list[Benchmark] = [each for module in modules for each in getattr(module, "BENCHMARKS", ())]
    return {each.name: each for each in sorted(found, key=lambda each: each.order)}


def of_pack(name: str, items: Sequence[Item]) -> Benchmark:
    kind = items[0].kind
    by_model = sum(item.labelled_by == "model" and not item.reviewed for item in items)
    labels = f", {by_model:,} of them model-labelled and not reviewed by a person" if by_model else ""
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


def find(name: str) -> Benchmark:
    """A benchmark by its name, or a pack by its name or its file's path. Nothing is stored."""
    if name.lower() in built_in():
        return built_in()[name.lower()]
    if name in (own := library.own()):
        return of_pack(name, library.load(own[name]))
    path = Path(name).expanduser()
    if path.suffix.lower() not in files.SUFFIXES and not (len(name) < 250 and path.is_file()):
        raise unknown("benchmark", name, [*built_in(), *own])
    found = files.read_with_cautions(path)
    items = found.items
    if path.stem in library.starters() and items == built_in()[path.stem].items():
        return built_in()[path.stem]
    check_pack_name(path.stem)
    return replace(of_pack(path.stem, items), caution="\n".join(found.cautions))


def with_rubric(name: str, rubric: Path) -> Benchmark:
    """A pack by its name or its file's path, with the criteria in a file given to every item."""
    criteria = shared_rubric.criteria_in(str(rubric), tables.read_text(rubric))
    if name.lower() in built_in():
        raise UserError(
            f"{name} has its own criteria: to add yours, download it on the Scenarios page and run that file."
        )
    path = library.own().get(name) or Path(name).expanduser()
    if not path.suffix:
        find(name)
    check_pack_name(path.stem)
    found = shared_rubric.parse(str(path), tables.read_file(path, limits.PACK_BYTES), criteria)
    return replace(of_pack(path.stem, found.items), caution="\n".join(found.cautions))


def name_of(typed: str) -> str:
    """The name that `find` would give, without reading any file."""
    if typed.lower() in built_in():
        return typed.lower()
    return typed if typed in library.own() else Path(typed).stem


def keep(benchmark: Benchmark) -> None:
    """Make a pack that was given by its path the one that its name means."""
    if benchmark.name not in built_in():
        library.save(benchmark.name, benchmark.items())

"""One module for each foreign result format. A module here with `recognises` and `runs` is found by itself."""

import pkgutil
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Protocol, runtime_checkable

from eqdash.importers.base import File, Hints, ImportedRun


@runtime_checkable
class Importer(Protocol):
    def recognises(self, file: File) -> bool: ...
    def runs(self, file: File, hints: Hints) -> Iterator[ImportedRun]: ...


@cache
def every() -> list[Importer]:
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return [module for module in modules if isinstance(module, Importer)]

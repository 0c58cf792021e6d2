"""Telling one Python function from another, so that a changed assistant never resumes the old one's answers.

A notebook's function has no file to hash. So this follows what the function is made of: its code, the plain values
that it reads, and the same for the user's other functions that it calls. Lists, dictionaries and whatever the code
itself assigns to are passed over, as those are usually logs, caches and counters, which change as it runs.
"""

import dis
import hashlib
import inspect
import site
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType

from eqdash.core.records import digest

_PLAIN = (str, bytes, int, float, bool, type(None))
_ASSIGNMENTS = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")
_INSTALLED = (*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"))
# How far the walk goes through values that hold other values.
_DEEPEST = 12


def of(function: Callable[..., object], name: str) -> str:
    """The user's own `name` for the run counts too, so two names are always two runs."""
    walk = _Walk()
    walk.visit("", function, set(), 0)
    return digest([name, [part for holder, part in walk.parts if holder not in walk.assigned]])


class _Walk:
    def __init__(self) -> None:
        # Each with the name of the variable or attribute that holds it.
        self.parts: list[tuple[str, str]] = []
        self.assigned: set[str] = set()
        self._seen: dict[int, object] = {}

    def visit(self, holder: str, value: object, read: set[str], depth: int) -> None:
        """`read` has the names in the code that reached this value, which are all the attributes that it can use."""
        if isinstance(value, _PLAIN):
            self.parts.append((holder, repr(value)))
        elif depth < _DEEPEST and id(value) not in self._seen:
            self._seen[id(value)] = value
            inside, read = self._inside(holder, value, read)
            for name, inner in inside:
                self.visit(name, inner, read, depth + 1)

    def _inside(self, holder: str, value: object, read: set[str]) -> tuple[list[tuple[str, object]], set[str]]:
        if isinstance(value, FunctionType):
            return self._of_a_function(value)
        if isinstance(value, tuple):
            return [(holder, each) for each in value], read
        if isinstance(value, partial):
            return [("", each) for each in (value.func, *value.args, *sorted(value.keywords.items()))], read
        if isinstance(value, ModuleType):
            return _own_file(vars(value)) + _attributes(vars(value), read) if _is_own(vars(value)) else [], read
        if isinstance(value, MethodType):
            return [("", value.__func__), ("", value.__self__)], read
        return self._of_an_object(value), read

    def _of_a_function(self, function: FunctionType) -> tuple[list[tuple[str, object]], set[str]]:
        read, captured = self._note_code(function.__code__), list[tuple[str, object]]()
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            # A variable that has no value yet has an empty cell.
            with suppress(ValueError):
                captured.append((name, cell.cell_contents))
        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        inside: list[tuple[str, object]] = [*captured, *(("", each) for each in defaults)]
        if _is_own(function.__globals__):
            inside += _own_file(function.__globals__) + _attributes(function.__globals__, read)
        return inside, read

    def _of_an_object(self, value: object) -> list[tuple[str, object]]:
        """Its attributes, and the methods and constants of its class. What sets it up is no change to it."""
        classes = value.__mro__ if isinstance(value, type) else type(value).__mro__
        own = [vars(each) for each in classes if _is_own(vars(inspect.getmodule(each) or inspect))]
        members = [
            pair for each in own for pair in each.items() if pair[0] == "__call__" or not pair[0].startswith("__")
        ]
        attributes = {} if isinstance(value, type) else getattr(value, "__dict__", {})
        # A library's object may count its calls in ways that can't be seen, so only its texts count.
        kept = [pair for pair in attributes.items() if own or pair[0] == "__wrapped__" or isinstance(pair[1], str)]
        return [*members, *kept]

    def _note_code(self, code: CodeType) -> set[str]:
        """Take in a function's instructions, without its line numbers, and give the names in it."""
        names = set(code.co_names)
        for step in dis.get_instructions(code):
            if isinstance(step.argval, CodeType):
                names |= self._note_code(step.argval)
                continue
            if step.opname in _ASSIGNMENTS and step.argval not in code.co_cellvars:
                self.assigned.add(step.argval)
            argument = sorted(map(repr, step.argval)) if isinstance(step.argval, frozenset) else step.argval
            self.parts.append(("", f"{step.opname} {argument!r}"))
        return names


def _is_own(namespace: dict[str, object]) -> bool:
    """Whether a module is the user's, and no library."""
    file = namespace.get("__file__")
    return namespace.get("__name__") == "__main__" or (isinstance(file, str) and not file.startswith(_INSTALLED))


def _own_file(namespace: dict[str, object]) -> list[tuple[str, object]]:
    """The script that is running is left out, since adding a line of analysis to it changes no assistant."""
    file = Path(str(namespace.get("__file__")))
    is_a_module = namespace.get("__name__") != "__main__" and file.is_file()
    return [("", hashlib.sha256(file.read_bytes()).hexdigest())] if is_a_module else []


def _attributes(namespace: dict[str, object], read: set[str]) -> list[tuple[str, object]]:
    return [(name, namespace[name]) for name in sorted(read) if name in namespace]

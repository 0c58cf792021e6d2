"""Telling one Python function from another, so that a changed assistant never resumes the old one's answers.

A notebook's function has no file to hash. So this hashes what the function is made of: its code and every value that it
can reach, through the user's own modules and classes. Any difference means asking again, which costs calls and never
gives a wrong score. The one exception is what a function does to itself while it runs, such as counting its calls.
"""

import dis
import hashlib
import importlib.util
import os
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType

import numpy as np
import pandas as pd

from eqdash.core.records import digest

_INSTALLED = (*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"))
# A function that reaches more values than this is never taken for an earlier one.
_MOST_VALUES = 1_000_000
# By the state that running left a function in: the state that it was first run in.
_started_as: dict[str, str] = {}


def of(function: Callable[..., object], name: str) -> str:
    """The user's own `name` for the run counts too, so two names are always two runs."""
    return digest([name, _first_state(function)])


@contextmanager
def running(functions: Sequence[Callable[..., object]]) -> Iterator[None]:
    """Whatever these do to their own logs, caches and counters within the block leaves them the same functions."""
    distinct = list({id(function): function for function in functions}.values())
    before = list(map(_first_state, distinct))
    try:
        yield
    finally:
        _started_as.update(zip(map(_state, distinct), before, strict=True))


def _first_state(function: Callable[..., object]) -> str:
    state = _state(function)
    return _started_as.get(state, state)


def _state(function: Callable[..., object]) -> str:
    fingerprint, waiting = hashlib.sha256(), list[object]([function])
    # Each value is held here too, or a later one could take over its id.
    seen: dict[int, tuple[int, object]] = {}
    for _ in range(_MOST_VALUES):
        if not waiting:
            return fingerprint.hexdigest()
        value = waiting.pop()
        if isinstance(value, str | bytes | int | float | None):
            fingerprint.update(repr(value).encode())
        elif id(value) in seen:
            fingerprint.update(f"value {seen[id(value)][0]} again".encode())
        else:
            seen[id(value)] = len(seen), value
            waiting += [type(value).__name__, *_parts(value)]
    return os.urandom(16).hex()


def _parts(value: object) -> Sequence[object]:
    match value:
        case FunctionType():
            return _of_a_function(value)
        case MethodType():
            return [value.__func__, value.__self__]
        case partial():
            return [value.func, value.args, value.keywords]
        case staticmethod() | classmethod():
            return [value.__func__]
        case property():
            return [value.fget]
        case type():
            return _of_a_class(value)
        case ModuleType():
            return [value.__name__, _own_source(vars(value))]
        case dict():
            return list(value.items())
        case list() | tuple():
            return list(value)
        case set() | frozenset():
            return sorted(map(repr, value))
        case np.ndarray():
            return [value.tolist() if value.dtype.hasobject else value.tobytes()]
        case pd.DataFrame() | pd.Series():
            return [value.to_csv()]
    return _of_an_object(value)


def _of_a_function(function: FunctionType) -> list[object]:
    parts: list[object] = [function.__qualname__, function.__defaults__, function.__kwdefaults__]
    for cell in function.__closure__ or ():
        # A variable that has no value yet has an empty cell.
        with suppress(ValueError):
            parts.append(cell.cell_contents)
    if not _is_own(function.__globals__):
        return parts
    steps = list(_instructions(function.__code__))
    names = sorted({argument for _, argument in steps if isinstance(argument, str)})
    imported = [_source_of(str(argument)) for action, argument in steps if action == "IMPORT_NAME"]
    parts += [steps, imported, _own_source(function.__globals__), *_named(function.__globals__, names)]
    # The code may reach into a module of the user's, as in `bot.reply`.
    modules = [part for part in parts if isinstance(part, ModuleType) and _is_own(vars(part))]
    return parts + [_named(vars(module), names) for module in modules]


def _instructions(code: CodeType) -> Iterator[tuple[str, object]]:
    """Without line numbers, so that moving a function changes nothing."""
    for step in dis.get_instructions(code):
        yield from _instructions(step.argval) if isinstance(step.argval, CodeType) else [(step.opname, step.argval)]


def _named(namespace: Mapping[str, object], names: Sequence[str]) -> list[object]:
    return [namespace[name] for name in names if name in namespace]


def _of_a_class(kind: type) -> list[object]:
    if not _is_own(getattr(sys.modules.get(kind.__module__), "__dict__", {})):
        return [kind.__qualname__]
    members = [pair for pair in vars(kind).items() if isinstance(pair[1], FunctionType) or not pair[0].startswith("__")]
    return [*members, *kind.__bases__]


def _of_an_object(value: object) -> list[object]:
    kind, attributes = type(value), dict(getattr(value, "__dict__", {}))
    if _is_own(getattr(sys.modules.get(kind.__module__), "__dict__", {})):
        slots = [
            name for base in kind.__mro__ for name, it in vars(base).items() if isinstance(it, MemberDescriptorType)
        ]
        return [kind, attributes, *(getattr(value, name, None) for name in slots)]
    if not attributes:
        # Such as a path, a date or a pattern. An address in memory says nothing.
        return [repr(value).partition(" at 0x")[0]]
    # A library's private attributes hold its locks and connections, which change by themselves.
    public = [name for name, inner in attributes.items() if not name.startswith("_") or isinstance(inner, str)]
    return [(name, attributes[name]) for name in (*public, "__wrapped__") if name in attributes]


def _is_own(namespace: Mapping[str, object]) -> bool:
    """Whether a module is the user's, and no library."""
    file = namespace.get("__file__")
    return namespace.get("__name__") == "__main__" or (isinstance(file, str) and not file.startswith(_INSTALLED))


def _own_source(namespace: Mapping[str, object]) -> bytes:
    """The script that is running is left out, since adding a line of analysis to it changes no assistant."""
    file = Path(str(namespace.get("__file__")))
    is_a_module = _is_own(namespace) and namespace.get("__name__") != "__main__" and file.is_file()
    return hashlib.sha256(file.read_bytes()).digest() if is_a_module else b""


def _source_of(module: str) -> bytes:
    try:
        spec = importlib.util.find_spec(module)
    except (ImportError, ValueError):
        return b""
    return _own_source({"__file__": spec and spec.origin})

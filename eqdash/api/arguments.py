"""From Python's values to the texts that the commands take."""

import json
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, cast

import pandas as pd

from eqdash.api import fingerprints
from eqdash.core.errors import UserError
from eqdash.endpoints.functions import Function
from eqdash.runner.journal_calls import Terms
from eqdash.workflows.running import ModelOptions

# A name, or a file's path.
Name = str | os.PathLike[str]
# A flag that can be repeated takes one value or several.
Names = Name | Iterable[Name] | None
# As the flag has them, "KEY=VALUE", or as a dictionary.
Pairs = str | Sequence[str] | Mapping[str, Any] | None
# From the messages so far, each with a "role" and a "content", to the reply.
Assistant = Callable[[list[dict[str, str]]], str | Awaitable[str]]
Model = str | Assistant
# Dollars for a million tokens in and out: "3,15" or (3, 15). For several models, a list or a dictionary of those.
OnePrice = str | tuple[float, float]
Price = OnePrice | Sequence[OnePrice] | Mapping[str, OnePrice] | None


def text(value: Name | None) -> str:
    if not isinstance(value, str | os.PathLike | None):
        raise UserError(f"One name or path is needed where a value of type {type(value).__name__} was given.")
    return "" if value is None else os.fspath(value)


def number(value: object, keyword: str) -> float:
    if not isinstance(value, Real):
        raise UserError(f"{keyword} must be a number, not {value!r}.")
    return float(value)


def _listed(value: object) -> list[Any]:
    is_one = isinstance(value, str | pd.DataFrame) or callable(value) or not isinstance(value, Iterable)
    if value is None:
        return []
    return [value] if is_one else list(cast(Iterable[Any], value))


def texts(*values: Names) -> list[str]:
    return [text(single) for value in values for single in _listed(value)]


def pairs(value: Pairs) -> list[str]:
    """A key with a list stands once for each of its values."""
    if not isinstance(value, Mapping):
        return texts(value)
    return [f"{key}={value_of_key}" for key, values in value.items() for value_of_key in _listed(values)]


def params(value: Pairs) -> list[str]:
    if not isinstance(value, Mapping):
        return texts(value)
    try:
        return [f"{key}={json.dumps(setting, allow_nan=False)}" for key, setting in value.items()]
    except (TypeError, ValueError):
        raise UserError("A parameter's value must be something that JSON can hold.") from None


def prices(value: Price) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{model}={price_text}" for model, price in value.items() for price_text in prices(price)]
    given = _listed(value)
    if given and all(isinstance(part, Real) for part in given):
        return [",".join(map(str, given))]
    return [",".join(map(str, _listed(price))) for price in given]


def models(given: object, base_url: str, api_key_env: str, price: Price, names: Sequence[str] = ()) -> ModelOptions:
    """`names` are the user's for their runs, in the same order."""
    listed = _listed(given)
    padded = [*names, *[""] * len(listed)]
    specs = [
        _function(model, name) if callable(model) else text(model) for model, name in zip(listed, padded, strict=False)
    ]
    return ModelOptions(list(filter(None, specs)), text(base_url), text(api_key_env), prices(price))


def _function(call: Callable[..., object], run_name: str) -> Function:
    own_name = getattr(getattr(call, "func", call), "__name__", type(call).__name__)
    name = own_name if own_name.isidentifier() else run_name or "unnamed"
    return Function(call, fingerprints.of(call, run_name), name)


def terms(budget: float | None, concurrency: int | None, timeout: float | None) -> Terms:
    return Terms(
        budget=None if budget is None else number(budget, "budget"),
        concurrency=None if concurrency is None else int(number(concurrency, "concurrency")),
        timeout=None if timeout is None else number(timeout, "timeout"),
    )

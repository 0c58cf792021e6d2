"""Which models a typed name means. An exact name beats any other spelling."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from eqdash.core import lookups


class Named(NamedTuple):
    """A model as a run, an attempt or a published board names it."""

    endpoint: str
    model: str
    model_id: str


def meant(name: str, known: Iterable[Named]) -> set[Named]:
    """Those that the name fits best. Empty if it fits none, or fits different models equally well."""
    known, typed = set(known), name.strip()
    lower = typed.casefold()
    endpoint, _, served = typed.partition(":")
    ways: list[Callable[[Named], bool]] = [
        lambda each: each.model == typed,
        lambda each: (each.endpoint, each.model) == (endpoint.casefold(), served),
        lambda each: each.model.casefold() == lower,
        lambda each: (each.endpoint, each.model.casefold()) == (endpoint.casefold(), served.casefold()),
        lambda each: each.model == served,
        lambda each: each.model_id == lookups.model(lower).id,
        lambda each: each.model_id == lookups.model(served).id,
        lambda each: each.model.casefold().rpartition("/")[2] == lower,
    ]
    found = next(filter(None, (set(filter(fits, known)) for fits in ways)), set())
    return found if len({each.model_id for each in found}) == 1 else set()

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
    known, stripped = set(known), name.strip()
    lower = stripped.casefold()
    endpoint, _, served = stripped.partition(":")
    ways: list[Callable[[Named], bool]] = [
        lambda candidate: candidate.model == stripped,
        lambda candidate: (candidate.endpoint, candidate.model) == (endpoint.casefold(), served),
        lambda candidate: candidate.model.casefold() == lower,
        lambda candidate: (candidate.endpoint, candidate.model.casefold()) == (endpoint.casefold(), served.casefold()),
        lambda candidate: candidate.model == served,
        lambda candidate: candidate.model_id == lookups.model(lower).id,
        lambda candidate: candidate.model_id == lookups.model(served).id,
        lambda candidate: candidate.model.casefold().rpartition("/")[2] == lower,
    ]
    matches = next(filter(None, (set(filter(fits, known)) for fits in ways)), set())
    return matches if len({match.model_id for match in matches}) == 1 else set()

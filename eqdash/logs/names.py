"""Run names. Within a benchmark, each means one run."""

from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

from eqdash.core.errors import UserError
from eqdash.logs import linefile, lines, runfile, runfolders
from eqdash.logs.runlog import RunLog


def distinct(names: Iterable[str]) -> list[str]:
    """The same names in the same order, with `-2`, `-3` and so on after any that repeats an earlier one."""
    names = list(names)
    taken, numbers, unique = set(names), dict[str, Iterator[int]](), []
    for name in names:
        if name not in numbers:
            own = name
        else:
            own = next(numbered for n in numbers[name] if (numbered := f"{name}-{n}") not in taken)
        numbers.setdefault(name, count(2))
        taken.add(own)
        unique.append(own)
    return unique


def check(name: str) -> None:
    if not 1 <= len(name.strip()) <= 120 or not name.isprintable():
        raise UserError("A run's name is one line of 1 to 120 characters.")


def is_renaming(raw: bytes) -> bool:
    return raw.startswith(b'{"type":"name"')


def current(path: Path) -> str:
    """A run's name, without parsing its calls."""
    renamed = [runfile.parsed(raw) for _, raw in linefile.read(path) if is_renaming(raw)]
    return next(
        (line.name for line in reversed(renamed) if isinstance(line, lines.Name)), runfile.read_header(path).name
    )


def on_the_board(log: RunLog) -> str:
    """A run's name as the leaderboard has it. Runs that were made elsewhere may have been given the same one."""
    twins = [path for path, header in runfolders.own_headers(log.header.benchmark).items() if header.name == log.name]
    if len(twins) < 2 or log.path not in twins:
        return log.name
    return distinct(current(path) for path in twins)[twins.index(log.path)]

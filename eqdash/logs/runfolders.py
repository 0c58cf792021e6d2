"""Where run files are kept: the user's own, those rescored from public replies, and those that ship with eqdash."""

from collections.abc import Callable
from pathlib import Path

from eqdash.core.paths import DATA, home
from eqdash.logs.lines import Header
from eqdash.logs.runfile import DamagedRunError, read_header


def own_folder() -> Path:
    return home() / "runs"


def rescored_folder() -> Path:
    return home() / "public" / "runs"


def recorded_folder() -> Path:
    return DATA / "runs"


def is_recorded(path: Path) -> bool:
    """Whether a run ships with eqdash, or is the home's copy of one, which is made when it is judged."""
    return (recorded_folder() / path.name).is_file()


def is_the_teams(path: Path | str) -> bool:
    return Path(path).parent == own_folder() and not is_recorded(Path(path))


def own_files() -> list[Path]:
    return sorted(own_folder().glob("*.jsonl"))


def with_id(run_id: str) -> Path | None:
    for path in (*own_files(), *recorded_folder().glob("*.jsonl")):
        try:
            if read_header(path).id == run_id:
                return path
        except DamagedRunError:
            continue
    return None


def own_headers(benchmark: str | None, warn: Callable[[str], None] = lambda _: None) -> dict[Path, Header]:
    """The home's runs of a benchmark, or of all, oldest first."""
    by_path = {}
    for path in own_files():
        try:
            if benchmark in (None, (header := read_header(path)).benchmark):
                by_path[path] = header
        except DamagedRunError as error:
            warn(f"{error} It is skipped.")
    return dict(sorted(by_path.items(), key=lambda pair: pair[1].created))

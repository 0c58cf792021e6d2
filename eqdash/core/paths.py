"""Where eqdash's own files are, and where it keeps the user's."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from eqdash.core.errors import UserError, os_cause
from eqdash.core.records import digest

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the app and its data inside the package; a clone has them beside it.
ROOT = _PACKAGE / "dashboard" if (_PACKAGE / "dashboard").is_dir() else _PACKAGE.parent
DATA = ROOT / "data"


def home() -> Path:
    chosen = os.environ.get("EQDASH_HOME")
    if chosen:
        return Path(chosen).expanduser().absolute()
    return user_data_path("eqdash", appauthor=False)


def cache_folder(benchmark: str) -> Path:
    return home() / "cache" / digest(benchmark)


def cached_text_folder(benchmark: str, run: Path | str) -> Path:
    """Where the cache keeps one run's transcripts, calls and judgments."""
    return cache_folder(benchmark) / "text" / digest(str(run))


def forget_cached(benchmark: str, run: Path) -> None:
    """Leave nothing of a run in the cache. The benchmark's scores share their files, so they all go."""
    shutil.rmtree(cached_text_folder(benchmark, run), ignore_errors=True)
    for path in cache_folder(benchmark).glob("*"):
        with suppress(OSError):
            path.unlink()


def writable(*parts: str) -> Path:
    """A folder in the home, made if need be and known to take a file."""
    folder = home().joinpath(*parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UserError(
            f"Can't write to {folder} ({os_cause(error)}): set EQDASH_HOME to a folder that you can write to."
        ) from error
    return folder


def write_whole(path: Path, data: bytes) -> None:
    """Replace a file in one step, so that no reader and no crash sees half of it."""
    partial = path.with_name(f".{os.urandom(6).hex()}.part")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except OSError as error:
        if partial.exists():
            partial.unlink()
        raise UserError(f"Can't write {path}: {os_cause(error)}.") from error

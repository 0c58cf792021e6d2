"""Downloading pinned public files: all of a set arrive with the right checksum, or none does."""

import hashlib
import logging
import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from eqdash.benchmarks.base import PublicFile
from eqdash.errors import UserError, os_cause
from eqdash.paths import writable

ORIGIN = "https://raw.githubusercontent.com"
OnProgress = Callable[[str, float | None], None]


def source(mirror: str = "") -> str:
    return mirror or os.environ.get("EQDASH_MIRROR") or ORIGIN


def intact(file: PublicFile) -> bool:
    return file.local.is_file() and hashlib.sha256(file.local.read_bytes()).hexdigest() == file.sha256


def install(files: Sequence[PublicFile], mirror: str = "", on_progress: OnProgress | None = None) -> int:
    """Fetch the files that are missing or damaged, and say how many those were."""
    wanted = [file for file in dict.fromkeys(files) if not intact(file)]
    if not wanted:
        return 0
    with tempfile.TemporaryDirectory(prefix=".fetch-", dir=writable()) as staging:
        for number, file in enumerate(wanted):
            if on_progress:
                on_progress("Downloading the public files", number / len(wanted))
            download(file.path, Path(staging, str(number)), mirror, file.sha256)
        for number, file in enumerate(wanted):
            writable("public", *file.path.split("/")[:-1])
            Path(staging, str(number)).replace(file.local)
    return len(wanted)


def download(path: str, to: Path, mirror: str = "", sha256: str | None = None) -> None:
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.ERROR)
    origin, name = source(mirror), path.rpartition("/")[2]
    if origin.startswith("file://"):
        origin = url2pathname(urlsplit(origin).path)
    if "://" in origin:
        url, downloader = f"{origin.rstrip('/')}/{quote(path)}", pooch.HTTPDownloader(timeout=30)
    else:
        url, downloader = str(Path(origin).expanduser() / path), lambda at, into, _: shutil.copyfile(at, into)
    try:
        pooch.retrieve(url, sha256, fname=to.name, path=to.parent, downloader=downloader)
    except requests.RequestException as error:
        cause = "no connection" if error.response is None else f"HTTP {error.response.status_code}"
        raise UserError(f"Can't download {name} from {origin} ({cause}), so nothing was installed.") from error
    except OSError as error:
        raise UserError(f"Can't get {name} from {origin} ({os_cause(error)}), so nothing was installed.") from error
    except ValueError as error:
        raise UserError(f"{name} from {origin} has the wrong checksum, so nothing was installed.") from error

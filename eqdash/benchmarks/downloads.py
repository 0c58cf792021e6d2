"""Downloading pinned public files: all of a set arrive with the right checksum, or none does."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from eqdash.benchmarks.base import PublicFile
from eqdash.core.errors import UserError, os_cause
from eqdash.core.paths import home, writable

ORIGIN = "https://raw.githubusercontent.com"
OnProgress = Callable[[str, float | None], None]


def source(mirror: str = "") -> str:
    return mirror or os.environ.get("EQDASH_MIRROR") or ORIGIN


def intact(file: PublicFile) -> bool:
    return file.local.is_file() and _checksum(file.local) == file.sha256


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
            writable(*file.local.parent.relative_to(home()).parts)
            Path(staging, str(number)).replace(file.local)
    return len(wanted)


def download(path: str, to: Path, mirror: str = "", sha256: str | None = None) -> None:
    origin, name = source(mirror), path.rpartition("/")[2]
    if origin.startswith("file://"):
        origin = url2pathname(urlsplit(origin).path)
    try:
        if "://" not in origin:
            shutil.copyfile(Path(origin).expanduser() / path, to)
        elif obstacle := _save(f"{origin.rstrip('/')}/{quote(path)}", to):
            raise UserError(f"Can't download {name} from {origin}, and nothing was installed: {obstacle}.")
    except OSError as error:
        raise UserError(f"Can't get {name} from {origin} ({os_cause(error)}), so nothing was installed.") from error
    if sha256 and _checksum(to) != sha256:
        raise UserError(f"{name} from {origin} has the wrong checksum, so nothing was installed.")


def _save(url: str, to: Path) -> str:
    """Save a download to a file. Returns why that failed, or "" if it worked."""
    import httpx2

    from eqdash.core import network

    route = network.route(url)
    options: dict[str, Any] = {"verify": route.trust, "proxy": route.proxy, "trust_env": False}
    try:
        with httpx2.stream("GET", url, follow_redirects=True, timeout=30, **options) as response, to.open("wb") as file:
            file.writelines(response.raise_for_status().iter_bytes())
    except httpx2.HTTPStatusError as error:
        return f"it answered HTTP {error.response.status_code}"
    except (httpx2.InvalidURL, httpx2.UnsupportedProtocol):
        return "that is not an http:// or https:// address"
    except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
        return route.obstacle(error) or route.no_connection()
    except network.ERRORS as error:
        return route.obstacle(error) or "the connection was lost"
    return ""


def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()

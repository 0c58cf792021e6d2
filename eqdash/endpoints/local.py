"""`local:` models: start `transformers serve` on a free loopback port, and stop it again."""

import atexit
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from eqdash.core.errors import UserError
from eqdash.endpoints.presets import Target

SUGGESTED = [f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("360M", "135M", "1.7B")]
# The tokens that each of those takes, by its config.json.
SUGGESTED_CONTEXT = 8192
INSTALL = 'pip install ".[local]" in the eqdash folder, or python start.py --local'
# A CPU writes a few tokens a second, so replies are kept short and given time.
MAX_TOKENS = 256
LONG_MAX_TOKENS = 1024
TIMEOUT = 1800.0
KEPT = 4

# Told what is going on, and what share of it is done where that is known.
OnProgress = Callable[[str, float | None], None]


def installed() -> bool:
    return all(find_spec(name) for name in ("transformers", "torch", "fastapi"))


def require() -> None:
    if not installed():
        raise UserError(f"local: models need the local extra: run {INSTALL}.")


class LocalServer:
    """One model's server. It ends when nothing is left to read its output, so it can't outlive even a killed eqdash."""

    def __init__(self, model: str, on_progress: OnProgress) -> None:
        require()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}/v1"
        with tempfile.TemporaryFile() as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("local_server.py"), model, str(self._port)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                # Ctrl-C is for eqdash, which lets the open call finish first.
                start_new_session=True,
            )
            try:
                if not self._wait(model, on_progress):
                    log.seek(0)
                    last = log.read().decode(errors="replace").strip().rpartition("\n")[2][:300]
                    raise UserError(f"Can't start the local model {model}: {last.rstrip('.') or 'it stopped'}.")
            except BaseException:
                self.stop()
                raise

    def _wait(self, model: str, on_progress: OnProgress) -> bool:
        assert self.process.stdout
        doing: tuple[str, float | None] = f"Looking for {model}", None
        for line in self.process.stdout:
            match line.split():
                case ["downloading", done, total]:
                    doing = f"Downloading {model} ({int(total) / 1e6:,.0f} MB)", int(done) / int(total)
                case ["loading"]:
                    break
            on_progress(*doing)
        while self.process.poll() is None:
            on_progress(f"Loading {model}", None)
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self._port)) == 0:
                    return True
            time.sleep(0.2)
        return False

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()


@contextmanager
def serving(target: Target, on_progress: OnProgress) -> Iterator[Target]:
    """The target with an address: a local model's server runs for the length of the block."""
    if not target.local:
        yield target
        return
    server = LocalServer(target.model, on_progress)
    try:
        yield replace(target, base_url=server.url)
    finally:
        server.stop()


def at_server(target: Target, served: Mapping[str, Target]) -> Target:
    """A local model with the address of its server, from among those that `serving` gave. Others are left alone."""
    return replace(target, base_url=served[target.model].base_url) if target.local else target


_kept: dict[str, LocalServer] = {}
_starting = threading.Lock()


def kept_running(target: Target, on_progress: OnProgress) -> Target:
    """The target with an address. The last few local models stay loaded until eqdash exits."""
    if not target.local:
        return target
    on_progress("Waiting for another local model to load", None)
    with _starting:
        server = _kept.pop(target.model, None)
        if server is None or server.process.poll() is not None:
            server = LocalServer(target.model, on_progress)
        _kept[target.model] = server
        if len(_kept) > KEPT:
            _kept.pop(next(iter(_kept))).stop()
    return replace(target, base_url=server.url)


@atexit.register
def stop_kept() -> None:
    while _kept:
        _kept.popitem()[1].stop()

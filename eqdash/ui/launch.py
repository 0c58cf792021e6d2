"""Starting the server, once it is known to be safe and able to start."""

import errno
import os
import socket
import sys
import threading
import time
import webbrowser
from contextlib import suppress

from eqdash.core.errors import UserError, os_cause
from eqdash.core.paths import ROOT, writable
from eqdash.endpoints.presets import is_loopback, variable
from eqdash.ui import access

FIRST_PORT = 8501


def serve(host: str, port: int | None, read_only: bool) -> None:
    if read_only:
        os.environ[access.READ_ONLY] = "1"
    guarded = access.read_only() or variable(access.PASSWORD)
    if not guarded and not is_loopback(host):
        raise UserError(
            f"Serving on {host or 'every address'} would let others spend your keys: "
            f"set {access.PASSWORD} to ask for a password, or add --read-only."
        )
    if not access.read_only():
        writable()
    port = _free_port(host, port)
    flags = [
        f"--server.address={host}",
        f"--server.port={port}",
        "--server.headless=true",
        "--logger.hideWelcomeMessage=true",
    ]
    if not guarded:
        # A web page could otherwise point a name of its own at this port, and use the dashboard.
        flags += [f"--server.allowedHosts={name}" for name in {"localhost", "127.0.0.1", "::1", host}]
    url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    threading.Thread(target=_welcome, args=(host, port, url), daemon=True).start()
    from streamlit.web import cli

    cli.main(["run", str(ROOT / "app.py"), *flags], prog_name="streamlit")


def _free_port(host: str, wanted: int | None) -> int:
    for port in [wanted] if wanted else range(FIRST_PORT, FIRST_PORT + 100):
        try:
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise UserError(
                    f"Can't listen on {host}, port {port}: {os_cause(error).partition(' (while')[0]}."
                ) from error
        else:
            return port
    raise UserError(f"Port {port} is already in use: stop what is using it, or choose another with --port.")


def _welcome(host: str, port: int, url: str) -> None:
    """Once the server answers: say where it is, open it for a person at a terminal, and load the data."""
    while True:
        with suppress(OSError), socket.create_connection((host, port), timeout=1):
            break
        time.sleep(0.05)
    print(f"eqdash is at {url} (Ctrl-C stops it).", flush=True)
    if sys.stdout.isatty() and is_loopback(host) and (sys.platform != "linux" or os.environ.get("DISPLAY")):
        webbrowser.open(url)
    # Importing would starve the server while a browser asks for its first files.
    time.sleep(2.5)
    from eqdash.ui import shell

    with suppress(UserError):
        shell.warm_up()

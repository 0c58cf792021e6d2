import os
import urllib.request
from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from check import find_chromium
from tests.browser.tab import Tab
from tests.helpers import free_port, spawn, spawn_cold, until

expect.set_options(timeout=60_000)
_JS_FLAGS = [
    # A test's page is gone before optimising its code or collecting its garbage would pay off.
    "--max-opt=1",
    "--min-semi-space-size=64",
    "--initial-old-space-size=512",
    # Each stack trace would otherwise have Plotly's 4 MB parsed again, which is a fifth of loading a page.
    "--no-enable-lazy-source-positions",
]
FLAGS = ["--disable-quic", f"--js-flags={' '.join(_JS_FLAGS)}"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        try:
            launched = playwright.chromium.launch(executable_path=find_chromium(), args=FLAGS)
        except Error:
            pytest.skip("needs Chromium, which `python3 check.py` installs where it may")
        yield launched
        launched.close()


def _answers(url):
    with suppress(OSError):
        return urllib.request.urlopen(f"{url}/_stcore/health", timeout=5).status == 200
    return False


@pytest.fixture
def serve():
    """Start the real dashboard on a free loopback port. It must end with no traceback in its output."""
    servers = []

    def start(*flags, port=None, cold=False, **variables):
        port = port or free_port()
        start_process = spawn_cold if cold else spawn
        servers.append(
            start_process("serve", "--port", port, *flags, env=os.environ | {"EQDASH_DEBUG": "1"} | variables)
        )
        until(lambda: _answers(f"http://127.0.0.1:{port}"))
        return f"http://127.0.0.1:{port}"

    def stop():
        while servers:
            (server := servers.pop()).terminate()
            said = "".join(server.communicate(timeout=60))
            assert "Traceback" not in said, said

    start.stop = stop
    yield start
    stop()


@pytest.fixture
def tab(browser):
    """Open a URL as a new visitor."""
    opened = []

    def open_(url, **options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 720}} | options)
        context.set_default_timeout(60_000)
        opened.append(Tab(context.new_page()))
        opened[-1].page.goto(url)
        return opened[-1]

    yield open_
    for each in opened:
        each.page.context.close()
        assert each.outside == [], "a page reached beyond this machine"


def _command(*arguments):
    """Playwright keeps an event loop running here, so commands that need their own get a process."""
    process = spawn(*arguments)
    out, err = process.communicate()
    assert process.returncode == 0, err
    return out


@pytest.fixture
def run():
    return lambda pack, server, *more, model="m": _command("run", pack, "-m", model, "--base-url", server.url, *more)

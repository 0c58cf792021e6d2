"""Set up and run every check: `python3 check.py [--local] [--quick] [PYTEST ARGUMENTS ...]`.

`--local` adds PyTorch, so that the tests on a real local model run too. `--quick` leaves out the slow tests.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from start import BIN, ROOT, set_up

# The headless shell is Chromium without its windows, and the quickest of these.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
# Tests spend a fifth of their time waiting for a server or a browser, so it takes three to fill two cores.
IN_PARALLEL = ("-n", "3", "--dist", "worksteal")
LINTERS = (("ruff", "check", "."), ("ruff", "format", "--check", "."), ("mypy",), ("lint-imports",))


def _succeeds(*command: str) -> bool:
    return subprocess.call(command, cwd=ROOT, stdin=subprocess.DEVNULL) == 0


def _lint(command: Sequence[str]) -> subprocess.CompletedProcess[str]:
    program, *arguments = command
    return subprocess.run(
        [BIN / program, *arguments],
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )


def find_chromium() -> str | None:
    return os.environ.get("EQDASH_CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)


def _install_chromium() -> None:
    """The system's package where we may install one, and else Playwright's own build."""
    if shutil.which("apt-get"):
        sudo = () if os.geteuid() == 0 else ("sudo", "-n")
        if not sudo or (shutil.which("sudo") and _succeeds(*sudo, "true")):
            _succeeds(*sudo, "apt-get", "update", "-qq")
            _succeeds(
                *sudo, "apt-get", "install", "-y", "-qq", "--no-install-recommends", "chromium", "fonts-liberation"
            )
    if not find_chromium() and not _succeeds(str(BIN / "playwright"), "install", "chromium"):
        print(
            "Chromium could not be installed, so the browser tests will skip. Install it with "
            "`sudo apt-get install chromium`, or set EQDASH_CHROMIUM to a Chromium or Chrome program.",
            file=sys.stderr,
        )


def main() -> int:
    set_up("test", *["local"] if "--local" in sys.argv else [])
    quick = "--quick" in sys.argv
    if not quick and not find_chromium():
        _install_chromium()
    # Hundreds of tests start eqdash afresh, and where Python writes no bytecode each would compile it again.
    _succeeds(str(BIN / "python"), "-m", "compileall", "-q", "eqdash")
    arguments = [word for word in sys.argv[1:] if word not in ("--local", "--quick")]
    if quick:
        arguments += ["-m", "not slow"]
    # The linters use one core, so they run beside the tests and speak afterwards.
    with ThreadPoolExecutor(1) as beside:
        linted = beside.map(_lint, LINTERS)
        passed = [_succeeds(str(BIN / "python"), "-m", "pytest", "-q", *IN_PARALLEL, *arguments)]
        for result in linted:
            print(result.stdout, end="")
            passed.append(result.returncode == 0)
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())

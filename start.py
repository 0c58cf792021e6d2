"""Set eqdash up in .venv and start it: `python3 start.py [--local] [COMMAND ...]`.

It needs only Python 3.11 or later. `--local` adds PyTorch, for models that run on this machine.
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")


def set_up(*extras: str) -> None:
    """Install the pinned packages, unless that has been done since the pins last changed."""
    if sys.version_info < (3, 11):  # noqa: UP036 - this file runs before anything has checked
        sys.exit(f"eqdash needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    pins = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    version, record = hashlib.sha256(pins + bytes(ROOT)).hexdigest(), VENV / "eqdash-installed"
    done = record.read_text().split() if record.is_file() else [""]
    if done[0] == version and set(extras) <= set(done):
        return
    wanted = sorted({*extras, *done[1:]})
    print("Setting eqdash up in .venv. The first time, this takes a minute or two.", file=sys.stderr)
    try:
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    except (subprocess.CalledProcessError, SystemExit, OSError):
        sys.exit("Can't make a virtual environment in .venv; on Debian or Ubuntu, install python3-venv.")
    project = f".[{','.join(wanted)}]" if wanted else "."
    install = [str(BIN / "python"), "-m", "pip", "install", "--quiet", "-c", "constraints.txt", "-e", project]
    if subprocess.call(install, cwd=ROOT, stdout=sys.stderr):
        sys.exit("pip could not install eqdash's packages; its own message is above.")
    record.write_text(" ".join([version, *wanted]))


if __name__ == "__main__":
    set_up(*["local"] if "--local" in sys.argv else [])
    command = [str(BIN / "eqdash"), *(word for word in sys.argv[1:] if word != "--local")]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)

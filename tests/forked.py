"""An eqdash command in a real process of its own, forked from one that has done the imports.

Importing takes a command two seconds and a server four, which was a third of all the time that the tests took.
`helpers.spawn_cold` is for the tests that are about starting up.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.preloaded"])


def _command(arguments, environment, folder, output_paths):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    for descriptor, path in enumerate(output_paths, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), descriptor)
    from eqdash.cli import main

    sys.argv = ["eqdash", *arguments]
    main()


class Forked:
    """It has the part of `subprocess.Popen` that the tests use."""

    def __init__(self, arguments, env=None):
        self._outputs = [tempfile.NamedTemporaryFile("r") for _ in ("out", "err")]  # noqa: SIM115
        paths = [output.name for output in self._outputs]
        self._process = _CONTEXT.Process(
            target=_command,
            args=(arguments, dict(env or os.environ), os.getcwd(), paths),  # noqa: PTH109
        )
        self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("eqdash", timeout)
        return self.returncode

    def communicate(self, timeout=None):
        self.wait(timeout)
        return tuple(output.read() for output in self._outputs)

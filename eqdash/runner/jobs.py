"""Runs that the dashboard starts. Each is a child process, so it outlives the tab and slows no page."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from eqdash.errors import UserError
from eqdash.runner.plan import Request


class Job:
    def __init__(self, requests: Sequence[Request], keys: Sequence[Mapping[str, str]]) -> None:
        self.doing, self.share = "Starting", None
        # The models that come after the one being asked.
        self.waiting = [request.model for request in requests[1:]]
        self.warnings: list[str] = []
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2]), "PYTHONSAFEPATH": "1"},
            start_new_session=True,
        )
        assert self._process.stdin
        # Keys travel by pipe, where no process list shows them.
        order = [[request.model_dump(), dict(each)] for request, each in zip(requests, keys, strict=True)]
        print(json.dumps(order), file=self._process.stdin, flush=True)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def running(self) -> bool:
        return self._listener.is_alive()

    def _listen(self) -> None:
        with self._process as process:
            for line in process.stdout or ():
                match json.loads(line):
                    case ["progress", doing, share]:
                        self.doing, self.share = doing, share
                    case ["warning", text]:
                        self.warnings.append(text)
                    case ["ended"]:
                        self.waiting = self.waiting[1:]
        if process.returncode:
            self.warnings.append("The run's process ended unexpectedly; its answers so far are kept.")


def _tell(*event: object) -> None:
    with suppress(OSError):
        os.write(1, f"{json.dumps(event)}\n".encode())


def _main() -> None:
    from eqdash.runner import batch
    from eqdash.runner.watcher import Watcher

    order = json.loads(sys.stdin.readline())
    watcher = Watcher(lambda doing, share: _tell("progress", doing, share), lambda text: _tell("warning", text))

    def stop_with_the_dashboard() -> None:
        os.read(0, 1)
        watcher.interrupt()

    threading.Thread(target=stop_with_the_dashboard, daemon=True).start()
    try:
        todo = [plan for request, keys in order for plan in batch.prepare([Request(**request)], keys, watcher.progress)]
        batch.carry_out(todo, watcher, lambda _: _tell("ended"))
    except UserError as error:
        watcher.warn(str(error))


if __name__ == "__main__":
    _main()

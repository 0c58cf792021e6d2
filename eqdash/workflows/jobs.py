"""Runs that the dashboard starts. Each is a child process, so it outlives the tab and slows no page."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from uuid import uuid4

from eqdash.core.errors import UserError
from eqdash.logs.lines import Header
from eqdash.runner.request import Request

MOST_ENDED_KEPT = 20


class Job:
    def __init__(self, requests: Sequence[Request], keys: Mapping[str, str], headers: Sequence[Header] = ()) -> None:
        """`keys` are those that were typed, and `headers` those of its runs, if a page is to follow them."""
        self.id, self.headers = uuid4().hex[:12], headers
        self.requests = requests
        self.doing, self.share = "Starting", None
        self.warnings: list[str] = []
        # Some model could not be asked at all, so an earlier run of it must not pass for this one.
        self.has_failed = False
        # Whether the user has been shown how it ended.
        self.reported = False
        # Whether a page has followed it to the end, so that going back to that page's address stays there.
        self.was_followed = False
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
        with self._process.stdin as pipe:
            json.dump([[request.model_dump() for request in requests], dict(keys)], pipe)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        ended = [job for job in recent if not job.running]
        recent[:] = [*ended[-MOST_ENDED_KEPT:], *(job for job in recent if job not in ended), self]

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
                    case ["failed"]:
                        self.has_failed = True
        if process.returncode:
            self.warnings.append("The run's process ended unexpectedly; its answers so far are kept.")


# Those of every tab, so that a page which is loaded again finds its own.
recent: list[Job] = []


def _main() -> None:
    from eqdash.report import run_outcomes
    from eqdash.runner import batch
    from eqdash.runner.outcomes import RunOutcome
    from eqdash.runner.watcher import Watcher

    # Whatever else a Python function or its children write to standard output would garble the reports.
    to_the_dashboard = os.dup(1)
    os.dup2(2, 1)

    def tell(*event: object) -> None:
        """A report that can't be sent means that the dashboard has gone, and then the runs stop too.

        Waiting on standard input in a thread would tell as well, and on Windows that hangs imports.
        """
        try:
            os.write(to_the_dashboard, f"{json.dumps(event)}\n".encode())
        except OSError:
            watcher.interrupts = max(watcher.interrupts, 1)

    def warn_of(outcome: RunOutcome) -> None:
        if outcome.status and not outcome.run.log.path.exists():
            tell("failed")
        for warning in run_outcomes.warnings(outcome):
            watcher.warn(warning)

    fields, keys = json.load(sys.stdin)
    requests = list(map(Request.model_validate, fields))
    watcher = Watcher(lambda doing, share: tell("progress", doing, share), lambda text: tell("warning", text))
    try:
        with batch.noting_failure(requests):
            plans = batch.prepare(requests, keys, watcher.progress)
        batch.execute(plans, watcher, warn_of)
    except UserError as error:
        tell("failed")
        watcher.warn(str(error))


if __name__ == "__main__":
    _main()

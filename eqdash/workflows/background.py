"""Long work for the dashboard that is no run. It has a thread of its own, and goes on when the tab closes."""

import threading
from collections.abc import Callable
from typing import Literal

from eqdash.core.errors import explained
from eqdash.runner.watcher import InterruptedWorkError, Watcher

Kind = Literal["generating", "tuning", "writing", "themes"]


class Work:
    def __init__(self, work: Callable[[Watcher], str | None]) -> None:
        """`work` may return a sentence on what it has done."""
        self.doing: tuple[str, float | None] = "Starting", None
        self.result = ""
        self.warnings: list[str] = []
        self.watcher = Watcher(self._note_progress, self.warnings.append)
        self.thread = threading.Thread(target=self._do, args=[work], daemon=True)
        self.thread.start()

    def _note_progress(self, doing: str, share: float | None) -> None:
        self.doing = doing, share

    def _do(self, work: Callable[[Watcher], str | None]) -> None:
        try:
            self.result = work(self.watcher) or ""
        except InterruptedWorkError:
            self.warnings.append("Stopped.")
        except Exception as error:
            self.warnings.append(explained(error))


# By the pack's name, for every tab to see.
underway: dict[Kind, dict[str, Work]] = {"generating": {}, "tuning": {}, "writing": {}, "themes": {}}

"""How long work tells its caller what is going on, and learns of a wish to stop."""

from collections.abc import Callable
from dataclasses import dataclass


class InterruptedWorkError(Exception):
    """The user stopped the work while it was getting ready."""


@dataclass
class Watcher:
    progress: Callable[[str, float | None], None] = lambda doing, share: None
    warn: Callable[[str], None] = lambda message: None
    # How many times the user has asked to stop. The second time, open calls are dropped.
    interrupts: int = 0
    # Whether another process has asked for a stop.
    asked_elsewhere: Callable[[], bool] = lambda: False

    def interrupt(self) -> None:
        self.interrupts += 1

    def should_stop(self) -> bool:
        if not self.interrupts and self.asked_elsewhere():
            self.interrupt()
        return self.interrupts > 0

    def preparing(self, doing: str, share: float | None) -> None:
        """Report progress of a step that costs nothing, such as a download, and end it at once on a stop."""
        if self.should_stop():
            raise InterruptedWorkError
        self.progress(doing, share)

"""How long work tells its caller what is going on, and learns of a wish to stop."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Watcher:
    progress: Callable[[str, float | None], None] = lambda doing, share: None
    warn: Callable[[str], None] = lambda message: None
    # How many times the user has asked to stop. The second time, open calls are dropped.
    interrupts: int = 0

    def interrupt(self) -> None:
        self.interrupts += 1

"""Generation for the dashboard: one step in a thread, which goes on when the tab closes."""

import threading
from collections.abc import Callable

from eqdash.core.errors import explained
from eqdash.endpoints import local
from eqdash.endpoints.presets import Target
from eqdash.runner.generation import steps
from eqdash.runner.watcher import InterruptedWorkError, Watcher


class Work:
    def __init__(
        self,
        brief: tuple[str, str, str],
        target: Target,
        price: str,
        budget: float | None,
        step: Callable[[steps.Generator], None],
    ) -> None:
        """`brief` is the name, dimension and domain."""
        self.doing: tuple[str, float | None] = "Starting", None
        self.warnings: list[str] = []
        self.watcher = Watcher(lambda *doing: setattr(self, "doing", doing), self.warnings.append)

        def work() -> None:
            try:
                with steps.opened(*brief) as journal:
                    served = local.kept_running(target, self.watcher.preparing)
                    step(steps.Generator(journal, served, price, budget, self.watcher))
            except InterruptedWorkError:
                self.warnings.append("Stopped.")
            except steps.StoppedError as stop:
                self.warnings.append(f"{stop} The work so far is kept, and you can go on from it.")
            except Exception as error:
                self.warnings.append(explained(error))

        self.thread = threading.Thread(target=work, daemon=True)
        self.thread.start()


# By the pack's name, for every tab to see.
underway: dict[str, Work] = {}

"""Which faults are worth another attempt, and how long to wait before it."""

import asyncio
import random
from time import monotonic

from eqdash.endpoints.faults import Fault
from eqdash.endpoints.pace import Pace

ATTEMPTS = 5
# Fewer attempts are made when someone is watching the reply come in.
QUICK_ATTEMPTS = 2
FIRST_WAIT = 0.5
# Rate limits are waited out for this long; they don't use up attempts.
PATIENCE = 600.0


class Retries:
    """The attempts at one call."""

    def __init__(self, pace: Pace, patient: bool) -> None:
        self._pace, self._patient = pace, patient
        self._failures = self._limits = 0
        self._began = monotonic()

    async def allow(self, fault: Fault) -> bool:
        """Whether to try again. It returns once it is time to, or once the pace has been told to hold calls."""
        if fault.cause == "rate" and self._patient:
            self._limits += 1
            wait = _backoff(self._limits) if fault.wait is None else max(fault.wait, 0.05)
            if monotonic() + wait > self._began + PATIENCE:
                return False
            self._pace.limited(wait)
            return True
        self._failures += 1
        if self._failures >= self._attempts_for(fault):
            return False
        await asyncio.sleep(min(fault.wait or _backoff(self._failures), 60))
        return True

    def _attempts_for(self, fault: Fault) -> int:
        most = ATTEMPTS if self._patient else QUICK_ATTEMPTS
        if fault.cause == "unreachable" and not self._pace.reached:
            return min(3, most)
        return most if fault.cause in ("passing", "unreachable", "rate") else 1


def _backoff(failures: int) -> float:
    return min(30.0, FIRST_WAIT * 2.0 ** min(failures - 1, 10)) * random.uniform(0.75, 1.25)

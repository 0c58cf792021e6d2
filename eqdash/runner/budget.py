"""A limit on what one command spends."""

import asyncio

from eqdash.endpoints.prices import dollars


class Budget:
    """Admits a call only if it and the open ones fit, each priced as the dearest call so far."""

    def __init__(self, limit: float | None) -> None:
        self.limit, self.spent = limit, 0.0
        self._dearest: float | None = None
        self._open = 0

    def stopped(self) -> str:
        return f"Stopped at the budget of {dollars(self.limit)}, with {dollars(self.spent)} spent."

    def new_model(self) -> None:
        """Forget what calls cost, as the next are of another kind."""
        self._dearest = None

    async def admit(self, guess: float) -> bool:
        """Wait for room. False means that the budget is used up; True must be followed by `settle`."""
        while self.limit is not None:
            each = guess if self._dearest is None else self._dearest
            # Until one real cost is known, calls go one at a time.
            room = self._dearest is not None or not self._open
            if room and self.spent + (self._open + 1) * each <= self.limit + 1e-12:
                break
            if not self._open:
                return False
            await asyncio.sleep(0.02)
        self._open += 1
        return True

    def settle(self, cost: float | None) -> None:
        self._open -= 1
        if cost is not None:
            self.spent += cost
            self._dearest = max(self._dearest or 0, cost)

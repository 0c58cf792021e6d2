"""How many calls may be open at once: halved under a rate limit, and won back call by call."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic


class Pace:
    def __init__(self, most: int) -> None:
        self._most = most
        self.allowed = float(most)
        self._open = 0
        # Whether the endpoint has answered any call yet.
        self.reached = False
        self._quiet_until = 0.0
        # Seconds spent, and still to be spent, on waiting out rate limits.
        self.held_back = 0.0
        self._changed = asyncio.Condition()
        # Calls get their slots in the order that they came, so that models which share an endpoint take turns.
        self._queue = asyncio.Lock()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        async with self._queue, self._changed:
            await self._changed.wait_for(lambda: self._open < int(self.allowed))
            self._open += 1
        try:
            while (quiet := self._quiet_until - monotonic()) > 0:
                await asyncio.sleep(quiet)
            yield
        finally:
            self._open -= 1
            async with self._changed:
                self._changed.notify()

    def succeeded(self) -> None:
        self.reached = True
        self.allowed = min(self._most, self.allowed + 1 / self.allowed)

    def limited(self, wait: float) -> None:
        # Calls that were open together fail together, and count as one signal.
        if monotonic() >= self._quiet_until:
            self.allowed = max(1.0, self.allowed / 2)
        was_quiet_until = max(self._quiet_until, monotonic())
        self._quiet_until = max(self._quiet_until, monotonic() + wait)
        self.held_back += self._quiet_until - was_quiet_until

"""Work that fills a core runs off the event loop, a few pieces at a time, behind a bounded queue."""

from collections.abc import Callable
from typing import Annotated, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Request

from app.errors import Busy

Answer = TypeVar("Answer")


class Gate:
    def __init__(self, running: int, waiting: int) -> None:
        self._limiter = CapacityLimiter(running)
        self._room = running + waiting

    async def run(self, work: Callable[[], Answer]) -> Answer:
        if self._room == 0:
            raise Busy("Too many requests are waiting for a core. Send this one again shortly.")
        self._room -= 1
        try:
            return await to_thread.run_sync(work, limiter=self._limiter)
        finally:
            self._room += 1


async def _gate(request: Request) -> Gate:
    gate: Gate = request.app.state.gate
    return gate


async def _slow_gate(request: Request) -> Gate:
    gate: Gate = request.app.state.slow_gate
    return gate


TheGate = Annotated[Gate, Depends(_gate)]
TheSlowGate = Annotated[Gate, Depends(_slow_gate)]
"""For work that takes seconds or more, so that no search waits behind it."""

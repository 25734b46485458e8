"""How far a long piece of work has got."""

import time
from collections.abc import Callable, Iterable, Iterator
from operator import length_hint
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[int, int, str], None]
"""Takes the steps done, their total and the name of the present stage."""

STEPS_A_STAGE = 100
SECONDS_BETWEEN_REPORTS = 1


class Progress:
    def __init__(self, listener: Listener = lambda done, total, stage: None, stages: int = 1) -> None:
        self._listener, self._total, self._done = listener, stages * STEPS_A_STAGE, 0

    def stage(self, name: str, items: Iterable[Item], count: int | None = None) -> Iterator[Item]:
        """The items, as one of the stages. Those that have no length need a `count`."""
        due, count = 0.0, count or length_hint(items, 1)
        for at, item in enumerate(items):
            if (now := time.monotonic()) >= due:
                self._listener(self._done + at * STEPS_A_STAGE // count, self._total, name)
                due = now + SECONDS_BETWEEN_REPORTS
            yield item
        self._done += STEPS_A_STAGE

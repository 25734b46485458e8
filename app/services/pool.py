"""Calls spread over helper processes, where a call that ends its process harms no other."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from app.errors import Crashed, Unavailable
from app.services.processes import SPAWN, become_helper

Result = TypeVar("Result")


class Pool:
    """With no processes, one thread makes the calls: it starts at once, but shares a crash."""

    def __init__(self, processes: int) -> None:
        self._processes = processes
        self._executor: Executor | None = None
        self._submitting = threading.Lock()

    def start(self, call: Callable[[], Result]) -> Callable[[], Result]:
        """Gives a function that waits for the result. `call` must be picklable, and safe to repeat."""
        future = self._submit(call)

        def result() -> Result:
            try:
                return future.result()
            except BrokenExecutor:  # which fails every open call, not only the one that caused it
                return call_apart(call)

        return result

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(cancel_futures=True)

    def _submit(self, call: Callable[[], Result]) -> Future[Result]:
        with self._submitting:
            if self._executor:
                with suppress(BrokenExecutor):
                    return self._executor.submit(call)
            self.close()
            self._executor = _new_executor(self._processes)
            return self._executor.submit(call)


def call_apart(call: Callable[[], Result]) -> Result:
    """Makes the call in a process of its own, which takes about half a second to start."""
    with _new_executor(1) as executor:
        if error := executor.submit(os.getpid).exception():
            raise Unavailable("No helper process can start, probably for lack of memory.") from error
        try:
            return executor.submit(call).result()
        except BrokenExecutor as error:
            raise Crashed(
                "Its process ended: the input crashes a library, or needs too much memory."
            ) from error


def _new_executor(processes: int) -> Executor:
    return ProcessPoolExecutor(processes, SPAWN, become_helper) if processes else ThreadPoolExecutor(1)

"""Calls spread over helper processes, where a call that ends its process harms no other."""

import os
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from app.errors import Crashed, Unavailable
from app.services.processes import SPAWN, become_helper

Result = TypeVar("Result")


class Pool:
    """With no processes, one thread makes the calls: it starts at once, but shares a crash."""

    def __init__(self, processes: int) -> None:
        self._processes = processes
        self._executor = self._new_executor()
        self._unread: set[Future[Any]] = set()

    def start(self, call: Callable[[], Result]) -> Callable[[], Result]:
        """Gives a function that waits for the result. `call` must be picklable, and safe to repeat."""
        future = self._submit(call)
        self._unread.add(future)

        def result() -> Result:
            self._unread.discard(future)
            try:
                return future.result()
            except BrokenExecutor:
                return self._repeat_alone(call)

        return result

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)

    def _repeat_alone(self, call: Callable[[], Result]) -> Result:
        """A process that ends fails every open call, so only one that ran alone is known to be the cause."""
        wait(self._unread)
        if error := self._submit(os.getpid).exception():
            raise Unavailable("No analysing process can start, probably for lack of memory.") from error
        try:
            return self._submit(call).result()
        except BrokenExecutor as error:
            raise Crashed(
                "Its analysing process ended twice: the file crashes a reader, or needs too much memory."
            ) from error

    def _submit(self, call: Callable[[], Result]) -> Future[Result]:
        try:
            return self._executor.submit(call)
        except BrokenExecutor:
            self.close()
            self._executor = self._new_executor()
            return self._executor.submit(call)

    def _new_executor(self) -> Executor:
        if self._processes:
            return ProcessPoolExecutor(self._processes, SPAWN, become_helper)
        return ThreadPoolExecutor(1)

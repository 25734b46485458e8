"""Running background work. Each lane runs in one process at a time on a store.

That process is a child of low priority, which shares no interpreter lock with requests.
"""

import logging
import threading
import time
from contextlib import closing
from multiprocessing.process import BaseProcess

from app.errors import Unavailable
from app.services.background import LANES, due_chores
from app.services.logs import start_logging
from app.services.processes import SPAWN, become_helper
from app.services.store import Store
from app.settings import Settings

POLL_SECONDS = 0.5
LINGER_SECONDS = 60  # starting a process costs a second or two, so an idle one stays for more work
PATIENCE_SECONDS = 20  # how long a stream of changes may put off work that starts again after each
RETRY_SECONDS = 5
MAX_RETRY_SECONDS = 60  # work that fails every time must not keep a core busy starting processes

log = logging.getLogger(__name__)


class Supervisor:
    """Threads in each server process that start a lane's child when work is due and nobody else has it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._stopping = threading.Event()
        self._pauses: dict[str, int] = {}  # by lane, after its latest failure
        self._threads = [
            threading.Thread(target=self._watch, args=(lane,), name=lane, daemon=True) for lane in LANES
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def _watch(self, lane: str) -> None:
        while not self._stopping.wait(POLL_SECONDS):
            try:
                if due_chores(self._store, lane):
                    self._take_turn(lane)
            except Unavailable as error:
                log.warning("Background work (%s) is waiting. %s", lane, error)
                self._stopping.wait(RETRY_SECONDS)
            except Exception:
                log.exception("Background work (%s) could not start.", lane)
                self._stopping.wait(RETRY_SECONDS)

    def _take_turn(self, lane: str) -> None:
        started = time.monotonic()
        with self._store.database.exclusive(lane, wait=False) as ours:
            if not (ours and self._run(SPAWN.Process(target=_work, args=(self._store.settings, lane)))):
                self._pauses.pop(lane, None)
                return
        earlier = self._pauses.get(lane, 0) if time.monotonic() - started < MAX_RETRY_SECONDS else 0
        self._pauses[lane] = pause = min(2 * earlier or RETRY_SECONDS, MAX_RETRY_SECONDS)
        log.error("Background work (%s) stopped, and is tried again in %d s.", lane, pause)
        self._stopping.wait(pause)

    def _run(self, child: BaseProcess) -> int | None:
        """The child's exit code, or None if it was stopped. Each step commits, so stopping loses one."""
        child.start()
        while child.is_alive() and not self._stopping.is_set():
            child.join(POLL_SECONDS)
        code = child.exitcode
        child.terminate()
        child.join()
        child.close()
        return code


def _work(settings: Settings, lane: str) -> None:
    """It ends when the database goes away, as its parent's lock has probably gone too."""
    become_helper()
    start_logging(settings)
    with closing(Store(settings)) as store:
        try:
            _work_until_idle(store, lane)
        except Unavailable as error:
            log.warning("%s", error)
            raise SystemExit(1) from None


def _work_until_idle(store: Store, lane: str) -> None:
    last_worked = time.monotonic()
    while time.monotonic() - last_worked < LINGER_SECONDS:
        if not (due := due_chores(store, lane)):
            time.sleep(POLL_SECONDS)
            continue
        if due[0].waits_for_quiet:
            _wait_for_quiet(store)
        due[0].step(store)
        last_worked = time.monotonic()


def _wait_for_quiet(store: Store) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    seen = None
    while (revision := store.database.revision()) != seen and time.monotonic() < deadline:
        seen = revision
        time.sleep(POLL_SECONDS)

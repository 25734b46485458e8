"""Work that runs beside requests: jobs, and what the service does by itself, such as regrowing trees.

What is due is read from the database, so a restart resumes it. Each lane runs in a child process of low
priority, which shares no interpreter lock with requests, and in one process at a time on a store.
To add a chore, write its two functions and list them in `CHORES`. To add a kind of job, list it in `QUEUES`.
"""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from multiprocessing.process import BaseProcess

from sqlalchemy import Connection

from app.errors import Unavailable
from app.services import import_jobs, metrics, predictions, recompute
from app.services.experiments import report
from app.services.job_runs import Queue
from app.services.logs import start_logging
from app.services.processes import SPAWN, become_helper
from app.services.store import Store
from app.services.trees import active as trees
from app.settings import Settings

POLL_SECONDS = 0.5
LINGER_SECONDS = 60  # starting a process costs a second or two, so an idle one stays for more work
PATIENCE_SECONDS = 20  # how long a stream of changes may put off work that starts again after each
RETRY_SECONDS = 5
MAX_RETRY_SECONDS = 60  # work that fails every time must not keep a core busy starting processes

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Chore:
    """`is_due` must be a cheap query. `step` does a bounded piece of the work, and commits it."""

    name: str
    is_due: Callable[[Connection], bool]
    step: Callable[[Store], None]
    waits_for_quiet: bool


# In order of precedence: there is no point in a tree on descriptors that are about to change.
CHORES = (
    Chore("recompute", recompute.is_due, recompute.step, waits_for_quiet=False),
    Chore("predictions", predictions.is_due, predictions.step, waits_for_quiet=False),
    Chore("metric", metrics.is_due, metrics.step, waits_for_quiet=True),
    Chore("tree", trees.is_due, trees.step, waits_for_quiet=True),
)

QUEUES = (
    Queue(import_jobs.KIND, import_jobs.run_import),
    Queue(report.KIND, report.run_evaluation),
)

# Lanes run side by side, so that an hour's evaluation holds up neither an import nor a tree.
LANES: dict[str, Sequence[Chore]] = {
    "upkeep": CHORES,
    **{queue.kind: [Chore(queue.kind, queue.is_due, queue.step, waits_for_quiet=False)] for queue in QUEUES},
}


def due_chores(store: Store, lane: str | None = None) -> list[Chore]:
    """Of one lane, or of all."""
    chores = LANES[lane] if lane else [chore for listed in LANES.values() for chore in listed]
    with store.database.connect() as connection:
        return [chore for chore in chores if chore.is_due(connection)]


def settle(store: Store) -> None:
    """Do all that is due, here and now."""
    while due := due_chores(store):
        due[0].step(store)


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

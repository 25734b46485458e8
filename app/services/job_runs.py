"""Carrying out jobs: the oldest of a kind first, from wherever it last got to.

A lock keeps a kind to one process on a store (see `background`). A lock can be lost unnoticed, as when
PostgreSQL restarts, so every write of a run also checks that it is still the job's latest.
"""

import io
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from sqlalchemy import Connection, Select, Update, func, select, update

from app.errors import Busy, FrustuleError, StoreUnavailable, Superseded
from app.services.jobs import OUTPUT, UNFINISHED, Job, State, finish, present
from app.services.names import storable
from app.services.store import Store
from app.storage.columns import now
from app.storage.database import Write
from app.storage.files import NewFile, add_files, open_files
from app.storage.job_tables import jobs

# A job that ends its process every time, by using up the memory for one, must not hold up the queue for ever.
MAX_ATTEMPTS_WITHOUT_PROGRESS = 10

log = logging.getLogger(__name__)


@dataclass
class Run:
    """One attempt at a job. `job` is as it was found: its `done` and `result` say where to resume."""

    store: Store
    job: Job
    attempt: int
    outputs: dict[str, bytes] = field(default_factory=dict)
    """Files to keep, by name. They are stored with the result, for `jobs.read_output`."""

    def inputs(self, role: str) -> list[tuple[str, BinaryIO]]:
        return open_files(self.store.database, self.job.id, role)

    def report(self, done: int, total: int, stage: str | None = None) -> None:
        """Show progress. It raises if the job was cancelled, so call it every few seconds."""
        with self.store.database.write() as write:
            self.record(write, done=done, total=total, stage=stage)

    def record(self, write: Write, *, done: int, **values: Any) -> None:
        """Progress inside the caller's transaction, so that it is committed with the work that it counts."""
        if done > self.job.done:
            values["attempts_without_progress"] = 0
        if not write.connection.execute(self._own_row().values(done=done, **values)).rowcount:
            raise Superseded(f"Job {self.job.id} was cancelled, or taken over by another server.")

    def end(self, state: State, **values: Any) -> None:
        with self.store.database.write() as write:
            if write.connection.execute(self._own_row().values(**values)).rowcount:
                made = self.outputs if state == "done" else {}
                files = (NewFile(OUTPUT, name, io.BytesIO(data)) for name, data in made.items())
                add_files(write.connection, self.job.id, files)
                finish(write.connection, self.job.id, state)

    def wait(self, cause: str) -> None:
        with suppress(StoreUnavailable, Busy), self.store.database.write() as write:
            waiting = {"state": "queued", "error": cause, "attempts_without_progress": 0}
            write.connection.execute(self._own_row().values(waiting))

    def _own_row(self) -> Update:
        return update(jobs).filter_by(id=self.job.id, attempt=self.attempt, state="running")


@dataclass(frozen=True)
class Queue:
    """The jobs of one kind. `work` returns the result; it may be interrupted anywhere and called again."""

    kind: str
    work: Callable[[Run], dict[str, Any]]

    def is_due(self, connection: Connection) -> bool:
        return connection.execute(self._oldest()).first() is not None

    def step(self, store: Store) -> None:
        if (run := self.claim(store)) is None:
            return
        log.info("Job %d starts: %s, attempt %d.", run.job.id, self.kind, run.attempt)
        try:
            run.end("done", result=self.work(run), done=func.coalesce(jobs.c.total, jobs.c.done))
        except (StoreUnavailable, Busy) as error:
            run.wait(str(error))
            raise
        except FrustuleError as error:
            run.end("failed", error=storable(str(error)))
        except Exception as error:
            log.exception("Job %d failed.", run.job.id)
            run.end("failed", error=f"Frustule failed ({type(error).__name__}); its log has the cause.")

    def claim(self, store: Store) -> Run | None:
        with store.database.write() as write:
            if (oldest := write.connection.execute(self._oldest()).first()) is None:
                return None
            if oldest.attempts_without_progress >= MAX_ATTEMPTS_WITHOUT_PROGRESS:
                cause = "Its process ended again and again at the same point, probably for lack of memory."
                finish(write.connection, oldest.id, "failed", error=cause)
                return None
            starting = update(jobs).filter_by(id=oldest.id).returning(jobs)
            row = write.connection.execute(
                starting.values(
                    state="running",
                    error=None,
                    attempt=jobs.c.attempt + 1,
                    attempts_without_progress=jobs.c.attempts_without_progress + 1,
                    started_at=oldest.started_at or now(),
                )
            ).one()
            return Run(store, present(row), row.attempt)

    def _oldest(self) -> Select[Any]:
        columns = jobs.c["id", "attempts_without_progress", "started_at"]
        return select(*columns).where(jobs.c.kind == self.kind, UNFINISHED).order_by(jobs.c.id).limit(1)

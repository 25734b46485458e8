"""Jobs: long work that is asked for, watched and cancelled. `job_runs` carries them out."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Literal

from pydantic import Field
from sqlalchemy import Connection, Row, delete, func, insert, select, update

from app.errors import Busy, Conflict, NotFound
from app.services.paging import Page, Paging, fetch_page
from app.services.store import Store
from app.storage.columns import now
from app.storage.files import NewFile, add_files, open_files
from app.storage.job_tables import job_files, jobs

State = Literal["queued", "running", "done", "failed", "cancelled"]

MAX_UNFINISHED = 100  # of one kind
OUTPUT = "output"
UNFINISHED = jobs.c.state.in_(["queued", "running"])


@dataclass(frozen=True)
class Job:
    """`done` of `total` steps; `total` is null until known. `result` may be partial until the job is done.

    `error` says why it failed or, while it is unfinished, what it is waiting for.
    """

    id: int
    kind: str
    state: State
    parameters: dict[str, Any]
    stage: str | None
    done: int
    total: int | None
    result: dict[str, Any] | None
    error: str | None
    created_at: datetime
    created_by: str
    started_at: datetime | None
    finished_at: datetime | None


class JobFilter(Paging):
    kind: str | None = Field(default=None, pattern="^[a-z]{1,40}$", examples=["import"])
    state: State | None = None


def submit(
    store: Store, kind: str, parameters: dict[str, Any], by: str, files: Iterable[NewFile] = ()
) -> Job:
    """Once this returns, the job and its files are committed, and some server will run it."""
    with store.database.write() as write:
        waiting = select(func.count()).where(jobs.c.kind == kind, UNFINISHED)
        if write.connection.execute(waiting).scalar_one() >= MAX_UNFINISHED:
            raise Busy(f"{MAX_UNFINISHED} {kind} jobs are waiting already. Send this one again later.")
        added = insert(jobs).values(kind=kind, state="queued", parameters=parameters, created_by=by)
        job = present(write.connection.execute(added.returning(jobs)).one())
        add_files(write.connection, job.id, files)
        return job


def get_job(store: Store, job_id: int, kind: str | None = None) -> Job:
    with store.database.connect() as connection:
        return _get(connection, job_id, kind)


def list_jobs(store: Store, wanted: JobFilter) -> Page[Job]:
    query = select(jobs).filter_by(**wanted.model_dump(include={"kind", "state"}, exclude_none=True))
    with store.database.connect() as connection:
        return fetch_page(connection, query, wanted, lambda rows: [*map(present, rows)], jobs.c.id)


def read_output(store: Store, job_id: int, name: str, kind: str | None = None) -> bytes:
    """A file that a finished job made."""
    job = get_job(store, job_id, kind)
    if job.state != "done":
        raise Conflict(f"Job {job_id} is {job.state}, so it has no {name}.")
    if (file := dict(open_files(store.database, job_id, OUTPUT)).get(name)) is None:
        raise NotFound(f"Job {job_id} made no {name}.")
    return file.read()


def cancel_job(store: Store, job_id: int) -> Job:
    """What it has stored stays; nothing more is stored after this returns."""
    with store.database.write() as write:
        if (state := _get(write.connection, job_id).state) in ("done", "failed"):
            raise Conflict(f"Job {job_id} has ended already: it is {state}.")
        finish(write.connection, job_id, "cancelled", error=None)
        return _get(write.connection, job_id)


def delete_job(store: Store, job_id: int) -> None:
    with store.database.write() as write:
        if _get(write.connection, job_id).finished_at is None:
            raise Conflict(f"Job {job_id} has not ended. Cancel it first.")
        write.connection.execute(delete(jobs).filter_by(id=job_id))


def finish(connection: Connection, job_id: int, state: State, **values: Any) -> None:
    ending = update(jobs).where(jobs.c.id == job_id, UNFINISHED)
    connection.execute(ending.values(state=state, stage=None, finished_at=now(), **values))
    connection.execute(delete(job_files).where(job_files.c.job_id == job_id, job_files.c.role != OUTPUT))


def present(row: Row[Any]) -> Job:
    return Job(**{field.name: row._mapping[field.name] for field in fields(Job)})


def _get(connection: Connection, job_id: int, kind: str | None = None) -> Job:
    row = connection.execute(select(jobs).filter_by(id=job_id)).first()
    if row is None or kind not in (None, row.kind):
        raise NotFound(f"There is no {kind or 'job'} {job_id}.")
    return present(row)

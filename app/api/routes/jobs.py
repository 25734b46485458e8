"""Routes for jobs of every kind."""

from typing import Annotated

from fastapi import Query

from app.api.guard import TheStore, guarded_router
from app.services import jobs
from app.services.jobs import Job, JobFilter
from app.services.keys import Role
from app.services.paging import Page, RowId

reads = guarded_router(Role.READ, "jobs")
writes = guarded_router(Role.WRITE, "jobs")


@reads.get("/jobs")
def list_jobs(wanted: Annotated[JobFilter, Query()], store: TheStore) -> Page[Job]:
    """Oldest first."""
    return jobs.list_jobs(store, wanted)


@reads.get("/jobs/{job_id}")
def get_job(job_id: RowId, store: TheStore) -> Job:
    return jobs.get_job(store, job_id)


@writes.post("/jobs/{job_id}/cancel")
def cancel_job(job_id: RowId, store: TheStore) -> Job:
    """What it has stored so far stays."""
    return jobs.cancel_job(store, job_id)


@writes.delete("/jobs/{job_id}", status_code=204)
def delete_job(job_id: RowId, store: TheStore) -> None:
    """Forget a job that has ended, with its report. Imported images stay."""
    jobs.delete_job(store, job_id)

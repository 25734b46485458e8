"""Routes for the library check and the papers' experiments."""

from typing import Annotated

from fastapi import Query, Response

from app.api.documents import HTML, document_response, document_route
from app.api.gate import TheSlowGate
from app.api.guard import TheCaller, TheStore, guarded_router
from app.services import jobs
from app.services.experiments import library_check, report
from app.services.experiments.evaluation import Evaluation, EvaluationOptions
from app.services.experiments.library import Library
from app.services.experiments.library_check import CheckOptions, LibraryCheck
from app.services.experiments.progress import Progress
from app.services.jobs import Job
from app.services.keys import Role
from app.services.paging import RowId

reads = guarded_router(Role.READ, "evaluations")
writes = guarded_router(Role.WRITE, "evaluations")


@reads.get("/library/check")
async def check_library(
    wanted: Annotated[CheckOptions, Query()], store: TheStore, gate: TheSlowGate
) -> LibraryCheck:
    """Leave-one-out accuracy of `method=best`, confused pairs, probable mislabels and duplicates."""
    return await gate.run(
        lambda: library_check.check_library(
            Library(store, wanted.collection), wanted.limit, wanted.seed, Progress()
        )
    )


@writes.post("/evaluations", status_code=202)
def start_evaluation(
    options: EvaluationOptions, response: Response, store: TheStore, caller: TheCaller
) -> Job:
    """Run the papers' experiments and the library check, which takes a few minutes."""
    job = report.submit_evaluation(store, options, caller.name)
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return job


@reads.get("/evaluations/{job_id}/report.html", **document_route(HTML))
def get_report(job_id: RowId, store: TheStore) -> Response:
    """One file, with its plots and pictures inside."""
    return document_response(jobs.read_output(store, job_id, report.HTML_NAME, report.KIND), HTML)


@reads.get("/evaluations/{job_id}/report.json", response_model=Evaluation)
def get_report_as_json(job_id: RowId, store: TheStore) -> Response:
    return Response(
        jobs.read_output(store, job_id, report.JSON_NAME, report.KIND), media_type="application/json"
    )

"""Routes that take many images, or a sheet of taxa."""

from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import Field

from app.api.forms import Body, File, ScaleFields
from app.api.gate import TheSlowGate
from app.api.guard import TheCaller, TheStore, guarded_router
from app.api.multipart import Multipart
from app.services import import_jobs, taxon_import
from app.services.import_jobs import ImportedFile, ReportFilter
from app.services.jobs import Job
from app.services.keys import Role
from app.services.names import Name
from app.services.paging import Page, RowId
from app.services.taxon_import import TaxaReport

MAX_FILES = 2000

reads = guarded_router(Role.READ, "imports")
writes = guarded_router(Role.WRITE, "imports")


class ImportForm(ScaleFields):
    file: list[File] = Field(description="Images or zips. A file's name may be a relative path.")
    sheet: File | None = Field(default=None, description="CSV, TSV or xlsx: `file`, `taxon`, `um_per_px`.")
    collection: Name | None = Field(default=None, description="`default`, unless a sample is given.")
    sample_id: RowId | None = Field(default=None, description="Folders then name no taxa.")


class TaxaForm(Body):
    file: File = Field(description="CSV, TSV or xlsx with a column `taxon`.")


IMPORT = Multipart(ImportForm, max_files=MAX_FILES + 1)
TAXA = Multipart(TaxaForm)


@writes.post("/imports", status_code=202, openapi_extra=IMPORT.openapi)
async def start_import(
    request: Request, response: Response, store: TheStore, caller: TheCaller, gate: TheSlowGate
) -> Job:
    """Queue a job that adds the images. Without a sheet, EcoTaxa tables or else folders name the taxa.

    The answer comes once the files are safely stored. Sending them again doubles nothing.
    """

    def submit() -> Job:
        files = [(sent.filename or f"file {number}", sent.file) for number, sent in enumerate(form.file, 1)]
        sheet = form.sheet.file if form.sheet else None
        return import_jobs.submit_import(
            store, files, sheet, form.collection, form.sample_id, form.scale(store), caller.name
        )

    async with IMPORT.read(request) as form:
        job = await gate.run(submit)
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return job


@reads.get("/imports/{job_id}/files")
def list_imported_files(
    job_id: RowId, wanted: Annotated[ReportFilter, Query()], store: TheStore
) -> Page[ImportedFile]:
    """What has become of each file so far."""
    return import_jobs.list_imported_files(store, job_id, wanted)


@writes.post("/taxa/import", openapi_extra=TAXA.openapi)
async def import_taxa(request: Request, store: TheStore, gate: TheSlowGate) -> TaxaReport:
    """Add taxa, or fill in known ones: code, genus, synonyms, description and size ranges."""
    async with TAXA.read(request) as form:
        return await gate.run(lambda: taxon_import.import_taxa(store, form.file.file.read()))

"""An import as a job: sending it, running it, and reading what became of each file."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

from sqlalchemy import Connection, select

from app.errors import InvalidInput
from app.formats.grids import MAX_SHEET_BYTES
from app.formats.import_plan import ImportPlan, plan_import
from app.formats.sources import Source, uploaded_source
from app.services import jobs
from app.services.collections import DEFAULT, Collection, collection_named
from app.services.import_reports import Report, Status
from app.services.importing import Import
from app.services.job_runs import Run
from app.services.names import storable
from app.services.paging import Page, Paging, fetch_page
from app.services.samples import sample_row
from app.services.scale import Scale
from app.services.store import Store
from app.storage.files import NewFile
from app.storage.job_tables import imported_files

KIND = "import"

Files = Sequence[tuple[str, BinaryIO]]


@dataclass(frozen=True)
class ImportedFile:
    """`row` is the sheet's. A `skipped` file is plainly no image; the sheet leaves out an `unlisted` one."""

    id: int
    file: str
    row: int | None
    status: Status
    cause: str | None
    image_id: int | None


class ReportFilter(Paging):
    status: Status | None = None


def submit_import(
    store: Store,
    files: Files,
    sheet: BinaryIO | None,
    collection: str | None,
    sample_id: int | None,
    scale: Scale | None,
    by: str,
) -> jobs.Job:
    with store.database.read() as connection:
        target = _destination(connection, collection, sample_id)
    _plan(uploaded_source(files), sheet, sample_id)  # an unreadable zip or sheet is refused here and now
    parameters = {
        "collection": target.name,
        "sample_id": sample_id,
        "um_per_px": scale and scale.um_per_px,
        "scale_source": scale and scale.source,
    }
    kept = [NewFile("upload", storable(name), file) for name, file in files]
    return jobs.submit(store, KIND, parameters, by, kept + ([NewFile("sheet", "", sheet)] if sheet else []))


def run_import(run: Run) -> dict[str, Any]:
    asked = run.job.parameters
    with run.store.database.read() as connection:
        collection = _destination(connection, asked["collection"], asked["sample_id"])
    source = uploaded_source(run.inputs("upload"))
    plan = _plan(source, dict(run.inputs("sheet")).get(""), asked["sample_id"])
    report = Report.resume(run, plan)
    scale = Scale(asked["um_per_px"], asked["scale_source"]) if asked["um_per_px"] else None
    isolated = run.attempt > 1  # a file may be what ended the last attempt
    work = Import(
        run.store, source, collection, run.job.created_by, scale, asked["sample_id"], report.add, isolated
    )
    deque(work.run(plan.items[run.job.done :]), maxlen=0)
    return report.tally


def list_imported_files(store: Store, job_id: int, wanted: ReportFilter) -> Page[ImportedFile]:
    jobs.get_job(store, job_id, KIND)
    query = select(*imported_files.c["id", "file", "row", "status", "cause", "image_id"]).where(
        imported_files.c.job_id == job_id
    )
    if wanted.status:
        query = query.where(imported_files.c.status == wanted.status)
    with store.database.connect() as connection:
        return fetch_page(
            connection,
            query,
            wanted,
            lambda rows: [ImportedFile(**row._mapping) for row in rows],
            imported_files.c.id,
        )


def _plan(source: Source, sheet: BinaryIO | None, sample_id: int | None) -> ImportPlan:
    """A sample's folders are called after slides and days, so they name no taxa."""
    if sheet:
        sheet.seek(0)
    labels = sheet.read(MAX_SHEET_BYTES + 1) if sheet else None
    return plan_import(source, labels, folders_name_taxa=sample_id is None)


def _destination(connection: Connection, name: str | None, sample_id: int | None) -> Collection:
    if sample_id is None:
        return collection_named(connection, name or DEFAULT)
    own = collection_named(connection, sample_row(connection, sample_id).collection)
    if name and collection_named(connection, name) != own:
        raise InvalidInput(f"Sample {sample_id} belongs to the collection '{own.name}', not '{name}'.")
    return own

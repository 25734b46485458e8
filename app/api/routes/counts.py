"""Routes for counts, the tables made of them, and indices."""

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response
from pydantic import Field

from app.api.forms import Body, File
from app.api.gate import TheSlowGate
from app.api.guard import TheCaller, TheStore, guarded_router
from app.api.multipart import Multipart
from app.formats.sheet_writer import CSV_MEDIA_TYPE, XLSX_MEDIA_TYPE, write_csv, write_xlsx
from app.services import count_tables, counts, indices
from app.services.count_tables import Selection, Sheet, Values
from app.services.counts import Names, SampleCounts
from app.services.indices import Index, IndexScale, LoadedIndex
from app.services.keys import Role
from app.services.names import Name
from app.services.paging import RowId

reads = guarded_router(Role.READ, "counts")
writes = guarded_router(Role.WRITE, "counts")

SHEET_ROUTE: dict[str, Any] = {
    "response_model": Sheet,
    "responses": {200: {"content": {"text/csv": {}, XLSX_MEDIA_TYPE: {}}}},
}


class SheetOptions(Selection):
    format: Literal["json", "csv", "xlsx"] = "json"


class TableOptions(SheetOptions):
    values: Values = "count"
    predicted: bool = Field(default=False, description="Add a column of each sample's open predictions.")


class IndexForm(Body):
    file: File = Field(description="CSV, TSV or xlsx: `taxon` or `code`, and `s` and `v`.")
    name: Name
    scale: IndexScale = Field(description="`ips` reports 4.75·W − 3.75; `mean` reports W.")


INDEX = Multipart(IndexForm)


@reads.get("/samples/{sample_id}/counts")
def count_sample(sample_id: RowId, store: TheStore, names: Names = "current") -> SampleCounts:
    """Counts, shares, diversity and indices, the most abundant taxon first."""
    return counts.count_sample(store, sample_id, names)


@reads.get("/counts", **SHEET_ROUTE)
async def count_table(
    options: Annotated[TableOptions, Query()], store: TheStore, gate: TheSlowGate
) -> Sheet | Response:
    """Taxa × samples, with codes."""
    count = partial(count_tables.taxa_by_samples, store, options, options.values, options.predicted)
    return await gate.run(lambda: _as_asked(count(), options, "counts"))


@reads.get("/counts/summary", **SHEET_ROUTE)
async def summary_table(
    options: Annotated[SheetOptions, Query()], store: TheStore, gate: TheSlowGate
) -> Sheet | Response:
    """A row for each sample: totals, richness, Shannon diversity, and each index with its coverage."""
    return await gate.run(
        lambda: _as_asked(count_tables.sample_summaries(store, options), options, "summary")
    )


@reads.get("/indices")
def list_indices(store: TheStore) -> list[Index]:
    return indices.list_indices(store)


@writes.post("/indices", status_code=201, openapi_extra=INDEX.openapi)
async def load_index(request: Request, store: TheStore, caller: TheCaller, gate: TheSlowGate) -> LoadedIndex:
    """Load a table of coefficients. Every sample's counts then carry this index."""
    async with INDEX.read(request) as form:
        return await gate.run(
            lambda: indices.load_index(store, form.name, form.scale, form.file.file.read(), caller.name)
        )


@writes.delete("/indices/{index_id}", status_code=204)
def delete_index(index_id: RowId, store: TheStore) -> None:
    indices.delete_index(store, index_id)


def _as_asked(sheet: Sheet, options: SheetOptions, title: str) -> Sheet | Response:
    if options.format == "json":
        return sheet
    headers = {"Content-Disposition": f'attachment; filename="{title}.{options.format}"'}
    if options.format == "csv":
        return Response(write_csv(sheet.header, sheet.rows), headers=headers, media_type=CSV_MEDIA_TYPE)
    return Response(write_xlsx(sheet.header, sheet.rows, title), headers=headers, media_type=XLSX_MEDIA_TYPE)

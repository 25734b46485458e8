"""Routes that take outlines without a picture."""

from fastapi import Request
from pydantic import ConfigDict, Field

from app.api.forms import Body, Contour, File, ScaleFields
from app.api.gate import TheGate, TheSlowGate
from app.api.guard import TheStore, guarded_router
from app.api.multipart import Multipart
from app.formats.outlines import MAX_OUTLINE_FILE_BYTES
from app.services import outline_search, rois
from app.services.collections import DEFAULT
from app.services.keys import Role
from app.services.names import Name
from app.services.outline_search import OutlineOptions, OutlinesAnswer
from app.services.paging import RowId
from app.services.rois import RoiReport
from app.services.search import Result

reads = guarded_router(Role.READ, "search")
writes = guarded_router(Role.WRITE, "images")


class OutlineFields(OutlineOptions, ScaleFields):
    collection: Name = DEFAULT


class OutlineQuery(Contour, OutlineFields):
    model_config = ConfigDict(json_schema_extra={"examples": [{"outline": [[0, 0], [40, 0], [30, 15]]}]})


class OutlinesForm(OutlineFields):
    file: File = Field(description="SHAPE .chc, tpsDig .tps, or an ImageJ ROI or ROI set.")


class RoiForm(Body):
    file: File = Field(description="An ImageJ ROI or ROI set, drawn on this image.")


OUTLINES = Multipart(OutlinesForm)
ROIS = Multipart(RoiForm)


@reads.post("/search/outline")
async def search_by_outline(query: OutlineQuery, store: TheStore, gate: TheGate) -> Result:
    """Rank the library by its likeness to a sketch or any other outline."""
    return await gate.run(
        lambda: outline_search.search_outline(
            store, query.points(), query.collection, query.scale(store), query
        )
    )


@reads.post("/search/outlines", openapi_extra=OUTLINES.openapi)
async def search_by_outline_file(request: Request, store: TheStore, gate: TheSlowGate) -> OutlinesAnswer:
    """The same for each outline in a file."""

    def answer() -> OutlinesAnswer:
        data = form.file.file.read(MAX_OUTLINE_FILE_BYTES + 1)
        return outline_search.search_outline_file(store, data, form.collection, form.scale(store), form)

    async with OUTLINES.read(request) as form:
        return await gate.run(answer)


@writes.post("/images/{image_id}/outlines", openapi_extra=ROIS.openapi)
async def apply_rois(image_id: RowId, request: Request, store: TheStore, gate: TheSlowGate) -> RoiReport:
    """A ROI becomes the outline of the specimen under it, which keeps its name, or else adds one."""
    async with ROIS.read(request) as form:
        return await gate.run(
            lambda: rois.apply_rois(store, image_id, form.file.file.read(MAX_OUTLINE_FILE_BYTES + 1))
        )

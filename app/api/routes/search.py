"""Routes that rank or describe, and store nothing."""

from typing import Annotated

import numpy as np
import orjson
from fastapi import Query, Request, Response
from pydantic import ConfigDict, Field

from app.api.forms import SEARCH, Contour
from app.api.gate import TheGate
from app.api.guard import TheStore, guarded_router
from app.science.elliptic import HARMONICS
from app.services import descriptors, search
from app.services.descriptors import Descriptors
from app.services.keys import Role
from app.services.paging import RowId
from app.services.search import Harmonics, SearchAnswer, SearchOptions, StoredResult

reads = guarded_router(Role.READ, "search")


class DescriptorsQuery(Contour):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"chain": "0007766766544334444321111"}, {"outline": [[0, 0], [40, 0], [30, 15]]}]
        }
    )

    harmonics: Harmonics = Field(default=HARMONICS, description="For the reconstruction.")


@reads.post("/search", response_model=SearchAnswer, openapi_extra=SEARCH.openapi)
async def search_by_image(request: Request, store: TheStore, gate: TheGate) -> Response:
    """Find the specimens in an image, the main subject first, and identify each against the library."""

    def answer() -> bytes:
        data = form.file.file.read()
        found = search.search_image(store, data, form.collection, form.scale(store), form.hint, form)
        # Outlines go out straight from their arrays; `default` takes those that are not contiguous.
        return orjson.dumps(found, default=np.ndarray.tolist, option=orjson.OPT_SERIALIZE_NUMPY)

    async with SEARCH.read(request) as form:
        return Response(await gate.run(answer), media_type="application/json")


@reads.get("/specimens/{specimen_id}/similar")
async def search_by_specimen(
    specimen_id: RowId, options: Annotated[SearchOptions, Query()], store: TheStore, gate: TheGate
) -> StoredResult:
    """Identify a stored specimen against the library, leaving that specimen out."""
    return await gate.run(lambda: search.search_similar(store, specimen_id, options))


@reads.post("/descriptors")
async def describe_contour(contour: DescriptorsQuery, gate: TheGate) -> Descriptors:
    """The elliptic Fourier coefficients of an outline or a chain code, as given and normalised."""
    return await gate.run(
        lambda: descriptors.describe_contour(contour.points(), contour.harmonics, contour.chain)
    )

"""Routes for stored specimens."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import Field

from app.api.forms import Body, RequiredHint
from app.api.gate import TheGate
from app.api.guard import TheCaller, TheStore, guarded_router
from app.api.pictures import PICTURE_ROUTE, Side, picture_response
from app.science.elliptic import HARMONICS
from app.services import descriptors, outlining, pictures, specimens
from app.services.descriptors import Descriptors
from app.services.keys import Role
from app.services.names import Name
from app.services.paging import Page, RowId
from app.services.search import Harmonics
from app.services.specimens import Determination, SpecimenFilter
from app.services.views import Doubt, Specimen

reads = guarded_router(Role.READ, "specimens")
writes = guarded_router(Role.WRITE, "specimens")


class Naming(Body):
    taxon: Name | None = Field(description="Null takes the name back.", examples=["Navicula radiosa"])
    doubt: Doubt | None = Field(default=None, description="Keeps it out of the library.", examples=[None])


@reads.get("/specimens")
def list_specimens(wanted: Annotated[SpecimenFilter, Query()], store: TheStore) -> Page[Specimen]:
    """Oldest first."""
    return specimens.list_specimens(store, wanted)


@reads.get("/specimens/{specimen_id}")
def get_specimen(specimen_id: RowId, store: TheStore) -> Specimen:
    return specimens.get_specimen(store, specimen_id)


@reads.get("/specimens/{specimen_id}/determinations")
def list_determinations(specimen_id: RowId, store: TheStore) -> list[Determination]:
    """Who named it what, and when; the latest first."""
    return specimens.specimen_history(store, specimen_id)


@reads.get("/specimens/{specimen_id}/descriptors")
def describe_specimen(specimen_id: RowId, store: TheStore, harmonics: Harmonics = HARMONICS) -> Descriptors:
    """The chain code, the descriptor table, and the outline rebuilt from the first `harmonics`."""
    return descriptors.describe_stored(store, specimen_id, harmonics)


@reads.get("/specimens/{specimen_id}/{view}", **PICTURE_ROUTE)
async def draw_specimen(
    specimen_id: RowId, view: pictures.SpecimenView, store: TheStore, gate: TheGate, size: Side = None
) -> Response:
    """A `thumbnail`, an `overlay` of its outline, Canny's `edges`, or the valve `straightened`."""
    return picture_response(await gate.run(lambda: pictures.draw_specimen(store, specimen_id, view, size)))


@writes.patch("/specimens/{specimen_id}")
def name_specimen(specimen_id: RowId, naming: Naming, store: TheStore, caller: TheCaller) -> Specimen:
    """Name or relabel a specimen. It counts in the very next search."""
    return specimens.name_specimen(store, specimen_id, naming.taxon, naming.doubt, caller.name)


@writes.put("/specimens/{specimen_id}/outline")
async def redraw_specimen(
    specimen_id: RowId, where: RequiredHint, store: TheStore, gate: TheGate
) -> Specimen:
    """Replace the outline by the one at a point, in a box, or drawn. The id and the name stay."""
    return await gate.run(lambda: outlining.redraw_specimen(store, specimen_id, where.given_hint))

"""Routes for stored specimens."""

from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.api.forms import RequiredHint
from app.api.gate import TheGate
from app.api.guard import TheCaller, TheStore, guarded_router
from app.api.pictures import PICTURE_ROUTE, Side, revalidated_picture
from app.science.elliptic import HARMONICS
from app.services import descriptors, outlining, pictures, predictions, reviews, specimens
from app.services.descriptors import Descriptors
from app.services.keys import Role
from app.services.paging import Page, RowId
from app.services.reviews import Decision, Determination, Naming
from app.services.search import Harmonics
from app.services.specimens import SpecimenFilter
from app.services.symmetry import Symmetry, find_symmetry
from app.services.views import Specimen

reads = guarded_router(Role.READ, "specimens")
writes = guarded_router(Role.WRITE, "specimens")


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
    return reviews.specimen_history(store, specimen_id)


@reads.get("/specimens/{specimen_id}/descriptors")
def describe_specimen(specimen_id: RowId, store: TheStore, harmonics: Harmonics = HARMONICS) -> Descriptors:
    """The chain code, the descriptor table, and the outline rebuilt from the first `harmonics`."""
    return descriptors.describe_stored(store, specimen_id, harmonics)


@reads.get("/specimens/{specimen_id}/symmetry")
def specimen_symmetry(specimen_id: RowId, store: TheStore) -> Symmetry:
    """The outline's mirror axes, to lay on its image."""
    return find_symmetry(store, specimen_id)


@reads.get("/specimens/{specimen_id}/{view}", **PICTURE_ROUTE)
async def draw_specimen(
    specimen_id: RowId,
    view: pictures.SpecimenView,
    request: Request,
    store: TheStore,
    gate: TheGate,
    size: Side = None,
) -> Response:
    """A `thumbnail`, an `overlay` of its outline, Canny's `edges`, or it `straightened` or `upright`."""
    wanted = await run_in_threadpool(pictures.find_picture, store, specimen_id, view, size)
    return await revalidated_picture(request, store, gate, wanted)


@writes.patch("/specimens/{specimen_id}")
def name_specimen(specimen_id: RowId, naming: Naming, store: TheStore, caller: TheCaller) -> Specimen:
    """Name, relabel or reject a specimen. It counts in the very next search."""
    reviews.review(store, [Decision(specimen_id=specimen_id, **naming.model_dump())], caller.name)
    return specimens.get_specimen(store, specimen_id)


@writes.put("/specimens/{specimen_id}/outline")
async def redraw_specimen(
    specimen_id: RowId, where: RequiredHint, store: TheStore, gate: TheGate
) -> Specimen:
    """Replace the outline by the one at a point, in a box, or drawn. The id and the name stay."""
    return await gate.run(
        lambda: predictions.with_prediction(
            store, outlining.redraw_specimen(store, specimen_id, where.given_hint)
        )
    )

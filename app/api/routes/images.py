"""Routes for stored images."""

from typing import Annotated
from urllib.parse import quote

from fastapi import Query, Request, Response

from app.api.forms import PICTURE, UPLOAD, Body, RequiredHint, ScaleFields
from app.api.gate import TheGate
from app.api.guard import TheCaller, TheStore, guarded_router
from app.api.pictures import PICTURE_ROUTE, Side, picture_response
from app.errors import InvalidInput
from app.services import images, outlining, pictures, predictions, specimens, uploads
from app.services.images import ImageFilter
from app.services.keys import Role
from app.services.names import Name
from app.services.paging import Page, RowId
from app.services.views import Image, Specimen

reads = guarded_router(Role.READ, "images")
writes = guarded_router(Role.WRITE, "images")


class Pick(Body):
    specimen_id: RowId


class Mark(RequiredHint):
    taxon: Name | None = None


@writes.post(
    "/images",
    status_code=201,
    responses={200: {"model": Image, "description": "It was there already."}},
    openapi_extra=UPLOAD.openapi,
)
async def upload_image(
    request: Request, response: Response, store: TheStore, caller: TheCaller, gate: TheGate
) -> Image:
    """Store an image and the specimens found in it. With a `taxon`, its main subject joins the library.

    The same bytes again give 200 and the same image, or 409 if the taxon, scale or override now differs.
    """

    def add() -> tuple[Image, bool]:
        upload = uploads.Upload(
            data=form.file.file.read(),
            by=caller.name,
            collection=form.collection,
            filename=form.file.filename,
            taxon=form.taxon,
            scale=form.scale(store),
            hint=form.hint,
        )
        return uploads.add_image(store, upload)

    async with UPLOAD.read(request) as form:
        image, is_new = await gate.run(add)
    response.status_code = 201 if is_new else 200
    response.headers["Location"] = f"/v1/images/{image.id}"
    return image


@reads.get("/images")
def list_images(wanted: Annotated[ImageFilter, Query()], store: TheStore) -> Page[Image]:
    """Oldest first."""
    return images.list_images(store, wanted)


@reads.get("/images/{image_id}")
def get_image(image_id: RowId, store: TheStore) -> Image:
    return images.get_image(store, image_id)


@reads.get("/images/{image_id}/original", **PICTURE_ROUTE)
def get_original(image_id: RowId, store: TheStore) -> Response:
    """The uploaded file, byte for byte."""
    original = images.get_original(store, image_id)
    name = quote(original.image.filename or f"image-{image_id}", safe="")
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{name}",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(original.data, headers=headers, media_type=original.media_type)


@reads.get("/images/{image_id}/{view}", **PICTURE_ROUTE)
async def draw_image(
    image_id: RowId, view: pictures.ImageView, store: TheStore, gate: TheGate, size: Side = None
) -> Response:
    """A `thumbnail`, an `overlay` of the specimens' outlines, or Canny's `edges`."""
    return picture_response(await gate.run(lambda: pictures.draw_image(store, image_id, view, size)))


@reads.post("/preview", openapi_extra=PICTURE.openapi, **PICTURE_ROUTE)
async def preview_file(request: Request, gate: TheGate, size: Side = None) -> Response:
    """Any image that the service reads, as a JPEG that a browser can show. Nothing is stored."""
    async with PICTURE.read(request) as form:
        return picture_response(await gate.run(lambda: pictures.draw_file(form.file.file.read(), size)))


@writes.patch("/images/{image_id}")
async def rescale_image(image_id: RowId, edit: ScaleFields, store: TheStore, gate: TheGate) -> Image:
    """Correct the scale; a null `um_per_px` makes it unknown. Outlines and names stay."""
    if not edit.model_fields_set:
        raise InvalidInput("Give um_per_px or calibration.")

    def rescale() -> Image:
        outlining.rescale_image(store, image_id, edit.scale(store))
        predictions.predict_image(store, image_id)
        return images.get_image(store, image_id)

    return await gate.run(rescale)


@writes.delete("/images/{image_id}", status_code=204)
def delete_image(image_id: RowId, store: TheStore) -> None:
    images.delete_image(store, image_id)


@writes.post("/images/{image_id}/pick")
def pick_specimen(image_id: RowId, pick: Pick, store: TheStore, caller: TheCaller) -> Image:
    """Give the image's unassigned name to one of its specimens, which becomes the main subject."""
    return specimens.pick_specimen(store, image_id, pick.specimen_id, caller.name)


@writes.post("/images/{image_id}/specimens", status_code=201)
async def mark_specimen(
    image_id: RowId, mark: Mark, store: TheStore, caller: TheCaller, gate: TheGate
) -> Specimen:
    """Add a specimen that was missed. Without a `taxon` it takes the image's unassigned name, if any."""
    return await gate.run(
        lambda: predictions.with_prediction(
            store, outlining.mark_specimen(store, image_id, mark.given_hint, mark.taxon, caller.name)
        )
    )

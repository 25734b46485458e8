"""Routes for samples, their captures, and reviewing their specimens."""

from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import Field

from app.api.forms import CAPTURE, Body
from app.api.gate import TheGate, TheSlowGate
from app.api.guard import TheCaller, TheStore, guarded_router
from app.services import images, predictions, reviews, samples, uploads
from app.services.keys import Role
from app.services.names import Name
from app.services.paging import Page, Paging, RowId
from app.services.reviews import MAX_DECISIONS, Decision, Review
from app.services.samples import Capture, NewSample, Sample, SampleEdit, SampleFilter, Valve, ValveFilter
from app.services.views import Image

reads = guarded_router(Role.READ, "samples")
writes = guarded_router(Role.WRITE, "samples")


class Decisions(Body):
    decisions: list[Decision] = Field(min_length=1, max_length=MAX_DECISIONS)


class Threshold(Body):
    min_probability: float = Field(ge=0, le=1, examples=[0.95])
    taxon: Name | None = Field(default=None, description="Only predictions of this.", examples=[None])


@writes.post("/samples", status_code=201)
def create_sample(new: NewSample, store: TheStore) -> Sample:
    return samples.create_sample(store, new)


@reads.get("/samples")
def list_samples(wanted: Annotated[SampleFilter, Query()], store: TheStore) -> Page[Sample]:
    """Oldest first."""
    return samples.list_samples(store, wanted)


@reads.get("/samples/{sample_id}")
def get_sample(sample_id: RowId, store: TheStore) -> Sample:
    return samples.get_sample(store, sample_id)


@writes.patch("/samples/{sample_id}")
def edit_sample(sample_id: RowId, edit: SampleEdit, store: TheStore) -> Sample:
    return samples.edit_sample(store, sample_id, edit)


@writes.delete("/samples/{sample_id}", status_code=204)
def delete_sample(sample_id: RowId, store: TheStore, with_captures: bool = False) -> None:
    """With its captures go their specimens, and the confirmed ones leave the library."""
    samples.delete_sample(store, sample_id, with_captures)


@writes.post(
    "/samples/{sample_id}/captures",
    status_code=201,
    responses={200: {"model": Image, "description": "The sample held it already."}},
    openapi_extra=CAPTURE.openapi,
)
async def add_capture(
    sample_id: RowId, request: Request, response: Response, store: TheStore, caller: TheCaller, gate: TheGate
) -> Image:
    """Store a capture, and predict each specimen in it. None joins the library until it is confirmed."""

    def add() -> tuple[Image, bool]:
        upload = uploads.Upload(
            data=form.file.file.read(),
            by=caller.name,
            collection=samples.collection_of(store, sample_id),
            filename=form.file.filename,
            scale=form.scale(store),
            sample_id=sample_id,
        )
        image, is_new = uploads.add_image(store, upload)
        predictions.predict_image(store, image.id)
        return images.get_image(store, image.id), is_new

    async with CAPTURE.read(request) as form:
        image, is_new = await gate.run(add)
    response.status_code = 201 if is_new else 200
    return image


@reads.get("/samples/{sample_id}/captures")
def list_captures(sample_id: RowId, paging: Annotated[Paging, Query()], store: TheStore) -> Page[Capture]:
    """Oldest first."""
    return samples.list_captures(store, sample_id, paging)


@reads.get("/samples/{sample_id}/specimens")
def list_sample_specimens(
    sample_id: RowId, wanted: Annotated[ValveFilter, Query()], store: TheStore
) -> Page[Valve]:
    """Each with its prediction and what a person has said. Oldest first."""
    return samples.list_valves(store, sample_id, wanted)


@writes.post("/samples/{sample_id}/predict")
async def predict_again(sample_id: RowId, store: TheStore, gate: TheSlowGate) -> Sample:
    """Predict the open specimens anew, from the library as it is now."""

    def predict() -> Sample:
        predictions.predict_again(store, sample_id)
        return samples.get_sample(store, sample_id)

    return await gate.run(predict)


@writes.post("/samples/{sample_id}/confirm", status_code=201)
def confirm_predictions(sample_id: RowId, sure: Threshold, store: TheStore, caller: TheCaller) -> Review:
    """Confirm every open specimen whose prediction is at least this probable."""
    return reviews.confirm_predictions(store, sample_id, sure.min_probability, sure.taxon, caller.name)


@writes.post("/reviews", status_code=201)
def review_specimens(made: Decisions, store: TheStore, caller: TheCaller) -> Review:
    """Confirm, correct, reject or reopen any number of specimens at once."""
    return reviews.review(store, made.decisions, caller.name)


@writes.post("/reviews/{review_id}/undo", status_code=201)
def undo_review(review_id: RowId, store: TheStore, caller: TheCaller) -> Review:
    """Put back what held before. Refused with 409 if any of its specimens has been changed since."""
    return reviews.undo(store, review_id, caller.name)

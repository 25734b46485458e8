"""Stored images and specimens as callers see them. The API's schema is made from these classes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import PlainSerializer, PlainValidator
from sqlalchemy import Connection, Row, select

from app.errors import NotFound
from app.science.arrays import Floats
from app.science.calibration import Verdict
from app.science.measurements import Measurements
from app.services.analysis import PictureFacts
from app.storage.tables import collections, images, predictions, specimen_details, specimens, taxa

Doubt = Literal["cf", "genus_only", "girdle_view", "fragment"]
Table = Annotated[
    Floats, PlainValidator(np.asarray), PlainSerializer(lambda array: array.tolist(), list[list[float]])
]
"""A two-dimensional array, which the API shows as a list of rows."""


@dataclass(frozen=True)
class Described:
    """An object in an image. `quality` is 0 to 1, or null where no network judged the outline."""

    outline: Table
    efd: Table
    features: dict[str, float | None]
    measurements: Measurements
    quality: float | None
    flags: list[str]


@dataclass(frozen=True)
class Prediction:
    """What the library suggested for a specimen of a sample. It is no name until a person gives it."""

    taxon: str
    probability: float
    verdict: Verdict


@dataclass(frozen=True)
class Specimen(Described):
    """A stored object. With a taxon and no doubt it is in the library. `hint` is a person's override."""

    id: int
    image_id: int
    taxon: str | None
    taxon_id: int | None
    doubt: Doubt | None
    rejected: bool
    prediction: Prediction | None
    hint: dict[str, Any] | None
    pipeline_version: int


@dataclass(frozen=True)
class Image(PictureFacts):
    """A stored file. `unassigned_taxon` is a name that waits for a person to pick its specimen."""

    id: int
    sha256: str
    collection: str
    sample_id: int | None
    filename: str | None
    metadata: dict[str, str]
    unassigned_taxon: str | None
    notice: str | None
    created_at: datetime
    created_by: str
    specimens: list[Specimen]


IMAGE_ROWS = select(
    images,
    collections.c.name.label("collection"),
    collections.c.subject,
    taxa.c.name.label("unassigned_taxon"),
).select_from(images.join(collections).outerjoin(taxa))

_predicted = taxa.alias("predicted")

SPECIMEN_ROWS = select(
    specimens,
    specimen_details,
    taxa.c.name.label("taxon"),
    _predicted.c.name.label("predicted_taxon"),
    predictions.c.probability,
    predictions.c.verdict,
).select_from(
    specimens.join(specimen_details)
    .outerjoin(taxa)
    .outerjoin(predictions, predictions.c.specimen_id == specimens.c.id)
    .outerjoin(_predicted, _predicted.c.id == predictions.c.taxon_id)
)


def image_row(connection: Connection, image_id: int) -> Row[Any]:
    row = connection.execute(IMAGE_ROWS.where(images.c.id == image_id)).first()
    if row is None:
        raise NotFound(f"There is no image {image_id}.")
    return row


def specimen_row(connection: Connection, specimen_id: int) -> Row[Any]:
    row = connection.execute(SPECIMEN_ROWS.where(specimens.c.id == specimen_id)).first()
    if row is None:
        raise NotFound(f"There is no specimen {specimen_id}.")
    return row


def specimen_rows(connection: Connection, *image_ids: int) -> Sequence[Row[Any]]:
    """The specimens of these images, each image's main subject first."""
    query = SPECIMEN_ROWS.where(specimens.c.image_id.in_(image_ids))
    return connection.execute(query.order_by(specimens.c.position, specimens.c.id)).all()


def show_image(connection: Connection, image_id: int) -> Image:
    return show_images(connection, [image_row(connection, image_id)])[0]


def show_images(connection: Connection, rows: Sequence[Row[Any]]) -> list[Image]:
    found = defaultdict(list)
    for specimen in specimen_rows(connection, *(row.id for row in rows)):
        found[specimen.image_id].append(show_specimen(specimen))
    return [
        Image(
            id=row.id,
            sha256=row.sha256,
            collection=row.collection,
            sample_id=row.sample_id,
            filename=row.filename,
            **{fact.name: getattr(row, fact.name) for fact in fields(PictureFacts)},
            metadata=row.metadata,
            unassigned_taxon=row.unassigned_taxon,
            notice=row.problem or _unassigned_notice(row.unassigned_taxon, len(found[row.id])),
            created_at=row.created_at,
            created_by=row.created_by,
            specimens=found[row.id],
        )
        for row in rows
    ]


def show_specimen(row: Row[Any]) -> Specimen:
    return Specimen(
        id=row.id,
        image_id=row.image_id,
        taxon=row.taxon,
        taxon_id=row.taxon_id,
        doubt=row.doubt,
        rejected=row.rejected,
        prediction=show_prediction(row),
        hint=row.hint,
        pipeline_version=row.pipeline_version,
        **described_fields(row._mapping),
    )


def show_prediction(row: Row[Any]) -> Prediction | None:
    return Prediction(row.predicted_taxon, row.probability, row.verdict) if row.predicted_taxon else None


def described_fields(columns: Any) -> dict[str, Any]:
    """The fields of `Described`, from a specimen's columns, stored or not."""
    return {
        "outline": columns["outline"],
        "efd": columns["efd"],
        "features": columns["features"],
        "measurements": Measurements(**columns["measurements"]),
        "quality": columns["quality"],
        "flags": columns["flags"],
    }


def _unassigned_notice(taxon: str | None, found: int) -> str | None:
    if taxon is None:
        return None
    if found:
        return f"It is unclear which specimen is '{taxon}'. The name joins the library once you pick one."
    return f"No specimen was found for '{taxon}'. Mark it with a point, a box or a polygon."

"""Specimens in the formats of other programs: features and coefficients as CSV, SHAPE's .nef, and EcoTaxa."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Row, Select, select

from app.errors import NotFound
from app.formats import ecotaxa
from app.formats.images import encode_png
from app.formats.morphometrics import stream_nef
from app.formats.sheet_writer import Cell, stream_csv
from app.science.arrays import Pixels
from app.science.elliptic import HARMONICS
from app.science.glossary import FEATURES
from app.services.collections import DEFAULT, collection_named
from app.services.images import get_original
from app.services.names import Name
from app.services.paging import RowId
from app.services.pictures import crop_around
from app.services.pool import call_apart
from app.services.samples import sample_row
from app.services.store import Store
from app.services.taxa import taxon_id_named
from app.services.views import SPECIMEN_ROWS
from app.settings import Settings
from app.storage.tables import IN_LIBRARY, determinations, images, samples, specimens

BATCH_ROWS = 500
# A longer export runs in a process of its own, where it holds no interpreter lock that searches need.
MAX_ROWS_IN_THE_SERVER = 2000
LABELS = ("specimen_id", "image_id", "filename", "sample", "taxon", "doubt", "predicted_taxon", "um_per_px")


class Selection(BaseModel):
    """Rejected specimens are always left out."""

    model_config = ConfigDict(extra="forbid")

    collection: Name | None = Field(default=None, description="`default`, unless a sample is given.")
    sample_id: RowId | None = None
    taxon: Name | None = None
    named: bool | None = Field(default=None, description="Whether the specimen is in the library.")


class HarmonicSelection(Selection):
    harmonics: int = Field(default=HARMONICS, ge=1, le=HARMONICS)


Wanted = TypeVar("Wanted", bound=Selection)
Writer = Callable[[Store, Wanted, BinaryIO], None]


def export(store: Store, write: Writer[Wanted], wanted: Wanted, path: Path) -> None:
    """Fill the file by one of the `write_…` functions."""
    beyond = _query(store, wanted).with_only_columns(specimens.c.id).offset(MAX_ROWS_IN_THE_SERVER).limit(1)
    with store.database.connect() as connection:
        is_long = connection.scalar(beyond) is not None
    if is_long:
        call_apart(partial(_export_apart, store.settings, write, wanted, path))
    else:
        with path.open("wb") as file:
            write(store, wanted, file)


def _export_apart(settings: Settings, write: Writer[Wanted], wanted: Wanted, path: Path) -> None:
    with closing(Store(settings)) as store, path.open("wb") as file:
        write(store, wanted, file)


def write_features(store: Store, wanted: Selection, file: BinaryIO) -> None:
    """Measurements are prefixed, because Fischer's features have a length and a width of their own."""
    measured = ("length_px", "width_px", "length_um", "width_um", "diameter_um")
    header = [*LABELS, *(f"measured_{name}" for name in measured), *(feature.name for feature in FEATURES)]
    rows = (
        [
            *_labels(row),
            *(row.measurements.get(name) for name in measured),
            *(row.features.get(feature.name) for feature in FEATURES),
        ]
        for row in _rows(store, wanted)
    )
    file.writelines(stream_csv(header, rows))


def write_coefficients(store: Store, wanted: HarmonicSelection, file: BinaryIO) -> None:
    names = [f"{letter}{number}" for number in range(1, wanted.harmonics + 1) for letter in "abcd"]
    rows = ([*_labels(row), *row.efd[: wanted.harmonics].ravel().tolist()] for row in _rows(store, wanted))
    file.writelines(stream_csv([*LABELS, *names], rows))


def write_nef(store: Store, wanted: HarmonicSelection, file: BinaryIO) -> None:
    named = ((f"{row.taxon or 'unnamed'}_{row.id}", row.efd) for row in _rows(store, wanted))
    file.writelines(stream_nef(named, wanted.harmonics))


def write_ecotaxa(store: Store, wanted: Selection, file: BinaryIO) -> None:
    @lru_cache(maxsize=1)  # an image's specimens mostly follow each other
    def pixels_of(image_id: int) -> Pixels:
        return get_original(store, image_id).pixels()

    def objects() -> Iterator[ecotaxa.EcotaxaObject]:
        for row in _rows(store, wanted):
            try:
                crop, _ = crop_around(pixels_of(row.image_id), row.outline)
            except NotFound:
                continue  # deleted meanwhile
            yield ecotaxa.EcotaxaObject(
                object_id=f"{row.sha256[:12]}_{row.id}",
                png=encode_png(crop),
                taxon=row.taxon or row.predicted_taxon,
                status="predicted" if not row.taxon else "dubious" if row.doubt else "validated",
                um_per_px=row.um_per_px,
                fields=_ecotaxa_fields(row),
            )

    ecotaxa.write_archive(file, objects())


def _ecotaxa_fields(row: Row[Any]) -> dict[str, str | float | None]:
    """Columns that came from EcoTaxa go back to it, except for a verdict that may since have changed."""
    fields = ecotaxa.fields_among(row.metadata)
    fields |= {f"object_{name}": value for name, value in row.measurements.items()}
    fields |= {"object_source_file": row.filename, "object_doubt": row.doubt}
    if row.sample:
        fields |= {"sample_id": row.sample, "sample_site": row.site}
    if row.date:
        fields["object_date"] = f"{row.date:%Y%m%d}"
    if row.taxon:
        fields["object_annotation_person_name"] = row.named_by
        fields["object_annotation_date"] = f"{row.named_at:%Y%m%d}"
        fields["object_annotation_time"] = f"{row.named_at:%H%M%S}"
    return fields


def _labels(row: Row[Any]) -> list[Cell]:
    return [getattr(row, name) for name in LABELS]


def _rows(store: Store, wanted: Selection) -> Iterator[Row[Any]]:
    """In batches, so that a long export holds neither a connection nor the library in memory."""
    query, after = _query(store, wanted).order_by(specimens.c.id).limit(BATCH_ROWS), 0
    while True:
        with store.database.connect() as connection:
            batch = connection.execute(query.where(specimens.c.id > after)).all()
        if not batch:
            return
        yield from batch
        after = batch[-1].id


def _query(store: Store, wanted: Selection) -> Select[Any]:
    def latest(column: str) -> Any:
        said = select(determinations.c[column]).where(determinations.c.specimen_id == specimens.c.id)
        return said.order_by(determinations.c.id.desc()).limit(1).scalar_subquery()

    query = (
        SPECIMEN_ROWS.add_columns(
            *images.c["filename", "sha256", "um_per_px", "metadata"],
            *samples.c["site", "date"],
            samples.c.name.label("sample"),
            latest("created_by").label("named_by"),
            latest("created_at").label("named_at"),
        )
        .join(images, images.c.id == specimens.c.image_id)
        .outerjoin(samples, samples.c.id == images.c.sample_id)
        .where(~specimens.c.rejected)
    )
    with store.database.connect() as connection:
        if wanted.sample_id:
            query = query.where(images.c.sample_id == sample_row(connection, wanted.sample_id).id)
        if wanted.collection or not wanted.sample_id:
            collection = collection_named(connection, wanted.collection or DEFAULT)
            query = query.where(specimens.c.collection_id == collection.id)
    if wanted.taxon:
        query = query.where(specimens.c.taxon_id == taxon_id_named(wanted.taxon))
    if wanted.named is not None:
        query = query.where(IN_LIBRARY if wanted.named else ~IN_LIBRARY)
    return query

"""Samples: the captures of one slide or site visit, which are counted together."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, Row, case, delete, func, insert, select, update

from app.errors import Conflict, NotFound
from app.services.collections import DEFAULT, collection_named
from app.services.images import remove_image
from app.services.names import Name, Prose, checked_name, name_key, tidy
from app.services.paging import Page, Paging, fetch_page
from app.services.store import Store
from app.services.views import SPECIMEN_ROWS, Doubt, Prediction, show_prediction
from app.storage.tables import collections, images, samples, specimens

Status = Literal["open", "confirmed", "rejected"]
STATUS = case((specimens.c.rejected, "rejected"), (specimens.c.taxon_id.is_(None), "open"), else_="confirmed")

SAMPLE_ROWS = select(samples, collections.c.name.label("collection")).join(collections)


class SampleEdit(BaseModel):
    """Fields that are left out stay as they are; null clears one."""

    model_config = ConfigDict(extra="forbid")

    name: Name | None = Field(default=None, examples=["2027-014"])
    site: Name | None = Field(default=None, examples=["Linde, below the weir"])
    date: datetime.date | None = Field(default=None, description="When it was collected.")
    notes: Prose | None = None


class NewSample(SampleEdit):
    name: Name = Field(examples=["2027-014"])
    collection: Name = Field(
        default=DEFAULT, description="Whose library predicts, and gains what is confirmed."
    )


class SampleFilter(Paging):
    collection: Name | None = None


class ValveFilter(Paging):
    status: Status | None = None


@dataclass(frozen=True)
class Sample:
    """`open`, `confirmed` and `rejected` count its specimens."""

    id: int
    name: str
    collection: str
    site: str | None
    date: datetime.date | None
    notes: str | None
    created_at: datetime.datetime
    captures: int
    open: int
    confirmed: int
    rejected: int


@dataclass(frozen=True)
class Capture:
    """An image of a sample, with the number of its specimens."""

    id: int
    filename: str | None
    um_per_px: float | None
    specimens: int


@dataclass(frozen=True)
class Valve:
    """A specimen of a sample, without its outline and descriptors."""

    id: int
    image_id: int
    status: Status
    taxon: str | None
    doubt: Doubt | None
    prediction: Prediction | None
    length_um: float | None
    width_um: float | None
    flags: list[str]


def sample_row(connection: Connection, sample_id: int) -> Row[Any]:
    row = connection.execute(SAMPLE_ROWS.where(samples.c.id == sample_id)).first()
    if row is None:
        raise NotFound(f"There is no sample {sample_id}.")
    return row


def create_sample(store: Store, new: NewSample) -> Sample:
    with store.database.write() as write:
        collection_id = collection_named(write.connection, new.collection).id
        added = insert(samples).values(
            collection_id=collection_id, **_columns(write.connection, collection_id, new)
        )
        return _show(write.connection, write.connection.execute(added.returning(samples.c.id)).scalar_one())


def edit_sample(store: Store, sample_id: int, edit: SampleEdit) -> Sample:
    with store.database.write() as write:
        sample = sample_row(write.connection, sample_id)
        if changes := _columns(write.connection, sample.collection_id, edit, sample_id):
            write.connection.execute(update(samples).filter_by(id=sample_id).values(changes))
        return _show(write.connection, sample_id)


def get_sample(store: Store, sample_id: int) -> Sample:
    with store.database.read() as connection:
        return _show(connection, sample_id)


def collection_of(store: Store, sample_id: int) -> str:
    with store.database.connect() as connection:
        return str(sample_row(connection, sample_id).collection)


def list_samples(store: Store, wanted: SampleFilter) -> Page[Sample]:
    query = SAMPLE_ROWS
    with store.database.read() as connection:
        if wanted.collection:
            query = query.where(samples.c.collection_id == collection_named(connection, wanted.collection).id)
        return fetch_page(connection, query, wanted, lambda rows: _present(connection, rows), samples.c.id)


def delete_sample(store: Store, sample_id: int, with_captures: bool) -> None:
    with store.database.write() as write:
        name = sample_row(write.connection, sample_id).name
        captures = write.connection.scalars(select(images.c.id).filter_by(sample_id=sample_id)).all()
        if captures and not with_captures:
            raise Conflict(f"The sample '{name}' holds captures. Add with_captures=true to delete them too.")
        for image_id in captures:
            remove_image(write, image_id)
        write.connection.execute(delete(samples).filter_by(id=sample_id))


def list_captures(store: Store, sample_id: int, paging: Paging) -> Page[Capture]:
    def present(rows: Sequence[Row[Any]]) -> list[Capture]:
        return [Capture(**row._asdict()) for row in rows]

    found = select(func.count()).where(specimens.c.image_id == images.c.id).scalar_subquery()
    query = select(*images.c["id", "filename", "um_per_px"], found.label("specimens"))
    with store.database.read() as connection:
        sample_row(connection, sample_id)
        return fetch_page(connection, query.filter_by(sample_id=sample_id), paging, present, images.c.id)


def list_valves(store: Store, sample_id: int, wanted: ValveFilter) -> Page[Valve]:
    def present(rows: Sequence[Row[Any]]) -> list[Valve]:
        return [
            Valve(
                *(row.id, row.image_id, row.status, row.taxon, row.doubt, show_prediction(row)),
                *(row.length_um, row.width_um, row.flags),
            )
            for row in rows
        ]

    light = ("id", "image_id", "taxon", "doubt", "length_um", "width_um", "flags")
    shown = SPECIMEN_ROWS.selected_columns[(*light, "predicted_taxon", "probability", "verdict")]
    query = SPECIMEN_ROWS.with_only_columns(*shown, STATUS.label("status")).where(
        specimens.c.image_id.in_(select(images.c.id).filter_by(sample_id=sample_id))
    )
    if wanted.status:
        query = query.where(STATUS.in_([wanted.status]))
    with store.database.read() as connection:
        sample_row(connection, sample_id)
        return fetch_page(connection, query, wanted, present, specimens.c.id)


def _columns(
    connection: Connection, collection_id: int, edit: SampleEdit, sample_id: int | None = None
) -> dict[str, Any]:
    columns = edit.model_dump(exclude_unset=True, include={"site", "date", "notes"})
    if edit.site:
        columns["site"] = tidy(edit.site) or None
    if "name" in edit.model_fields_set:
        name = checked_name(edit.name or "", "A sample's name")
        same = select(samples.c.id).filter_by(collection_id=collection_id, key=name_key(name))
        if connection.scalar(same) not in (None, sample_id):
            raise Conflict(f"A sample named '{name}' exists already. Choose another name.")
        columns |= {"name": name, "key": name_key(name)}
    return columns


def _show(connection: Connection, sample_id: int) -> Sample:
    return _present(connection, [sample_row(connection, sample_id)])[0]


def _present(connection: Connection, rows: Sequence[Row[Any]]) -> list[Sample]:
    own = images.c.sample_id.in_([row.id for row in rows])
    counting = select(images.c.sample_id, func.count()).where(own).group_by(images.c.sample_id)
    captures = dict(connection.execute(counting).all())
    status = STATUS.label("status")
    by_status = counting.add_columns(status).join_from(images, specimens).group_by(status)
    found = {(sample_id, state): count for sample_id, count, state in connection.execute(by_status)}
    return [
        Sample(
            id=row.id,
            name=row.name,
            collection=row.collection,
            site=row.site,
            date=row.date,
            notes=row.notes,
            created_at=row.created_at,
            captures=captures.get(row.id, 0),
            open=found.get((row.id, "open"), 0),
            confirmed=found.get((row.id, "confirmed"), 0),
            rejected=found.get((row.id, "rejected"), 0),
        )
        for row in rows
    ]

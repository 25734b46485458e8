"""Stored specimens: reading and listing them, and picking the one that an image's name means."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field
from sqlalchemy import Row, func, select, update

from app.errors import Conflict, InvalidInput
from app.services.collections import in_collection
from app.services.names import Name, name_key
from app.services.paging import Page, Paging, fetch_page
from app.services.records import determine
from app.services.store import Store
from app.services.taxa import taxon_id_named
from app.services.views import (
    SPECIMEN_ROWS,
    Image,
    Specimen,
    image_row,
    show_image,
    show_specimen,
    specimen_row,
)
from app.storage.database import Write
from app.storage.tables import IN_LIBRARY, OUTSIDE_LIBRARY, images, specimens, taxa


class SpecimenFilter(Paging):
    collection: Name | None = None
    taxon: Name | None = None
    genus: Name | None = None
    in_library: bool | None = Field(default=None, description="Whether it is named, without doubt.")


def get_specimen(store: Store, specimen_id: int) -> Specimen:
    with store.database.connect() as connection:
        return show_specimen(specimen_row(connection, specimen_id))


def list_specimens(store: Store, wanted: SpecimenFilter) -> Page[Specimen]:
    """The ids are chosen first, so that neither database sorts or walks the bulky rows on the way."""

    def present(chosen: Sequence[Row[Any]]) -> list[Specimen]:
        whole = SPECIMEN_ROWS.where(specimens.c.id.in_([row.id for row in chosen]))
        return [*map(show_specimen, connection.execute(whole.order_by(specimens.c.id)))]

    query = select(specimens.c.id)
    with store.database.read() as connection:
        if wanted.collection:
            query = query.where(in_collection(connection, specimens, wanted.collection, bool(wanted.genus)))
        if wanted.taxon:
            query = query.where(specimens.c.taxon_id == taxon_id_named(wanted.taxon))
        if wanted.genus:
            of_genus = select(taxa.c.id).filter_by(genus_key=name_key(wanted.genus))
            query = query.where(specimens.c.taxon_id.in_(of_genus))
        if wanted.in_library is not None:
            query = query.where(IN_LIBRARY if wanted.in_library else OUTSIDE_LIBRARY)
        return fetch_page(connection, query, wanted, present, specimens.c.id)


def pick_specimen(store: Store, image_id: int, specimen_id: int, by: str) -> Image:
    """Give an image's unassigned name to one of its specimens."""
    with store.database.write() as write:
        image, specimen = image_row(write.connection, image_id), specimen_row(write.connection, specimen_id)
        if specimen.image_id != image_id:
            raise InvalidInput(f"Specimen {specimen_id} is not in image {image_id}.")
        if image.unassigned_taxon_id is None:
            raise Conflict(f"Image {image_id} has no unassigned name. Name the specimen directly.")
        determine(write, specimen_id, image.unassigned_taxon_id, by)
        make_main_subject(write, specimen)
        return show_image(write.connection, image_id)


def make_main_subject(write: Write, specimen: Row[Any]) -> None:
    """The specimen that was meant by its image's name comes first, and the name waits no longer."""
    first = write.connection.execute(
        select(func.min(specimens.c.position)).where(specimens.c.image_id == specimen.image_id)
    ).scalar_one()
    write.connection.execute(
        update(specimens).filter_by(id=specimen.id).values(position=first - 1, revision=write.revision)
    )
    write.connection.execute(update(images).filter_by(id=specimen.image_id).values(unassigned_taxon_id=None))

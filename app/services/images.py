"""Stored images: reading, listing and deleting them."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field
from sqlalchemy import Connection, Row, delete, exists, select

from app.formats.images import decode
from app.science.arrays import Pixels
from app.services.analysis import decode_for
from app.services.collections import in_collection
from app.services.names import Name
from app.services.paging import Page, Paging, RowId, fetch_page
from app.services.records import remove_specimens
from app.services.store import Store
from app.services.taxa import taxon_id_named
from app.services.views import IMAGE_ROWS, Image, image_row, show_image, show_images, specimen_rows
from app.storage.database import Write
from app.storage.tables import images, originals, specimens


class ImageFilter(Paging):
    collection: Name | None = None
    sample_id: RowId | None = None
    taxon: Name | None = Field(default=None, description="Of any of its specimens, or unassigned.")
    unassigned: bool | None = Field(default=None, description="Whether a name waits for its specimen.")
    sha256: str | None = Field(default=None, pattern="^[0-9a-f]{64}$")


@dataclass(frozen=True)
class Original:
    """An image's row, its specimens' rows and its bytes, all as they were at one moment."""

    image: Row[Any]
    specimens: list[Row[Any]]
    media_type: str
    data: bytes

    def pixels(self) -> Pixels:
        return decode(self.data).pixels

    def pixels_to_describe(self) -> Pixels:
        """Exactly those that the upload was analysed on, which may lack colour."""
        return decode_for(self.image.subject, self.data).pixels


def get_image(store: Store, image_id: int) -> Image:
    with store.database.read() as connection:
        return show_image(connection, image_id)


def get_original(store: Store, image_id: int) -> Original:
    with store.database.read() as connection:
        image = image_row(connection, image_id)
        file = original_file(connection, image)
        return Original(image, list(specimen_rows(connection, image_id)), file.media_type, file.data)


def original_file(connection: Connection, image: Row[Any]) -> Row[Any]:
    return connection.execute(select(originals).filter_by(sha256=image.sha256)).one()


def list_images(store: Store, wanted: ImageFilter) -> Page[Image]:
    query = IMAGE_ROWS
    with store.database.read() as connection:
        if wanted.collection:
            is_narrowed = bool(wanted.sample_id or wanted.unassigned)
            query = query.where(in_collection(connection, images, wanted.collection, is_narrowed))
        if wanted.sample_id:
            query = query.where(images.c.sample_id == wanted.sample_id)
        if wanted.taxon:
            taxon_id = taxon_id_named(wanted.taxon)
            showing = select(specimens.c.image_id).filter_by(taxon_id=taxon_id)
            awaiting = select(images.c.id).filter_by(unassigned_taxon_id=taxon_id).correlate(None)
            query = query.where(images.c.id.in_(showing.union_all(awaiting)))
        if wanted.unassigned is not None:
            waiting = images.c.unassigned_taxon_id.is_not(None)
            query = query.where(waiting if wanted.unassigned else ~waiting)
        if wanted.sha256:
            query = query.where(images.c.sha256 == wanted.sha256)
        return fetch_page(connection, query, wanted, lambda rows: show_images(connection, rows), images.c.id)


def delete_image(store: Store, image_id: int) -> None:
    with store.database.write() as write:
        remove_image(write, image_id)


def remove_image(write: Write, image_id: int) -> None:
    """The bytes go too, unless another collection or sample holds the same file."""
    sha256 = image_row(write.connection, image_id).sha256
    remove_specimens(write, specimen_rows(write.connection, image_id))
    write.connection.execute(delete(images).filter_by(id=image_id))
    unused = ~exists().where(images.c.sha256 == sha256)
    write.connection.execute(delete(originals).where(originals.c.sha256 == sha256, unused))

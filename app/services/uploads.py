"""Adding an image: the file, its specimens and its name are stored together or not at all."""

import hashlib
import math
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Row, bindparam, insert, select

from app.errors import Conflict
from app.services.analysis import Analysis, HintJson
from app.services.collections import DEFAULT, Collection, collection_named
from app.services.names import checked_name, storable
from app.services.records import add_specimen, determine
from app.services.samples import sample_row
from app.services.scale import Scale
from app.services.store import Store
from app.services.taxa import find_or_add_taxon, find_taxon
from app.services.views import IMAGE_ROWS, Image, show_image, specimen_rows
from app.storage.database import Write
from app.storage.tables import images, originals
from app.vision.specimens import PIPELINE_VERSION

# A scale that went through a spreadsheet and back is still the same scale.
SAME_SCALE = 1e-6

# Building a statement costs as much as running it, so those that every file needs are built once.
_REPEATS = IMAGE_ROWS.where(
    images.c.sha256 == bindparam("sha256"), images.c.collection_id == bindparam("collection_id")
)
_REPEAT_IN_LIBRARY = _REPEATS.where(images.c.sample_id.is_(None))
_REPEAT_IN_SAMPLE = _REPEATS.where(images.c.sample_id == bindparam("sample_id"))
_ORIGINAL = select(originals.c.sha256).filter_by(sha256=bindparam("sha256"))
_ADD_IMAGE = insert(images).returning(images.c.id)


@dataclass(frozen=True)
class Upload:
    data: bytes
    by: str
    collection: str = DEFAULT
    filename: str | None = None
    taxon: str | None = None
    scale: Scale | None = None
    hint: HintJson | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    sample_id: int | None = None
    sha256: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "sha256", hashlib.sha256(self.data).hexdigest())
        if self.taxon is not None:
            checked_name(self.taxon, "A taxon's name")


@dataclass(frozen=True)
class Stored:
    image_id: int
    is_new: bool
    is_unassigned: bool


def add_image(store: Store, upload: Upload) -> tuple[Image, bool]:
    """The image, and whether it is new."""
    with store.database.read() as connection:
        collection = collection_named(connection, upload.collection)
        if known := find_repeat(connection, collection, upload):
            return show_image(connection, known.image_id), False
    analysis = store.analysts.analyse(upload.data, collection.subject, upload.scale, upload.hint)
    with store.database.write() as write:
        stored = keep(write, upload, analysis)
        return show_image(write.connection, stored.image_id), stored.is_new


def find_repeat(connection: Connection, collection: Collection, upload: Upload) -> Stored | None:
    """The stored image with these bytes. Raises Conflict if the upload says something else of it."""
    same = {"sha256": upload.sha256, "collection_id": collection.id, "sample_id": upload.sample_id}
    image = connection.execute(_REPEAT_IN_SAMPLE if upload.sample_id else _REPEAT_IN_LIBRARY, same).first()
    if image is None:
        return None
    if difference := _difference(connection, image, upload):
        raise Conflict(f"This file is already image {image.id}, {difference}. Edit or delete that image.")
    return Stored(image.id, False, image.unassigned_taxon_id is not None)


def keep(write: Write, upload: Upload, analysis: Analysis) -> Stored:
    """Store an analysed upload, unless the same file arrived while it was being analysed."""
    connection = write.connection
    collection = collection_named(connection, upload.collection)
    if collection.subject != analysis.subject:
        raise Conflict(f"The collection '{collection.name}' was replaced meanwhile. Send the file again.")
    if upload.sample_id:
        sample_row(connection, upload.sample_id)  # it may have been deleted meanwhile
    if known := find_repeat(connection, collection, upload):
        return known
    if not connection.scalar(_ORIGINAL, {"sha256": upload.sha256}):
        file = {"sha256": upload.sha256, "media_type": analysis.media_type, "data": upload.data}
        connection.execute(insert(originals), file)
    taxon_id = None if upload.taxon is None else find_or_add_taxon(write, upload.taxon)
    unassigned = None if analysis.main_is_clear else taxon_id
    image = {
        "collection_id": collection.id,
        "sample_id": upload.sample_id,
        "sha256": upload.sha256,
        "filename": upload.filename and storable(upload.filename),
        **vars(analysis.picture),
        "metadata": {storable(name): storable(value) for name, value in upload.metadata.items()},
        "hint": upload.hint,
        "unassigned_taxon_id": unassigned,
        "pipeline_version": PIPELINE_VERSION,
        "created_by": upload.by,
    }
    image_id = connection.execute(_ADD_IMAGE, image).scalar_one()
    added = [
        add_specimen(write, image_id, collection.id, position, columns)
        for position, columns in enumerate(analysis.specimens)
    ]
    if taxon_id and not unassigned:
        determine(write, added[0], taxon_id, upload.by)
    return Stored(image_id, True, unassigned is not None)


def _difference(connection: Connection, image: Row[Any], upload: Upload) -> str | None:
    if upload.taxon is not None:
        held_id, held = image.unassigned_taxon_id, image.unassigned_taxon
        if held is None and (found := specimen_rows(connection, image.id)):
            held_id, held = found[0].taxon_id, found[0].taxon
        if held is None:
            return f"which has no taxon, not '{upload.taxon}'"
        if held_id != find_taxon(connection, upload.taxon):
            return f"whose taxon is '{held}', not '{upload.taxon}'"
    if upload.scale and not math.isclose(upload.scale.um_per_px, image.um_per_px or 0, rel_tol=SAME_SCALE):
        held = f"{image.um_per_px:g}" if image.um_per_px else "unknown"
        return f"whose scale is {held}, not {upload.scale.um_per_px:g} µm per pixel"
    if upload.hint and upload.hint != image.hint:
        return f"which came without this {next(iter(upload.hint))}"
    return None

"""Describing a stored image again: a person's override of an outline, an added specimen, a new scale.

Analysis is slow, so it runs before the write. `unchanged` then checks that it still applies.
"""

from sqlalchemy import update

from app.errors import Conflict, InvalidInput, NotFound
from app.science.overlap import overlap
from app.services.analysis import Columns, HintJson, describe, describe_again
from app.services.images import Original, get_original
from app.services.records import add_specimen, determine, update_specimen
from app.services.scale import Scale
from app.services.specimens import get_specimen, make_main_subject
from app.services.store import Store
from app.services.taxa import find_or_add_taxon
from app.services.views import (
    Image,
    Specimen,
    image_row,
    show_image,
    show_specimen,
    specimen_row,
    specimen_rows,
)
from app.storage.database import Write
from app.storage.tables import images

# In a sample, a mark that shares this much of their joint area with a specimen would count it twice.
SAME_VALVE = 0.6


def redraw_specimen(store: Store, specimen_id: int, hint: HintJson) -> Specimen:
    original = get_original(store, get_specimen(store, specimen_id).image_id)
    columns = _describe_at(store, original, hint)
    with store.database.write() as write:
        _require_same_scale(write, original)
        update_specimen(write, specimen_row(write.connection, specimen_id), columns)
        return show_specimen(specimen_row(write.connection, specimen_id))


def mark_specimen(store: Store, image_id: int, hint: HintJson, taxon: str | None, by: str) -> Specimen:
    """Add a specimen that was missed. Unless another taxon is given, it takes the image's unassigned name."""
    original = get_original(store, image_id)
    columns = _describe_at(store, original, hint)
    with store.database.write() as write:
        _require_same_scale(write, original)
        image = image_row(write.connection, image_id)
        others = specimen_rows(write.connection, image_id)
        for other in others if image.sample_id else ():
            if overlap(other.outline, columns["outline"]) > SAME_VALVE:
                raise Conflict(f"That is specimen {other.id} already. Replace its outline instead.")
        position = max((row.position for row in others), default=-1) + 1
        specimen_id = add_specimen(write, image_id, image.collection_id, position, columns)
        taxon_id = image.unassigned_taxon_id if taxon is None else find_or_add_taxon(write, taxon)
        if taxon_id:
            determine(write, specimen_id, taxon_id, by)
            if taxon_id == image.unassigned_taxon_id:
                make_main_subject(write, specimen_row(write.connection, specimen_id))
        return show_specimen(specimen_row(write.connection, specimen_id))


def rescale_image(store: Store, image_id: int, scale: Scale | None) -> Image:
    """Set an image's scale, or make it unknown. Outlines stay; measurements are taken again."""
    original = get_original(store, image_id)
    pixels, subject = original.pixels_to_describe(), original.image.subject
    um_per_px = scale.um_per_px if scale else None
    described = [
        describe_again(pixels, row, subject, um_per_px, store.networks) for row in original.specimens
    ]
    with store.database.write() as write:
        if not unchanged(write, original):
            raise _changed(image_id)
        changes = {"um_per_px": um_per_px, "scale_source": scale.source if scale else None}
        write.connection.execute(update(images).filter_by(id=image_id), changes)
        for row, columns in zip(original.specimens, described, strict=True):
            update_specimen(write, row, columns)
        return show_image(write.connection, image_id)


def unchanged(write: Write, original: Original) -> bool:
    """Whether the image's scale and specimens are still as they were read."""
    try:
        image = image_row(write.connection, original.image.id)
    except NotFound:
        return False
    now = [(row.id, row.revision) for row in specimen_rows(write.connection, image.id)]
    then = [(row.id, row.revision) for row in original.specimens]
    return image.um_per_px == original.image.um_per_px and now == then


def _describe_at(store: Store, original: Original, hint: HintJson) -> Columns:
    image = original.image
    found = describe(original.pixels_to_describe(), image.subject, image.um_per_px, hint, store.networks)
    if not found.specimens:
        raise InvalidInput(
            f"Nothing was found at that {next(iter(hint))}. Draw a polygon round the specimen."
        )
    return found.specimens[0]


def _require_same_scale(write: Write, original: Original) -> None:
    if image_row(write.connection, original.image.id).um_per_px != original.image.um_per_px:
        raise _changed(original.image.id)


def _changed(image_id: int) -> Conflict:
    return Conflict(f"Image {image_id} was changed by someone else meanwhile. Send the request again.")

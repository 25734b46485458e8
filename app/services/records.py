"""The writes that every change to a specimen goes through. They keep revisions and history right."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Row, Table, bindparam, delete, func, insert, select, true, update

from app.services.analysis import Columns
from app.services.collections import note_library_change
from app.services.views import Doubt
from app.storage.database import Write
from app.storage.tables import (
    determinations,
    images,
    predictions,
    removals,
    specimen_details,
    specimens,
    taxa,
)

Action = Literal["named", "picked", "confirmed", "corrected", "rejected", "reopened", "restored"]
NO_PREDICTION = {"taxon_id": None, "probability": None, "verdict": None, "library_revision": None}


@dataclass(frozen=True)
class Statement:
    """What a person says of one specimen. With no taxon and no rejection, it is open again."""

    specimen_id: int
    action: Action
    taxon_id: int | None = None
    doubt: Doubt | None = None
    rejected: bool = False


_ADD = insert(specimens).returning(specimens.c.id)
_STAMPED = select(specimens.c.collection_id).filter_by(revision=bindparam("revision"))
_IN_FORCE = (
    update(specimens)
    .where(specimens.c.id == bindparam("specimen_id"))
    .values(
        taxon_id=select(func.coalesce(taxa.c.merged_into_id, taxa.c.id))
        .where(taxa.c.id == bindparam("said", type_=taxa.c.id.type))
        .scalar_subquery()
    )
)
_AWAIT_PREDICTION = insert(predictions).from_select(
    ["specimen_id", "due"],
    select(specimens.c.id, true())
    .join(images)
    .where(specimens.c.id == bindparam("added"), images.c.sample_id.is_not(None)),
)


def add_specimen(write: Write, image_id: int, collection_id: int, position: int, columns: Columns) -> int:
    place = {"image_id": image_id, "collection_id": collection_id, "position": position}
    values = _share(specimens, columns) | place | {"revision": write.revision}
    specimen_id: int = write.connection.execute(_ADD, values).scalar_one()
    write.connection.execute(
        insert(specimen_details), _share(specimen_details, columns) | {"specimen_id": specimen_id}
    )
    write.connection.execute(_AWAIT_PREDICTION, {"added": specimen_id})
    return specimen_id


def update_specimen(write: Write, specimen: Row[Any], columns: Columns) -> None:
    """Give a specimen a new description. Its id, name and history stay."""
    values = _share(specimens, columns) | {"revision": write.revision}
    write.connection.execute(update(specimens).filter_by(id=specimen.id), values)
    write.connection.execute(
        update(specimen_details).filter_by(specimen_id=specimen.id), _share(specimen_details, columns)
    )
    write.connection.execute(
        update(predictions).filter_by(specimen_id=specimen.id), NO_PREDICTION | {"due": True}
    )
    if specimen.taxon_id:
        note_library_change(write, specimen.collection_id)


def remove_specimens(write: Write, rows: Sequence[Row[Any]]) -> None:
    if not rows:
        return
    write.connection.execute(delete(specimens).where(specimens.c.id.in_([row.id for row in rows])))
    write.connection.execute(
        insert(removals), [{"specimen_id": row.id, "revision": write.revision} for row in rows]
    )
    for collection_id in {row.collection_id for row in rows if row.taxon_id}:
        note_library_change(write, collection_id)


def determine(write: Write, specimen_id: int, taxon_id: int, by: str) -> None:
    """Give a specimen the name that came with it."""
    record(write, [Statement(specimen_id, "named", taxon_id)], by)


def record(write: Write, statements: Sequence[Statement], by: str, review_id: int | None = None) -> None:
    """Add to the specimens' histories, and put what was said in force."""
    if not statements:
        return
    signed = {"created_by": by, "review_id": review_id}
    write.connection.execute(insert(determinations), [vars(said) | signed for said in statements])
    write.connection.execute(
        _IN_FORCE,
        [
            {
                "specimen_id": said.specimen_id,
                "said": said.taxon_id,
                "doubt": said.doubt,
                "rejected": said.rejected,
                "revision": write.revision,
            }
            for said in statements
        ],
    )
    note_changed_specimens(write)


def note_changed_specimens(write: Write) -> None:
    """Mark the library of every specimen that this transaction has stamped."""
    for collection_id in set(write.connection.scalars(_STAMPED, {"revision": write.revision})):
        note_library_change(write, collection_id)


def _share(table: Table, columns: Columns) -> dict[str, Any]:
    return {name: value for name, value in columns.items() if name in table.c}

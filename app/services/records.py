"""The writes that every change to a specimen goes through. They keep revisions and history right."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, Table, delete, insert, update

from app.services.analysis import Columns
from app.services.collections import note_library_change
from app.services.views import Doubt
from app.storage.database import Write
from app.storage.tables import determinations, removals, specimen_details, specimens


def add_specimen(write: Write, image_id: int, collection_id: int, position: int, columns: Columns) -> int:
    place = {"image_id": image_id, "collection_id": collection_id, "position": position}
    values = _share(specimens, columns) | place | {"revision": write.revision}
    specimen_id: int = write.connection.execute(
        insert(specimens).returning(specimens.c.id), values
    ).scalar_one()
    write.connection.execute(
        insert(specimen_details), _share(specimen_details, columns) | {"specimen_id": specimen_id}
    )
    return specimen_id


def update_specimen(write: Write, specimen: Row[Any], columns: Columns) -> None:
    """Give a specimen a new description. Its id, name and history stay."""
    values = _share(specimens, columns) | {"revision": write.revision}
    write.connection.execute(update(specimens).filter_by(id=specimen.id), values)
    write.connection.execute(
        update(specimen_details).filter_by(specimen_id=specimen.id), _share(specimen_details, columns)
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


def determine(
    write: Write, specimen_id: int, taxon_id: int | None, by: str, doubt: Doubt | None = None
) -> None:
    """Record what a person says a specimen is; no taxon takes the name back."""
    verdict = {"taxon_id": taxon_id, "doubt": doubt, "rejected": False}
    write.connection.execute(insert(determinations), verdict | {"specimen_id": specimen_id, "created_by": by})
    changed = update(specimens).filter_by(id=specimen_id).values(**verdict, revision=write.revision)
    note_library_change(
        write, write.connection.execute(changed.returning(specimens.c.collection_id)).scalar_one()
    )


def _share(table: Table, columns: Columns) -> dict[str, Any]:
    return {name: value for name, value in columns.items() if name in table.c}

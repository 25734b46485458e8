"""Collections: named sets of images with one subject."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, bindparam, delete, insert, select, update

from app.errors import Conflict, InvalidInput, NotFound
from app.services.names import checked_name, name_key
from app.services.store import Store
from app.storage.database import Write
from app.storage.tables import collections, images, samples
from app.vision.specimens import Subject

DEFAULT = "default"

_NAMED = select(collections).filter_by(key=bindparam("key"))
_CHANGE = update(collections).filter_by(id=bindparam("changed"))


@dataclass(frozen=True)
class Collection:
    id: int
    name: str
    subject: Subject


def unknown_collection(name: str) -> InvalidInput:
    return InvalidInput(f"There is no collection named '{name}'. POST /v1/collections makes one.")


def collection_named(connection: Connection, name: str) -> Collection:
    row = connection.execute(_NAMED, {"key": name_key(name)}).first()
    if row is None:
        raise unknown_collection(name)
    return _present(row)


def in_collection(connection: Connection, table: Table, name: str, is_narrowed: bool) -> ColumnElement[bool]:
    """Where another filter narrows the rows far more, adding 0 keeps SQLite off the collection's index."""
    owner = table.c.collection_id + 0 if is_narrowed else table.c.collection_id
    return owner == collection_named(connection, name).id


def create_collection(store: Store, name: str, subject: Subject) -> Collection:
    name = checked_name(name, "A collection's name")
    with store.database.write() as write:
        if write.connection.scalar(select(collections.c.id).filter_by(key=name_key(name))):
            raise Conflict(f"A collection named '{name}' exists already.")
        added = insert(collections).values(name=name, key=name_key(name), subject=subject)
        write.announce()
        return _present(write.connection.execute(added.returning(collections)).one())


def list_collections(store: Store) -> list[Collection]:
    with store.database.connect() as connection:
        return [_present(row) for row in connection.execute(select(collections).order_by(collections.c.id))]


def delete_collection(store: Store, collection_id: int) -> None:
    with store.database.write() as write:
        name = write.connection.scalar(select(collections.c.name).filter_by(id=collection_id))
        if name is None:
            raise NotFound(f"There is no collection {collection_id}.")
        if name == DEFAULT:
            raise Conflict("The default collection cannot be deleted.")
        for table in (images, samples):
            if write.connection.scalar(select(table.c.id).filter_by(collection_id=collection_id).limit(1)):
                raise Conflict(f"The collection '{name}' still holds {table.name}. Delete those first.")
        write.connection.execute(delete(collections).filter_by(id=collection_id))
        write.announce()


def note_library_change(write: Write, collection_id: int) -> None:
    """Make what was derived from this collection's library stale."""
    write.connection.execute(_CHANGE, {"changed": collection_id, "library_revision": write.revision})


def _present(row: Row[Any]) -> Collection:
    return Collection(row.id, row.name, row.subject)

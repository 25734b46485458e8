"""Routes for collections."""

from pydantic import Field

from app.api.forms import Body
from app.api.guard import TheStore, guarded_router
from app.services import collections
from app.services.collections import Collection
from app.services.keys import Role
from app.services.names import Name
from app.services.paging import RowId
from app.vision.specimens import Subject

reads = guarded_router(Role.READ, "collections")
writes = guarded_router(Role.WRITE, "collections")


class NewCollection(Body):
    name: Name = Field(examples=["Rivers 2027"])
    subject: Subject = Field(default="diatom", description="`general` is for any other object.")


@reads.get("/collections")
def list_collections(store: TheStore) -> list[Collection]:
    return collections.list_collections(store)


@writes.post("/collections", status_code=201)
def create_collection(new: NewCollection, store: TheStore) -> Collection:
    return collections.create_collection(store, new.name, new.subject)


@writes.delete("/collections/{collection_id}", status_code=204)
def delete_collection(collection_id: RowId, store: TheStore) -> None:
    """Only an empty collection can be deleted."""
    collections.delete_collection(store, collection_id)

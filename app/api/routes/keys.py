"""Routes for API keys."""

from pydantic import Field

from app.api.forms import Body
from app.api.guard import TheStore, guarded_router
from app.services import keys
from app.services.keys import Key, NewKey, Role
from app.services.names import Name
from app.services.paging import RowId

admin = guarded_router(Role.ADMIN, "keys")


class KeyRequest(Body):
    name: Name = Field(description="Recorded with each upload and naming.", examples=["bench microscope"])
    role: Role


@admin.get("/keys")
def list_keys(store: TheStore) -> list[Key]:
    return keys.list_keys(store)


@admin.post("/keys", status_code=201)
def create_key(wanted: KeyRequest, store: TheStore) -> NewKey:
    return keys.create_key(store, wanted.name, wanted.role)


@admin.delete("/keys/{key_id}", status_code=204)
def revoke_key(key_id: RowId, store: TheStore) -> None:
    """It stops working at once, on every server."""
    keys.revoke_key(store, key_id)

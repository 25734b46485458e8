"""API keys: made once, stored as hashes, and limited by a role."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import bindparam, insert, select, update

from app.errors import Forbidden, NotFound, Unauthenticated
from app.services.names import checked_name
from app.services.store import Store
from app.storage.columns import now
from app.storage.database import Write
from app.storage.tables import keys


class Role(StrEnum):
    """Each role may do all that the ones before it may."""

    READ = "read"
    WRITE = "write"
    ADMIN = "admin"

    def covers(self, needed: "Role") -> bool:
        order = list(Role)
        return order.index(self) >= order.index(needed)


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role
    key_id: int | None = None
    """None for the key in the settings."""

    def require(self, needed: Role) -> "Caller":
        if not self.role.covers(needed):
            raise Forbidden(f"This needs a key with the role '{needed}'; yours has '{self.role}'.")
        return self


@dataclass(frozen=True)
class Key:
    id: int
    name: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None


@dataclass(frozen=True)
class NewKey(Key):
    """`key` is shown this once; the store keeps only its hash."""

    key: str


_IN_FORCE = keys.c.revoked_at.is_(None)
CONFIGURED_ADMIN = Caller("admin", Role.ADMIN)
FIRST_ADMIN = select(keys).where(keys.c.role == Role.ADMIN, _IN_FORCE).order_by(keys.c.id).limit(1)
_BY_DIGEST = select(keys.c.id, keys.c.name, keys.c.role).where(
    keys.c.digest == bindparam("digest"), _IN_FORCE
)


def new_secret() -> str:
    return f"fru_{secrets.token_urlsafe(32)}"


def authorise(store: Store, secret: str | None, needed: Role) -> Caller:
    if not secret:
        raise Unauthenticated("Send a key in the header 'Authorization: Bearer KEY'.")
    return _identify(store, digest_of(secret)).require(needed)


def create_key(store: Store, name: str, role: Role) -> NewKey:
    with store.database.write() as write:
        return _insert(write, checked_name(name, "A key's name"), role)


def create_first_key(store: Store) -> NewKey | None:
    """An admin key, unless the settings give one or the store has one in force."""
    if store.settings.admin_key:
        return None
    with store.database.write() as write:
        if write.connection.scalar(FIRST_ADMIN):
            return None
        return _insert(write, "admin", Role.ADMIN)


def list_keys(store: Store) -> list[Key]:
    with store.database.connect() as connection:
        rows = connection.execute(select(keys).order_by(keys.c.id))
        return [Key(row.id, row.name, Role(row.role), row.created_at, row.revoked_at) for row in rows]


def revoke_key(store: Store, key_id: int) -> None:
    with store.database.write() as write:
        if not write.connection.scalar(select(keys.c.id).where(keys.c.id == key_id)):
            raise NotFound(f"There is no key {key_id}.")
        write.connection.execute(update(keys).where(keys.c.id == key_id, _IN_FORCE).values(revoked_at=now()))


def _identify(store: Store, digest: str) -> Caller:
    configured = store.settings.admin_key
    if configured and hmac.compare_digest(digest, digest_of(configured.get_secret_value().strip())):
        return CONFIGURED_ADMIN
    with store.database.connect() as connection:
        row = connection.execute(_BY_DIGEST, {"digest": digest}).first()
    if row is None:
        raise Unauthenticated("This key is unknown or has been revoked.")
    return Caller(row.name, Role(row.role), row.id)


def _insert(write: Write, name: str, role: Role) -> NewKey:
    secret, created_at = new_secret(), now()
    added = insert(keys).values(name=name, role=role, digest=digest_of(secret), created_at=created_at)
    key_id = write.connection.execute(added.returning(keys.c.id)).scalar_one()
    return NewKey(key_id, name, role, created_at, None, secret)


def digest_of(secret: str) -> str:
    # Keys are 256 random bits, so a slow password hash would add time and no safety.
    return hashlib.sha256(secret.encode()).hexdigest()

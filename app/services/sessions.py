"""Signing in to the page. A link works once; a session acts for one key, and ends when that key does."""

import secrets
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, and_, delete, insert, or_, select

from app.errors import StartupError, Unauthenticated
from app.services.keys import CONFIGURED_ADMIN, FIRST_ADMIN, Caller, Role, authorise, digest_of
from app.services.store import Store
from app.storage.columns import now
from app.storage.tables import keys, sessions

LINK_PREFIX = "link_"
LINK_LIFE = timedelta(minutes=15)  # short, because what a server prints may end up in a log
SESSION_LIFE = timedelta(days=14)


def create_link(store: Store) -> str:
    """A secret that signs one browser in as the admin."""
    with store.database.write() as write:
        first = write.connection.execute(FIRST_ADMIN).first()
        if not store.settings.admin_key and first is None:
            raise StartupError("The store has no admin key yet. `frustule link` makes one.")
        key_id = first.id if first and not store.settings.admin_key else None
        return _add(store, write.connection, key_id, is_link=True)


def sign_in(store: Store, link_or_key: str) -> tuple[str, Caller]:
    """The new session's secret, and whom it acts for."""
    is_link = link_or_key.startswith(LINK_PREFIX)
    # Checked before the write, so that a stranger cannot hold up the store's writers.
    caller = (
        _caller(store, link_or_key, is_link=True) if is_link else authorise(store, link_or_key, Role.READ)
    )
    with store.database.write() as write:
        if is_link and not write.connection.execute(delete(sessions).where(_is(store, link_or_key))).rowcount:
            raise _refusal(is_link=True)
        return _add(store, write.connection, caller.key_id, is_link=False), caller


def resume(store: Store, secret: str, needed: Role) -> Caller:
    return _caller(store, secret, is_link=False).require(needed)


def sign_out(store: Store, secret: str) -> None:
    if _find(store, secret, is_link=False):
        with store.database.write() as write:
            write.connection.execute(delete(sessions).where(_is(store, secret)))


def _add(store: Store, connection: Connection, key_id: int | None, is_link: bool) -> str:
    secret = (LINK_PREFIX if is_link else "") + secrets.token_urlsafe(32)
    connection.execute(delete(sessions).where(sessions.c.expires_at < now()))
    connection.execute(
        insert(sessions).values(
            digest=digest_of(secret) if key_id else _bound_digest(store, secret),
            key_id=key_id,
            is_link=is_link,
            expires_at=now() + (LINK_LIFE if is_link else SESSION_LIFE),
        )
    )
    return secret


def _bound_digest(store: Store, secret: str) -> str | None:
    """The key in the settings has no row to revoke, so its sessions can only be found with that very key."""
    configured = store.settings.admin_key
    return digest_of(f"{secret} {configured.get_secret_value()}") if configured else None


def _is(store: Store, secret: str) -> ColumnElement[bool]:
    of_stored_key = and_(sessions.c.key_id.is_not(None), sessions.c.digest == digest_of(secret))
    return or_(of_stored_key, sessions.c.digest == _bound_digest(store, secret))


def _find(store: Store, secret: str, is_link: bool) -> Row[Any] | None:
    query = (
        select(*keys.c["id", "name", "role"])
        .select_from(sessions.outerjoin(keys))
        .where(_is(store, secret), sessions.c.is_link == is_link)
        .where(sessions.c.expires_at > now(), keys.c.revoked_at.is_(None))
    )
    with store.database.connect() as connection:
        return connection.execute(query).first()


def _caller(store: Store, secret: str, is_link: bool) -> Caller:
    key = _find(store, secret, is_link)
    if key is None:
        raise _refusal(is_link)
    return Caller(key.name, Role(key.role), key.id) if key.id else CONFIGURED_ADMIN


def _refusal(is_link: bool) -> Unauthenticated:
    if is_link:
        return Unauthenticated("This link has been used or has expired. `frustule link` prints a new one.")
    return Unauthenticated("The session has ended. Sign in again.")

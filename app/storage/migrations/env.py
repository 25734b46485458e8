"""Alembic's entry point. `app.storage.migrate` supplies the connection and owns the transaction."""

from typing import Any, Literal

from alembic import context

from app.storage.columns import Array, Id, Moment
from app.storage.tables import metadata


def render_plainly(kind: str, item: Any, _: object) -> str | Literal[False]:
    """Drafts name SQLAlchemy's types only, so that later edits to ours cannot change an old migration."""
    if item is Id:
        return "ID"
    if isinstance(item, Array):
        return "sa.LargeBinary()"
    if isinstance(item, Moment):
        return "sa.DateTime(timezone=True)"
    return False


context.configure(
    connection=context.config.attributes["connection"], target_metadata=metadata, render_item=render_plainly
)
context.run_migrations()

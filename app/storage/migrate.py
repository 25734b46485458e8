"""Bring a store's schema up to date. `python -m app.storage.migrate "What changes"` drafts a migration."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from sqlalchemy import Connection, inspect, text
from sqlalchemy.exc import DatabaseError

from app.errors import StartupError
from app.settings import Settings
from app.storage.database import Database

if TYPE_CHECKING:
    from alembic.config import Config

# A migration's file is named by its revision. Alembic is slow to import, and needed only below this one.
HEAD = max(Path(__file__).with_name("migrations").glob("versions/[0-9]*.py")).name.partition("_")[0]


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "app.storage:migrations")
    return config


def migrate(database: Database) -> None:
    """Apply what is missing, in one transaction. Processes that start together take turns."""
    try:
        with database.exclusive("migrate"):
            if _version(database) != HEAD:
                _upgrade(database)
    except DatabaseError as error:
        raise StartupError(f"The store at {database.location} cannot be opened: {error.orig}") from error


def _version(database: Database) -> str | None:
    with database.connect() as connection:
        is_made = inspect(connection).has_table("alembic_version")
        return connection.scalar(text("SELECT version_num FROM alembic_version")) if is_made else None


def _upgrade(database: Database) -> None:
    from alembic import command
    from alembic.util import CommandError

    try:
        with database.transaction() as connection:
            command.upgrade(alembic_config(connection), "head")
    except CommandError as error:
        raise StartupError(f"A newer Frustule wrote this store ({error}). Upgrade this one.") from error


def draft_migration(message: str) -> None:
    """Write the difference between the migrations and `tables.py` as a new migration."""
    from alembic import command

    with TemporaryDirectory() as folder:
        database = Database(Settings(data=Path(folder), database_url=None))
        migrate(database)
        with database.transaction() as connection:
            command.revision(
                alembic_config(connection), message, autogenerate=True, rev_id=f"{int(HEAD) + 1:04}"
            )
        database.close()


if __name__ == "__main__":
    draft_migration(sys.argv[1])

"""Bring a store's schema up to date. `python -m app.storage.migrate "What changes"` drafts a migration."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError

from app.errors import StartupError
from app.settings import Settings
from app.storage.database import Database


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "app.storage:migrations")
    return config


def migrate(database: Database) -> None:
    """Apply what is missing, in one transaction. Processes that start together take turns."""
    try:
        with database.exclusive("migrate"), database.transaction() as connection:
            command.upgrade(alembic_config(connection), "head")
    except CommandError as error:
        raise StartupError(f"A newer Frustule wrote this store ({error}). Upgrade this one.") from error
    except DatabaseError as error:
        raise StartupError(f"The store at {database.location} cannot be opened: {error.orig}") from error


def draft_migration(message: str) -> None:
    """Write the difference between the migrations and `tables.py` as a new migration."""
    with TemporaryDirectory() as folder:
        database = Database(Settings(data=Path(folder), database_url=None))
        migrate(database)
        with database.transaction() as connection:
            command.revision(alembic_config(connection), message, autogenerate=True)
        database.close()


if __name__ == "__main__":
    draft_migration(sys.argv[1])

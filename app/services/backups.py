"""Exporting a store to a file, and restoring one."""

import os
import tempfile
from pathlib import Path

from app.errors import Conflict, InvalidInput
from app.services.store import Store
from app.storage.archive import Manifest, is_unused, restore_archive, write_archive


def export_store(store: Store, path: Path, overwrite: bool = False) -> Manifest:
    """The file is private to its owner, and takes its name only once it is whole and on the disk."""
    if path.exists() and not overwrite:
        raise Conflict(f"{path} exists already. Choose another name, or add --overwrite.")
    with store.database.read() as connection:
        if is_unused(connection):  # a mistyped folder must not pass for a backup
            raise InvalidInput(f"The store at {store.database.location} is empty, so nothing was written.")
    try:
        with tempfile.TemporaryDirectory(
            prefix=f"{path.name}.", suffix=".partial", dir=path.parent
        ) as folder:
            partial = Path(folder) / path.name
            partial.touch(mode=0o600)
            with partial.open("wb") as file:
                manifest = write_archive(store.database, file)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be written: {error.strerror}.") from error
    return manifest


def restore_store(store: Store, path: Path) -> Manifest:
    try:
        with path.open("rb") as file:
            return restore_archive(store.database, file)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from error

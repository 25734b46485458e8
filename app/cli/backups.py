"""`frustule export` and `frustule restore`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import Data, opened_store

if TYPE_CHECKING:
    from app.storage.archive import Manifest


def export(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="The zip to write.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace it if it exists.")] = False,
    data: Data = None,
) -> None:
    """Write the whole store as one archive: the backup, and the way to the other database."""
    from app.services.backups import export_store

    with opened_store(data) as store:
        typer.echo(f"Exported {_contents(export_store(store, file, overwrite))} to {file}.")


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="What `frustule export` wrote.")],
    data: Data = None,
) -> None:
    """Fill a new store from an archive. The archive's keys then work, and no others."""
    from app.services.backups import restore_store

    with opened_store(data) as store:
        typer.echo(f"Restored {_contents(restore_store(store, file))} into {store.database.location}.")


def _contents(manifest: "Manifest") -> str:
    return ", ".join(f"{manifest.tables[name].rows:,} {name}" for name in ("images", "specimens", "taxa"))

"""A whole store as one zip, and back into either database. docs/backup.md describes the format.

Nothing here knows a column. Both directions read the schema from the database, and a restore first builds
the schema that the archive was written under, so that the ordinary migrations carry old archives forward.
"""

import base64
import hashlib
import zipfile
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, date, datetime
from functools import partial
from importlib.metadata import version
from typing import Any, BinaryIO

import orjson
from alembic import command
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from pydantic import BaseModel
from sqlalchemy import (
    JSON,
    Column,
    Connection,
    Date,
    DateTime,
    MetaData,
    Table,
    event,
    exc,
    text,
)

from app.errors import Conflict, InvalidInput
from app.storage import sequences
from app.storage.columns import now
from app.storage.database import Database
from app.storage.migrate import alembic_config
from app.storage.tables import metadata

FORMAT, VERSION = "frustule store", 1
MANIFEST = "manifest.json"
PART_BYTES = 8 * 2**20  # a table is cut into parts, so that neither direction holds more than one
FILE_COLUMN = "data"  # its values may be huge, and become entries of their own
LEFT_OUT = {"sessions"}  # browsers sign in again
# What a store holds after its first start, before anyone has used it.
_ROWS_WHEN_NEW = {"state": 1, "collections": 1, "keys": 1}


class TableEntry(BaseModel):
    rows: int
    last_id: int | None
    parts: list[str]


class Manifest(BaseModel):
    format: str
    version: int
    written_by: str
    written_at: datetime
    migration: str
    tables: dict[str, TableEntry]


def write_archive(database: Database, file: BinaryIO) -> Manifest:
    """The store as it is at one moment. Others may go on writing."""
    with database.read() as connection, zipfile.ZipFile(file, "w", compresslevel=1) as archive:
        tables = _reflect(connection, metadata.tables.keys() - LEFT_OUT)
        manifest = Manifest(
            format=FORMAT,
            version=VERSION,
            written_by=f"Frustule {version('frustule')}",
            written_at=now(),
            migration=str(MigrationContext.configure(connection).get_current_revision()),
            tables={table.name: _write_table(connection, table, archive) for table in tables},
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def restore_archive(database: Database, file: BinaryIO) -> Manifest:
    """All or nothing, and only into a store that has never been used."""
    try:
        with _open(file) as archive, database.exclusive("migrate"), database.write() as write:
            manifest = _read_manifest(archive)
            _restore(write.connection, archive, manifest)
    except (LookupError, ValueError, TypeError, AttributeError) as error:
        cause = str(error).partition("\n")[0]
        raise InvalidInput(f"The file is no Frustule export, or is damaged: {cause}") from error
    except exc.StatementError as error:
        cause = str(error.orig).partition("\n")[0]
        raise InvalidInput(f"The archive's rows do not fit its schema: {cause}") from error
    return manifest


def is_unused(connection: Connection) -> bool:
    return not any(
        connection.execute(
            table.select().with_only_columns(*table.primary_key).offset(_ROWS_WHEN_NEW.get(name, 0)).limit(1)
        ).first()
        for name, table in metadata.tables.items()
        if name not in LEFT_OUT
    )


def _reflect(connection: Connection, names: Iterable[str]) -> list[Table]:
    """Those of these tables that exist, each after the ones that it refers to."""
    found, wanted = MetaData(), set(names)

    @event.listens_for(found, "column_reflect")
    def keep_null(_: object, __: Table, column: dict[str, Any]) -> None:
        if isinstance(column["type"], JSON):
            column["type"] = JSON(none_as_null=True)

    found.reflect(connection, only=lambda name, _: name in wanted)
    return found.sorted_tables


def _write_table(connection: Connection, table: Table, archive: zipfile.ZipFile) -> TableEntry:
    entry = TableEntry(rows=0, last_id=sequences.last_id(connection, table), parts=[])
    lines = bytearray()

    def write_part() -> None:
        entry.parts.append(f"tables/{table.name}/{len(entry.parts) + 1:06}.jsonl")
        archive.writestr(entry.parts[-1], lines, zipfile.ZIP_DEFLATED)
        lines.clear()

    streamed = table.select().order_by(*table.primary_key).execution_options(yield_per=_batch_rows(table))
    for row in connection.execute(streamed).mappings():
        plain = {str(name): _pack(name, value, archive) for name, value in row.items()}
        lines += orjson.dumps(plain, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_NAIVE_UTC)
        entry.rows += 1
        if len(lines) >= PART_BYTES:
            write_part()
    if lines:
        write_part()
    return entry


def _pack(column: str, value: Any, archive: zipfile.ZipFile) -> Any:
    if not isinstance(value, bytes):
        return value
    if column != FILE_COLUMN:
        return base64.b64encode(value).decode()
    name = f"files/{hashlib.sha256(value).hexdigest()}"
    if name not in archive.NameToInfo:
        archive.writestr(name, value)
    return name


def _open(file: BinaryIO) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except Exception as error:  # damage surfaces as many types besides BadZipFile
        raise ValueError(error) from error


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    try:
        return archive.read(name)
    except Exception as error:
        raise ValueError(f"{name}: {error}") from error


def _read_manifest(archive: zipfile.ZipFile) -> Manifest:
    fields = orjson.loads(_read(archive, MANIFEST))
    if fields["format"] != FORMAT:
        raise ValueError("its manifest names another format")
    if fields["version"] > VERSION:
        raise _too_new(fields["written_by"])
    return Manifest(**fields)


def _restore(connection: Connection, archive: zipfile.ZipFile, manifest: Manifest) -> None:
    config = alembic_config(connection)
    if manifest.migration not in {
        step.revision for step in ScriptDirectory.from_config(config).walk_revisions()
    }:
        raise _too_new(manifest.written_by)
    if not is_unused(connection):
        raise Conflict("This store is in use. Restore into a new folder or an empty database.")
    metadata.drop_all(connection)
    connection.execute(text("DELETE FROM alembic_version"))
    command.upgrade(config, manifest.migration)
    tables = _reflect(connection, manifest.tables)
    if unknown := manifest.tables.keys() - {table.name for table in tables}:
        raise ValueError(f"its schema has no table {min(unknown)}")
    for table in reversed(tables):
        connection.execute(table.delete())  # the rows that migrations add to a new store
    for table in tables:
        entry, count = manifest.tables[table.name], 0
        for batch in _read_rows(archive, table, entry):
            connection.execute(table.insert(), batch)
            count += len(batch)
        if count != entry.rows:
            raise ValueError(f"{table.name} has {count} rows in place of {entry.rows}")
        sequences.continue_after(connection, table, entry.last_id)
    command.upgrade(config, "head")


def _read_rows(archive: zipfile.ZipFile, table: Table, entry: TableEntry) -> Iterator[list[dict[str, Any]]]:
    unpack, size = {column.name: _unpacker(column, archive) for column in table.c}, _batch_rows(table)
    for part in entry.parts:
        lines = _read(archive, part).splitlines()
        for start in range(0, len(lines), size):
            yield [
                {name: None if value is None else unpack[name](value) for name, value in row.items()}
                for row in map(orjson.loads, lines[start : start + size])
            ]


def _unpacker(column: Column[Any], archive: zipfile.ZipFile) -> Callable[[Any], Any]:
    match column.type:
        case _ if column.type.python_type is bytes:
            return partial(_read, archive) if column.name == FILE_COLUMN else base64.b64decode
        case DateTime():
            return lambda value: datetime.fromisoformat(value).astimezone(UTC)
        case Date():
            return date.fromisoformat
    return lambda value: value


def _batch_rows(table: Table) -> int:
    return 1 if FILE_COLUMN in table.c else 200


def _too_new(writer: str) -> InvalidInput:
    return InvalidInput(f"A newer release wrote this archive ({writer}). Upgrade this one.")

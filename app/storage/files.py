"""A job's files, kept in the database in chunks so that none is ever held in memory whole."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO

from sqlalchemy import Connection, func, insert, select

from app.errors import NotFound
from app.storage.database import Database
from app.storage.job_tables import job_file_chunks, job_files

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

CHUNK_BYTES = 2**20  # stored files depend on it


@dataclass(frozen=True)
class NewFile:
    role: str
    name: str
    content: BinaryIO


def add_files(connection: Connection, job_id: int, files: Iterable[NewFile]) -> None:
    for file in files:
        size = file.content.seek(0, io.SEEK_END)
        listing = {"job_id": job_id, "role": file.role, "name": file.name, "size": size}
        file_id = connection.execute(insert(job_files).returning(job_files.c.id), listing).scalar_one()
        file.content.seek(0)
        for position in range(-(-size // CHUNK_BYTES)):
            chunk = {"file_id": file_id, "position": position, "data": file.content.read(CHUNK_BYTES)}
            connection.execute(insert(job_file_chunks), chunk)


def open_files(database: Database, job_id: int, role: str) -> list[tuple[str, BinaryIO]]:
    """Each file's name and a seekable reader, in the order in which they were added."""
    query = select(job_files).filter_by(job_id=job_id, role=role).order_by(job_files.c.id)
    with database.connect() as connection:
        rows = connection.execute(query).all()
    return [(row.name, io.BufferedReader(_Chunks(database, row.id, row.size), 512)) for row in rows]


class _Chunks(io.RawIOBase):
    """Holds no chunk between reads, as thousands of these may be open at once."""

    def __init__(self, database: Database, file_id: int, size: int) -> None:
        self._database, self._file_id, self._size = database, file_id, size
        self._offset = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        target = offset + (0, self._offset, self._size)[whence]
        if target < 0:
            raise OSError("A file has nothing before its start.")
        self._offset = target
        return target

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self.read(CHUNK_BYTES), b""))

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if self._offset >= self._size:
            return 0
        view = memoryview(buffer)
        position, start = divmod(self._offset, CHUNK_BYTES)
        part = func.substr(job_file_chunks.c.data, start + 1, min(len(view), CHUNK_BYTES))
        with self._database.connect() as connection:
            data = connection.scalar(
                select(part).select_from(job_file_chunks).filter_by(file_id=self._file_id, position=position)
            )
        if data is None:
            raise NotFound("The job's files have been deleted.")
        view[: len(data)] = data
        self._offset += len(data)
        return len(data)

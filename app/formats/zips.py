"""Zip archives, opened within limits and read in memory. Nothing is ever unpacked to disk."""

import io
import zipfile
from contextlib import suppress
from typing import BinaryIO

from app.errors import FrustuleError, InvalidInput, TooLarge

MAX_ENTRIES = 250_000
MAX_UNPACKED_BYTES = 200 * 10**9
MAX_EXPANSION = 200  # Captures hardly compress; deflate reaches 1,000 on a bomb.

_ANY_EXPANSION_BELOW = 10**9
_DIRECTORY_BYTES_PER_ENTRY = 250
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


def is_zip(start: bytes) -> bool:
    return start.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def open_zip(file: BinaryIO, max_unpacked: int = MAX_UNPACKED_BYTES) -> zipfile.ZipFile:
    packed = file.seek(0, io.SEEK_END)
    try:
        # ZipFile builds every entry as it opens, and has no public way to count them first.
        if end := zipfile._EndRecData(file):  # type: ignore[attr-defined]
            entries, directory_bytes = end[4:6]
            check_entries(max(entries, directory_bytes // _DIRECTORY_BYTES_PER_ENTRY))
        archive = zipfile.ZipFile(file)
    except FrustuleError:
        raise
    except Exception as error:  # Damage surfaces as many types besides BadZipFile.
        raise InvalidInput(f"The file is not a zip archive, or is damaged: {error}.") from error
    check_entries(len(archive.infolist()))
    unpacked = sum(entry.file_size for entry in archive.infolist())
    limit = min(max_unpacked, max(_ANY_EXPANSION_BELOW, MAX_EXPANSION * packed))
    if unpacked > limit:
        raise TooLarge(
            f"The archive unpacks to {unpacked // 10**6:,} MB; its limit is {limit // 10**6:,} MB."
        )
    return archive


def check_entries(count: int) -> None:
    if count > MAX_ENTRIES:
        raise TooLarge(f"There are more than {MAX_ENTRIES:,} files. Split them into several parts.")


def entry_name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS writes UTF-8 names without setting the flag for them.
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _check_readable(entry: zipfile.ZipInfo) -> None:
    if entry.flag_bits & _ENCRYPTED:
        raise InvalidInput("The file is protected by a password. Zip it again without one.")
    # zipfile puts no bound on what one read of bzip2 or LZMA may unpack.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InvalidInput(
            "The file is compressed by a method other than deflate. Zip it again with deflate."
        )


def read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, count: int) -> bytes:
    """The entry's first `count` bytes, and never more than it declares."""
    _check_readable(entry)
    try:
        with archive.open(entry) as file:
            return file.read(min(count, entry.file_size))
    except FrustuleError:  # the archive may lie in a database that has just gone away
        raise
    except Exception as error:
        raise InvalidInput(f"The file is damaged inside its archive: {error}.") from error

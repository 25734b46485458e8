"""A folder or a zip as one source of files, addressed by relative paths with forward slashes."""

import io
import os
import re
import stat
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from app.errors import InvalidInput, NotFound, TooLarge
from app.formats import zips
from app.formats.images import SIGNATURE_BYTES, media_type
from app.formats.refusals import Refusal

MAX_FILE_BYTES = 10**9
LEAVES_FOLDER = "The path leads outside the folder."

# Formats that we do not read are listed too: such a file is refused with a cause, not skipped in silence.
_IMAGE_SUFFIX = re.compile(
    r"\.(jpe?g|jfif|png|tiff?|btf|bmp|gif|webp|czi|nd2|lif|lsm|svs"
    r"|avif|cr[23]|dng|hei[cf]|jp2|jxl|ndpi|oi[bfr]|p[bgp]m|psd|vsi|zvi)$",
    re.IGNORECASE,
)
_INNER_ARCHIVE = "_images.zip"  # UVP6 instruments put one zip per sample inside an EcoTaxa archive.


@dataclass(frozen=True)
class _File:
    size: int
    read_start: Callable[[int], bytes]


class Source:
    """Only listed files can be read, so no path that a caller passes can reach anything else.

    `refusals` holds the entries that could not be listed.
    """

    def __init__(self) -> None:
        self.refusals: list[Refusal] = []
        self._files: dict[str, _File] = {}
        self._inner_bytes = 0

    @property
    def paths(self) -> list[str]:
        return sorted(self._files)

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        if (file := self._files.get(path)) is None:
            raise NotFound(f"There is no file {path!r}.")
        if file.size > limit:
            raise TooLarge(f"The file has {file.size / 10**6:,.0f} MB; the limit is {limit / 10**6:,.0f} MB.")
        return file.read_start(file.size)

    def is_plainly_not_an_image(self, path: str) -> bool:
        """True for a system's hidden files, and where neither name nor content suggests an image."""
        if is_hidden(path):
            return True
        try:
            return not _IMAGE_SUFFIX.search(path) and not media_type(
                self._files[path].read_start(SIGNATURE_BYTES)
            )
        except InvalidInput:
            return False  # Reading it will give the cause.

    def _add(self, name: str, file: _File) -> None:
        path = unicodedata.normalize("NFC", name)
        if path in self._files:
            self.refusals.append(Refusal(path, "Another file has the same path."))
        else:
            self._files[path] = file
        zips.check_entries(len(self._files) + len(self.refusals))

    def _add_zip(self, file: BinaryIO, prefix: str = "") -> None:
        archive = zips.open_zip(file)
        for entry in archive.infolist():
            name = zips.entry_name(entry)
            if name.endswith("/"):
                continue
            if stat.S_ISLNK(entry.external_attr >> 16):
                self.refusals.append(Refusal(prefix + name, "The entry is a link, not a file."))
            else:
                self._add_sent(prefix, name, _File(entry.file_size, partial(zips.read_entry, archive, entry)))

    def _add_sent(self, prefix: str, name: str, file: _File) -> None:
        """`name` is the sender's word, and may be any text."""
        if leaves_folder(name) or re.match(r"/|[A-Za-z]:/", name):
            self.refusals.append(Refusal(prefix + name, LEAVES_FOLDER))
        else:
            self._add(prefix + str(PurePosixPath(name)), file)

    def _add_folder(self, folder: Path, prefix: str, seen: set[Path]) -> None:
        seen.add(folder.resolve())
        # Links come last, so that a folder is listed under its own name and not an alias.
        for path in sorted(folder.iterdir(), key=lambda path: (path.is_symlink(), path.name)):
            name = prefix + os.fsencode(path.name).decode(errors="backslashreplace")
            try:
                status = path.stat()
                if stat.S_ISREG(status.st_mode):
                    self._add(name, _File(status.st_size, partial(_read_start, path)))
                elif stat.S_ISDIR(status.st_mode) and path.resolve() not in seen:
                    self._add_folder(path, f"{name}/", seen)
            except OSError as error:
                self.refusals.append(Refusal(name, f"It cannot be read: {error.strerror}."))

    def _open_inner_archives(self) -> None:
        for path in self.paths:
            if path.casefold().endswith(_INNER_ARCHIVE) and not is_hidden(path):
                try:
                    data = self.read(path, MAX_FILE_BYTES - self._inner_bytes)  # They stay in memory.
                    self._inner_bytes += len(data)
                    self._add_zip(io.BytesIO(data), f"{path[: -len('.zip')]}/")
                except InvalidInput as error:
                    self.refusals.append(Refusal(path, str(error)))
                del self._files[path]


@contextmanager
def open_source(origin: Path) -> Iterator[Source]:
    """A folder or a zip on this machine. The person who runs this chose it, so its links are followed."""
    source = Source()
    with ExitStack() as files:
        try:
            if origin.is_dir():
                source._add_folder(origin, "", set())
            else:
                source._add_zip(files.enter_context(origin.open("rb")))
        except OSError as error:
            raise InvalidInput(f"{origin} cannot be read: {error.strerror}.") from error
        source._open_inner_archives()
        yield source


def uploaded_source(files: Sequence[tuple[str, BinaryIO]]) -> Source:
    """Files that were sent together, each with a name or a relative path. Zips among them are opened.

    As in a folder, a zip further down is just a file.
    """
    source = Source()
    for sent_name, file in files:
        name = sent_name.replace("\\", "/")
        is_named_zip = name.casefold().endswith(".zip") and "/" not in name
        if is_named_zip or (len(files) == 1 and "/" not in name and zips.is_zip(_read_sent(file, 4))):
            source._add_zip(file)
        else:
            source._add_sent("", name, _File(file.seek(0, io.SEEK_END), partial(_read_sent, file)))
    source._open_inner_archives()
    return source


def leaves_folder(path: str) -> bool:
    return ".." in path.replace("\\", "/").split("/")


def is_hidden(path: str) -> bool:
    """Dot files, and the thumbnails and resource forks that macOS and NAS boxes leave beside pictures."""
    return any(part.startswith(".") or part in ("__MACOSX", "@eaDir") for part in path.split("/"))


def _read_start(path: Path, count: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(count)
    except OSError as error:
        raise InvalidInput(f"The file cannot be read: {error.strerror}.") from error


def _read_sent(file: BinaryIO, count: int) -> bytes:
    file.seek(0)
    return file.read(count)

"""Importing many files: analysed on every core, stored in order, and each one accounted for.

A few files share a transaction, and a repeat is recognised by its bytes, so an import can be run again.
"""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import Literal

from app.cores import usable_cores
from app.errors import FrustuleError, Superseded, Unavailable
from app.formats.import_plan import Item
from app.formats.sources import Source
from app.services.analysis import Analysis
from app.services.analysts import analyse_in_helper
from app.services.collections import Collection
from app.services.pool import Pool
from app.services.scale import Scale
from app.services.store import Store
from app.services.uploads import Stored, Upload, find_repeat, keep
from app.storage.database import Write

# A process takes as long to start as this many crops take to analyse.
FILES_WORTH_A_PROCESS = 16
# A commit waits for the disk, so files share one. A group ends at either limit, lest other writers wait long.
GROUP_FILES, GROUP_BYTES = 16, 8 * 2**20

_NO_FAULT_OF_A_FILE = Unavailable, Superseded

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    item: Item
    status: Literal["accepted", "already_there", "refused"]
    stored: Stored | None = None
    cause: str | None = None


@dataclass(frozen=True)
class Import:
    """`scale` is for files to which the sheet gives none, and overrules their own.

    `record` is given outcomes within the transaction that stores their files, so neither exists alone.
    Unless `isolated`, an import on one core starts no process, and a file that crashes ends the caller.
    """

    store: Store
    source: Source
    collection: Collection
    by: str
    scale: Scale | None = None
    sample_id: int | None = None
    record: Callable[[Write, Sequence[Outcome]], None] | None = None
    isolated: bool = True

    def run(self, items: Sequence[Item]) -> Iterator[Outcome]:
        """One outcome for each item, in the same order."""
        cores = max(1, min(usable_cores(), len(items) // FILES_WORTH_A_PROCESS))
        ahead: deque[list[Outcome | _Analysing]] = deque()
        with closing(Pool(cores if self.isolated or cores > 1 else 0)) as pool:
            for group in _groups(self._start(item, pool) for item in items):
                ahead.append(group)
                if len(ahead) > cores:  # each core has work while the oldest group is stored
                    yield from self._finish(ahead.popleft())
            while ahead:
                yield from self._finish(ahead.popleft())

    def _start(self, item: Item, pool: Pool) -> "Outcome | _Analysing":
        try:
            upload = Upload(
                data=self.source.read(item.path, self.store.settings.max_upload_bytes),
                by=self.by,
                collection=self.collection.name,
                filename=PurePosixPath(item.path).name,
                taxon=item.taxon,
                scale=Scale(item.um_per_px, "sheet") if item.um_per_px else self.scale,
                metadata=item.metadata,
                sample_id=self.sample_id,
            )
            with self.store.database.read() as connection:
                if known := find_repeat(connection, self.collection, upload):
                    return Outcome(item, "already_there", known)
        except FrustuleError as error:
            return _refused(item, error)
        analysis = pool.start(
            partial(analyse_in_helper, upload.data, self.collection.subject, upload.scale, None)
        )
        return _Analysing(item, upload, analysis)

    def _finish(self, group: "list[Outcome | _Analysing]") -> list[Outcome]:
        return self._store([each.wait() if isinstance(each, _Analysing) else each for each in group])

    def _store(self, group: "list[Outcome | _Analysed]") -> list[Outcome]:
        try:
            with self.store.database.write() as write:
                outcomes = [each.keep(write) if isinstance(each, _Analysed) else each for each in group]
                if self.record:
                    self.record(write, outcomes)
            return outcomes
        except _NO_FAULT_OF_A_FILE:
            raise
        except Exception as error:
            if len(group) > 1:  # one file's fault must not take the others with it
                return [outcome for each in group for outcome in self._store([each])]
            if isinstance(group[0], Outcome):
                raise
            return self._store([_refused(group[0].item, error)])


@dataclass(frozen=True)
class _Analysing:
    item: Item
    upload: Upload
    analysis: Callable[[], Analysis]

    def wait(self) -> "Outcome | _Analysed":
        try:
            return _Analysed(self.item, self.upload, self.analysis())
        except Exception as error:
            return _refused(self.item, error)


@dataclass(frozen=True)
class _Analysed:
    item: Item
    upload: Upload
    analysis: Analysis

    def keep(self, write: Write) -> Outcome:
        stored = keep(write, self.upload, self.analysis)
        return Outcome(self.item, "accepted" if stored.is_new else "already_there", stored)


def _groups(started: Iterable[Outcome | _Analysing]) -> Iterator[list[Outcome | _Analysing]]:
    group, size = [], 0
    for each in started:
        group.append(each)
        size += len(each.upload.data) if isinstance(each, _Analysing) else 0
        if len(group) == GROUP_FILES or size >= GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _refused(item: Item, error: Exception) -> Outcome:
    """A fault of one file refuses that file. One of the store or the machine ends the import."""
    if isinstance(error, _NO_FAULT_OF_A_FILE):
        raise error
    if isinstance(error, FrustuleError):
        return Outcome(item, "refused", cause=str(error))
    log.error("%s could not be imported.", item.path, exc_info=error)
    return Outcome(item, "refused", cause=f"Frustule failed on this file ({type(error).__name__}).")

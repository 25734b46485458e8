"""Importing many files: analysed on every core, stored in order, and each one accounted for.

Every file is its own transaction and a repeat is recognised by its bytes, so an import can be run again.
"""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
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
# Enough to keep a core busy while its last answer is stored; each holds a file in memory.
FILES_AHEAD_PER_CORE = 3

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

    `record` is given each outcome within the transaction that stores the file, so neither exists alone.
    Unless `isolated`, an import on one core starts no process, and a file that crashes ends the caller.
    """

    store: Store
    source: Source
    collection: Collection
    by: str
    scale: Scale | None = None
    sample_id: int | None = None
    record: Callable[[Write, Outcome], None] | None = None
    isolated: bool = True

    def run(self, items: Sequence[Item]) -> Iterator[Outcome]:
        """One outcome for each item, in the same order."""
        cores = max(1, min(usable_cores(), len(items) // FILES_WORTH_A_PROCESS))
        started: deque[Outcome | _Analysing] = deque()
        with closing(Pool(cores if self.isolated or cores > 1 else 0)) as pool:
            for item in items:
                started.append(self._start(item, pool))
                if len(started) >= cores * FILES_AHEAD_PER_CORE:
                    yield self._finish(started.popleft())
            yield from map(self._finish, started)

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

    def _finish(self, started: "Outcome | _Analysing") -> Outcome:
        if isinstance(started, _Analysing):
            try:
                return self._keep(started, started.analysis())
            except Exception as error:
                started = _refused(started.item, error)
        if self.record:
            with self.store.database.write() as write:
                self.record(write, started)
        return started

    def _keep(self, started: "_Analysing", analysis: Analysis) -> Outcome:
        with self.store.database.write() as write:
            stored = keep(write, started.upload, analysis)
            outcome = Outcome(started.item, "accepted" if stored.is_new else "already_there", stored)
            if self.record:
                self.record(write, outcome)
        return outcome


@dataclass(frozen=True)
class _Analysing:
    item: Item
    upload: Upload
    analysis: Callable[[], Analysis]


def _refused(item: Item, error: Exception) -> Outcome:
    """A fault of one file refuses that file. One of the store or the machine ends the import."""
    if isinstance(error, Unavailable | Superseded):
        raise error
    if isinstance(error, FrustuleError):
        return Outcome(item, "refused", cause=str(error))
    log.error("%s could not be imported.", item.path, exc_info=error)
    return Outcome(item, "refused", cause=f"Frustule failed on this file ({type(error).__name__}).")

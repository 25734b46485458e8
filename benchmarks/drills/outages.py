"""The database goes away, or its disk fills, under load. The service must say so, and mend by itself."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from benchmarks.drills.cluster import Cluster
from benchmarks.drills.ledger import FILES_AN_IMPORT, Ledger
from benchmarks.drills.rig import Rig, require, wait_until

MAX_DISK_BYTES = 2**30  # nobody's real disk is filled by a slip


def restart_database(
    rig: Rig,
    cluster: Cluster,
    modes: Sequence[str],
    seconds: float = 3,
    files_an_import: int = FILES_AN_IMPORT,
) -> dict[str, Any]:
    @contextmanager
    def stopped(mode: str) -> Iterator[None]:
        cluster.stop(mode)
        yield
        cluster.start()

    return _endure(rig, Ledger(files_an_import), [stopped(mode) for mode in modes], seconds)


def fill_disk(rig: Rig, cluster: Cluster | None, times: int = 2, seconds: float = 8) -> dict[str, Any]:
    require(shutil.disk_usage(rig.folder).total <= MAX_DISK_BYTES, "The file system must be of 1 GB at most.")
    filler, stops = rig.folder / "filler", []

    @contextmanager
    def full() -> Iterator[None]:
        with suppress(OSError), filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(2**16))
        yield
        filler.unlink()
        if cluster and not cluster.is_running():  # PostgreSQL stops when it cannot write its log
            stops.append(cluster)
            cluster.start()

    figures = _endure(rig, Ledger(), [full() for _ in range(times)], seconds)
    return figures | ({"times that PostgreSQL stopped itself": len(stops)} if cluster else {})


def _endure(
    rig: Rig, ledger: Ledger, outages: Sequence[AbstractContextManager[None]], seconds: float
) -> dict[str, Any]:
    with rig.serving() as service:

        def endure(outage: AbstractContextManager[None]) -> float:
            stored = ledger.keep_importing(service)
            wait_until(lambda: ledger.keep_importing(service) > stored, "an import is under way")
            with ledger.uploading(service):
                refused = ledger.answers["503"]
                with outage:
                    wait_until(lambda: ledger.answers["503"] > refused, "the outage shows")
                    time.sleep(seconds)
                acknowledged = len(ledger.uploads)
                return wait_until(lambda: len(ledger.uploads) > acknowledged + 2, "uploads succeed again")

        recoveries = [round(endure(outage), 1) for outage in outages]
        require(not ledger.answers["none"], "A request got no answer.")
        figures = ledger.audit(rig, service)
    return figures | {
        "seconds until uploads succeeded again": recoveries,
        "causes given": sorted(ledger.causes),
    }

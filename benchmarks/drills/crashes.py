"""kill -9 during uploads and imports."""

import os
import random
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchmarks.drills.ledger import FILES_AN_IMPORT, Ledger
from benchmarks.drills.rig import Rig, wait_until


def kill_repeatedly(rig: Rig, kills: int, files_an_import: int = FILES_AN_IMPORT) -> dict[str, Any]:
    """By turns: the server with its helpers while an import stores files; the server alone, at any time."""
    ledger, chance = Ledger(files_an_import), random.Random(0)
    for number in range(kills):
        with rig.serving() as service:
            stored, mid_import = ledger.keep_importing(service), number % 2 == 0
            if mid_import:
                wait_until(lambda: ledger.keep_importing(service) > stored, "the import goes on")  # noqa: B023
            with ledger.uploading(service):
                time.sleep(chance.uniform(0.05, 0.4 if mid_import else 1.5))
                helpers = _descendants(service.process.pid)
                for pid in [service.process.pid, *(helpers if mid_import else [])]:
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
            wait_until(lambda: not any(map(_is_alive, helpers)), "the helpers have ended")  # noqa: B023
    with rig.serving() as service:
        return {"kills": kills, **ledger.audit(rig, service)}


def _descendants(pid: int) -> list[int]:
    children: list[int] = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):  # the thread has ended
            children += map(int, listing.read_text().split())
    return [each for child in children for each in (child, *_descendants(child))]


def _is_alive(pid: int) -> bool:
    with suppress(OSError):
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    return False

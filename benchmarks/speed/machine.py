"""Cores and memory, as Linux reports them."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.speed.report import Amount


@contextmanager
def pinned(count: int) -> Iterator[int]:
    """Keep to that many of the given cores, or all if there are fewer. What starts meanwhile inherits it."""
    given = os.sched_getaffinity(0)
    chosen = sorted(given)[-count:]
    os.sched_setaffinity(0, chosen)
    try:
        yield len(chosen)
    finally:
        os.sched_setaffinity(0, given)


def processor() -> str:
    names = re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    return names[0] if names else os.uname().machine


def family(root: int) -> list[int]:
    """A process and all its descendants."""
    parents = {int(each.name): _field(each / "status", "PPid") for each in Path("/proc").glob("[0-9]*")}
    found = [root]
    for parent in found:
        found.extend(child for child in parents if parents[child] == parent)
    return found


def total_memory(root: int) -> Amount:
    """Proportional set size, which counts a page that the processes share once."""
    return _megabytes(sum(_field(Path(f"/proc/{each}/smaps_rollup"), "Pss") for each in family(root)))


def peak_memory(root: int) -> Amount:
    """The most that any one of the processes has had resident."""
    return _megabytes(max(_field(Path(f"/proc/{each}/status"), "VmHWM") for each in family(root)))


def _megabytes(kibibytes: int) -> Amount:
    return Amount(kibibytes * 1024 / 1e6, "MB")


def _field(file: Path, name: str) -> int:
    with suppress(FileNotFoundError, ProcessLookupError):  # the process has just ended
        if found := re.search(rf"^{name}:\s+(\d+)", file.read_text(), re.MULTILINE):
            return int(found[1])
    return 0

"""Time Frustule beside its targets and the peer, and print Markdown tables. Linux only."""

import argparse
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from benchmarks.speed import busy, commands, footprint, latency, million, page, routes, samples, throughput
from benchmarks.speed.machine import processor
from benchmarks.speed.peer_library import peer_library
from benchmarks.speed.report import Row, Target, failure, has_failed, line, tables
from benchmarks.speed.stores import DATABASES, LARGE, LOG, MILLION, SMALL, SQLITE, Plan


def prepare(plan: Plan) -> list[Row]:
    """Any part makes the libraries that it lacks. This one makes them all, and times nothing."""
    with plan.on_cores(2) as stores:
        for size in (SMALL, LARGE):
            peer_library(stores.postgres, size)
            for database in DATABASES:
                stores.kept(database, size)
        stores.kept(plan.database, MILLION)
    return []


PARTS: dict[str, Callable[[Plan], Iterable[Row]]] = {
    "prepare": prepare,
    "search": latency.searches,
    "large": latency.large_searches,
    "import": throughput.imports,
    "throughput": throughput.searches,
    "million": million.million,
    "start": footprint.starts,
    "busy": busy.busy,
    "memory": footprint.memory,
    "routes": routes.routes,
    "samples": samples.samples,
    "commands": commands.commands,
    "page": page.page,
}


def run_part(name: str, plan: Plan) -> Iterator[Row]:
    """The rows up to a failure still count."""
    started = time.monotonic()
    try:
        yield from PARTS[name](plan)
    except (Exception, SystemExit) as error:
        print(f"{traceback.format_exc()}The services' log is {LOG}.", file=sys.stderr)
        yield Target(f"the part `{name}`", failure(error))
    print(f"The part `{name}` took {time.monotonic() - started:.0f} s.\n", file=sys.stderr)


def preamble(plan: Plan) -> str:
    notes = [
        f"{processor()}; cores given: {len(os.sched_getaffinity(0))}.",
        "Libraries are the real `valves` library, filled to size with perturbed copies of its descriptors.",
        f"Features are timed on {plan.database}, beside a library of {SMALL:,}.",
        *(f"The store in {given} was used as given." for given in (plan.library, plan.million) if given),
        *["This was a quick run, with too few repeats to quote."] * plan.quick,
    ]
    return " ".join(notes)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default, all")
    parser.add_argument("--database", choices=DATABASES, default=SQLITE, help="where a part uses only one")
    parser.add_argument("--quick", action="store_true", help="a tenth of the repeats, to see that it runs")
    parser.add_argument("--library", type=Path, metavar="DIR", help="a SQLite store of `valves`, to copy")
    parser.add_argument(
        "--million", type=Path, metavar="DIR", help="a SQLite store of a million, to write to"
    )
    asked = vars(parser.parse_args())
    names, plan, rows = asked.pop("parts") or list(PARTS), Plan(**asked), []
    if unknown := set(names) - PARTS.keys():
        parser.error(f"there is no part {min(unknown)}; choose from {', '.join(PARTS)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the services are stopped too
    LOG.parent.mkdir(parents=True, exist_ok=True)
    LOG.write_bytes(b"")
    try:
        for name in names:
            for row in run_part(name, plan):
                rows.append(row)
                print(line(row), file=sys.stderr)
    finally:
        print(preamble(plan), tables(rows), sep="\n\n")
    sys.exit(any(map(has_failed, rows)))


if __name__ == "__main__":
    main()

"""What it costs to have the service at all: the time to start, and memory."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from statistics import median

from benchmarks.service import Service
from benchmarks.speed import inputs
from benchmarks.speed.calls import Caller, check_searches, in_parallel, require, search, timed
from benchmarks.speed.machine import family, peak_memory, total_memory
from benchmarks.speed.report import Amount, Target, at_most
from benchmarks.speed.stores import DATABASES, SMALL, Place, Plan
from benchmarks.speed.throughput import CLIENTS

STARTS, HELPS = 3, 9
CROPS, CAPTURES = 80, 40


@contextmanager
def timed_start(place: Place, size: int) -> Iterator[tuple[Service, float]]:
    """The service, and the seconds from its command to the answer to a first search."""
    first, started = search(inputs.typical_pictures()["crop"]), time.perf_counter()
    with place.serving() as service:
        with closing(Caller(service)) as call:
            reply = call(first)
        seconds = time.perf_counter() - started
        check_searches([reply], size)
        yield service, seconds


def starts(plan: Plan) -> Iterator[Target]:
    def one_start(place: Place) -> float:
        with timed_start(place, SMALL) as (_, seconds):
            return seconds

    with plan.on_cores(2) as stores:
        for database in DATABASES:
            place = stores.kept(database, SMALL)
            seconds = median(one_start(place) for _ in range(plan.count(STARTS)))
            yield at_most(
                f"start to first answer, {SMALL:,}, {stores.cores}, {database}", Amount(seconds, "s"), 3
            )
        require("serve" in place.run("--help"), "the commands in the help")
        seconds = median(timed(lambda: place.run("--help")) for _ in range(plan.count(HELPS)))
        yield at_most("`frustule --help`", Amount(seconds, "s"), 0.3)


def memory(plan: Plan) -> Iterator[Target]:
    pictures = [*inputs.crops(plan.count(CROPS)), *inputs.captures(plan.count(CAPTURES))]
    with plan.on_cores(2) as stores, stores.kept(plan.database, SMALL).serving() as service:
        service.wait()
        check_searches(in_parallel(service, [*map(search, pictures)], CLIENTS)[1], SMALL)
        work, server = f"memory at {SMALL:,}, {stores.cores}, {plan.database}", service.process.pid
        yield at_most(f"{work}: all processes ({len(family(server))}), PSS", total_memory(server), 500)
        yield at_most(f"{work}: the largest process, at its peak", peak_memory(server), 500)

"""Importing, and searching with many clients: two cores beside the peer's two, and beside our own one."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial

from benchmarks.service import Service
from benchmarks.speed import inputs
from benchmarks.speed.calls import Reply, check_peer_searches, check_searches, in_parallel, search, timed
from benchmarks.speed.peer_library import peer_library
from benchmarks.speed.peer_runs import TWO_CORES
from benchmarks.speed.report import Amount, Target, faster
from benchmarks.speed.stores import DATABASES, SMALL, Plan, Stores

FILES, TRIAL_FILES = 1000, 60
CLIENTS, PICTURES = 8, 160
WARM_UP_SECONDS = 3  # under load, so that whatever a service starts on demand has started
ROUNDS = 2  # of the pictures, for us: the peer takes long enough over one
TRIALS = 3  # the rates cannot be taken at once, and a shared machine's speed drifts between them


def imports(plan: Plan) -> Iterator[Target]:
    count = plan.count(FILES)

    def ours(stores: Stores, database: str) -> Amount:
        place, folder = stores.empty(database), inputs.library_folder(stores.scratch, count)
        return Amount(count / timed(lambda: place.import_files(folder, count)), "files/s")

    def peer(stores: Stores) -> Amount:
        trial, folder = (inputs.library_folder(stores.scratch, n) for n in (plan.count(TRIAL_FILES), count))
        best = min(TWO_CORES, key=lambda layout: layout.import_seconds(stores.postgres, trial))
        return Amount(count / best.import_seconds(stores.postgres, folder), "files/s", str(best))

    return _compare(plan, f"import of {count:,} files", ours, peer)


def searches(plan: Plan) -> Iterator[Target]:
    requests = [*map(search, inputs.crops(plan.count(PICTURES)))]

    def rate(
        start: AbstractContextManager[Service],
        rounds: int,
        check: Callable[[Sequence[Reply]], None],
        of: str = "",
    ) -> Amount:
        with start as service:
            service.wait()
            warm = time.monotonic() + WARM_UP_SECONDS
            while time.monotonic() < warm:
                in_parallel(service, requests[: 2 * CLIENTS], CLIENTS)
            seconds, replies = in_parallel(service, rounds * requests, CLIENTS)
        check(replies)
        return Amount(len(replies) / seconds, "searches/s", of)

    def ours(stores: Stores, database: str) -> Amount:
        return rate(stores.kept(database, SMALL).serving(), ROUNDS, partial(check_searches, library=SMALL))

    def peer(stores: Stores) -> Amount:
        url = peer_library(stores.postgres, SMALL)
        rates = [rate(layout.serving(url), 1, check_peer_searches, str(layout)) for layout in TWO_CORES]
        return max(rates, key=lambda each: each.value)

    return _compare(plan, f"search throughput, {CLIENTS} clients", ours, peer)


def _compare(
    plan: Plan, work: str, ours: Callable[[Stores, str], Amount], peer: Callable[[Stores], Amount]
) -> Iterator[Target]:
    on_one: dict[str, list[Amount]] = defaultdict(list)
    on_two: dict[str, list[Amount]] = defaultdict(list)
    theirs = []
    for _ in range(1 if plan.quick else TRIALS):
        with plan.on_cores(1) as stores:
            for database in DATABASES:
                on_one[database].append(ours(stores, database))
        with plan.on_cores(2) as stores:
            for database in DATABASES:
                on_two[database].append(ours(stores, database))
            theirs.append(peer(stores))
    for database in DATABASES:
        title, own, rate = (
            f"{work}, {stores.cores}, {database}",
            _middle(on_one[database]),
            _middle(on_two[database]),
        )
        yield faster(title, rate, _middle(theirs), 3)
        yield faster(title, rate, Amount(own.value, own.unit, "ours, 1 core"), 1.7)


def _middle(rates: Sequence[Amount]) -> Amount:
    return sorted(rates, key=lambda each: each.value)[len(rates) // 2]

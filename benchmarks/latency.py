"""A whole search over HTTP on one core, beside the peer's model alone: python -m benchmarks.latency STORE

STORE is a data folder that holds a library, such as the one that `benchmarks.accuracy --data` leaves. The two
take turns on each picture, so that other work on the machine slows both alike. Linux only.
"""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.datasets import diatom_queries
from benchmarks.peer import Peer
from benchmarks.service import running_service

PICTURES = 60


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    store = parser.parse_args().store
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # the service inherits it
    peer = Peer()
    with running_service(store) as service:
        service.wait()
        for name, queries in diatom_queries().items():
            times = []
            for query in queries[:: len(queries) // PICTURES]:
                data = query.path.read_bytes()
                search = partial(service.client.post, "/v1/search", files={"file": data})
                ours = milliseconds(lambda search=search: search().raise_for_status())
                times.append([ours, milliseconds(partial(peer.embed, peer.prepare(data)))])
            ours, theirs = np.median(times, axis=0)
            print(
                f"{name}: a search {ours:.1f} ms, the peer's model {theirs:.1f} ms, ratio {ours / theirs:.2f}"
            )


if __name__ == "__main__":
    main()

"""Searching while the service has other work."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle

import numpy as np

from benchmarks.speed import inputs
from benchmarks.speed.calls import Caller, Reply, check_searches, form, import_zip, post, require, search
from benchmarks.speed.report import Amount, Target, milliseconds, within
from benchmarks.speed.stores import SMALL, Plan

CROPS, FILES = 100, 300


def busy(plan: Plan) -> Iterator[Target]:
    pictures, files = inputs.crops(plan.count(CROPS)), plan.count(FILES)
    requests = [*map(search, pictures)]
    with (
        plan.on_cores(2) as stores,
        (place := stores.copy(plan.database, SMALL)).serving() as service,
        closing(Caller(service)) as searcher,
        closing(Caller(service)) as call,
    ):
        archive = inputs.library_zip(stores.scratch, files).read_bytes()
        folder = inputs.library_folder(stores.scratch, files)

        def regrow() -> None:
            call(form("/v1/images", inputs.unseen(pictures[0]), taxon="Navicula radiosa"))
            require(not service.client.get("/health").json()["settled"], "an upload to make a tree due")
            service.wait()

        def during(work: Callable[[], object]) -> list[Reply]:
            service.wait()
            replies, waiting = [], cycle(requests)
            with ThreadPoolExecutor(1) as pool:
                running = pool.submit(work)
                while not running.done():
                    replies.append(searcher(next(waiting)))
            running.result()
            return replies

        service.wait()
        idle = _slow([*map(searcher, 2 * requests)][len(requests) :], "idle")
        works = {
            "an import job runs": lambda: import_zip(call, archive, files),
            "`frustule import` runs": lambda: place.import_files(folder, files),
            "the tree regrows by itself": regrow,
            "a tree is grown to order": lambda: call(post("/v1/trees", activate=False)),
        }
        for name, work in works.items():
            replies = during(work)
            title = (
                f"95th percentile of {len(replies)} searches while {name}, {stores.cores}, {plan.database}"
            )
            yield within(title, _slow(replies), idle, 3)


def _slow(replies: list[Reply], of: str = "") -> Amount:
    check_searches(replies, SMALL)
    return milliseconds(np.percentile([reply.seconds for reply in replies], 95), of)

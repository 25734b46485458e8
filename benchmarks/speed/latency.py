"""One search at a time on one core. All take turns on each picture, so that noise slows them alike."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from statistics import median

from benchmarks.peer import Peer
from benchmarks.speed import inputs
from benchmarks.speed.calls import Caller, Reply, check_peer_searches, check_searches, search, timed, typical
from benchmarks.speed.peer_library import peer_library
from benchmarks.speed.peer_runs import ONE_CORE
from benchmarks.speed.peer_service import embed
from benchmarks.speed.report import Target, faster, milliseconds
from benchmarks.speed.stores import DATABASES, LARGE, SMALL, Plan, Stores

CROPS, CAPTURES, WARM_UP = 80, 40, 4
PEER = "peer"


def searches(plan: Plan) -> Iterator[Target]:
    with plan.on_cores(1) as stores, ExitStack() as stack:
        callers = _start_all(stores, SMALL, stack)
        yield from _crops(callers, plan, SMALL, 3, Peer())
        yield from _captures(callers, plan)


def large_searches(plan: Plan) -> Iterator[Target]:
    with plan.on_cores(1) as stores, ExitStack() as stack:
        yield from _crops(_start_all(stores, LARGE, stack), plan, LARGE, 2)


def _start_all(stores: Stores, size: int, stack: ExitStack) -> dict[str, Caller]:
    starts = {database: stores.kept(database, size).serving() for database in DATABASES}
    starts[PEER] = ONE_CORE.serving(peer_library(stores.postgres, size))
    callers = {}
    for name, start in starts.items():
        (service := stack.enter_context(start)).wait()
        callers[name] = call = stack.enter_context(closing(Caller(service)))
        for picture in [*inputs.crops(WARM_UP), *inputs.captures(1)]:
            call(search(picture))
    return callers


def _crops(
    callers: dict[str, Caller], plan: Plan, size: int, factor: float, model: Peer | None = None
) -> Iterator[Target]:
    replies, alone = defaultdict[str, list[Reply]](list), []
    for picture in inputs.crops(plan.count(CROPS)):
        for name, call in callers.items():
            replies[name].append(call(search(picture)))
        if model:
            alone.append(timed(partial(embed, model, picture)))
    check_peer_searches(replies[PEER])
    for database in DATABASES:
        check_searches(replies[database], size)
        work, ours = (
            f"search with a crop, {size:,}, 1 core, {database}",
            milliseconds(typical(replies[database])),
        )
        yield faster(work, ours, milliseconds(typical(replies[PEER]), "peer"), factor)
        if model:
            yield faster(work, ours, milliseconds(median(alone), "peer's decoding and model alone"), 2.5)


def _captures(callers: dict[str, Caller], plan: Plan) -> Iterator[Target]:
    """The peer finds no valves, so it is sent the main one, which has been cut out beforehand."""
    replies, whole = defaultdict[str, list[Reply]](list), []
    for capture in inputs.captures(plan.count(CAPTURES)):
        sent = search(capture, um_per_px=inputs.UM_PER_PX)
        for database in DATABASES:
            replies[database].append(reply := callers[database](sent))
        if valves := reply.json()["specimens"]:
            replies[PEER].append(callers[PEER](search(inputs.cut_out(capture, valves[0]["outline"]))))
        whole.append(callers[PEER](search(capture)))
    check_peer_searches(replies[PEER] + whole)
    for database in DATABASES:
        check_searches(replies[database], SMALL)
        valves = sum(len(reply.json()["specimens"]) for reply in replies[database]) / len(whole)
        work = f"search with a capture, all its valves ({valves:.1f} on average), 1 core, {database}"
        ours = milliseconds(typical(replies[database]))
        yield faster(work, ours, milliseconds(typical(replies[PEER]), "peer, one crop"), 1)
        yield faster(work, ours, milliseconds(typical(whole), "peer, the whole capture"))

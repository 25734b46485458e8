"""A library of a million: ranking, memory, writes and starting."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from benchmarks.datasets import diatom_library
from benchmarks.service import Service
from benchmarks.speed import inputs
from benchmarks.speed.calls import MATCHES, Caller, Reply, form, get, request, require, typical
from benchmarks.speed.footprint import timed_start
from benchmarks.speed.machine import peak_memory, total_memory
from benchmarks.speed.report import Amount, Target, at_most, milliseconds, within
from benchmarks.speed.stores import MILLION, SMALL, Plan

QUERIES, WRITES = 20, 20
LIMITS_MS = {"best": 150, "efd": 150, "shape": 300}
TAXON, OTHER_TAXON = "Navicula radiosa", "Navicula lanceolata"
LAST_PAGE, AT_REST = "last page of a listing", "ranking at rest"
KINDS_OF_WRITE = "upload", "relabel", "delete"

Replies = dict[str, list[Reply]]


def million(plan: Plan) -> Iterator[Target]:
    with plan.on_cores(2) as stores:
        setting = f"{MILLION:,}, {stores.cores}, {plan.database}"
        with stores.copy(plan.database, SMALL).serving() as service, _querying(service, 2) as (call, queries):
            small = _writes(call, queries[0], plan)
        with timed_start(stores.kept(plan.database, MILLION), MILLION) as (service, start):
            yield at_most(f"start to first answer, {setting}", Amount(start, "s"), 30)
            with _querying(service, plan.count(QUERIES)) as (call, queries):
                yield from _rankings(call, queries, setting)
                large = _writes(call, queries[0], plan)
                server = service.process.pid
                yield at_most(
                    f"memory at {setting}: the largest process, at its peak", peak_memory(server), 2000
                )
                yield Target(f"memory at {setting}: all processes, PSS", total_memory(server))
            yield from _compare(large, small, setting)
            service.wait()  # the tree regrows, so that the next run starts with nothing due


@contextmanager
def _querying(service: Service, count: int) -> Iterator[tuple[Caller, list[int]]]:
    """The ids of real valves that are stored without a name, and so can be ranked with no analysis."""
    service.wait()
    with closing(Caller(service)) as call:
        images = []
        try:
            for picture in inputs.crops(count):
                images.append(call(form("/v1/images", inputs.unseen(picture))).json())
            yield call, [image["specimens"][0]["id"] for image in images if image["specimens"]]
        finally:
            for image in images:
                call(request("DELETE", f"/v1/images/{image['id']}"))


def _similar(call: Caller, specimen: int, **options: Any) -> Reply:
    reply = call(get(f"/v1/specimens/{specimen}/similar", **options))
    require(len(reply.json()["matches"]) == MATCHES, "matches")
    return reply


def _rankings(call: Caller, queries: list[int], setting: str) -> Iterator[Target]:
    genera = sorted({each.genus for each in diatom_library()})
    filters = {"no filter": [], "one genus": ["Navicula"], "half the genera": genera[::2]}
    for method, limit in LIMITS_MS.items():
        for name, wanted in filters.items():
            replies = [_similar(call, query, method=method, genus=wanted) for query in queries]
            answers = [reply.json() for reply in replies]
            found = {match["taxon"].split()[0] for answer in answers for match in answer["matches"]}
            searched = answers[0]["searched"]
            require(found <= set(wanted) if wanted else searched >= MILLION, f"the matches of {name}")
            work = f"ranking by `{method}`, {name} ({searched:,} pass), {setting}"
            yield at_most(work, milliseconds(typical(replies)), limit)


def _writes(call: Caller, query: int, plan: Plan) -> Replies:
    """Each write is followed by a ranking, which must show it. Every upload is deleted again."""
    replies: Replies = defaultdict(list)
    replies[AT_REST] = [_similar(call, query) for _ in range(plan.count(WRITES))]
    held = replies[AT_REST][0].json()["searched"]

    def write(kind: str, reply: Reply, added: int) -> None:
        ranked = _similar(call, query)
        replies[kind].append(reply)
        replies[f"after {kind}"].append(ranked)
        require(ranked.json()["searched"] == held + added, f"the next ranking to see the {kind}")

    for picture in inputs.crops(2 * plan.count(WRITES))[::2]:
        image = (uploaded := call(form("/v1/images", inputs.unseen(picture), taxon=TAXON))).json()
        try:
            if image["specimens"] and (specimen := image["specimens"][0])["taxon"]:
                write("upload", uploaded, 1)
                relabel = request("PATCH", f"/v1/specimens/{specimen['id']}", json={"taxon": OTHER_TAXON})
                write("relabel", call(relabel), 1)
        finally:
            deleted = call(request("DELETE", f"/v1/images/{image['id']}"))
        write("delete", deleted, 0)

    last = get("/v1/specimens", after=_before_last_page(call, query))
    replies[LAST_PAGE] = [call(last) for _ in range(plan.count(WRITES))]
    page = replies[LAST_PAGE][0].json()
    require(len(page["items"]) == 100 and page["next"] is None, "a full last page")
    return replies


def _before_last_page(call: Caller, recent: int) -> int:
    """Ids have gaps, so this goes back ever further until a page's worth follows."""
    back = 200
    while (
        len(items := call(get("/v1/specimens", after=max(1, recent - back), limit=1000)).json()["items"])
        <= 100
    ):
        back += 500
    return int(items[-101]["id"])


def _compare(large: Replies, small: Replies, setting: str) -> Iterator[Target]:
    for kind in (*KINDS_OF_WRITE, LAST_PAGE):
        beside = milliseconds(typical(small[kind]), f"at {SMALL:,}")
        yield within(f"{kind}, {setting}", milliseconds(typical(large[kind])), beside, 2)
    after = [large[f"after {kind}"] for kind in KINDS_OF_WRITE]
    work, at_rest = "no write rebuilds the index", milliseconds(typical(large[AT_REST]), "at rest")
    yield within(f"{work}: the next ranking", milliseconds(max(map(typical, after))), at_rest, 2)
    slowest = max(reply.seconds for replies in after for reply in replies)
    yield Target(f"{work}: the slowest of those rankings", milliseconds(slowest), at_rest)

"""Counting: a sample of a few real captures, and one whose valves are copied until there are thousands."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import Any

from benchmarks.speed import inputs
from benchmarks.speed.calls import Caller, Request, form, get, post
from benchmarks.speed.cases import has, is_zip, lines, measure_route
from benchmarks.speed.report import Feature
from benchmarks.speed.stores import SMALL, Place, Plan
from tests.lab import multiply

CAPTURES, VALVES = 10, 5000


def fill_sample(place: Place, call: Caller, sample: int, total: int) -> None:
    """Copy the rows of the sample's valves, all of them open, until it has `total` or a few more."""
    listed = call(get(f"/v1/samples/{sample}/specimens", limit=1000)).json()["items"]
    call(post("/v1/reviews", decisions=[{"specimen_id": valve["id"], "taxon": None} for valve in listed]))
    with place.opened() as store:
        for valve in listed:
            multiply(store, valve["id"], total // len(listed))


def samples(plan: Plan) -> Iterator[Feature]:
    with (
        plan.on_cores(2) as stores,
        (place := stores.copy(plan.database, SMALL)).serving() as service,
        closing(Caller(service)) as call,
    ):
        service.wait()
        few, many = (call(post("/v1/samples", name=name)).json()["id"] for name in ("few", "many"))
        pictures, title = inputs.typical_pictures(), "add to a sample, and predict"
        yield measure_route(call, title, pictures, partial(_capture, few), has("specimens", 1))
        for capture in inputs.captures(plan.count(CAPTURES)):
            call(_capture(many, capture))
        fill_sample(place, call, many, plan.count(VALVES))
        service.wait()
        yield from _count(
            call, {each: call(get(f"/v1/samples/{each}")).json()["open"] for each in (few, many)}
        )


def _capture(sample: int, picture: bytes) -> Request:
    return form(f"/v1/samples/{sample}/captures", inputs.unseen(picture), um_per_px=inputs.UM_PER_PX)


def _count(call: Caller, sizes: dict[int, int]) -> Iterator[Feature]:
    ids = {f"{size:,} valves": sample for sample, size in sizes.items()}
    reviews: list[int] = []

    def at(route: str) -> dict[str, str]:
        return {label: f"/v1/{route.format(sample)}" for label, sample in ids.items()}

    def all_reviewed(review: Any) -> bool:
        reviews.append(review["id"])
        return len(review["specimen_ids"]) in sizes.values()

    def all_counted(counts: Any) -> bool:
        return bool(counts["confirmed"]["valves"] == sizes[counts["sample_id"]])

    def undo(_: int) -> Request:
        return post(f"/v1/reviews/{reviews.pop(0)}/undo")

    row, confirm = partial(measure_route, call), partial(post, min_probability=0)
    yield row("list up to 1,000 of its valves", at("samples/{}/specimens?limit=1000"), get, has("items", 1))
    yield row(
        "predict them again", at("samples/{}/predict"), post, lambda one: one["open"] == sizes[one["id"]]
    )
    yield row("confirm every prediction", at("samples/{}/confirm"), confirm, all_reviewed, 1)
    yield row("a sample's counts", at("samples/{}/counts"), get, all_counted)
    yield row("table of counts, xlsx", at("counts?sample={}&format=xlsx"), get, is_zip)
    yield row("table of summaries, CSV", at("counts/summary?sample={}&format=csv"), get, lines(2))
    yield row("undo that confirmation", ids, undo, all_reviewed, 1)

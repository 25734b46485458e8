"""Counting: a sample of a few real captures, and one whose valves are copied until there are thousands."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

from benchmarks.speed import inputs
from benchmarks.speed.calls import Caller, Request, form, get, post
from benchmarks.speed.cases import REPEATS, Asking, has, is_zip, lines, measure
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
        ask, ids = (
            Asking(call),
            [call(post("/v1/samples", name=name)).json()["id"] for name in ("few", "many")],
        )

        def add(sample: int, picture: bytes) -> Request:
            return form(f"/v1/samples/{sample}/captures", inputs.unseen(picture), um_per_px=inputs.UM_PER_PX)

        pictures = inputs.typical_pictures()
        added = (
            (name, ask(partial(add, ids[0], each), has("specimens", 1))) for name, each in pictures.items()
        )
        yield measure("add to a sample, and predict", *added)
        for capture in inputs.captures(CAPTURES):
            call(add(ids[1], capture))
        fill_sample(place, call, ids[1], plan.count(VALVES))
        service.wait()
        sizes = {sample: call(get(f"/v1/samples/{sample}")).json()["open"] for sample in ids}

        def both(
            title: str,
            make: Callable[[int], Request],
            check: Callable[[Any, int], object],
            repeats: int = REPEATS,
        ) -> Feature:
            cases = (
                (
                    f"{size:,} valves",
                    ask(partial(make, sample), lambda answer, size=size: check(answer, size)),
                )
                for sample, size in sizes.items()
            )
            return measure(title, *cases, repeats=repeats)

        reviews: list[int] = []

        def all_reviewed(review: Any, size: int) -> bool:
            reviews.append(review["id"])
            return len(review["specimen_ids"]) == size

        yield both(
            "list a sample's valves, up to 1,000",
            lambda sample: get(f"/v1/samples/{sample}/specimens", limit=1000),
            lambda page, size: len(page["items"]) == min(size, 1000),
        )
        yield both(
            "predict a sample again",
            lambda sample: post(f"/v1/samples/{sample}/predict"),
            lambda sample, size: sample["open"] == size,
        )
        yield both(
            "confirm every prediction",
            lambda sample: post(f"/v1/samples/{sample}/confirm", min_probability=0),
            all_reviewed,
            1,
        )
        yield both(
            "a sample's counts",
            lambda sample: get(f"/v1/samples/{sample}/counts"),
            lambda counts, size: counts["confirmed"]["valves"] == size,
        )
        yield both(
            "table of counts, xlsx",
            lambda sample: get("/v1/counts", sample=sample, format="xlsx"),
            lambda body, _: is_zip(body),
        )
        yield both(
            "table of summaries, CSV",
            lambda sample: get("/v1/counts/summary", sample=sample, format="csv"),
            lambda body, _: lines(2)(body),
        )
        yield both(
            "undo that confirmation", lambda _: post(f"/v1/reviews/{reviews.pop(0)}/undo"), all_reviewed, 1
        )

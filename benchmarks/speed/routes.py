"""The API's features, on a small and a large input each. Samples have a module of their own."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from operator import itemgetter, not_
from pathlib import Path

import numpy as np

from benchmarks.datasets import data_folder
from benchmarks.speed import inputs
from benchmarks.speed.calls import (
    Caller,
    Request,
    finish_job,
    form,
    get,
    import_zip,
    post,
    request,
    search,
    timed,
)
from benchmarks.speed.cases import counted, has, is_picture, is_zip, lines, measure, measure_route
from benchmarks.speed.report import Feature
from benchmarks.speed.stores import SMALL, Plan

FEW, MANY = 30, 300  # files, each lot in a collection of that name
LIBRARIES = {f"library of {FEW}": "few", f"library of {SMALL:,}": "default"}
CHECKED, QUERIES = 500, 5
MATCHED = has("matches", 10)


@dataclass(frozen=True)
class Stored:
    """A picture that has been uploaded, and its main specimen."""

    picture: bytes
    image: int
    specimen: int
    outline: list[list[float]]


def routes(plan: Plan) -> Iterator[Feature]:
    with (
        plan.on_cores(2) as stores,
        stores.copy(plan.database, SMALL).serving() as service,
        closing(Caller(service)) as call,
    ):
        service.wait()
        stored = {name: _store(call, picture) for name, picture in inputs.typical_pictures().items()}
        files = {"few": FEW, "many": max(FEW + 1, plan.count(MANY))}
        yield from _searches(call, stored)
        yield from _outlines(call)
        yield from _reads(call, stored)
        yield _imports(call, files, stores.scratch)
        service.wait()
        yield from _libraries(call, files, plan)
        yield from _trees(call)
        yield from _writes(call, stored)


def _store(call: Caller, picture: bytes) -> Stored:
    image = call(form("/v1/images", inputs.unseen(picture))).json()
    return Stored(picture, image["id"], image["specimens"][0]["id"], image["specimens"][0]["outline"])


def _searches(call: Caller, stored: dict[str, Stored]) -> Iterator[Feature]:
    searches = {
        "by `best`": lambda each: search(each.picture),
        "by `shape`": lambda each: search(each.picture, method="shape"),
        "by `efd`": lambda each: search(each.picture, method="efd"),
        "for 1,000 matches": lambda each: search(each.picture, k=1000),
        "in one genus": lambda each: search(each.picture, genus="Navicula"),
        "at a point": lambda each: search(each.picture, point=str(np.mean(each.outline, axis=0).tolist())),
        "in a box": lambda each: search(each.picture, box=str(inputs.bounds(each.outline))),
        "in a polygon": lambda each: search(each.picture, polygon=str(each.outline)),
    }
    for title, make in searches.items():
        yield measure_route(
            call, f"search {title}", stored, make, lambda found: MATCHED(found["specimens"][0])
        )

    def similar(method: str, k: int) -> Request:
        return get(f"/v1/specimens/{stored['crop'].specimen}/similar", method=method, k=k)

    for method in ("best", "shape", "efd"):
        sizes = counted("matches", 10, 1000)
        yield measure_route(call, f"similar, by `{method}`", sizes, partial(similar, method), MATCHED)


def _outlines(call: Caller) -> Iterator[Feature]:
    def sketch(path: str, fields: dict[str, str], points: int) -> Request:
        turns = np.linspace(0, 2 * np.pi, points, endpoint=False)
        club = np.column_stack([200 * np.cos(turns), 40 * np.sin(turns) * (1 + 0.3 * np.cos(turns))])
        return post(path, outline=club.tolist(), **fields)

    for title, path, fields, check in (
        ("search with a sketch, by `shape`", "/v1/search/outline", {"method": "shape"}, MATCHED),
        ("search with a sketch, by `efd`", "/v1/search/outline", {"method": "efd"}, MATCHED),
        ("descriptors of an outline", "/v1/descriptors", {}, has("efd", 50)),
    ):
        yield measure_route(call, title, counted("points", 20, 5000), partial(sketch, path, fields), check)
    files = {"1 outline": "interchange/polygon.roi", "100 outlines": "interchange/tomato100.chc"}
    send = partial(_shared_file, "/v1/search/outlines")
    yield measure_route(call, "search with a file", files, send, lambda found: not found["refusals"])


def _shared_file(path: str, name: str) -> Request:
    return form(path, (data_folder() / name).read_bytes())


def _reads(call: Caller, stored: dict[str, Stored]) -> Iterator[Feature]:
    def read(route: str, each: Stored) -> Request:
        return get(f"/v1/{route.format(**vars(each))}")

    upright = "specimens/{specimen}/upright"  # the service keeps these, once drawn
    yield measure_route(call, f"`{upright}`, the first time", stored, partial(read, upright), is_picture, 1)
    checks = {
        **{f"specimens/{{specimen}}/{view}": is_picture for view in ("upright", "thumbnail", "straightened")},
        "specimens/{specimen}/descriptors": has("efd", 50),
        "specimens/{specimen}/symmetry": bool,
        "images/{image}": has("specimens", 1),
        **{f"images/{{image}}/{view}": is_picture for view in ("original", "thumbnail", "overlay", "edges")},
    }
    for route, check in checks.items():
        yield measure_route(call, f"`{route}`", stored, partial(read, route), check)
    files = {"TIFF, 56 kB": "formats/imagej_calibrated.tif", "CZI, 1 MB": "formats/zeiss_gray16.czi"}
    yield measure_route(call, "preview a file", files, partial(_shared_file, "/v1/preview"), is_picture)
    for kind in ("images", "specimens", "taxa"):
        pages = {f"{limit} {kind}": get(f"/v1/{kind}", limit=limit) for limit in (10, 700)}
        yield measure_route(call, f"list {kind}", pages, lambda sent: sent, lambda page: page["next"])


def _imports(call: Caller, files: dict[str, int], scratch: Path) -> Feature:
    def attempt(collection: str) -> float:
        call(post("/v1/collections", name=collection))
        archive = inputs.library_zip(scratch, files[collection]).read_bytes()
        return timed(lambda: import_zip(call, archive, files[collection], collection=collection))

    return measure("import a zip, as a job", {f"{n} files": name for name, n in files.items()}, attempt, 1)


def _libraries(call: Caller, files: dict[str, int], plan: Plan) -> Iterator[Feature]:
    def read(route: str, collection: str, **params: int) -> Request:
        return get(f"/v1/{route}", collection=collection, **params)

    def evaluate(collection: str) -> float:
        sent = post("/v1/evaluations", collection=collection, queries=plan.count(QUERIES))
        return timed(lambda: finish_job(call, call(sent).json()))

    imported = {f"library of {count}": name for name, count in files.items()}
    for route, libraries, check in (
        ("exports/features.csv", LIBRARIES, lines(FEW // 2)),
        ("exports/coefficients.csv", LIBRARIES, lines(FEW // 2)),
        ("exports/coefficients.nef", LIBRARIES, lines(FEW // 2)),
        ("exports/ecotaxa.zip", imported, is_zip),
        ("trees/active", LIBRARIES, lambda tree: tree["leaves"] > 1),
    ):
        yield measure_route(call, f"`{route}`", libraries, partial(read, route), check)
    some = partial(read, "library/check", limit=plan.count(CHECKED))
    title = f"check up to {plan.count(CHECKED)} specimens"
    yield measure_route(call, title, LIBRARIES, some, lambda check: check["top_1"] > 0.5)
    yield measure(f"evaluate with {plan.count(QUERIES)} queries, as a job", imported, evaluate, 1)


def _trees(call: Caller) -> Iterator[Feature]:
    def active(collection: str) -> str:
        listed = call(get("/v1/trees", collection=collection)).json()["items"]
        return next(f"/v1/trees/{tree['id']}" for tree in listed if tree["active"])

    def grow(collection: str) -> Request:
        return post("/v1/trees", collection=collection, activate=False)

    def edit(tree: str) -> Request:
        test = {"feature": "length_width_ratio", "threshold": 3}
        return post(f"{tree}/edits", edit="change_test", node=0, preview=True, **test)

    trees = {label: active(collection) for label, collection in LIBRARIES.items()}
    for document in ("rules.txt", "key.html", "picture.svg"):
        paths = {label: f"{tree}/{document}" for label, tree in trees.items()}
        yield measure_route(call, f"a tree's `{document}`", paths, get, lines(5))
    yield measure_route(call, "preview a change to a tree's first test", trees, edit, bool)
    yield measure_route(call, "grow a tree", LIBRARIES, grow, lambda tree: tree["leaves"] > 1)


def _writes(call: Caller, stored: dict[str, Stored]) -> Iterator[Feature]:
    taxa, scales = cycle(["Navicula radiosa", "Navicula lanceolata"]), cycle([0.05, 0.06])

    def upload(each: Stored) -> Request:
        return form("/v1/images", inputs.unseen(each.picture), taxon=next(taxa))

    def redraw(each: Stored) -> Request:
        return request(
            "PUT", f"/v1/specimens/{each.specimen}/outline", json={"box": inputs.bounds(each.outline)}
        )

    def rescale(each: Stored) -> Request:
        return request("PATCH", f"/v1/images/{each.image}", json={"um_per_px": next(scales)})

    def relabel(each: Stored) -> Request:
        return request("PATCH", f"/v1/specimens/{each.specimen}", json={"taxon": next(taxa)})

    def delete(each: Stored) -> Request:
        return request("DELETE", f"/v1/images/{call(upload(each)).json()['id']}")

    def taxa_sheet(rows: int) -> Request:
        return form("/v1/taxa/import", inputs.taxa_sheet(rows))

    for title, given, make, check in (
        ("upload", stored, upload, has("specimens", 1)),
        ("redraw an outline", stored, redraw, has("outline", 3)),
        ("correct the scale", stored, rescale, itemgetter("um_per_px")),
        ("relabel", stored, relabel, itemgetter("taxon")),
        ("delete", stored, delete, not_),
        (
            "import a sheet of taxa",
            counted("taxa", 10, 5000),
            taxa_sheet,
            lambda report: not report["refusals"],
        ),
    ):
        yield measure_route(call, title, given, make, check)

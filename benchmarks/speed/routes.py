"""The API's features, on a small and a large input each. Samples have a module of their own."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.datasets import data_folder
from benchmarks.speed import inputs
from benchmarks.speed.calls import Caller, finish_job, form, get, import_zip, post, request, search, timed
from benchmarks.speed.cases import Asking, Case, has, is_picture, is_zip, lines, measure
from benchmarks.speed.report import Feature
from benchmarks.speed.stores import SMALL, Plan

FEW, MANY = 30, 300  # files, each lot in a collection of that name
MATCHED = has("matches", 10)


def routes(plan: Plan) -> Iterator[Feature]:
    with (
        plan.on_cores(2) as stores,
        stores.copy(plan.database, SMALL).serving() as service,
        closing(Caller(service)) as call,
    ):
        service.wait()
        ask, pictures = Asking(call), inputs.typical_pictures()
        stored = {name: call(form("/v1/images", picture)).json() for name, picture in pictures.items()}
        yield from _searches(ask, pictures, stored)
        yield from _outlines(ask)
        yield from _stored(ask, stored)
        yield from _imports(ask, stores.scratch, plan)
        service.wait()
        yield from _libraries(ask, plan)
        yield from _trees(ask)
        yield from _writes(ask, pictures, stored)


def _searches(ask: Asking, pictures: dict[str, bytes], stored: dict[str, Any]) -> Iterator[Feature]:
    def identified(answer: Any) -> bool:
        return MATCHED(answer["specimens"][0])

    options = {
        "by `best`": lambda _: {},
        "by `shape`": lambda _: {"method": "shape"},
        "by `efd`": lambda _: {"method": "efd"},
        "for 1,000 matches": lambda _: {"k": 1000},
        "in one genus": lambda _: {"genus": "Navicula"},
        "at a point": lambda outline: {"point": str(np.mean(outline, axis=0).tolist())},
        "in a box": lambda outline: {"box": str(inputs.bounds(outline))},
        "in a polygon": lambda outline: {"polygon": str(outline)},
    }
    for title, fields in options.items():
        sent = {name: search(pictures[name], **fields(_main(stored[name])["outline"])) for name in pictures}
        yield measure(f"search {title}", *((name, ask(each, identified)) for name, each in sent.items()))
    files = {"TIFF, 56 kB": "imagej_calibrated.tif", "CZI, 1 MB": "zeiss_gray16.czi"}
    sent = {
        label: form("/v1/preview", (data_folder() / "formats" / name).read_bytes())
        for label, name in files.items()
    }
    yield measure(
        "preview a microscope's file", *((label, ask(each, is_picture)) for label, each in sent.items())
    )
    for method in ("best", "shape", "efd"):
        similar = partial(get, f"/v1/specimens/{_main(stored['crop'])['id']}/similar", method=method)
        yield measure(
            f"similar, by `{method}`",
            *((f"k = {k:,}", ask(similar(k=k), has("matches", k))) for k in (10, 1000)),
        )


def _outlines(ask: Asking) -> Iterator[Feature]:
    def sketches(path: str, check: Any, **fields: str) -> Iterator[Case]:
        for points in (20, 5000):
            turns = np.linspace(0, 2 * np.pi, points, endpoint=False)
            outline = np.column_stack([200 * np.cos(turns), 40 * np.sin(turns) * (1 + 0.3 * np.cos(turns))])
            yield f"{points:,} points", ask(post(path, outline=outline.tolist(), **fields), check)

    for method in ("shape", "efd"):
        yield measure(
            f"search with a sketch, by `{method}`", *sketches("/v1/search/outline", MATCHED, method=method)
        )
    yield measure("descriptors of an outline", *sketches("/v1/descriptors", has("efd", 50)))
    files = {"polygon.roi": 1, "tomato100.chc": 100}
    sent = {
        count: form("/v1/search/outlines", (data_folder() / "interchange" / name).read_bytes())
        for name, count in files.items()
    }
    yield measure(
        "search with a file of outlines",
        *((str(count), ask(each, has("outlines", count))) for count, each in sent.items()),
    )


def _stored(ask: Asking, stored: dict[str, Any]) -> Iterator[Feature]:
    checks = {
        "images/{image}": has("specimens", 1),
        **{f"images/{{image}}/{view}": is_picture for view in ("original", "thumbnail", "overlay", "edges")},
        **{f"specimens/{{specimen}}/{view}": is_picture for view in ("thumbnail", "straightened", "upright")},
        "specimens/{specimen}/descriptors": has("efd", 50),
        "specimens/{specimen}/symmetry": bool,
    }
    for route, check in checks.items():
        paths = {
            name: route.format(image=image["id"], specimen=_main(image)["id"])
            for name, image in stored.items()
        }
        cases = [(name, ask(get(f"/v1/{path}"), check)) for name, path in paths.items()]
        if route.endswith("upright"):  # the service keeps these, once drawn
            yield measure(f"`GET {route}`, the first time", *cases, repeats=1)
        yield measure(f"`GET {route}`", *cases)
    for kind, most in {"images": 1000, "specimens": 1000, "taxa": 700}.items():
        yield measure(
            f"list {kind}",
            *((f"{n:,}", ask(get(f"/v1/{kind}", limit=n), has("items", n))) for n in (10, most)),
        )


def _imports(ask: Asking, scratch: Path, plan: Plan) -> Iterator[Feature]:
    def case(collection: str, files: int) -> Case:
        ask.call(post("/v1/collections", name=collection))
        archive = inputs.library_zip(scratch, files).read_bytes()
        return f"{files} files", lambda: timed(
            lambda: import_zip(ask.call, archive, files, collection=collection)
        )

    yield measure(
        "import a zip, as a job", case("few", FEW), case("many", max(FEW, plan.count(MANY))), repeats=1
    )


def _libraries(ask: Asking, plan: Plan) -> Iterator[Feature]:
    def both(
        path: str, check: Any, large: tuple[str, str] = ("default", f"{SMALL:,}"), **params: int
    ) -> Iterator[Case]:
        for collection, size in (("few", FEW), large):
            yield f"library of {size}", ask(get(path, collection=collection, **params), check)

    def evaluation(collection: str, queries: int) -> float:
        sent = post("/v1/evaluations", collection=collection, queries=queries)
        return timed(lambda: finish_job(ask.call, ask.call(sent).json()))

    for name in ("features.csv", "coefficients.csv", "coefficients.nef"):
        yield measure(f"export {name}", *both(f"/v1/exports/{name}", lines(FEW // 2)))
    many = max(FEW, plan.count(MANY))
    yield measure("export ecotaxa.zip", *both("/v1/exports/ecotaxa.zip", is_zip, ("many", str(many))))
    checked = both("/v1/library/check", lambda check: check["top_1"] > 0.5, limit=plan.count(500))
    yield measure(f"check up to {plan.count(500)} of the library's specimens", *checked)
    yield measure("read the active tree", *both("/v1/trees/active", lambda tree: tree["leaves"] > 1))
    yield measure(
        "evaluate, as a job",
        (f"library of {FEW}, 2 queries", partial(evaluation, "few", 2)),
        (f"library of {many}, {plan.count(10)} queries", partial(evaluation, "many", plan.count(10))),
        repeats=1,
    )


def _trees(ask: Asking) -> Iterator[Feature]:
    libraries = {f"library of {FEW}": "few", f"library of {SMALL:,}": "default"}
    ids = {
        label: ask.call(get("/v1/trees/active", collection=name)).json()["id"]
        for label, name in libraries.items()
    }
    for document in ("rules.txt", "key.html", "picture.svg"):
        yield measure(
            f"a tree's {document}",
            *((label, ask(get(f"/v1/trees/{tree}/{document}"), lines(5))) for label, tree in ids.items()),
        )
    edit = {
        "edit": "change_test",
        "node": 0,
        "feature": "length_width_ratio",
        "threshold": 3,
        "preview": True,
    }
    yield measure(
        "change a tree's first test",
        *((label, ask(post(f"/v1/trees/{tree}/edits", **edit))) for label, tree in ids.items()),
    )
    grown = {label: post("/v1/trees", collection=name, activate=False) for label, name in libraries.items()}
    yield measure(
        "grow a tree", *((label, ask(sent, lambda tree: tree["leaves"] > 1)) for label, sent in grown.items())
    )


def _writes(ask: Asking, pictures: dict[str, bytes], stored: dict[str, Any]) -> Iterator[Feature]:
    def upload(name: str) -> Any:
        return form("/v1/images", inputs.unseen(pictures[name]), taxon="Navicula radiosa")

    def change(method: str, path: str, name: str, **body: Any) -> Any:
        return request(
            method, path.format(image=stored[name]["id"], specimen=_main(stored[name])["id"]), json=body
        )

    taxa, scales = cycle(["Navicula radiosa", "Navicula lanceolata"]), cycle([0.05, 0.06])
    writes = {
        "upload": (upload, has("specimens", 1)),
        "redraw an outline": (
            lambda name: change(
                "PUT",
                "/v1/specimens/{specimen}/outline",
                name,
                box=inputs.bounds(_main(stored[name])["outline"]),
            ),
            has("outline", 3),
        ),
        "correct the scale": (
            lambda name: change("PATCH", "/v1/images/{image}", name, um_per_px=next(scales)),
            lambda image: image["um_per_px"],
        ),
        "relabel": (
            lambda name: change("PATCH", "/v1/specimens/{specimen}", name, taxon=next(taxa)),
            lambda specimen: specimen["taxon"],
        ),
        "delete": (
            lambda name: request("DELETE", f"/v1/images/{ask.call(upload(name)).json()['id']}"),
            lambda body: not body,
        ),
    }
    for title, (make, check) in writes.items():
        yield measure(title, *((name, ask(partial(make, name), check)) for name in pictures))

    def taxa_sheet(rows: int) -> Case:
        return f"{rows:,} taxa", ask(
            lambda: form("/v1/taxa/import", inputs.taxa_sheet(rows)), lambda report: report["created"] == rows
        )

    yield measure("import a sheet of taxa", taxa_sheet(10), taxa_sheet(5000))


def _main(image: dict[str, Any]) -> dict[str, Any]:
    return dict(image["specimens"][0])

"""The `frustule` command, timed from its start to its end."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.speed import inputs
from benchmarks.speed.calls import require, timed
from benchmarks.speed.cases import counted, measure
from benchmarks.speed.report import Feature
from benchmarks.speed.routes import FEW, MANY
from benchmarks.speed.stores import SMALL, SQLITE, Place, Plan, Stores
from tests.web.stage import running_demo

CAPTURES = 20


def commands(plan: Plan) -> Iterator[Feature]:
    with plan.on_cores(2) as stores:
        small, large = stores.empty(plan.database), stores.copy(plan.database, SMALL)
        small.import_files(inputs.library_folder(stores.scratch, FEW), FEW)
        yield from _imports(stores)
        yield _search(large, plan)
        yield from _upkeep(stores, {f"library of {FEW}": small, f"library of {SMALL:,}": large})
        evaluate = "evaluate", "--queries", "2", "--output", stores.scratch / "report.html"
        libraries = {f"library of {FEW}, 2 queries": small}
        yield measure("`frustule evaluate`", libraries, partial(_run, "Wrote", evaluate), 1)
        starts = dict.fromkeys(("first start", "later start"), stores.empty(SQLITE).folder)
        yield measure("`frustule demo`, until it answers", starts, _start_demo, 1)


def _run(expected: str, arguments: Sequence[str | Path], place: Place, **variables: str) -> float:
    return timed(lambda: require(expected in place.run(*arguments, **variables), f"'{expected}'"))


def _imports(stores: Stores) -> Iterator[Feature]:
    def images(make: Callable[[Path, int], Path], count: int) -> float:
        place, source = stores.empty(stores.plan.database), make(stores.scratch, count)
        return timed(lambda: place.import_files(source, count))

    def taxa(count: int) -> float:
        (sheet := stores.scratch / "taxa.csv").write_bytes(inputs.taxa_sheet(count))
        return _run(f"{count} created", ["import-taxa", sheet], stores.empty(stores.plan.database))

    files = counted("files", *map(stores.plan.count, (FEW, MANY)))
    yield measure("`frustule import`, a folder", files, partial(images, inputs.library_folder), 1)
    yield measure("`frustule import`, a zip", files, partial(images, inputs.library_zip), 1)
    yield measure("`frustule import-taxa`", counted("taxa", 10, 5000), taxa, 1)


def _search(place: Place, plan: Plan) -> Feature:
    captures = [each.path for each in inputs.spread(inputs.capture_files("query"), plan.count(CAPTURES))]
    files = {"1 crop": [inputs.typical_files()["crop"]], f"{len(captures)} captures": captures}
    with place.serving() as service:
        url, key = str(service.client.base_url), service.environment["FRUSTULE_ADMIN_KEY"]
        run = partial(_run, '"matches"', place=place, FRUSTULE_URL=url, FRUSTULE_KEY=key)
        return measure("`frustule search`", files, lambda paths: run(["search", "--json", *paths]))


def _upkeep(stores: Stores, libraries: dict[str, Place]) -> Iterator[Feature]:
    def export(place: Place) -> float:
        return _run("Exported", ["export", place.folder / "backup.zip"], place)

    def restore(place: Place) -> float:
        return _run("Restored", ["restore", place.folder / "backup.zip"], stores.empty(stores.plan.database))

    attempts = {
        "export": export,
        "restore": restore,
        "keys create": partial(_run, "fru_", ["keys", "create", "benchmark"]),
        "link": partial(_run, "sign-in", ["link"]),
    }
    for command, attempt in attempts.items():
        yield measure(f"`frustule {command}`", libraries, attempt, 1)


def _start_demo(folder: Path) -> float:
    started = time.perf_counter()
    with running_demo(folder):
        return time.perf_counter() - started

"""The `frustule` command, timed from its start to its end."""

import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import inputs
from benchmarks.speed.calls import require, timed
from benchmarks.speed.cases import Attempt, Case, measure
from benchmarks.speed.report import Feature
from benchmarks.speed.routes import FEW, MANY
from benchmarks.speed.stores import SMALL, Place, Plan
from tests.web.stage import running_demo

CAPTURES = 20


def commands(plan: Plan) -> Iterator[Feature]:
    with plan.on_cores(2) as stores:
        scratch, many = stores.scratch, max(FEW, plan.count(MANY))
        small, large = stores.empty(plan.database), stores.copy(plan.database, SMALL)
        for kind, make in {"folder": inputs.library_folder, "zip": inputs.library_zip}.items():
            places = {FEW: small if kind == "folder" else stores.empty(plan.database)}
            cases = (
                (
                    f"{count} files",
                    _run(
                        places.get(count) or stores.empty(plan.database),
                        f"{count} accepted",
                        "import",
                        make(scratch, count),
                    ),
                )
                for count in (FEW, many)
            )
            yield measure(f"`frustule import`, a {kind}", *cases, repeats=1)

        with large.serving() as service:
            address = {
                "FRUSTULE_URL": str(service.client.base_url),
                "FRUSTULE_KEY": service.environment["FRUSTULE_ADMIN_KEY"],
            }
            files = [each.path for each in inputs.spread(inputs.capture_files("query"), plan.count(CAPTURES))]
            cases = (
                (
                    f"{len(sent)} of the captures",
                    _run(large, '"matches"', "search", "--json", *sent, **address),
                )
                for sent in (files[:1], files)
            )
            yield measure("`frustule search`", *cases)

        libraries = {f"library of {FEW}": small, f"library of {SMALL:,}": large}
        archives = {label: scratch / f"{place.folder.name}.zip" for label, place in libraries.items()}
        yield measure(
            "`frustule export`",
            *(
                (label, _run(place, "Exported", "export", archives[label]))
                for label, place in libraries.items()
            ),
            repeats=1,
        )
        yield measure(
            "`frustule restore`",
            *(
                (label, _run(stores.empty(plan.database), "Restored", "restore", archive))
                for label, archive in archives.items()
            ),
            repeats=1,
        )
        for said, *command in (("fru_", "keys", "create", "benchmark"), ("sign-in", "link")):
            yield measure(
                f"`frustule {' '.join(command[:2])}`",
                *((label, _run(place, said, *command)) for label, place in libraries.items()),
                repeats=1,
            )

        def taxa_sheet(rows: int) -> Case:
            (sheet := scratch / f"taxa-{rows}.csv").write_bytes(inputs.taxa_sheet(rows))
            return f"{rows:,} taxa", _run(large, f"{rows} created", "import-taxa", sheet)

        yield measure("`frustule import-taxa`", taxa_sheet(10), taxa_sheet(5000), repeats=1)
        evaluate = _run(small, "Wrote", "evaluate", "--queries", "2", "--output", scratch / "report.html")
        yield measure("`frustule evaluate`", (f"library of {FEW}, 2 queries", evaluate), repeats=1)
        (demo := scratch / "demo").mkdir()
        starts = ((label, lambda: _start_demo(demo)) for label in ("first start", "later start"))
        yield measure("`frustule demo`, until it answers", *starts, repeats=1)


def _run(place: Place, expected: str, *arguments: str | Path, **variables: str) -> Attempt:
    return lambda: timed(lambda: require(expected in place.run(*arguments, **variables), f"'{expected}'"))


def _start_demo(folder: Path) -> float:
    started = time.perf_counter()
    with running_demo(folder):
        return time.perf_counter() - started

"""The real pictures that the benchmarks use, and how each set divides into library and queries."""

import csv
import os
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("FRUSTULE_BENCHMARK_CACHE", Path.home() / ".cache" / "frustule" / "benchmarks"))


@dataclass(frozen=True)
class Labelled:
    path: Path
    taxon: str | None
    genus: str


def data_folder() -> Path:
    if "FRUSTULE_TEST_DATA" not in os.environ:
        raise SystemExit(
            "Set FRUSTULE_TEST_DATA to the folder that holds valves/, atlas/ and the other sets."
        )
    return Path(os.environ["FRUSTULE_TEST_DATA"]).resolve()


def read_rows(sheet: str) -> list[dict[str, str]]:
    with (data_folder() / sheet).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def diatoms(dataset: str, *splits: str) -> list[Labelled]:
    """Rows of `valves`, `atlas` or `fields`: all of them, or those of the given splits."""
    return [
        Labelled(data_folder() / dataset / row["path"], row.get("taxon"), row["genus"])
        for row in read_rows(f"{dataset}/labels.csv")
        if not splits or row["split"] in splits
    ]


def diatom_library() -> list[Labelled]:
    return diatoms("valves", "train", "library")


def diatom_queries() -> dict[str, list[Labelled]]:
    return {
        "valves": diatoms("valves", "query"),
        "atlas": diatoms("atlas"),
        "fields": diatoms("fields", "query"),
    }


def library_and_queries(dataset: str) -> tuple[list[Labelled], list[Labelled]]:
    """`plankton` or `pollen`, where every third picture of a class is a query."""
    parts: tuple[list[Labelled], list[Labelled]] = ([], [])
    for folder in sorted((data_folder() / dataset).iterdir()):
        name = folder.name.replace("_", " ")
        for number, path in enumerate(sorted(folder.iterdir()), 1):
            parts[number % 3 == 0].append(Labelled(path, name, name.split()[0]))
    return parts

"""Identification over HTTP, beside the paper's method and the peer: python -m benchmarks.accuracy

Set FRUSTULE_DATABASE_URL to an empty PostgreSQL database to run it there.
"""

import argparse
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from rich.console import Console
from rich.table import Table

from app.formats.images import decode, encode_png
from app.science.arrays import Floats
from app.science.distances import efd_distances, efd_signature
from app.science.elliptic import HARMONICS, efd
from app.vision.classical import canny_outline
from benchmarks.datasets import Labelled, diatom_library, diatom_queries, library_and_queries
from benchmarks.outlines import share, turned
from benchmarks.peer import peer_vectors
from benchmarks.service import Service, running_service

Answer = dict[str, Any]
"""The fields of a search result that are scored. Baselines give the same."""

NOTHING: Answer = {"candidates": [], "genera": [], "verdict": "unknown"}
RANKS = {"taxon": "candidates", "genus": "genera"}


def ask(service: Service, queries: Iterable[Labelled], **fields: str) -> list[Answer]:
    return [(service.search(query.path.read_bytes(), **fields) or [NOTHING])[0] for query in queries]


def by_nearest_example(distances: Floats, library: Sequence[Labelled]) -> Answer:
    nearest = [library[row] for row in np.argsort(distances)]
    return {
        field: [{rank: name} for name in dict.fromkeys(getattr(each, rank) for each in nearest)][:5]
        for rank, field in RANKS.items()
    }


def peer(library: Sequence[Labelled]) -> Callable[[Sequence[Labelled]], list[Answer]]:
    references = peer_vectors([each.path for each in library])
    return lambda queries: [
        by_nearest_example(-references @ vector, library)
        for vector in peer_vectors([q.path for q in queries])
    ]


def paper(library: Sequence[Labelled]) -> Callable[[Sequence[Labelled]], list[Answer]]:
    def signature(each: Labelled) -> Floats:
        outline = canny_outline(decode(each.path.read_bytes()).pixels)
        return np.zeros(HARMONICS, np.float32) if outline is None else efd_signature(efd(outline))

    references = np.array([signature(each) for each in library])
    return lambda queries: [
        by_nearest_example(efd_distances(signature(q), references), library) for q in queries
    ]


def is_right(query: Labelled, answer: Answer, rank: str, top: int = 1) -> bool:
    return getattr(query, rank) in [each[rank] for each in answer[RANKS[rank]][:top]]


def score(
    queries: Sequence[Labelled], answers: Sequence[Answer], rank: str, library: Sequence[Labelled]
) -> str:
    """Top-1 and top-5 over the queries whose species, or genus, the library holds."""
    held = {getattr(each, rank) for each in library}
    scored = [(q, a) for q, a in zip(queries, answers, strict=True) if getattr(q, rank) in held]
    return " / ".join(
        f"{100 * np.mean([is_right(q, a, rank, top) for q, a in scored]):.1f}" for top in (1, 5)
    )


def report_verdicts(
    name: str, queries: Sequence[Labelled], answers: Sequence[Answer], held: set[str | None]
) -> None:
    pairs = list(zip(queries, answers, strict=True))
    for holds in (True, False):
        if not (group := [(q, a) for q, a in pairs if (q.taxon in held) == holds]):
            continue
        print(f"{name}, species {'in' if holds else 'not in'} the library:")
        for verdict, rank in (("species", "taxon"), ("genus", "genus")):
            right = [is_right(q, a, rank) for q, a in group if a["verdict"] == verdict]
            print(
                f"  verdict {verdict} on {len(right) / len(group):.1%} of {len(group)}, "
                f"right on {share(right) if right else None}"
            )
        if holds:
            stated = np.mean([a["candidates"][0]["probability"] for _, a in group if a["candidates"]])
            print(f"  the first candidate's mean probability is {stated:.1%}")


def report_distortion(service: Service, library: Sequence[Labelled]) -> None:
    """Ballarò's test: does a stored valve, stretched by a tenth and turned, find itself first?"""
    random, hits = np.random.default_rng(0), []
    for each in library[::20]:
        stored = service.client.post("/v1/images", files={"file": each.path.read_bytes()}).json()["id"]
        picture = Image.open(each.path).convert("L")
        size = np.round(picture.size * random.permutation([1, random.choice([0.9, 1.1])])).astype(int)
        found = service.search(encode_png(turned(picture.resize(tuple(size)), random.uniform(0, 360))), k=1)
        hits.append(bool(found) and found[0]["matches"][0]["image_id"] == stored)
    print(f"a stored valve, stretched by 10% and turned, is its own first match: {share(hits)}")


def report_removed(service: Service, library: Sequence[Labelled], queries: Sequence[Labelled]) -> None:
    """Deletes every other queried species from the library, and asks for those again."""
    removed = set(sorted({query.taxon or "" for query in queries})[::2])
    kept = {each.taxon for each in library} - removed
    asked = [query for query in queries if query.taxon in removed]
    for each in library:
        if each.taxon in removed:
            stored = service.client.post("/v1/images", files={"file": each.path.read_bytes()}).json()["id"]
            service.client.delete(f"/v1/images/{stored}").raise_for_status()
    report_verdicts("valves", asked, ask(service, asked), kept)


def diatom_benchmark(service: Service, baselines: bool) -> None:
    library, sets = diatom_library(), diatom_queries()
    service.load(library)
    service.wait()
    answers = {"Frustule": {name: ask(service, queries) for name, queries in sets.items()}}
    if baselines:
        methods = {
            "the peer": peer(library),
            "equation 2, our outlines": lambda queries: ask(service, queries, method="efd"),
            "equation 2, Canny outlines": paper(library),
        }
        answers |= {
            label: {name: run(queries) for name, queries in sets.items()} for label, run in methods.items()
        }
    columns = [(name, rank) for name in sets for rank in RANKS if (name, rank) != ("fields", "taxon")]
    table = Table(
        "top-1 / top-5, %", *(f"{name} {rank.replace('taxon', 'species')}" for name, rank in columns)
    )
    for label, given in answers.items():
        table.add_row(label, *(score(sets[name], given[name], rank, library) for name, rank in columns))
    Console(width=130).print(table)
    ours = answers["Frustule"]
    trees = [
        (query, answer.get("tree")) for query, answer in zip(sets["valves"], ours["valves"], strict=True)
    ]
    print(
        f"valves: the tree gives a rule for {share([bool(tree and tree['rule']) for _, tree in trees])},",
        end=" ",
    )
    print(f"and is right on {share([bool(tree and tree['taxon'] == query.taxon) for query, tree in trees])}")
    for name in ("valves", "atlas"):
        report_verdicts(name, sets[name], ours[name], {each.taxon for each in library})
    report_distortion(service, library)
    report_removed(service, library, sets["valves"])


def general_benchmark(service: Service, dataset: str, baselines: bool) -> None:
    library, queries = library_and_queries(dataset)
    service.load(library, dataset, "general")
    service.wait()
    answers = {"Frustule": ask(service, queries, collection=dataset)}
    if baselines:
        answers["the peer"] = peer(library)(queries)
    for label, given in answers.items():
        print(f"{dataset}, top-1 / top-5, {label}: {score(queries, given, 'taxon', library)}")
    report_verdicts(dataset, queries, answers["Frustule"], {each.taxon for each in library})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=["diatoms", "plankton", "pollen"])
    parser.add_argument("--baselines", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--data", type=Path, help="Keep the store in this folder.")
    options = parser.parse_args()
    with running_service(options.data) as service:
        for name in options.sets:
            if name == "diatoms":
                diatom_benchmark(service, options.baselines)
            else:
                general_benchmark(service, name, options.baselines)


if __name__ == "__main__":
    main()

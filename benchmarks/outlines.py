"""How well, and how quickly, valves are found, outlined and measured: python -m benchmarks.outlines"""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from app.formats.images import decode
from app.science.arrays import Pixels
from app.science.frames import Pyramid, to_grey
from app.science.overlap import overlap
from app.vision import synthetic
from app.vision.networks import Networks
from app.vision.specimens import Description, describe_specimens
from app.vision.valves import find_valves
from benchmarks.datasets import data_folder, diatom_queries, read_rows

FIELDS_UM_PER_PX = 0.0345
TOLERANCES = {"length_um": 0.05, "width_um": 0.1, "striae_per_10um": 0.15}

Row = tuple[str, str]
networks = Networks()


def read(path: Path) -> Pixels:
    return decode(path.read_bytes()).pixels


def main_valve(pixels: Pixels, um_per_px: float | None = None) -> Description | None:
    return next(iter(describe_specimens(pixels, "diatom", um_per_px, None, networks)), None)


def share(hits: list[bool]) -> str:
    return f"{np.mean(hits):.1%} of {len(hits)}"


def against_references() -> Iterator[Row]:
    overlaps = []
    for row in read_rows("adiac/labels.csv"):
        path = data_folder() / "adiac" / row["path"]
        reference = np.loadtxt(path.with_suffix(".outline.csv"), delimiter=",", skiprows=1)
        valve = main_valve(read(path))
        overlaps.append(overlap(valve.outline, reference) if valve else 0)
    lowest = ", ".join(f"{value:.3f}" for value in sorted(overlaps)[:3])
    yield "adiac: IoU with the reference outlines", f"mean {np.mean(overlaps):.3f}; the lowest {lowest}"


def against_analysts() -> Iterator[Row]:
    rows = read_rows("fields/measurements.csv")
    valves = [main_valve(read(data_folder() / "fields" / row["path"]), FIELDS_UM_PER_PX) for row in rows]
    for name, tolerance in TOLERANCES.items():
        pairs = [
            (v and getattr(v.measurements, name), row[name]) for v, row in zip(valves, rows, strict=True)
        ]
        hits = [abs((ours or 0) / float(theirs) - 1) <= tolerance for ours, theirs in pairs if theirs]
        yield f"fields: {name} within {tolerance:.0%} of the analyst's", share(hits)


def drawn_striae() -> Iterator[Row]:
    random, errors = np.random.default_rng(0), []
    for seed, density in enumerate(np.linspace(8, 30, 48)):
        name = list(synthetic.FORMS)[seed % len(synthetic.FORMS)]
        form, angle = synthetic.FORMS[name], random.uniform(0, 180)
        drawn = synthetic.Valve(name, form.length_um, form.width_um, density, angle_deg=angle)
        valve = main_valve(synthetic.draw([drawn], um_per_px=0.06, seed=seed).pixels, 0.06)
        errors.append(abs(((valve and valve.measurements.striae_per_10um) or 0) - density))
    yield "drawn valves, 8 to 30 striae in 10 µm: within 1", share([error <= 1 for error in errors])


def turned(picture: Image.Image, degrees: float) -> Pixels:
    """The picture turned on a larger ground of its own median grey."""
    ground = int(np.median(np.asarray(picture)))
    rotated = picture.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=ground)
    return np.pad(np.asarray(rotated), 40, constant_values=ground)


def turning() -> Iterator[Row]:
    random, hits = np.random.default_rng(0), []
    for query in diatom_queries()["valves"][::3]:
        picture = Image.open(query.path).convert("L")
        before, after = main_valve(np.asarray(picture)), main_valve(turned(picture, random.uniform(0, 360)))
        if before:
            hits.append(
                bool(after and abs(after.measurements.length_px / before.measurements.length_px - 1) <= 0.02)
            )
    yield "valves turned, with a margin: length within 2%", share(hits)


def finding() -> Iterator[Row]:
    for name, queries in diatom_queries().items():
        counts, seconds = [], []
        for query in queries:
            pixels, start = read(query.path), time.process_time()
            grey = to_grey(pixels)
            counts.append(len(find_valves(Pyramid(grey), None, networks)))
            seconds.append(time.process_time() - start)
        yield f"{name} queries with a specimen found", share([count > 0 for count in counts])
        yield (
            f"{name}: finding and outlining, median",
            f"{1000 * np.median(seconds):.1f} ms, {np.mean(counts):.2f} valves",
        )


CHECKS: list[Callable[[], Iterator[Row]]] = [
    against_references,
    against_analysts,
    drawn_striae,
    turning,
    finding,
]

if __name__ == "__main__":
    for check in CHECKS:
        for label, figure in check():
            print(f"{label:58}{figure}", flush=True)

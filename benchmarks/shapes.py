"""Search by outline on MPEG-7 CE-Shape-1 part B, and the speed of the descriptors.

    FRUSTULE_TEST_DATA=/path/to/data python -m benchmarks.shapes [--every N]

Times are CPU time; set OMP_NUM_THREADS=1 to make that one core's.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
import pyefd

from app.formats.images import decode
from app.science.arrays import Integers, Outline
from app.science.distances import efd_distances, efd_signature, smallest
from app.science.elliptic import HARMONICS, efd, raw_efd
from app.science.features import compute_features
from app.science.frames import Pyramid
from app.science.outline import closed, resample
from app.science.shape import rank_shapes, shape_vector
from app.vision.classical import outline_objects
from app.vision.synthetic import draw_specimen

CLASS_SIZE = 20
LOOKED_AT = 2 * CLASS_SIZE


def milliseconds(work: Callable[[], object], repeats: int = 10) -> float:
    def once() -> float:
        start = time.process_time()
        for _ in range(repeats):
            work()
        return (time.process_time() - start) / repeats * 1000

    return median(once() for _ in range(5))


def report_descriptor_speed() -> None:
    drawing = draw_specimen("naviculoid")
    long, usual = (resample(drawing.outlines[0], points) for points in (1500, 256))
    ours = milliseconds(lambda: raw_efd(long))
    theirs = milliseconds(lambda: pyefd.elliptic_fourier_descriptors(closed(long), HARMONICS))
    print(f"50 harmonics of 1,500 points: {ours:.2f} ms; pyefd {theirs:.2f} ms; ratio {ours / theirs:.2f}")
    described = milliseconds(
        lambda: (compute_features(Pyramid(drawing.pixels), usual, 0.1), efd(usual), shape_vector(usual))
    )
    print(f"features, coefficients and shape vector of one valve: {described:.1f} ms")


def report_bulls_eye(outlines: list[Outline], classes: list[str], every: int) -> None:
    labels = np.array(classes)
    signatures = np.stack([efd_signature(efd(outline)) for outline in outlines])
    vectors = np.stack([shape_vector(outline) for outline in outlines])

    def by_efd(harmonics: int) -> Callable[[int], Integers]:
        return lambda row: smallest(efd_distances(signatures[row], signatures, harmonics), LOOKED_AT)

    def by_shape(rerank: bool) -> Callable[[int], Integers]:
        return lambda row: rank_shapes(vectors[row], vectors, LOOKED_AT, rerank=rerank).rows

    methods = {f"efd, {harmonics} harmonics": by_efd(harmonics) for harmonics in (2, 3, 5, 10, 20, HARMONICS)}
    methods |= {"shape, no re-ranking": by_shape(False), "shape": by_shape(True)}
    queries = range(0, len(labels), every)
    print(f"\n{len(queries)} queries of {len(labels)} shapes\n{'method':24}bull's-eye  ms a query")
    for name, rank in methods.items():
        start = time.process_time()
        hits = sum(int((labels[rank(row)] == labels[row]).sum()) for row in queries)
        spent = (time.process_time() - start) / len(queries) * 1000
        print(f"{name:24}{hits / len(queries) / CLASS_SIZE:10.1%}{spent:12.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="query with every Nth shape only")
    every = parser.parse_args().every
    report_descriptor_speed()
    if not (data := os.environ.get("FRUSTULE_TEST_DATA")):
        sys.exit("The bull's-eye score needs real data: set FRUSTULE_TEST_DATA to its folder.")
    paths = sorted(Path(data, "mpeg7").glob("*/*"))
    outlines = [outline_objects(decode(path.read_bytes()).pixels)[0] for path in paths]
    report_bulls_eye(outlines, [path.parent.name for path in paths], every)


if __name__ == "__main__":
    main()

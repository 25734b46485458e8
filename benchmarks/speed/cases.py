"""Timing a feature on a small and a large input. A case that fails spoils only its own cell."""

from collections.abc import Callable, Mapping
from io import BytesIO
from statistics import median
from typing import Any, TypeVar
from zipfile import is_zipfile

from PIL import Image

from benchmarks.speed.calls import Caller, Request, require
from benchmarks.speed.report import Feature, duration, failure

REPEATS, ENOUGH_SECONDS = 7, 0.7

Input = TypeVar("Input")
Check = Callable[[Any], object]


def measure(
    feature: str, inputs: Mapping[str, Input], attempt: Callable[[Input], float], repeats: int = REPEATS
) -> Feature:
    """`attempt` does the work once, checks it, and gives the seconds that it took.

    A cell is the median of as many attempts as fit in a moment, so slow work is done once.
    """
    cells = []
    for label, given in inputs.items():
        times: list[float] = []
        try:
            while len(times) < repeats and sum(times) < ENOUGH_SECONDS:
                times.append(attempt(given))
            cells += [label, str(duration(median(times)))]
        except Exception as error:
            cells += [label, failure(error)]
    return Feature(feature, *cells)


def measure_route(
    call: Caller,
    feature: str,
    inputs: Mapping[str, Input],
    make: Callable[[Input], Request],
    check: Check,
    repeats: int = REPEATS,
) -> Feature:
    """`check` sees the answer's JSON, or else its bytes."""

    def attempt(given: Input) -> float:
        reply = call(sent := make(given))
        require(check(reply.json() if reply.is_json else reply.body), f"another answer from {sent.target}")
        return reply.seconds

    return measure(feature, inputs, attempt, repeats)


def counted(unit: str, *counts: int) -> dict[str, int]:
    return {f"{count:,} {unit}": count for count in counts}


def has(field: str, count: int) -> Callable[[Any], bool]:
    return lambda answer: len(answer[field]) >= count


def lines(count: int) -> Callable[[bytes], bool]:
    return lambda text: text.count(b"\n") >= count


def is_zip(body: bytes) -> bool:
    return is_zipfile(BytesIO(body))


def is_picture(body: bytes) -> bool:
    return Image.open(BytesIO(body)).width > 1

"""Timing a feature on a small and a large input. A case that fails spoils only its own cell."""

from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from statistics import median
from typing import Any
from zipfile import is_zipfile

from PIL import Image

from benchmarks.speed.calls import Caller, Request, require
from benchmarks.speed.report import Feature, duration, failure

REPEATS, ENOUGH_SECONDS = 7, 0.7

Attempt = Callable[[], float]  # does the work once, checks it, and gives the seconds that it took
Case = tuple[str, Attempt]


def measure(feature: str, *cases: Case, repeats: int = REPEATS) -> Feature:
    """The median of as many attempts as fit in a moment. Slow work is done once."""
    cells = []
    for label, attempt in cases:
        times: list[float] = []
        try:
            while len(times) < repeats and sum(times) < ENOUGH_SECONDS:
                times.append(attempt())
            cells += [label, str(duration(median(times)))]
        except Exception as error:
            cells += [label, failure(error)]
    return Feature(feature, *cells)


@dataclass(frozen=True)
class Asking:
    """Makes attempts of requests. A request that must differ each time is given as a function."""

    call: Caller

    def __call__(
        self, sent: Request | Callable[[], Request], check: Callable[[Any], object] = bool
    ) -> Attempt:
        """`check` sees the answer's JSON, or else its bytes."""

        def attempt() -> float:
            reply = self.call(made := sent() if callable(sent) else sent)
            require(
                check(reply.json() if reply.is_json else reply.body), f"another answer from {made.target}"
            )
            return reply.seconds

        return attempt


def has(field: str, count: int) -> Callable[[Any], bool]:
    return lambda answer: len(answer[field]) >= count


def lines(count: int) -> Callable[[bytes], bool]:
    return lambda text: text.count(b"\n") >= count


def is_zip(body: bytes) -> bool:
    return is_zipfile(BytesIO(body))


def is_picture(body: bytes) -> bool:
    return Image.open(BytesIO(body)).width > 1

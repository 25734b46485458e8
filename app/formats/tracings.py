"""What the readers of outline files return."""

from collections.abc import Callable
from dataclasses import dataclass

from app.science.arrays import Floats


@dataclass(frozen=True)
class Tracing:
    """One record. `points` parses it, and raises InvalidOutline for this record alone."""

    name: str
    points: Callable[[], Floats]
    line: int | None = None

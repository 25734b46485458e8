"""The rows that the parts yield, and their Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, fields


@dataclass(frozen=True)
class Amount:
    value: float
    unit: str
    of: str = ""

    def __str__(self) -> str:
        digits = 0 if self.value >= 100 else 1 if self.value >= 10 else 2
        return f"{self.value:,.{digits}f} {self.unit}" + (f" ({self.of})" if self.of else "")

    @property
    def is_rate(self) -> bool:
        return self.unit.endswith("/s")


def duration(seconds: float) -> Amount:
    return Amount(seconds, "s") if seconds >= 1 else milliseconds(seconds)


def milliseconds(seconds: float, of: str = "") -> Amount:
    return Amount(1000 * float(seconds), "ms", of)


@dataclass(frozen=True)
class Target:
    """A row without a target is there for comparison."""

    work: str
    ours: Amount | str
    beside: Amount | str = ""
    ratio: str = ""
    target: str = ""
    met: str = ""


@dataclass(frozen=True)
class Feature:
    feature: str
    small_input: str
    small_time: str
    large_input: str = ""
    large_time: str = ""


Row = Target | Feature
FAILED = "**failed**"


def faster(work: str, ours: Amount, other: Amount, factor: float | None = None) -> Target:
    ratio = ours.value / other.value if ours.is_rate else other.value / ours.value
    judged = (f"≥ {factor:g}× as fast", _verdict(ratio >= factor)) if factor else ()
    return Target(work, ours, other, f"{ratio:.2f}×", *judged)


def within(work: str, ours: Amount, other: Amount, factor: float) -> Target:
    ratio = ours.value / other.value
    return Target(work, ours, other, f"{ratio:.2f}×", f"≤ {factor:g}× as long", _verdict(ratio <= factor))


def at_most(work: str, ours: Amount, limit: float) -> Target:
    return Target(work, ours, target=f"≤ {limit:,g} {ours.unit}", met=_verdict(ours.value <= limit))


def _verdict(met: bool) -> str:
    return "yes" if met else "**no**"


def failure(error: BaseException) -> str:
    return f"{FAILED}: {str(error)[:300] or type(error).__name__}"


def has_failed(row: Row) -> bool:
    return FAILED in str(astuple(row))


def line(row: Row) -> str:
    return _line(getattr(row, column.name) for column in fields(row))


def tables(rows: Sequence[Row]) -> str:
    """The targets, then the features."""
    found = []
    for kind in (Target, Feature):
        if lines := [line(row) for row in rows if isinstance(row, kind)]:
            header = [column.name.replace("_", " ") for column in fields(kind)]
            found.append("\n".join([_line(header), _line(["---"] * len(header)), *lines]))
    return "\n\n".join(found)


def _line(cells: Iterable[object]) -> str:
    return "| " + " | ".join(" ".join(str(cell).replace("|", "\\|").split()) for cell in cells) + " |"

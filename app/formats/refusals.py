"""How readers of many records report the bad ones without losing the good."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

Record = TypeVar("Record")


@dataclass(frozen=True)
class Refusal:
    """`name` is the file, taxon or outline concerned; `row` is as a spreadsheet or editor numbers it."""

    name: str
    cause: str
    row: int | None = None


@dataclass(frozen=True)
class Parsed(Generic[Record]):
    """Every record of a file is in exactly one of the two lists."""

    records: list[Record] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)

"""Searching by an outline that comes without a picture: points, a chain code, or a file of outlines."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from app.errors import TooLarge
from app.formats.outlines import read_outlines
from app.formats.refusals import Refusal
from app.science.arrays import Outline
from app.science.outline import clockwise
from app.services.analysis import as_columns
from app.services.filters import Scope, find_scope
from app.services.scale import Scale
from app.services.search import Result, SearchOptions, identify
from app.services.store import Store
from app.services.views import described_fields
from app.vision.specimens import describe_outline

MAX_MATCHES = 100_000  # in one answer


class OutlineOptions(SearchOptions):
    method: Literal["shape", "efd"] = Field(default="shape", description="`efd` is Ballarò's.")


@dataclass(frozen=True)
class NamedResult(Result):
    """`name` is the outline's, in its file."""

    name: str = ""


@dataclass(frozen=True)
class OutlinesAnswer:
    """Every outline of the file is in one of the two lists."""

    outlines: list[NamedResult]
    refusals: list[Refusal]


def search_outline(
    store: Store, outline: Outline, collection: str, scale: Scale | None, options: OutlineOptions
) -> Result:
    return _identify(outline, scale, find_scope(store, collection, options), options)


def search_outline_file(
    store: Store, data: bytes, collection: str, scale: Scale | None, options: OutlineOptions
) -> OutlinesAnswer:
    scope, parsed = find_scope(store, collection, options), read_outlines(data)
    if len(parsed.records) * options.k > MAX_MATCHES:
        raise TooLarge(f"With this many outlines, k can be {MAX_MATCHES // len(parsed.records)} at most.")
    found = [
        NamedResult(**vars(_identify(each.outline, scale, scope, options)), name=each.name)
        for each in parsed.records
    ]
    return OutlinesAnswer(found, parsed.refusals)


def _identify(outline: Outline, scale: Scale | None, scope: Scope, options: OutlineOptions) -> Result:
    query = as_columns(describe_outline(clockwise(outline), scale.um_per_px if scale else None))
    return Result(**described_fields(query), **vars(identify(query, scope, options)))

"""The one path from bytes to described specimens, for upload, search, import and recompute alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from app.formats.images import Picture, decode
from app.science.arrays import Pixels
from app.science.distances import efd_signature
from app.science.fusion import size_vector
from app.science.outline import validate_outline
from app.services.scale import Scale
from app.vision.hints import Box, Hint, Point, Polygon
from app.vision.networks import Networks
from app.vision.specimens import (
    PIPELINE_VERSION,
    Description,
    Subject,
    describe_specimens,
    has_clear_subject,
)

if TYPE_CHECKING:  # helper processes start sooner without it
    from sqlalchemy import Row

HintJson = dict[str, Any]
"""A person's override as it is sent and stored: one of the keys `point`, `box` and `polygon`."""

Columns = Mapping[str, Any]
"""A described specimen, under the names of its columns in the database."""


@dataclass(frozen=True)
class Found:
    specimens: list[Columns]
    main_is_clear: bool


@dataclass(frozen=True)
class PictureFacts:
    """`plane` is the one of the file's `planes` that was used, counted from 1."""

    width: int
    height: int
    um_per_px: float | None
    scale_source: str | None
    plane: int
    planes: int


@dataclass(frozen=True)
class Analysis(Found):
    """All that is kept of an image besides its bytes. It holds no pixels, so it is cheap to pass on."""

    subject: Subject
    media_type: str
    picture: PictureFacts


def analyse(
    data: bytes, subject: Subject, scale: Scale | None, hint: HintJson | None, networks: Networks
) -> Analysis:
    picture = decode_for(subject, data)
    um_per_px = scale.um_per_px if scale else picture.um_per_px
    found = describe(picture.pixels, subject, um_per_px, hint, networks)
    facts = PictureFacts(
        width=picture.pixels.shape[1],
        height=picture.pixels.shape[0],
        um_per_px=um_per_px,
        scale_source=scale.source if scale else picture.scale_source,
        plane=picture.plane,
        planes=picture.planes,
    )
    return Analysis(found.specimens, found.main_is_clear, subject, picture.media_type, facts)


def decode_for(subject: Subject, data: bytes) -> Picture:
    return decode(data, needs_colour=subject != "diatom")


def describe(
    pixels: Pixels, subject: Subject, um_per_px: float | None, hint: HintJson | None, networks: Networks
) -> Found:
    descriptions = describe_specimens(pixels, subject, um_per_px, _parse(hint) if hint else None, networks)
    is_clear = bool(descriptions) if hint else has_clear_subject(descriptions)
    return Found([as_columns(description) | {"hint": hint} for description in descriptions], is_clear)


def describe_again(
    pixels: Pixels, specimen: "Row[Any]", subject: Subject, um_per_px: float | None, networks: Networks
) -> Columns:
    """New descriptors and measurements for a stored outline. What is known of the outline itself stays."""
    (description,) = describe_specimens(
        pixels, subject, um_per_px, Polygon(specimen.outline.copy()), networks
    )
    return as_columns(description) | {"quality": specimen.quality, "flags": specimen.flags}


def _parse(hint: HintJson) -> Hint:
    if "point" in hint:
        return Point(*hint["point"])
    return Box(*hint["box"]) if "box" in hint else Polygon(validate_outline(hint["polygon"]))


def as_columns(description: Description) -> dict[str, Any]:
    measurements = description.measurements
    return {
        "pipeline_version": PIPELINE_VERSION,
        "outline": description.outline,
        "quality": description.quality,
        "flags": list(description.flags),
        "efd": description.efd,
        "features": description.features,
        "measurements": vars(measurements),
        "length_um": measurements.length_um,
        "width_um": measurements.width_um,
        "striae_per_10um": measurements.striae_per_10um,
        "size": size_vector(measurements),
        "signature": efd_signature(description.efd),
        "shape": description.shape,
        "embedding": description.embedding,
    }

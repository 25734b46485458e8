"""From pixels to described specimens: the one path that upload, search, import and recompute share."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.science.arrays import Floats, Outline, Pixels
from app.science.elliptic import efd
from app.science.features import compute_features
from app.science.frames import Frame, Pyramid, to_grey
from app.science.fusion import fused_vector
from app.science.measurements import Measurements, measure
from app.science.outline import touches_edge
from app.science.shape import shape_vector
from app.science.striae import stria_period
from app.vision.embedder import embed_valve
from app.vision.encoder import embed_object
from app.vision.hints import Box, Hint, Point, Polygon, check_hint
from app.vision.networks import Networks
from app.vision.objects import dark_tone, find_objects, find_silhouette, is_pattern
from app.vision.sighting import Flag, Sighting
from app.vision.valves import find_valves

PIPELINE_VERSION = 2
"""Grows with every change to weights or descriptors. Stored specimens of an older one are recomputed."""

Subject = Literal["diatom", "general"]

# The first specimen takes an upload's name only if it is this many times as prominent as the second.
CLEAR_LEAD = 1.5


@dataclass(frozen=True)
class Description:
    outline: Outline
    quality: float | None
    flags: tuple[Flag, ...]
    prominence: float
    efd: Floats
    shape: Floats
    features: dict[str, float | None]
    measurements: Measurements
    embedding: Floats
    """Of one length for each subject. `app.science.fusion` compares them."""


def describe_specimens(
    pixels: Pixels, subject: Subject, um_per_px: float | None, hint: Hint | None, networks: Networks
) -> list[Description]:
    """Every specimen, the main subject first. With a hint, the one meant, or none if nothing is there."""
    picture = Pyramid(pixels)
    grey = picture if pixels.ndim == 2 else Pyramid(to_grey(pixels))
    if hint is not None:
        check_hint(hint, picture.width, picture.height)
    if isinstance(hint, Polygon):
        cut = touches_edge(hint.outline, picture.width, picture.height)
        sightings = [Sighting(hint.outline, flags=("cut",) if cut else ())]
    elif subject == "diatom":
        sightings = _find_diatoms(grey, hint, networks)
    else:
        sightings = find_objects(pixels, hint)
    # The network runs for all of them first: taking turns with the rest, each would empty the other's cache.
    appearances = [
        embed_valve(grey, each.outline, each.frame, networks)
        if subject == "diatom"
        else embed_object(picture, each.frame, networks)
        for each in sightings
    ]
    return [_describe(grey, *each, subject, um_per_px) for each in zip(sightings, appearances, strict=True)]


def _find_diatoms(grey: Pyramid, hint: Point | Box | None, networks: Networks) -> list[Sighting]:
    dark = None if hint else dark_tone(grey.pixels)
    if dark is not None and is_pattern(dark):
        return []
    valves = find_valves(grey, hint, networks)
    if dark is not None and len(valves) < 2:  # A threshold traces a silhouette exactly, however odd.
        return find_silhouette(grey.pixels, dark) or valves
    return valves


def has_clear_subject(descriptions: list[Description]) -> bool:
    """False where nothing was found, or another specimen is about as likely to be meant."""
    first, second, *_ = [description.prominence for description in descriptions] + [0.0, 0.0]
    return first > CLEAR_LEAD * second


def describe_outline(outline: Outline, um_per_px: float | None) -> Description:
    """Without a picture: what needs pixels is null, and the embedding holds the form alone."""
    return _describe(None, Sighting(outline), np.empty(0), "diatom", um_per_px)


def _describe(
    grey: Pyramid | None, sighting: Sighting, appearance: Floats, subject: Subject, um_per_px: float | None
) -> Description:
    outline, frame = sighting.outline, sighting.frame
    period = stria_period(grey, outline, frame, um_per_px) if grey and subject == "diatom" else None
    features = compute_features(grey, outline, um_per_px, period)
    return Description(
        outline,
        sighting.quality,
        sighting.flags,
        sighting.prominence,
        efd(outline),
        shape_vector(outline),
        features,
        measure(outline, frame, features["slenderness"] or 1, um_per_px, features["striae_per_10um"]),
        fused_vector(appearance, features),
    )


def straightened(pixels: Pixels, outline: Outline, longest_side: int = 1024) -> tuple[Pixels, float]:
    """The specimen lying level with a small margin, and the original's pixels for each of its own."""
    frame = Frame.around(outline)
    margin = 0.04 * frame.length + 0.1 * frame.breadth
    view = frame.grown(1 + margin / frame.length, 1 + margin / frame.breadth)
    step = max(1.0, view.length / longest_side)
    size = (max(1, round(view.length / step)), max(1, round(view.breadth / step)))
    return Pyramid(pixels).patch(view, size), step

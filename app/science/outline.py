"""Closed polygons: checking, measuring, resampling and slicing them."""

import numpy as np
from numpy.typing import ArrayLike

from app.errors import InvalidOutline
from app.science.arrays import Floats, Integers, Outline

MAX_OUTLINE_POINTS = 100_000
MAX_COORDINATE = 1e9
MIN_EXTENT = 1e-9

# Steps shorter than this share of the outline's extent are a point given twice, up to rounding.
REPEAT_TOLERANCE = 1e-12
# An area below this share of the squared extent is a line.
MIN_RELATIVE_AREA = 1e-6
# A pen that overshoots where it closes the shape leaves a tiny loop, which does no harm.
MAX_LOOP_SHARE = 0.005
# Bounds the work of the crossing test on shuffled points, whose edges each span the whole shape.
MAX_CROSSINGS = 1_000_000


def validate_outline(points: ArrayLike) -> Outline:
    """The points as an outline with the same start and direction, repeats dropped.

    An outline may touch itself, as one traced along a thin spine does, but not cross itself.
    """
    try:
        outline: Outline = np.asarray(points, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidOutline("An outline is a list of [x, y] pairs of numbers.") from error
    if outline.size and (outline.ndim != 2 or outline.shape[1] != 2):
        raise InvalidOutline("An outline is a list of [x, y] pairs of numbers.")
    outline = outline.reshape(-1, 2)
    if len(outline) > MAX_OUTLINE_POINTS + 1:
        raise InvalidOutline(f"The outline has {len(outline):,} points; the limit is {MAX_OUTLINE_POINTS:,}.")
    if not np.isfinite(outline).all():
        raise InvalidOutline("The outline has a coordinate that is not a finite number (NaN or infinity).")
    if (np.abs(outline) > MAX_COORDINATE).any():
        raise InvalidOutline(f"The outline has a coordinate beyond ±{MAX_COORDINATE:,.0f}.")
    if len(outline) >= 3:
        outline = without_repeats(outline)
    if len(outline) < 3:
        raise InvalidOutline("The outline has too few points: it needs at least three distinct ones.")
    if extent(outline) < MIN_EXTENT:
        raise InvalidOutline(f"The outline is less than {MIN_EXTENT:g} across.")
    _check_one_region(outline)
    return outline


def _check_one_region(outline: Outline) -> None:
    """Slices the outline and requires that it winds round every enclosed stretch once, in one sense."""
    size = extent(outline)
    unit = (outline - outline.min(axis=0)) / size
    height = unit[:, 1].max()
    if height < MIN_RELATIVE_AREA:
        raise InvalidOutline("The outline encloses no area: its points lie on one line.")
    travel = np.abs(steps(unit)[:, 1]).sum() / height
    slices = int(np.clip(MAX_CROSSINGS / travel, 8, 512))
    level, x, sense = level_crossings(closed(unit[:, 1]) / height * slices - 0.5, closed(unit[:, 0]))
    order = np.lexsort((x, level))
    winding = np.cumsum(sense[order])[:-1]
    stretch = np.diff(x[order]) * height / slices
    enclosed = stretch[winding != 0].sum()
    if enclosed < MIN_RELATIVE_AREA:
        raise InvalidOutline("The outline encloses no area: its points lie on one line.")
    if max(stretch[winding == 1].sum(), stretch[winding == -1].sum()) >= (1 - MAX_LOOP_SHARE) * enclosed:
        return
    if len(outline) > 8 and perimeter(unit) / len(outline) > 0.25:
        raise InvalidOutline("The outline's points are out of order, so it crosses itself again and again.")
    raise InvalidOutline("The outline crosses itself; it must go once round a single region.")


def closed(values: Floats) -> Floats:
    """The values with the first repeated at the end."""
    return np.concatenate([values, values[:1]])


def steps(outline: Outline) -> Floats:
    """The vector from each point to the next, the closing edge last."""
    return np.concatenate([outline[1:], outline[:1]]) - outline


def step_lengths(outline: Outline) -> Floats:
    return np.asarray(np.hypot(*steps(outline).T))


def bounds(outline: Outline) -> tuple[Floats, Floats]:
    """The lowest x and y, and the highest."""
    rows = np.ascontiguousarray(outline.T)  # NumPy reduces along rows several times as fast
    return rows.min(axis=1), rows.max(axis=1)


def extent(outline: Outline) -> float:
    """The longer side of the bounding box."""
    low, high = bounds(outline)
    return float(max(high - low))


def without_repeats(outline: Outline) -> Outline:
    return outline[step_lengths(outline) > REPEAT_TOLERANCE * extent(outline)]


def perimeter(outline: Outline) -> float:
    return float(step_lengths(outline).sum())


def signed_area(outline: Outline) -> float:
    """Fischer's equation 2 with the closing edge; positive when the outline runs clockwise on screen."""
    x, y = closed(outline - outline[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def clockwise(outline: Outline) -> Outline:
    """The outline running clockwise on screen, from the same first point."""
    return outline if signed_area(outline) >= 0 else np.concatenate([outline[:1], outline[:0:-1]])


def resample(outline: Outline, count: int, start: int = 0) -> Outline:
    """`count` points evenly spaced along the outline, the first on its vertex `start`."""
    points = np.ascontiguousarray(outline, np.float64).view(np.complex128)[:, 0]
    ring = np.concatenate([points[start:], points[: start + 1]])
    along = np.zeros(len(ring))
    np.abs(ring[1:] - ring[:-1]).cumsum(out=along[1:])
    wanted = np.arange(count) * (along[-1] / count)
    return np.asarray(np.interp(wanted, along, ring)).view(np.float64).reshape(-1, 2)


def turning(angles: Floats) -> Floats:
    """The change from each angle to the next round a closed path, between −π and π."""
    changes = steps(angles)
    return np.asarray(changes - 2 * np.pi * np.rint(changes / (2 * np.pi)))


def touches_edge(outline: Outline, width: int, height: int) -> bool:
    """Whether the outline reaches the image's outermost pixels, so that the object may be cut."""
    return bool((outline <= 0.25).any() or (outline >= np.array([width, height]) - 1.25).any())


def level_crossings(levels: Floats, values: Floats) -> tuple[Integers, Floats, Integers]:
    """Where a polyline's `levels` pass each whole number.

    Returns, for every crossing, the whole number, `values` interpolated there, and +1 or −1 for up or down.
    """
    ceilings = np.ceil(levels).astype(np.intp)
    rises = ceilings[1:] - ceilings[:-1]
    counts = np.abs(rises)
    edge = np.arange(len(rises)).repeat(counts)
    first = np.minimum(ceilings[:-1], ceilings[1:]) - (counts.cumsum() - counts)
    level = first[edge] + np.arange(len(edge))
    share = (level - levels[edge]) / (levels[edge + 1] - levels[edge])
    return level, values[edge] + share * (values[edge + 1] - values[edge]), np.sign(rises)[edge]

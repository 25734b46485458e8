"""The classical outliner: thresholds and Canny edges propose regions, and the best proposal is traced.

It serves `general` collections: silhouettes of either polarity, line sketches, and objects on an even ground.
"""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from app.science.arrays import Outline, Pixels
from app.science.outline import clockwise, perimeter, resample

Image = NDArray[Any]
"""What OpenCV takes and gives. A mask is one of 0 and 255."""

MAX_WORKING_SIDE = 768
MIN_WORKING_SIDE = 192
MAX_OBJECTS = 20
MAX_POINTS = 1024

# In grey levels: less than this from the ground is nothing, however clean the image.
MIN_CONTRAST = 8
# A ground that varies by no more grey levels than this is clean, as paper or a segmented image is.
MAX_CLEAN_GROUND = 2
# On any other ground, details under this share of the picture are taken for noise.
GRAIN = 0.02
# Beside the main object, anything under this share of its area is a speck.
MIN_RELATIVE_AREA = 0.1
# Round a blank picture, a margin under this share of each side is a frame; a wider one surrounds a rectangle.
MAX_BLANK_FRAME = 0.08
# Ink whose strokes are thinner than this share of the drawing is a sketch, whose gaps may be bridged.
MAX_STROKE = 0.035
SKETCH_GAPS = (0.02, 0.05, 0.1, 0.2)


def outline_objects(pixels: Pixels) -> list[Outline]:
    """The outline of each object, the main one first; none in an empty picture."""
    height, width = pixels.shape[:2]
    if min(height, width) < 3:
        return []
    if (inner := _inside_frame(pixels)) is not None:
        left, top, inner_width, inner_height = inner
        found = outline_objects(pixels[top : top + inner_height, left : left + inner_width])
        if found or min(inner_width / width, inner_height / height) > 1 - 2 * MAX_BLANK_FRAME:
            return [outline + np.array([left, top]) for outline in found]

    working = _resized(pixels)
    zoom = np.array([working.shape[1] / width, working.shape[0] / height])
    contours = _best_objects(working, max(1.0, zoom.min()), _has_two_tones(pixels))
    return [(_trace(contour) + 0.5) / zoom - 0.5 for contour in contours]


def edge_image(pixels: Pixels) -> Pixels:
    """Canny's edges, white on black, at the picture's own size."""
    smooth = cv2.GaussianBlur(_grey(pixels), (0, 0), 1.4)
    dx, dy = cv2.spatialGradient(smooth)
    strong = max(_otsu(cv2.convertScaleAbs(cv2.add(np.abs(dx), np.abs(dy)), alpha=0.5)) * 2, MIN_CONTRAST)
    return np.asarray(cv2.Canny(dx, dy, strong / 2, strong), dtype=np.uint8)


def canny_outline(pixels: Pixels) -> Outline | None:
    """The paper's plain method, kept as a baseline: the largest closed contour of Canny's edges."""
    contours = _contours(_closed(edge_image(pixels), 2))
    largest = max(contours, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) < 4:
        return None
    return clockwise(largest[:, 0].astype(np.float64))


def _grey(pixels: Image) -> Image:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels


def _otsu(image: Image) -> float:
    return cv2.threshold(image, 0, 255, cv2.THRESH_OTSU)[0]


def _resized(pixels: Pixels) -> Image:
    side = max(pixels.shape[:2])
    zoom = np.clip(side, MIN_WORKING_SIDE, MAX_WORKING_SIDE) / side
    size = [max(3, round(length * zoom)) for length in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)


def _rim(image: Image) -> Image:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _inside_frame(pixels: Pixels) -> tuple[int, int, int, int] | None:
    """The box within an even margin, if what it holds differs from that margin all the way round."""
    rim = _grey(_rim(pixels)[None])
    if np.ptp(rim) > MIN_CONTRAST:
        return None
    differs = cv2.absdiff(_grey(pixels), np.full(pixels.shape[:2], np.median(rim), np.uint8)) > MIN_CONTRAST
    left, top, width, height = cv2.boundingRect(differs.view(np.uint8))
    if width * height < differs.size / 4 or (height, width) == differs.shape:
        return None
    if not _rim(differs[top : top + height, left : left + width]).all():
        return None
    return left, top, width, height


def _ground(image: Image) -> Image:
    """An even image of what most of the rim shows, above all its corners."""
    rim = _rim(image)
    corners = image[[0, 0, -1, -1], [0, -1, 0, -1]]
    samples = np.concatenate([rim, np.repeat(corners, len(rim) // 4, axis=0)])
    row = np.full_like(image[:1], np.quantile(samples, 0.5, axis=0, method="lower"))
    return np.repeat(row, len(image), axis=0)


def _strongest_channel(image: Image) -> Image:
    return np.maximum.reduce(cv2.split(image)) if image.ndim == 3 else image


def _has_two_tones(pixels: Pixels) -> bool:
    counts = cv2.calcHist([_grey(pixels)], [0], None, [256], [0, 256]).ravel()
    return bool(np.count_nonzero(counts) == 2)


def _contours(mask: Image) -> list[Image]:
    return list(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0])


def _filled(contours: list[Image], shape: tuple[int, ...]) -> Image:
    return cv2.drawContours(np.zeros(shape[:2], np.uint8), contours, -1, 255, cv2.FILLED)


def _closed(mask: Image, radius: float) -> Image:
    """The mask with gaps up to twice the radius bridged, and whatever that encloses filled."""
    pad = int(radius) + 2
    outside = cv2.copyMakeBorder(~mask, pad, pad, pad, pad, cv2.BORDER_CONSTANT, value=255)
    grown = (cv2.distanceTransform(outside, cv2.DIST_L2, 5) <= radius).view(np.uint8)
    solid = cv2.distanceTransform(_filled(_contours(grown), grown.shape), cv2.DIST_L2, 5) > radius
    return solid[pad:-pad, pad:-pad].view(np.uint8) * np.uint8(255) | mask


def _bridged(ink: Image) -> Image:
    """A sketch with the gaps in its line closed; any other mask as it is."""
    area = cv2.countNonZero(ink)
    size = max(cv2.boundingRect(ink)[2:])
    contours = _contours(ink)
    stroke = 2 * area / max(1, sum(len(contour) for contour in contours))
    if not area or stroke > MAX_STROKE * size or cv2.countNonZero(_filled(contours, ink.shape)) > 3 * area:
        return ink
    attempts = (_closed(ink, gap * size / 2) for gap in SKETCH_GAPS)
    return next((solid for solid in attempts if cv2.countNonZero(solid) > 3 * area), ink)


def _above(contrast: Image, level: float) -> Image:
    return cv2.threshold(contrast, level, 255, cv2.THRESH_BINARY)[1]


def _opened(mask: Image, radius: float) -> Image:
    """The mask without the parts that are thinner than twice the radius."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(radius) + 1,) * 2)
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, disc, borderType=cv2.BORDER_CONSTANT, borderValue=0)


def _is_clean(contrast: Image) -> bool:
    return bool((_rim(contrast) <= MAX_CLEAN_GROUND).mean() >= 0.6)


def _proposals(image: Image, ground: Image, contrast: Image, pixel: float) -> Iterator[Image]:
    level = _otsu(contrast)
    yield _bridged(_above(contrast, max(level, MIN_CONTRAST)))
    if _is_clean(contrast):
        # On a clean ground all that shows belongs to an object, down to its faintest spine.
        for share in (0.5, 0.2):
            mask = _above(contrast, max(level * share, MIN_CONTRAST))
            yield _bridged(mask)
            yield _closed(mask, 2 * pixel)
        yield _closed(edge_image(image), 3 * pixel)
        return
    # On a mottled one, whiskers are noise, and a bright halo is left out by looking at one side of the ground.
    grain = max(image.shape[:2]) * GRAIN
    masks = [edge_image(image)]
    for side in (cv2.subtract(ground, image), cv2.subtract(image, ground)):
        one_sided = cv2.GaussianBlur(_strongest_channel(side), (0, 0), pixel)
        masks += [_above(one_sided, max(_otsu(one_sided) * share, MIN_CONTRAST)) for share in (1, 0.5)]
    for mask in masks:
        yield _opened(_closed(mask, 2 * grain), grain)


def _objects(mask: Image, pixel: float) -> list[Image]:
    """The contours of the mask's regions, the largest first, without specks and bare lines."""
    sized = [(cv2.contourArea(contour), contour) for contour in _contours(mask) if len(contour) > 8 * pixel]
    sized = [(area, contour) for area, contour in sized if area > min(len(contour) / 2, 200 * pixel) * pixel]
    sized.sort(key=lambda entry: -entry[0])
    return [contour for area, contour in sized[:MAX_OBJECTS] if area >= MIN_RELATIVE_AREA * sized[0][0]]


def _best_objects(image: Image, pixel: float, two_tones: bool) -> list[Image]:
    """The contours of the best proposal. `pixel` is the width of an original pixel in this image."""
    ground = _ground(image)
    contrast = _strongest_channel(cv2.absdiff(image, ground))
    if contrast.max() <= MIN_CONTRAST:
        return []
    if two_tones:
        return _objects(_bridged(_above(contrast, contrast.max() / 2)), pixel)
    dx, dy = cv2.spatialGradient(cv2.GaussianBlur(_grey(image), (0, 0), pixel))
    colour_dx, colour_dy = cv2.spatialGradient(cv2.GaussianBlur(contrast, (0, 0), pixel))
    slope = np.maximum(_magnitude(dx, dy), _magnitude(colour_dx, colour_dy))
    proposals = filter(None, (_objects(mask, pixel) for mask in _proposals(image, ground, contrast, pixel)))
    return max(proposals, key=lambda contours: _merit(contours[0], slope), default=[])


def _magnitude(dx: Image, dy: Image) -> Image:
    return cv2.magnitude(dx.astype(np.float32), dy.astype(np.float32))


def _merit(contour: Image, slope: Image) -> float:
    """A good main object holds most of the picture's edges, is bounded by strong ones and keeps off the rim."""
    x, y = contour[:, 0].T
    off_rim = (x > 0) & (y > 0) & (x < slope.shape[1] - 1) & (y < slope.shape[0] - 1)
    region = cv2.dilate(_filled([contour], slope.shape), np.ones((5, 5), np.uint8))
    held = cv2.mean(slope, region)[0] * cv2.countNonZero(region)
    return float(held * np.sqrt((slope[y, x] * off_rim).mean()) * off_rim.mean())


def _trace(contour: Image) -> Outline:
    """A smooth outline along the outer edge of the contour's pixels, not through their centres."""
    left, top, width, height = cv2.boundingRect(contour)
    corner = np.array([left - 1, top - 1], dtype=np.int32)
    fine = cv2.resize(_filled([contour - corner], (height + 2, width + 2)), None, fx=3, fy=3)
    # Below half, to make up for the tracing, which follows the centres of the finer pixels.
    points = max(_contours((fine > 90).view(np.uint8)), key=len)[:, 0].astype(np.float64)
    smooth = cv2.GaussianBlur(np.pad(points, ((9, 9), (0, 0)), mode="wrap"), (1, 19), 0, sigmaY=3)[9:-9]
    outline = clockwise((smooth - 1) / 3 + corner)
    return resample(outline, int(np.clip(perimeter(outline), 64, MAX_POINTS)))

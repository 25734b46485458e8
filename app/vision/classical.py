"""The classical outliner: thresholds and Canny edges propose regions, and the best proposal is traced.

It serves `general` collections: silhouettes of either polarity, line sketches, and objects on an even ground.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from app.science.arrays import Outline, Pixels
from app.science.frames import to_grey
from app.science.outline import clockwise
from app.vision.regions import Image, bridged, closing, filled, opening, outer_contours, trace

MAX_WORKING_SIDE = 768
MIN_WORKING_SIDE = 192
MIN_WORKING_BREADTH = 48
MAX_OBJECTS = 20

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
# A region with more of its boundary on the picture's rim is the picture itself.
MAX_ON_RIM = 0.9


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
    pixel = max(1.0, zoom.min())
    mask = _best_mask(working, pixel, _has_two_tones(pixels))
    return [(trace(contour, mask) + 0.5) / zoom - 0.5 for contour in _objects(mask, pixel)]


def edge_image(pixels: Pixels) -> Pixels:
    """Canny's edges, white on black, at the picture's own size."""
    smooth = cv2.GaussianBlur(to_grey(pixels), (0, 0), 1.4)
    dx, dy = cv2.spatialGradient(smooth)
    strong = max(_otsu(cv2.convertScaleAbs(cv2.add(np.abs(dx), np.abs(dy)), alpha=0.5)) * 2, MIN_CONTRAST)
    return np.asarray(cv2.Canny(dx, dy, strong / 2, strong), dtype=np.uint8)


def canny_outline(pixels: Pixels) -> Outline | None:
    """The paper's plain method, kept as a baseline: the largest closed contour of Canny's edges."""
    contours = outer_contours(closing(edge_image(pixels), 2))
    largest = max(contours, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) < 4:
        return None
    return clockwise(largest[:, 0].astype(np.float64))


def _otsu(image: Image) -> float:
    return cv2.threshold(image, 0, 255, cv2.THRESH_OTSU)[0]


def _resized(pixels: Pixels) -> Image:
    side = max(pixels.shape[:2])
    zoom = np.clip(side, MIN_WORKING_SIDE, MAX_WORKING_SIDE) / side
    size = [max(round(length * zoom), min(length, MIN_WORKING_BREADTH)) for length in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)


def _rim(image: Image) -> Image:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _inside_frame(pixels: Pixels) -> tuple[int, int, int, int] | None:
    """The box within an even margin, if what it holds differs from that margin all the way round."""
    rim = to_grey(_rim(pixels)[None])
    if np.ptp(rim) > MIN_CONTRAST:
        return None
    differs = cv2.absdiff(to_grey(pixels), np.full(pixels.shape[:2], np.median(rim), np.uint8)) > MIN_CONTRAST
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
    counts = cv2.calcHist([to_grey(pixels)], [0], None, [256], [0, 256]).ravel()
    return bool(np.count_nonzero(counts) == 2)


def _above(contrast: Image, level: float) -> Image:
    return cv2.threshold(contrast, level, 255, cv2.THRESH_BINARY)[1]


def _is_clean(contrast: Image) -> bool:
    return bool((_rim(contrast) <= MAX_CLEAN_GROUND).mean() >= 0.6)


def _coarse_range(image: Image) -> int:
    cells = cv2.resize(image, (32, 32), interpolation=cv2.INTER_AREA)
    return int(np.ptp(cells, axis=(0, 1)).max())


def _faint_masks(image: Image, contrast: Image, pixel: float) -> Iterator[Image]:
    """On a clean ground all that shows belongs to an object, down to its faintest spine."""
    for share in (0.5, 0.2):
        mask = _above(contrast, max(_otsu(contrast) * share, MIN_CONTRAST))
        yield bridged(mask)
        yield closing(mask, 2 * pixel)
    yield closing(edge_image(image), 3 * pixel)


def _tidy_masks(image: Image, ground: Image, pixel: float) -> Iterator[Image]:
    """On a mottled ground whiskers are noise. Taking darker and lighter apart leaves a halo out."""
    grain = max(image.shape[:2]) * GRAIN
    masks = [edge_image(image)]
    for side in (cv2.subtract(ground, image), cv2.subtract(image, ground)):
        one_sided = cv2.GaussianBlur(_strongest_channel(side), (0, 0), pixel)
        masks += [_above(one_sided, max(_otsu(one_sided) * share, MIN_CONTRAST)) for share in (1, 0.5)]
    for mask in masks:
        yield opening(closing(mask, 2 * grain), grain)


def _objects(mask: Image, pixel: float) -> list[Image]:
    """The mask's contours, the largest first, without specks, bare lines and the whole picture."""
    sized = [
        (area, contour)
        for contour in outer_contours(_above(mask, 127))
        if len(contour) > 8 * pixel
        and (area := cv2.contourArea(contour)) > min(len(contour) / 2, 200 * pixel) * pixel
        and _off_rim(contour, mask.shape).mean() > 1 - MAX_ON_RIM
    ]
    sized.sort(key=lambda entry: -entry[0])
    return [contour for area, contour in sized[:MAX_OBJECTS] if area >= MIN_RELATIVE_AREA * sized[0][0]]


def _best_mask(image: Image, pixel: float, two_tones: bool) -> Image:
    """The proposal that shows the objects best. `pixel` is the width of an original pixel in this image."""
    ground = _ground(image)
    contrast = _strongest_channel(cv2.absdiff(image, ground))
    peak, clean = float(contrast.max()), _is_clean(contrast)
    # Noise averages out over a coarse grid; an object does not.
    if peak <= MIN_CONTRAST or (not clean and _coarse_range(image) <= MIN_CONTRAST):
        return np.zeros_like(contrast)
    if two_tones or (clean and _is_flat(contrast, peak, pixel)):
        # The greys along a silhouette's edge are kept: they place it to a fraction of a pixel.
        return np.maximum(cv2.convertScaleAbs(contrast, alpha=255 / peak), _gaps(_above(contrast, peak / 2)))

    slope = np.maximum(_slope(to_grey(image), pixel), _slope(contrast, pixel))
    proposals = _faint_masks(image, contrast, pixel) if clean else _tidy_masks(image, ground, pixel)
    plain = bridged(_above(contrast, max(_otsu(contrast), MIN_CONTRAST)))
    return max([plain, *proposals], key=lambda mask: _merit(mask, slope, pixel))


def _gaps(ink: Image) -> Image:
    return cv2.subtract(bridged(ink), ink)


def _is_flat(contrast: Image, peak: float, pixel: float) -> bool:
    """Whether all that shows is the strongest tone and its edge, as in a silhouette or a drawing."""
    shown = _above(contrast, max(peak / 10, MIN_CONTRAST))
    solid = cv2.dilate(_above(contrast, peak * 0.7), np.ones((2 * round(1.5 * pixel) + 1,) * 2, np.uint8))
    return cv2.countNonZero(cv2.subtract(shown, solid)) <= 0.002 * cv2.countNonZero(shown)


def _slope(image: Image, pixel: float) -> Image:
    dx, dy = cv2.spatialGradient(cv2.GaussianBlur(image, (0, 0), pixel))
    return cv2.magnitude(dx.astype(np.float32), dy.astype(np.float32))


def _off_rim(contour: Image, shape: tuple[int, ...]) -> Image:
    x, y = contour[:, 0].T
    return np.asarray((x > 1) & (y > 1) & (x < shape[1] - 2) & (y < shape[0] - 2))


def _merit(mask: Image, slope: Image, pixel: float) -> float:
    """A good main object holds most of the edges, is bounded by strong ones and keeps off the rim."""
    objects = _objects(mask, pixel)
    if not objects:
        return 0
    x, y = objects[0][:, 0].T
    off_rim = _off_rim(objects[0], slope.shape)
    region = cv2.dilate(filled(objects[:1], slope.shape), np.ones((5, 5), np.uint8))
    held = cv2.mean(slope, region)[0] * cv2.countNonZero(region)
    return float(held * np.sqrt((slope[y, x] * off_rim).mean()) * off_rim.mean())

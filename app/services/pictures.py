"""Pictures of a stored image or specimen, drawn from the original on request."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from app.formats.images import decode, encode_jpeg, encode_png
from app.science.arrays import Outline, Pixels
from app.science.frames import Frame
from app.science.geometry import find_pose
from app.services.images import get_original, original_file
from app.services.store import Store
from app.services.views import image_row, specimen_row
from app.vision.classical import edge_image
from app.vision.specimens import PIPELINE_VERSION, straightened

ImageView = Literal["thumbnail", "overlay", "edges"]
SpecimenView = Literal["thumbnail", "overlay", "edges", "straightened", "upright"]

DEFAULT_SIDES = {"thumbnail": 256, "overlay": 1600, "edges": 1600, "straightened": 512, "upright": 512}
CROP_MARGIN = 0.08  # of the specimen's extent
# Yellow and sky blue stand out on grey, and stay apart for colour-blind eyes.
MAIN_COLOUR, OTHER_COLOUR = (255, 200, 0), (70, 180, 255)
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Drawn:
    data: bytes
    media_type: str
    um_per_px: float | None


def draw_image(store: Store, image_id: int, view: ImageView, side: int | None) -> Drawn:
    original = get_original(store, image_id)
    outlines = [row.outline for row in original.specimens]
    return _draw(original.pixels(), outlines, view, side, original.image.um_per_px)


def draw_file(data: bytes, side: int | None) -> Drawn:
    """A file that is not stored, as a search would read it."""
    picture = decode(data)
    return _draw(picture.pixels, [], "thumbnail", side or DEFAULT_SIDES["overlay"], picture.um_per_px)


def specimen_fingerprint(store: Store, specimen_id: int) -> str:
    """Changes whenever any picture of the specimen would."""
    with store.database.read() as connection:
        specimen = specimen_row(connection, specimen_id)
        image = image_row(connection, specimen.image_id)
    source = f"{PIPELINE_VERSION} {image.sha256} {image.um_per_px}".encode()
    return hashlib.sha256(source + specimen.outline.tobytes()).hexdigest()[:32]


def draw_specimen(store: Store, specimen_id: int, view: SpecimenView, side: int | None) -> Drawn:
    with store.database.read() as connection:
        specimen = specimen_row(connection, specimen_id)
        image = image_row(connection, specimen.image_id)
        data = original_file(connection, image).data
    pixels, outline, um_per_px = decode(data).pixels, specimen.outline, image.um_per_px
    if view in ("straightened", "upright"):
        level, step = straightened(pixels, outline, side or DEFAULT_SIDES[view])
        turned = (
            level if view == "straightened" else np.ascontiguousarray(np.rot90(level, _upright_turn(outline)))
        )
        return Drawn(encode_jpeg(turned), "image/jpeg", um_per_px and um_per_px * step)
    crop, corner = crop_around(pixels, outline)
    return _draw(crop, [outline - corner], view, side, um_per_px)


def _upright_turn(outline: Outline) -> int:
    """A quarter turn either way: the broader pole goes up, and curved valves all face the same side."""
    frame = Frame.around(outline)
    along, across = frame.to_patch(find_pose(outline).centre, (1, 1))
    return 1 if max(along, across, key=abs) >= 0 else -1


def crop_around(pixels: Pixels, outline: Outline) -> tuple[Pixels, tuple[int, int]]:
    """The outline's box with a margin, and its top left corner."""
    margin = CROP_MARGIN * np.ptp(outline, axis=0).max()
    last = np.array(pixels.shape[1::-1]) - 1
    left, top = np.clip(np.floor(outline.min(axis=0) - margin), 0, last).astype(int)
    right, bottom = np.clip(np.ceil(outline.max(axis=0) + margin), 0, last).astype(int)
    return pixels[top : bottom + 1, left : right + 1], (left, top)


def _draw(
    pixels: Pixels, outlines: Sequence[Outline], view: SpecimenView, side: int | None, um_per_px: float | None
) -> Drawn:
    size = np.array(pixels.shape[1::-1])
    shrunk = np.maximum(1, np.rint(size * min(1, (side or DEFAULT_SIDES[view]) / size.max()))).astype(int)
    pixels = np.asarray(cv2.resize(pixels, shrunk.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
    um_per_px = um_per_px and um_per_px * size.max() / shrunk.max()
    if view == "edges":
        return Drawn(encode_png(edge_image(pixels)), "image/png", um_per_px)
    if view == "overlay":
        pixels = _with_outlines(pixels, [(outline + 0.5) * (shrunk / size) - 0.5 for outline in outlines])
    return Drawn(encode_jpeg(pixels), "image/jpeg", um_per_px)


def _with_outlines(pixels: Pixels, outlines: Sequence[Outline]) -> Pixels:
    canvas = pixels.copy() if pixels.ndim == 3 else np.dstack([pixels] * 3)
    thickness = 1 + max(canvas.shape) // 1000
    for place, outline in enumerate(outlines):
        points = np.rint(outline * 2**_SUBPIXEL_BITS).astype(np.int32)
        colour = OTHER_COLOUR if place else MAIN_COLOUR
        cv2.polylines(canvas, [points], True, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
    return canvas

"""Pictures of a stored image or specimen, drawn from the original on request."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import cv2
import numpy as np
from sqlalchemy import Row, Select, bindparam, func, select

from app.errors import NotFound
from app.formats.images import decode, encode_jpeg, encode_png
from app.science.arrays import Outline, Pixels
from app.science.frames import Frame
from app.science.geometry import find_pose
from app.services.drawn import Drawn
from app.services.images import get_original, original_file
from app.services.store import Store
from app.storage.tables import images, specimen_details, specimens
from app.vision.classical import edge_image
from app.vision.specimens import PIPELINE_VERSION, straightened

ImageView = Literal["thumbnail", "overlay", "edges"]
SpecimenView = Literal["thumbnail", "overlay", "edges", "straightened", "upright"]

DEFAULT_SIDES = {"thumbnail": 256, "overlay": 1600, "edges": 1600, "straightened": 512, "upright": 512}
CROP_MARGIN = 0.08  # of the specimen's extent
# Yellow and sky blue stand out on grey, and stay apart for colour-blind eyes.
MAIN_COLOUR, OTHER_COLOUR = (255, 200, 0), (70, 180, 255)
_SUBPIXEL_BITS = 4
# A grid asks for a capture's valves one by one. Upright pictures up to this size are drawn together and kept.
KEPT_SIDE = 512
DRAWN_TOGETHER = 8  # they cost about as much as two decodings, which the first request must wait for

_SOURCES: Select[Any] = select(
    *specimens.c["id", "image_id"], specimen_details.c.outline, *images.c["sha256", "um_per_px"]
).select_from(specimens.join(specimen_details).join(images))
_SOURCE = _SOURCES.where(specimens.c.id == bindparam("id"))
_WITH_NEIGHBOURS = (
    _SOURCES.where(specimens.c.image_id == bindparam("image_id"))
    .order_by(func.abs(specimens.c.id - bindparam("id")))
    .limit(DRAWN_TOGETHER)
)


@dataclass(frozen=True)
class SpecimenPicture:
    """One that is yet to be drawn. `key` changes whenever the picture would."""

    source: Row[Any]
    view: SpecimenView
    side: int

    @property
    def key(self) -> str:
        about = f"{PIPELINE_VERSION} {self.source.sha256} {self.source.um_per_px} {self.view} {self.side}"
        return hashlib.sha256(about.encode() + self.source.outline.tobytes()).hexdigest()[:32]


def draw_image(store: Store, image_id: int, view: ImageView, side: int | None) -> Drawn:
    original = get_original(store, image_id)
    outlines = [row.outline for row in original.specimens]
    return _draw(original.pixels(), outlines, view, side, original.image.um_per_px)


def draw_file(data: bytes, side: int | None) -> Drawn:
    """A file that is not stored, as a search would read it."""
    picture = decode(data)
    return _draw(picture.pixels, [], "thumbnail", side or DEFAULT_SIDES["overlay"], picture.um_per_px)


def draw_specimen(store: Store, specimen_id: int, view: SpecimenView, side: int | None) -> Drawn:
    return draw_picture(store, find_picture(store, specimen_id, view, side))


def find_picture(store: Store, specimen_id: int, view: SpecimenView, side: int | None) -> SpecimenPicture:
    with store.database.connect() as connection:
        source = connection.execute(_SOURCE, {"id": specimen_id}).first()
    if source is None:
        raise NotFound(f"There is no specimen {specimen_id}.")
    return SpecimenPicture(source, view, side or DEFAULT_SIDES[view])


def draw_picture(store: Store, wanted: SpecimenPicture) -> Drawn:
    if kept := store.pictures.get(wanted.key):
        return kept
    with store.database.read() as connection:
        sources = connection.execute(_WITH_NEIGHBOURS, wanted.source._asdict()).all()
        if not sources:
            raise NotFound(f"There is no specimen {wanted.source.id}.")
        data = original_file(connection, wanted.source).data
    pixels = decode(data).pixels
    if wanted.view != "upright" or wanted.side > KEPT_SIDE:
        return _cut(pixels, wanted)
    together = {each.key: each for each in (*(replace(wanted, source=row) for row in sources), wanted)}
    drawn = {key: store.pictures.get(key) or _cut(pixels, each) for key, each in together.items()}
    store.pictures.keep(drawn)
    return drawn[wanted.key]


def _cut(pixels: Pixels, wanted: SpecimenPicture) -> Drawn:
    outline, um_per_px = wanted.source.outline, wanted.source.um_per_px
    if wanted.view not in ("straightened", "upright"):
        crop, corner = crop_around(pixels, outline)
        return _draw(crop, [outline - corner], wanted.view, wanted.side, um_per_px)
    patch, step = straightened(pixels, outline, wanted.side)
    if wanted.view == "upright":
        patch = np.ascontiguousarray(np.rot90(patch, _upright_turn(outline)))
    return Drawn(encode_jpeg(patch), "image/jpeg", um_per_px and um_per_px * step)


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

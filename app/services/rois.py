"""ImageJ ROIs as the outlines of a stored image's specimens."""

from dataclasses import dataclass

from app.errors import Conflict, InvalidInput
from app.formats.outlines import read_rois
from app.formats.refusals import Refusal
from app.science.overlap import SAME_OBJECT, overlap, pair_outlines
from app.services.analysis import Columns, describe
from app.services.images import Original, get_original
from app.services.outlining import unchanged
from app.services.records import add_specimen, update_specimen
from app.services.store import Store
from app.services.views import Image, show_image


@dataclass(frozen=True)
class RoiReport:
    """Every ROI added a specimen, replaced the outline of one, or was refused."""

    image: Image
    added: int
    replaced: int
    refusals: list[Refusal]


def apply_rois(store: Store, image_id: int, data: bytes) -> RoiReport:
    """A ROI on a known specimen replaces its outline, so sending it again doubles nothing."""
    original = get_original(store, image_id)
    drawn, refusals = _describe(store, original, data)
    partners = pair_outlines([row.outline for row in original.specimens], [new["outline"] for new in drawn])
    added = [columns for place, columns in enumerate(drawn) if place not in partners.values()]
    with store.database.write() as write:
        if not unchanged(write, original):
            raise Conflict(f"Image {image_id} was changed by someone else meanwhile. Send the file again.")
        for old, new in partners.items():
            update_specimen(write, original.specimens[old], drawn[new])
        first_free = max((row.position for row in original.specimens), default=-1) + 1
        for position, columns in enumerate(added, first_free):
            add_specimen(write, image_id, original.image.collection_id, position, columns)
        return RoiReport(show_image(write.connection, image_id), len(added), len(partners), refusals)


def _describe(store: Store, original: Original, data: bytes) -> tuple[list[Columns], list[Refusal]]:
    parsed, image, pixels = read_rois(data), original.image, original.pixels_to_describe()
    drawn: list[Columns] = []
    refusals = list(parsed.refusals)
    for roi in parsed.records:
        try:
            if any(overlap(roi.outline, other["outline"]) >= SAME_OBJECT for other in drawn):
                raise InvalidInput("An earlier ROI outlines the same object.")
            hint = {"polygon": roi.outline.tolist()}
            drawn += describe(pixels, image.subject, image.um_per_px, hint, store.networks).specimens
        except InvalidInput as error:
            refusals.append(Refusal(roi.name, str(error)))
    return drawn, refusals

"""An outline's own axes, and its size along them (Fischer et al., section 3.1)."""

from dataclasses import dataclass

import cv2
import numpy as np

from app.science.arrays import Floats, Outline
from app.science.frames import rotation
from app.science.outline import clockwise, closed, extent, signed_area

# Below this difference between its two second moments, relative to their sum, a shape has no major axis.
ISOTROPY_TOLERANCE = 0.005


@dataclass(frozen=True)
class Pose:
    """An outline moved so that its centroid is (0, 0) and its major axis is x. It runs clockwise."""

    outline: Outline
    centre: Floats
    angle: float
    """Radians from the image's x axis towards its y axis."""

    @property
    def axes(self) -> Floats:
        """Columns are the major and the minor axis in the image."""
        return rotation(self.angle)


def find_pose(outline: Outline) -> Pose:
    """The axis of least inertia of the enclosed area; for a disc or a square, that of its farthest point."""
    size = extent(outline)
    moments = cv2.moments(((outline - outline[0]) * (1000 / size)).astype(np.float32))
    centre = outline[0] + np.array([moments["m10"], moments["m01"]]) / moments["m00"] * (size / 1000)
    centred = clockwise(outline) - centre
    stretch = complex(moments["mu20"] - moments["mu02"], 2 * moments["mu11"])
    if abs(stretch) > ISOTROPY_TOLERANCE * (moments["mu20"] + moments["mu02"]):
        angle = float(np.angle(stretch)) / 2
    else:
        x, y = centred[np.hypot(*centred.T).argmax()]
        angle = float(np.arctan2(y, x))
    return Pose(centred @ rotation(angle), centre, angle)


def _span_on_axis(along: Floats, across: Floats) -> float:
    """The largest distance between the outline's intersections with the line `across` = 0."""
    along, across = closed(along), closed(across)
    above = across > 0
    edge = np.flatnonzero(above[1:] != above[:-1])
    share = across[edge] / (across[edge] - across[edge + 1])
    crossings = (along[edge] + share * (along[edge + 1] - along[edge])).tolist()
    return float(max(crossings) - min(crossings))


def paper_geometry(pose: Pose) -> tuple[float, float, float]:
    """Length on the major axis, width on the minor axis and area, in the outline's units."""
    x, y = pose.outline.T
    return _span_on_axis(x, y), _span_on_axis(y, x), signed_area(pose.outline)

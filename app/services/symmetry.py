"""A stored specimen's symmetry, in the coordinates of its image."""

import math
from dataclasses import dataclass

from app.science.geometry import find_pose
from app.science.symmetry import outline_symmetry
from app.services.specimens import get_specimen
from app.services.store import Store


@dataclass(frozen=True)
class Symmetry:
    """Mirror axes pass through `centre`, at degrees from x towards y; the best comes first.

    `rotational_degree` is how many turns map the outline onto itself.
    """

    centre: list[float]
    axes: list[float]
    rotational_degree: int


def find_symmetry(store: Store, specimen_id: int) -> Symmetry:
    pose = find_pose(get_specimen(store, specimen_id).outline)
    found = outline_symmetry(pose)
    axes = [(axis + math.degrees(pose.angle)) % 180 for axis in found.axes]
    return Symmetry(pose.centre.tolist(), axes, found.rotational_degree)

"""Which of a capture's valves it was taken for, and what is amiss with each."""

import math

import numpy as np

from app.science.arrays import Floats
from app.science.frames import rotation
from app.science.outline import signed_area, step_lengths, steps
from app.vision.outliner import Traced
from app.vision.sighting import Flag, Sighting

# Log odds for each of `traits`, from `training.fit_prominence`.
WEIGHTS = np.array([-9.3, 9.9, 0.6, -2.1, -1.1, -1.5])
# A tip may graze the picture's edge. The valve is cut when this share of its width lies on the edge.
CUT_SHARE = 0.35
# Where the valve's frame is this share of the picture, its flanks graze too. Only a cut across it counts.
TIGHT_CROP = 0.6


def rank_sightings(valves: list[Traced], width: int, height: int) -> list[Sighting]:
    if not valves:
        return []
    odds = np.exp(np.array([traits(valve, width, height) for valve in valves]) @ WEIGHTS)
    sightings = [
        Sighting(valve.outline, valve.quality, _flags(valve, width, height), float(share))
        for valve, share in zip(valves, odds / odds.sum(), strict=True)
    ]
    return sorted(sightings, key=lambda sighting: -sighting.prominence)


def traits(valve: Traced, width: int, height: int) -> Floats:
    """How far off centre, how good and how large the valve is, and whether cut, overlapped or blurred."""
    off_centre = math.hypot(valve.frame.x / width - 0.5, valve.frame.y / height - 0.5) * 2
    size = math.log(signed_area(valve.outline) / (width * height))
    return np.array(
        [off_centre, valve.quality, size, _is_cut(valve, width, height), valve.overlapped, valve.blurred]
    )


def _is_cut(valve: Traced, width: int, height: int) -> bool:
    frame, outline = valve.frame, valve.outline
    reach = 0.5 + 0.015 * frame.breadth
    on_edges = np.hstack([outline < reach, outline > np.array([width, height]) - 1 - reach])
    if frame.length * frame.breadth < TIGHT_CROP * width * height:
        run = step_lengths(outline) @ on_edges.any(axis=1)
    else:
        run = (np.abs(steps(outline) @ rotation(frame.angle)[:, 1]) @ on_edges).max()
    return bool(run > CUT_SHARE * frame.breadth)


def _flags(valve: Traced, width: int, height: int) -> tuple[Flag, ...]:
    raised: dict[Flag, bool] = {
        "cut": _is_cut(valve, width, height),
        "overlapped": valve.overlapped > 0.5,
        "blurred": valve.blurred > 0.3,
    }
    return tuple(flag for flag, applies in raised.items() if applies)

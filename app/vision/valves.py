"""Finding the valves of a `diatom` collection, in a tight crop or a whole field alike."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from app.science.arrays import Outline
from app.science.frames import Frame, Pyramid, fill
from app.science.outline import signed_area
from app.science.overlap import apart, depth, overlap
from app.vision.finder import Proposal, propose
from app.vision.hints import Box, Point
from app.vision.networks import Networks
from app.vision.outliner import Traced, trace_valve
from app.vision.prominence import rank_sightings
from app.vision.sighting import Sighting

# The finder looks at the picture at these sizes, in pixels, and stops as soon as it has seen enough.
GLANCE, LOOK, CLOSE_LOOKS = 17_000, 100_000, (400_000, 1_600_000)
# Valves that come out shorter than this in a look may have smaller neighbours that it missed.
SHORTEST_SEEN = 30
MIN_SIDE = 12
MIN_QUALITY = 0.7
MIN_CROP_QUALITY = 0.3
MIN_GUESS_QUALITY = 0.02
MIN_TEXTURE = 3
LARGEST_CROP = 1_000_000
SURE_QUALITY = 0.85
# What the finder scores lower is nearly always debris, and is traced only while nothing else is found.
LAST_RESORT_SCORE = 0.35
# Two outlines that share this much of the smaller one are one valve.
SAME_VALVE = 0.6


def find_valves(picture: Pyramid, hint: Point | Box | None, networks: Networks) -> list[Sighting]:
    """Every valve, the main subject first; or the one that the hint points at, if there is one."""
    if min(picture.width, picture.height) < MIN_SIDE:
        return []
    match hint:
        case None:
            found = survey(picture, networks)
        case Point():
            found = _at_point(picture, hint, networks)
        case Box():
            found = _in_box(picture, hint, networks)
    return rank_sightings(found, picture.width, picture.height)


def survey(picture: Pyramid, networks: Networks) -> list[Traced]:
    whole = picture.frame
    glimpsed = propose(picture, whole, GLANCE, networks)
    if glimpsed and _fills(glimpsed[0].frame, whole):
        found = _trace_all(picture, glimpsed, networks)
        if found and _fills(found[0].frame, whole):
            return found
    area = picture.width * picture.height
    # The glance is trusted only for valves that are too long for a closer look.
    proposals = [each for each in glimpsed if each.frame.length * math.sqrt(GLANCE / area) > 80]
    proposals += propose(picture, whole, min(LOOK, max(area, GLANCE)), networks)
    found, seen = _trace_all(picture, proposals, networks), LOOK
    for pixels in CLOSE_LOOKS:
        lengths = [valve.frame.length * math.sqrt(seen / area) for valve in found]
        if area < 1.5 * seen or not (np.median(lengths) < SHORTEST_SEEN if found else seen == LOOK):
            break
        found, seen = _trace_all(picture, propose(picture, whole, pixels, networks), networks, found), pixels
    return found or _best_guess(picture, glimpsed, networks)


def _best_guess(picture: Pyramid, glimpsed: list[Proposal], networks: Networks) -> list[Traced]:
    """For a crop in which nothing convinces: girdle views and odd forms are rare in the networks' training.

    Someone cropped the picture to this object, which is a reason to believe in it. Its quality stays low.
    """
    if picture.width * picture.height > LARGEST_CROP:
        return []
    guesses = []
    for frame in [*(each.frame for each in glimpsed[:1]), _lying(picture.frame).grown(0.97, 0.8)]:
        if valve := trace_valve(picture, frame, networks):
            share = signed_area(valve.outline) / (picture.width * picture.height)
            textured = picture.patch(valve.frame.grown(0.6, 0.6), (12, 6)).std() > MIN_TEXTURE
            if textured and valve.quality > (
                MIN_GUESS_QUALITY if share > 0.3 else 0.55 if share > 0.05 else 1
            ):
                guesses.append(valve)
    return sorted(guesses, key=lambda valve: valve.quality)[-1:]


def _fills(frame: Frame, whole: Frame) -> bool:
    """Whether the picture is a crop of this valve, with no room for others of any size."""
    spans = np.ptp(frame.corners(), axis=0) / [whole.length, whole.breadth]
    narrow = max(whole.length / whole.breadth, whole.breadth / whole.length) > 2
    return bool(
        spans.max() > 0.7 and (narrow or frame.length * frame.breadth > 0.4 * whole.length * whole.breadth)
    )


def _lying(frame: Frame) -> Frame:
    return Frame.upright(*frame.corners()[::2].ravel().tolist())


def _at_point(picture: Pyramid, point: Point, networks: Networks) -> list[Traced]:
    """Looks ever more closely round the point, until a valve lies under it."""
    longest = max(picture.width, picture.height)
    regions = [
        picture.frame,
        *(Frame(point.x, point.y, 0, longest / part, longest / part) for part in (1.5, 3, 6, 12)),
    ]
    best: list[Traced] = []
    for region in regions:
        for proposal in propose(picture, region, 2 * GLANCE, networks):
            if _holds(proposal.frame.grown(1.1, 1.3).corners(), point):
                valve = trace_valve(picture, proposal.frame, networks)
                if valve and _holds(valve.outline, point, slack=0.1 * valve.frame.breadth):
                    best = [max([*best, valve], key=lambda each: each.quality)]
        if best and best[0].quality > SURE_QUALITY:
            break
    return best


def _in_box(picture: Pyramid, box: Box, networks: Networks) -> list[Traced]:
    """The valve whose own box is most like the one drawn. A person's word outweighs a low quality."""
    drawn = Frame.upright(box.left, box.top, box.right, box.bottom)
    frames = [proposal.frame for proposal in propose(picture, drawn.grown(1.1, 1.1), GLANCE, networks)[:3]]
    traced = [trace_valve(picture, frame, networks) for frame in [*frames, drawn.grown(0.95, 0.9)]]

    def merit(valve: Traced) -> float:
        own = Frame.upright(*valve.outline.min(axis=0), *valve.outline.max(axis=0))
        return (0.2 + valve.quality) * overlap(own.corners(), drawn.corners())

    return sorted(filter(None, traced), key=merit)[-1:]


def _holds(outline: Outline, point: Point, slack: float = 0) -> bool:
    return depth(outline, point.x, point.y) >= -slack


def _trace_all(
    picture: Pyramid, proposals: Iterable[Proposal], networks: Networks, known: Iterable[Traced] = ()
) -> list[Traced]:
    """The known valves and those proposed, each once."""
    found = list(known)
    for proposal in sorted(proposals, key=lambda each: -each.score):
        if found and proposal.score < LAST_RESORT_SCORE:
            break
        if any(_explains(valve, proposal.frame) for valve in found):
            continue
        valve = trace_valve(picture, proposal.frame, networks)
        if valve is None:
            continue
        is_crop = _fills(valve.frame, picture.frame)
        if not is_crop:  # What the finder doubts needs the outliner's stronger word.
            valve = replace(valve, quality=valve.quality * min(1, 0.55 + 0.75 * proposal.score))
        if valve.quality < (MIN_CROP_QUALITY if is_crop else MIN_QUALITY):
            continue
        rivals = [other for other in found if shared_area(valve.outline, other.outline) > SAME_VALVE]
        if all(_worth(valve) > _worth(rival) for rival in rivals):
            found = [other for other in found if not any(other is rival for rival in rivals)] + [valve]
    return found


def _explains(valve: Traced, frame: Frame) -> bool:
    """Whether the frame proposes nothing but this valve again, or a part of it."""
    return bool(np.abs(valve.frame.to_patch(frame.grown(0.8, 0.6).corners(), (1, 1))).max() < 0.5)


def _worth(valve: Traced) -> float:
    """A whole valve beats its own half, or its central area, unless it is clearly the worse outline."""
    return valve.quality + 0.15 * math.log(signed_area(valve.outline))


def shared_area(first: Outline, second: Outline) -> float:
    """The share of the smaller outline that lies inside the other."""
    if apart(first, second):
        return 0.0
    pair = sorted([first, second], key=signed_area)
    frame, size = Frame.around(pair[0]), (64, 32)
    smaller, larger = (fill(frame.to_patch(outline, size), size) > 0 for outline in pair)
    return float((smaller & larger).sum() / smaller.sum())

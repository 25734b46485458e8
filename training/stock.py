"""The valves, captures and debris that training scenes are made of."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator

from app.science.arrays import Outline, Pixels
from app.science.frames import Frame, Pyramid, fill
from app.science.outline import resample
from app.vision import synthetic
from app.vision.outliner import smoothed
from training.corpus import load_outlines, training_examples
from training.optics import annotate, blur, log_uniform
from training.teach_fields import field_boxes


@dataclass
class Valve:
    picture: Pyramid
    outline: Outline

    @cached_property
    def frame(self) -> Frame:
        return Frame.around(self.outline)

    @cached_property
    def surround(self) -> float:
        """The grey level just outside the valve."""
        ring = self.picture.patch(self.frame.grown(1.1, 1.3), (24, 12))
        return float(np.median([*ring[0], *ring[-1], *ring[:, 0], *ring[:, -1]]))

    @cached_property
    def whole(self) -> bool:
        limit = np.array([self.picture.width, self.picture.height])
        return bool(((self.outline < 2) | (self.outline > limit - 3)).any(axis=1).mean() < 0.03)


@dataclass
class Capture:
    picture: Pyramid
    outlines: list[Outline]
    unsure: list[Outline]


@dataclass
class Stock:
    crops: list[Valve]
    field_valves: list[Valve]
    drawn: list[Valve]
    captures: list[Capture]
    debris: list[tuple[Pyramid, Frame]]


def load_stock(crop_outlines: str) -> Stock:
    random = np.random.default_rng(0)
    outlines = load_outlines(crop_outlines)
    crops = [
        Valve(Pyramid(example.grey()), _tidy(outlines[example.path]))
        for example in training_examples("valves")
        if example.path in outlines
    ]
    captures = {
        example.path: Capture(Pyramid(example.grey()), [], []) for example in training_examples("fields")
    }
    taught, field_valves = load_outlines("fields-taught"), []
    for box in field_boxes():
        capture = captures[box.path]
        if box.mask == "good":
            field_valves.append(Valve(capture.picture, _tidy(taught[box.key])))
            capture.outlines.append(field_valves[-1].outline)
        elif box.mask == "bad":
            capture.outlines.append(_ellipse(box.frame))
        else:
            capture.unsure.append(box.frame.corners())
    drawn = [_plain_drawing(random, crops[random.integers(len(crops))].outline) for _ in range(250)]
    for seed, form in enumerate([*synthetic.FORMS] * 8):
        drawing = synthetic.draw_specimen(form, seed=1000 + seed)
        drawn.append(Valve(Pyramid(drawing.pixels), drawing.outlines[0]))
    debris = [(capture.picture, frame) for capture in captures.values() for frame in _debris(capture)]
    debris += [_artefact(random) for _ in range(len(debris) // 3)]
    return Stock(crops, field_valves, drawn, list(captures.values()), debris)


def _tidy(outline: Outline) -> Outline:
    """Smooths in the valve's own proportions, so that the tips of a needle survive."""
    frame, size = Frame.around(outline), (200, 60)
    return frame.to_picture(smoothed(frame.to_patch(outline, size), 28), size)


def bent_valves(random: Generator, valves: list[Valve]) -> list[Valve]:
    """Copies of the slender valves, bent into arcs of up to a half circle, as few real ones are."""
    bent = []
    for valve in valves:
        if valve.frame.length < 5 * valve.frame.breadth:
            continue
        view = valve.frame.grown(1.1, 1.8)
        size = (400, round(400 * view.breadth / view.length))
        radius = 360 / random.uniform(0.7, 3.2)
        along, across = (view.to_patch(valve.outline, size) - np.array(size) / 2).T
        points = (radius + across) * np.exp(1j * along / radius)
        corner = complex(points.real.min() - 25, points.imag.min() - 25)
        rows, columns = np.mgrid[: np.ptp(points.imag) + 50, : np.ptp(points.real) + 50]
        grid = columns + 1j * rows + corner
        source = np.dstack([np.angle(grid) * radius, np.abs(grid) - radius]) + np.array(size) / 2
        straight = valve.picture.patch(view, size)
        pixels = cv2.remap(
            straight, source.astype(np.float32), None, cv2.INTER_LINEAR, borderValue=valve.surround
        )
        bent.append(Valve(Pyramid(pixels), np.column_stack([(points - corner).real, (points - corner).imag])))
    return bent


def _ellipse(frame: Frame) -> Outline:
    turn = np.linspace(0, 2 * math.pi, 128, endpoint=False)
    return frame.to_picture(np.column_stack([np.cos(turn), np.sin(turn)]) / 2, (1, 1))


def _plain_drawing(random: Generator, outline: Outline) -> Valve:
    """A silhouette, a line drawing or a striped figure, as in keys and plates."""
    if random.random() < 0.4:
        outline = _ellipse(Frame(0, 0, 0, 400, 400 / log_uniform(random, 1, 9)))
    elif random.random() < 0.25:  # A crescent: the space between two arcs on one chord.
        outer = random.uniform(1.2, 2.2)
        arcs = [
            (np.exp(1j * np.linspace(-a, a, 100)) - math.cos(a)) / math.sin(a)
            for a in (outer, outer - random.uniform(0.3, 0.7))
        ]
        points = 200 * np.concatenate([arcs[0], arcs[1][-2:0:-1]])
        outline = np.column_stack([points.real, points.imag])
    frame = Frame.around(outline)
    size = (420, max(24, round(420 * frame.breadth / frame.length)) + 60)
    outline = resample(frame.to_patch(outline, (360, size[1] - 60)) + 30, 256)
    paper = random.uniform(120, 255) if random.random() < 0.8 else random.uniform(0, 60)
    ink = paper + math.copysign(random.uniform(50, 200), 100 - paper)
    inside = fill(outline, size)
    body = np.full(inside.shape, random.choice([1, 0.6, 0.3, 0.1]), np.float32)
    if random.random() < 0.65:
        stripes = np.sin(np.arange(size[0]) * 2 * math.pi / log_uniform(random, 3, 25))
        body += random.uniform(0.1, 0.5) * (np.sign(stripes) if random.random() < 0.3 else stripes)
        if random.random() < 0.5:
            body[size[1] // 2 - 2 : size[1] // 2 + 2] = random.random()
    if body.mean() < 0.35 or random.random() < 0.5:
        body[cv2.distanceTransform(inside, cv2.DIST_L2, 3) < random.uniform(1.5, 6)] = 1
    softness = random.uniform(0.3, 1.5)
    picture = blur(paper + (ink - paper) * body * (inside > 0), softness, softness)
    return Valve(Pyramid(np.clip(picture, 0, 255).astype(np.uint8)), outline)


def _debris(capture: Capture) -> list[Frame]:
    """Frames round everything textured that is not a valve."""
    small = cv2.resize(capture.picture.pixels, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    size = (small.shape[1], small.shape[0])
    known = sum(fill(outline / 4, size) > 0 for outline in capture.outlines + capture.unsure)
    near_known = cv2.dilate(np.asarray(known, np.uint8), np.ones((17, 17), np.uint8)) > 0
    texture = blur(np.abs(small - blur(small.astype(np.float32), 3, 3)), 2, 2) * ~near_known
    frames = []
    for share in (85, 95):
        textured = (texture > np.percentile(texture, share)).astype(np.uint8)
        contours, _ = cv2.findContours(textured, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        frames += [Frame.around(4.0 * c[:, 0]) for c in contours if 200 < cv2.contourArea(c) < 20_000]
    return frames


def _artefact(random: Generator) -> tuple[Pyramid, Frame]:
    """A bubble, a scale bar with lettering, a frame, or an empty slide."""
    picture = np.full((200, 200), random.uniform(60, 220), np.float32)
    frame, kind = Frame(100, 100, 0, 170, random.uniform(40, 170)), random.random()
    if kind < 0.4:
        radius = np.hypot(*np.mgrid[-100:100, -100:100]) / 60
        ring = np.exp(-(((radius - 0.85) / random.uniform(0.08, 0.3)) ** random.choice([2, 4, 12])))
        picture *= 1 - random.uniform(0.5, 0.95) * ring + random.uniform(0, 0.3) * np.exp(-4 * radius**2)
        frame = Frame(100, 100, 0, 125, 125)
    elif kind < 0.6:
        frame = Frame(100, 100, 0, 160, random.uniform(60, 160))
        picture[fill(frame.corners(), (200, 200)) == 0] = random.choice([0, 255])
    elif kind < 0.9:
        blank = picture.copy()
        annotate(random, picture)
        frame = Frame.around(cv2.convexHull(np.argwhere(picture != blank)[:, ::-1].astype(np.float32))[:, 0])
        frame = Frame(frame.x, frame.y, frame.angle, frame.length + 8, frame.breadth + 4)
    noisy: Pixels = np.clip(picture + random.normal(0, random.uniform(0, 8), picture.shape), 0, 255).astype(
        np.uint8
    )
    return Pyramid(noisy), frame

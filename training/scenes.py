"""Pasting valves into pictures. Glass is transparent, so a pasted valve adds to what lies under it."""

import math
from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator

from app.science.arrays import Floats, Outline
from app.science.frames import Frame, Pyramid, Size, fill, rotation
from training.optics import blur, log_uniform
from training.stock import Stock, Valve

T = TypeVar("T")


def pick(random: Generator, items: Sequence[T]) -> T:
    return items[random.integers(len(items))]


def any_valve(random: Generator, stock: Stock) -> Valve:
    share = random.random()
    valve = pick(random, stock.crops if share < 0.75 else stock.field_valves if share < 0.93 else stock.drawn)
    return valve if valve.whole or share < 0.75 else any_valve(random, stock)


def view_showing(valve: Valve, proportions: float, length: float, angle: float, place: Floats) -> Frame:
    """The view with the valve `length` views long, turned by `angle`, at `place` (±0.5 is the edge)."""
    own, span = valve.frame, valve.frame.length / length
    x, y = [own.x, own.y] - rotation(own.angle - angle) @ (place * [span, span * proportions])
    return Frame(x, y, own.angle - angle, span, span * proportions)


def random_view(random: Generator, picture: Pyramid, span: float, proportions: float) -> Frame:
    x, y = random.uniform(0.2, 0.8, 2) * [picture.width, picture.height]
    angle = random.integers(4) * math.pi / 2 if random.random() < 0.5 else random.uniform(0, 2 * math.pi)
    return Frame(x, y, angle, span, span * proportions)


def paste(
    random: Generator, canvas: Floats, valve: Valve, view: Frame, contrast: float, hide: float
) -> Outline:
    """Adds the valve and its halo, fading what is under it by `hide`. Returns its outline there."""
    size: Size = (canvas.shape[1], canvas.shape[0])
    outline = view.to_patch(valve.outline, size)
    inside = fill(outline, size)
    if not inside.any():
        return outline
    halo = valve.frame.breadth * random.uniform(0.04, 0.14) * np.array(size) / [view.length, view.breadth]
    along, across = np.clip(halo, 1, 10)
    kernel = np.ones((2 * round(across) + 1, 2 * round(along) + 1), np.uint8)
    alpha = blur(cv2.dilate(inside, kernel).astype(np.float32) / 255, along / 2, across / 2)
    layer = valve.picture.patch(view, size).astype(np.float32) - valve.surround
    if random.random() < 0.1:
        layer = blur(layer, along / 3, across / 3)
    canvas -= hide * alpha * (canvas - cv2.blur(canvas, (41, 41)))
    canvas += alpha * layer * (contrast * log_uniform(random, 0.6, 1.6) / (layer[inside > 0].std() + 4))
    return outline


def beside_itself(random: Generator, valve: Valve, view: Frame, side: int) -> Frame:
    """The view of a copy that touches the valve as `view` shows it. Valves of one chain lie so."""
    own = valve.frame
    roundness = own.breadth / own.length
    turn = math.pi / 2 + random.normal(0, 0.12 + 1.5 * roundness**4)
    reach = (
        side
        * random.uniform(0.92, 1.12)
        * np.array([own.length * math.cos(turn), own.breadth * math.sin(turn)])
    )
    place = view.to_patch([own.x, own.y] + rotation(own.angle) @ reach, (1, 1))
    angle = own.angle - view.angle + random.normal(0, 0.2 * roundness) + math.pi * random.integers(2)
    return view_showing(valve, view.breadth / view.length, own.length / view.length, angle, place)

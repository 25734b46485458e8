"""Train the finder on real captures, and on valves pasted among their debris."""

import math
from collections.abc import Callable

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional

from app.science.arrays import Floats, Outline
from app.science.frames import Frame, Pyramid, Size, fill
from app.vision.finder import CELL, encode_frame
from app.vision.networks import even_contrast
from training.export import export
from training.fitting import Losses, batch, fit, forward
from training.networks import Finder
from training.optics import annotate, log_uniform, other_microscope
from training.scenes import any_valve, beside_itself, paste, pick, random_view, view_showing
from training.slimming import slim
from training.stock import Stock, bent_valves, load_stock

STEPS = 4200
FIELD_SIZES = [(256, 192), (192, 256)]
CROP_SIZES = [(256, 96), (96, 256), (160, 160), (192, 128), (288, 64), (64, 288)]

Scene = tuple[Floats, list[Outline], list[Outline]]
"""A picture, its valves, and regions that count neither way."""


def _visible(picture: Pyramid, view: Frame, size: Size) -> Floats:
    return view.to_patch(Frame.upright(0, 0, picture.width - 1, picture.height - 1).corners(), size)


def field_scene(random: Generator, stock: Stock, size: Size) -> Scene:
    capture = pick(random, stock.captures)
    proportions = size[1] / size[0]
    view = random_view(random, capture.picture, size[0] * log_uniform(random, 3.5, 11), proportions)
    canvas = capture.picture.patch(view, size).astype(np.float32)
    outlines = [view.to_patch(outline, size) for outline in capture.outlines]
    unsure = [view.to_patch(outline, size) for outline in capture.unsure]
    contrast = np.abs(canvas - cv2.blur(canvas, (21, 21))).mean() + 1.5
    for _ in range(random.choice([0, 1, 2, 3, 5])):
        valve = any_valve(random, stock)
        slenderness = valve.frame.length / valve.frame.breadth
        length = min(log_uniform(random, 9, 45) * slenderness**0.85 + 8, 300) / size[0]
        place = random.uniform(-0.45, 0.45, 2)
        if outlines and random.random() < 0.3:
            place = pick(random, pick(random, outlines)) / size - 0.5 + random.normal(0, 0.04, 2)
        seen = view_showing(valve, proportions, length, random.uniform(0, 2 * math.pi), place)
        strength = contrast * log_uniform(random, 1.5, 5)
        twins = [beside_itself(random, valve, seen, side) for side in (-1, 1) if random.random() < 0.25]
        for each in [seen, *twins]:
            outlines.append(paste(random, canvas, valve, each, strength, hide=random.uniform(0.2, 0.8)))
    return canvas, outlines, unsure


def crop_scene(random: Generator, stock: Stock, size: Size) -> Scene:
    """One valve as people crop it: mostly level and tight, sometimes turned or with a wide margin."""
    if random.random() < 0.2:
        picture, frame = pick(random, stock.debris)
        span = frame.length * log_uniform(random, 1.1, 3.5) * size[0] / max(size)
        view = Frame(frame.x, frame.y, frame.angle, span, span * size[1] / size[0])
        return picture.patch(view, size).astype(np.float32), [], []
    valve = pick(random, stock.drawn if random.random() < 0.2 else stock.crops)
    angle = (size[1] > size[0]) * math.pi / 2 + random.integers(2) * math.pi + random.normal(0, 0.02)
    if random.random() < (0.6 if max(size) < 200 else 0.1):
        angle = random.uniform(0, 2 * math.pi)
    extent = np.ptp(Frame(0, 0, angle, 1, valve.frame.breadth / valve.frame.length).corners(), axis=0)
    filled = random.uniform(0.75, 0.97) if random.random() < 0.6 else random.uniform(0.35, 0.8)
    length = filled * (size / extent).min() / size[0]
    view = view_showing(valve, size[1] / size[0], length, angle, random.uniform(-0.5, 0.5, 2) * (1 - filled))
    canvas = valve.picture.patch(view, size).astype(np.float32)
    if random.random() < 0.2:  # Turning a picture leaves corners of any colour.
        canvas[fill(_visible(valve.picture, view, size), size) == 0] = random.choice(
            [0, 255, random.uniform(0, 255)]
        )
    outlines = [view.to_patch(valve.outline, size)]
    if random.random() < 0.35:
        contrast = float(canvas[fill(outlines[0], size) > 0].std())
        outlines.append(
            paste(random, canvas, valve, beside_itself(random, valve, view, 1), contrast, hide=0.7)
        )
    return canvas, outlines, []


def targets(
    outlines: list[Outline], unsure: list[Outline], size: Size
) -> tuple[Floats, Floats, Floats, Floats]:
    """For each cell: how central it is, how much that counts, its valve's frame, and how much that counts."""
    y, x = (np.mgrid[: size[1] // CELL, : size[0] // CELL] + 0.5) * CELL - 0.5
    heat, counts, weights, codes = (
        np.zeros(x.shape),
        np.ones(x.shape),
        np.zeros(x.shape),
        np.zeros((5, *x.shape)),
    )
    unsure = list(unsure)
    for outline in outlines:
        inside = ((outline > -1) & (outline < size)).all(axis=1)
        if inside.mean() < 0.4 or cv2.contourArea(outline[inside].astype(np.float32)) < 70:
            unsure.append(outline)
            continue
        frame = Frame.around(outline[inside])
        along, across = (frame.to_patch(np.stack([x, y], axis=-1), (1, 1)) * [frame.length, frame.breadth]).T
        spread = (along / max(0.13 * frame.length, 5)) ** 2 + (across / max(0.2 * frame.breadth, 4)) ** 2
        own = np.exp((spread.min() - spread.T) / 2)
        mine = (own > heat) & (own > 0.05)
        heat[mine], codes[:, mine] = own[mine], encode_frame(frame, x[mine], y[mine])
        weights[mine] = own[mine] / own.sum()
        counts[mine] = min(1, 4 / own.sum()) ** 0.5  # A large valve is still one valve.
    for outline in unsure:
        counts[(fill((outline + 0.5) / CELL - 0.5, x.shape[::-1]) > 0) & (heat == 0)] = 0
    return heat, counts, codes, weights


def draw_batch(
    random: Generator, stock: Stock, scene: Callable[[Generator, Stock, Size], Scene], size: Size, count: int
) -> list[torch.Tensor]:
    samples = []
    for _ in range(count):
        canvas, outlines, unsure = scene(random, stock, size)
        if random.random() < 0.5:
            canvas = canvas[:, ::-1].copy()
            outlines, unsure = ([o * [-1, 1] + [size[0] - 1, 0] for o in each] for each in (outlines, unsure))
        canvas = other_microscope(random, canvas, softest=0.8) if random.random() < 0.75 else canvas
        if random.random() < 0.25:
            annotate(random, canvas)
        samples.append((even_contrast(canvas), *targets(outlines, unsure, size)))
    return batch(samples)


def main() -> None:
    stock, model = load_stock("valves-surest"), Finder()
    stock.crops += bent_valves(np.random.default_rng(0), stock.crops[::4])

    def draw_both(random: Generator) -> list[list[torch.Tensor]]:
        fields = draw_batch(random, stock, field_scene, pick(random, FIELD_SIZES), 5)
        return [fields, draw_batch(random, stock, crop_scene, pick(random, CROP_SIZES), 3)]

    def losses(random: Generator, progress: float) -> Losses:
        if progress > 0.15:  # Batches this small give poor statistics, so they are fixed early.
            model.eval()
        centres = frames = torch.zeros(())
        for pictures, heat, counts, codes, weights in draw_both(random):
            logits, named = forward(model, pictures)
            misses = functional.binary_cross_entropy_with_logits(logits[:, 0], heat, reduction="none")
            centres = centres + (misses * counts * (logits[:, 0].sigmoid() - heat).abs() ** 1.5).sum()
            frames = (
                frames
                + (
                    functional.smooth_l1_loss(named, codes, reduction="none", beta=0.05).sum(1) * weights
                ).sum()
            )
        return {"centres": centres / 30, "frames": frames / 15}

    fit("finder", model, losses, STEPS, rate=7e-4)
    slim("finder", model, losses, 2600, rate=8e-4)
    random = np.random.default_rng(0)
    export("finder", model, [[part[0][:, None]] for _ in range(8) for part in draw_both(random)])


if __name__ == "__main__":
    main()

"""Train the outliner on the teacher's outlines, or go on from there with its own (`--relabelled`)."""

import argparse
import math

import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional

from app.science.arrays import Floats
from app.science.frames import Frame, fill, rotation
from app.vision.networks import even_contrast
from app.vision.outliner import PATCH, viewport
from training.export import export
from training.fitting import Losses, batch, fit, forward, load_weights
from training.networks import Outliner
from training.optics import annotate, blur, log_uniform, other_microscope
from training.scenes import any_valve, beside_itself, paste, pick, random_view, view_showing
from training.slimming import slim
from training.stock import Stock, Valve, bent_valves, load_stock

BATCH = 16
Sample = tuple[Floats, Floats, list[float]]


def misjudged(random: Generator, frame: Frame) -> Frame:
    """The frame as a finder, a person or an earlier round might give it."""
    error = random.choice([0.4, 1, 2.2], p=[0.4, 0.4, 0.2])
    x, y = [frame.x, frame.y] + rotation(frame.angle) @ (
        error * random.normal(0, [0.04 * frame.length, 0.08 * frame.breadth])
    )
    roundness = frame.breadth / frame.length
    turn = error * random.normal(0, 0.015 + 0.12 * roundness) + math.pi * random.integers(2)
    if roundness > 0.9:
        turn = random.uniform(0, 2 * math.pi)
    along, across = np.exp(error * random.normal(0, [0.08, 0.14]))
    return Frame(x, y, frame.angle + turn, frame.length * along, frame.breadth * across)


def valve_sample(random: Generator, stock: Stock) -> Sample:
    source = pick(random, [stock.crops] * 7 + [stock.field_valves] * 2 + [stock.drawn])
    valve: Valve = pick(random, source)
    view = viewport(misjudged(random, valve.frame))
    proportions = view.breadth / view.length
    stretch = PATCH[1] / PATCH[0] / proportions
    if valve.whole and random.random() < 0.4:
        picture = pick(random, stock.captures).picture
        behind = random_view(random, picture, log_uniform(random, 300, 1200), proportions)
        canvas = picture.patch(behind, PATCH).astype(np.float32)
        contrast = (canvas.std() + 2) * log_uniform(random, 0.8, 3)
        paste(random, canvas, valve, view, contrast, hide=random.uniform(0.6, 1))
    else:
        canvas = valve.picture.patch(view, PATCH).astype(np.float32)
    outline = view.to_patch(valve.outline, PATCH)
    mask = (
        fill(outline * 2 + 0.5, (2 * PATCH[0], 2 * PATCH[1])).reshape(PATCH[1], 2, PATCH[0], 2).mean((1, 3))
        / 255
    )
    covered = 0.0
    if valve.whole and random.random() < 0.25:
        for side in random.permutation([-1, 1])[: random.integers(1, 3)]:
            paste(
                random, canvas, valve, beside_itself(random, valve, view, side), canvas.std() * 1.2, hide=0.7
            )
    elif random.random() < 0.4:
        neighbour = any_valve(random, stock)
        crossing = random.random() < 0.45
        angle = random.uniform(0, math.pi) if crossing else random.normal(0, 0.15)
        length = log_uniform(random, 0.4, 1.3)
        beside = 0.3 + 0.5 * length * neighbour.frame.breadth / neighbour.frame.length / proportions
        place = (
            random.uniform(-0.6, 0.6, 2)
            if crossing
            else [random.uniform(-0.5, 0.5), beside * pick(random, [-1, 1])]
        )
        seen = view_showing(neighbour, proportions, length, angle, np.array(place))
        other = paste(random, canvas, neighbour, seen, canvas.std() * 0.9, hide=random.uniform(0, 0.4))
        covered = float((mask * (fill(other, PATCH) > 0)).sum() / (mask.sum() + 1))
    if random.random() < 0.1:  # The picture's edge cuts the valve.
        rows, columns = np.mgrid[: PATCH[1], : PATCH[0]]
        beyond = (
            columns + random.normal(0, 0.8) * (rows - PATCH[1] / 2) / stretch
            > random.uniform(0.8, 0.95) * PATCH[0]
        )
        canvas[beyond], mask[beyond] = np.median(canvas[0]) + random.normal(0, 8), 0
    blurred = random.random() < 0.08
    if blurred:
        defocus = random.uniform(2.4, 6)
        canvas = blur(canvas, min(defocus / stretch, 8), defocus)
    canvas = other_microscope(random, canvas, stretch)
    if random.random() < 0.12:
        annotate(random, canvas)
    return canvas, mask, [1, covered > 0.06, blurred]


def debris_sample(random: Generator, stock: Stock) -> Sample:
    picture, frame = pick(random, stock.debris)
    canvas = picture.patch(viewport(misjudged(random, frame)), PATCH).astype(np.float32)
    return other_microscope(random, canvas), np.zeros(PATCH[::-1]), [0, 0, 0]


def stray_sample(random: Generator, stock: Stock) -> Sample:
    """A frame that has valves at its edges, or crossing it, but is round none."""
    capture = pick(random, stock.captures)
    known = capture.outlines + capture.unsure
    x, y = pick(random, pick(random, known)) + random.normal(0, 120, 2)
    length = log_uniform(random, 250, 1300)
    frame = Frame(x, y, random.uniform(0, math.pi), length, length / log_uniform(random, 1, 6))
    own = fill(frame.grown(1.5, 2).to_patch(frame.corners(), (48, 32)), (48, 32)) > 0
    masks = [fill(frame.grown(1.5, 2).to_patch(outline, (48, 32)), (48, 32)) > 0 for outline in known]
    if any((own & mask).sum() > 0.25 * (own | mask).sum() for mask in masks):
        return stray_sample(random, stock)
    canvas = capture.picture.patch(viewport(frame), PATCH).astype(np.float32)
    return other_microscope(random, canvas), np.zeros(PATCH[::-1]), [0, 0, 0]


def draw_batch(random: Generator, stock: Stock) -> list[torch.Tensor]:
    samples = []
    for sample in [debris_sample] * 2 + [stray_sample] + [valve_sample] * (BATCH - 3):
        canvas, mask, labels = sample(random, stock)
        rows, columns = random.choice([-1, 1], 2)
        samples.append((even_contrast(canvas[::rows, ::columns].copy()), mask[::rows, ::columns], labels))
    return batch(samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--relabelled", action="store_true")
    relabelled = parser.parse_args().relabelled
    stock = load_stock("valves-surest" if relabelled else "valves-taught")
    model = Outliner()
    if relabelled:
        stock.crops += bent_valves(np.random.default_rng(0), stock.crops[::3])
        model.load_state_dict(load_weights("outliner-taught"))

    def losses(random: Generator, _progress: float) -> Losses:
        patches, masks, labels = draw_batch(random, stock)
        logits, scores = forward(model, patches)
        logits = functional.interpolate(logits, scale_factor=2, mode="bilinear")[:, 0]
        is_valve, found = labels[:, 0], logits.sigmoid()
        overlap = (found * masks).sum((1, 2)) / ((found + masks - found * masks).sum((1, 2)) + 1)
        pixels = functional.binary_cross_entropy_with_logits(logits, masks, reduction="none").mean((1, 2))
        labels[:, 0] = is_valve = is_valve.clone()
        labels[:, 0] *= (1.6 * overlap.detach() - 0.55).clamp(0, 1)
        return {
            "pixels": 2 * (pixels * is_valve).mean(),
            "overlap": ((1 - overlap) * is_valve).mean(),
            "scores": 0.5 * functional.binary_cross_entropy_with_logits(scores, labels),
        }

    if relabelled:
        fit("outliner", model, losses, 2600, rate=2e-3)
        slim("outliner", model, losses, 2400, rate=1.2e-3)
    else:
        fit("outliner-taught", model, losses, 1200, rate=2e-3)
    random = np.random.default_rng(0)
    export("outliner", model, [[draw_batch(random, stock)[0][:, None]] for _ in range(8)])


if __name__ == "__main__":
    main()

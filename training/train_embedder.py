"""Train the embedder to tell the training species, and their genera, apart."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from app.science.arrays import Floats
from app.science.frames import Frame, Pyramid, Size, rotation
from app.vision.embedder import HALF, HALF_SHARE, MARGIN, elongation, isolate
from training.corpus import Example, load_outlines, training_examples
from training.fitting import Losses, batch, fit, forward
from training.networks import Embedder
from training.optics import annotate, log_uniform, other_microscope, shift_phase, smooth_noise
from training.scenes import pick, random_view
from training.stock import Valve
from training.teach_fields import field_boxes

STEPS = 4400
BATCH = 48
DIMENSIONS = 384
# The first part of training is on small views, which cost half as much, and teaches species and genera only.
FIRST_PART = 0.341
SMALL_HALF = (160, 64)
SHARPNESS = 16
UNNAMED = -100


@dataclass
class Named:
    valve: Valve
    example: Example


def named_valves() -> tuple[list[Named], list[Named]]:
    """The crops, and the valves that the captures' labels name. Only the genus of those is trusted."""
    outlines, taught = load_outlines("valves-relabelled"), load_outlines("fields-taught")
    crops = [
        Named(Valve(Pyramid(example.grey()), outlines[example.path]), example)
        for example in training_examples("valves")
        if example.path in outlines
    ]
    captures = {example.path: example for example in training_examples("fields")}
    in_fields = [
        Named(Valve(Pyramid(captures[box.path].grey()), taught[box.key]), captures[box.path])
        for box in field_boxes()
        if (box.role, box.mask) == ("named", "good")
    ]
    return crops, in_fields


def half_sample(random: Generator, valve: Valve, size: Size, debris: Pyramid) -> tuple[Floats, list[float]]:
    """One half of the valve, as another microscope might show another valve of its species."""
    own = valve.frame
    roundness = own.breadth / own.length
    turn = random.uniform(0, 2 * math.pi) if roundness > 0.89 else random.normal(0, 0.035 * roundness)
    angle = own.angle + turn + math.pi * random.integers(2)
    along, across = np.exp(random.normal(0, [0.012, 0.035])) * MARGIN * [own.length, own.breadth]
    shift = random.normal([(HALF_SHARE - 1) / 2 * along, 0], [0.005 * along, 0.015 * across])
    x, y = [own.x, own.y] + rotation(angle) @ shift
    view = Frame(x, y, angle, along * HALF_SHARE * log_uniform(random, 0.94, 1.06), across)
    view = Frame(
        *([x, y] + rotation(angle)[:, 0] * (view.length - along * HALF_SHARE) / 2), angle, view.length, across
    )
    patch = valve.picture.patch(view, size).astype(np.float32)
    outline = view.to_patch(valve.outline, size)
    stretch = (size[1] / view.breadth) / (size[0] / view.length)
    if random.random() < 0.35:  # A camera with fewer pixels across the valve.
        rows = log_uniform(random, 24, 70)
        coarse = (round(min(size[0], rows * view.length / view.breadth)), round(min(rows, size[1])))
        patch = cv2.resize(
            cv2.resize(patch, coarse, interpolation=cv2.INTER_AREA), size, interpolation=cv2.INTER_CUBIC
        )
    if random.random() < 0.5:  # No two valves have quite one shape.
        rows_at, columns_at = np.mgrid[: size[1], : size[0]].astype(np.float32)
        drift = [smooth_noise(random, patch.shape, (2, 4)) * (side * 0.011) for side in size]
        patch = cv2.remap(
            patch, columns_at + drift[0], rows_at + drift[1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        at = np.clip(outline, 0, np.array(size) - 1).astype(int)
        outline = outline - np.column_stack([each[at[:, 1], at[:, 0]] for each in drift])
    if random.random() < 0.25:
        dirt = debris.patch(
            random_view(random, debris, random.uniform(200, 700), view.breadth / view.length), size
        )
        patch += (dirt - np.float32(dirt.mean())) * np.float32(
            patch.std() * random.uniform(0.2, 0.7) / (dirt.std() + 2)
        )
    if size == HALF and random.random() < 0.3:
        patch = shift_phase(random, patch, stretch)
    if random.random() < 0.85:
        patch = other_microscope(random, patch, stretch, softest=size[1] / 80)
    if random.random() < 0.03:
        annotate(random, patch)
    if random.random() < 0.2:
        x, y = random.uniform(0, size).astype(int)
        patch[max(0, y - size[1] // 5) : y + size[1] // 5, x : x + size[0] // 6] = patch.mean()
    # The outliner's own errors: a little wide or narrow, and not evenly so.
    wobble = cv2.resize(random.normal(0, 0.008 * size[1], (10, 2)), (2, len(outline)))
    outline = (outline - [0, size[1] / 2]) * [1, random.normal(1, 0.025)] + [0, size[1] / 2] + wobble
    return isolate(patch, outline)[:: random.choice([-1, 1])], [elongation(own) + random.normal(0, 0.08)]


class Classifier(nn.Module):
    """The embedder with a direction for each genus, each species (which leans on its genus's) and each valve.

    Telling single valves apart keeps details alive that the training species do not need, but others will.
    """

    def __init__(self, genus_of: list[int], genera: int, valves: int) -> None:
        super().__init__()
        self.embedder = Embedder(DIMENSIONS)
        self.genus_of = torch.tensor(genus_of)
        self.species = nn.Parameter(0.02 * torch.randn(len(genus_of), DIMENSIONS))
        self.genera = nn.Parameter(0.02 * torch.randn(genera, DIMENSIONS))
        self.valve_head = nn.Linear(Embedder.FEATURES, 128)
        self.valves = nn.Parameter(0.02 * torch.randn(valves, 128))

    def cosines(self, features: Tensor) -> list[Tensor]:
        standard = self.embedder.head[0](features)
        vectors = self.embedder.head[1](standard)
        pairs = [
            (vectors, self.species + 0.5 * self.genera[self.genus_of]),
            (vectors, self.genera),
            (self.valve_head(standard), self.valves),
        ]
        return [functional.normalize(one) @ functional.normalize(other).T for one, other in pairs]


def main() -> None:
    torch.manual_seed(0)
    crops, in_fields = named_valves()
    crops = [named for named in crops if not named.example.held_out]
    genus_names = {named.example.taxon: named.example.genus for named in crops}
    species = {name: number for number, name in enumerate(genus_names)}
    genera = {name: number for number, name in enumerate(dict.fromkeys(genus_names.values()))}
    known_in_fields = [named for named in in_fields if named.example.genus in genera]
    model = Classifier([genera[name] for name in genus_names.values()], len(genera), len(crops))

    features = torch.compile(model.embedder.features, dynamic=False)

    def losses(random: Generator, progress: float) -> Losses:
        size = SMALL_HALF if progress < FIRST_PART else HALF
        numbers = random.integers(len(crops), size=BATCH - 2).tolist()
        chosen = [crops[number] for number in numbers] + [pick(random, known_in_fields) for _ in range(2)]
        halves = batch(
            [half_sample(random, n.valve, size, pick(random, in_fields).valve.picture) for n in chosen]
        )
        by_species, by_genus, by_valve = model.cosines(*forward(lambda *given: [features(*given)], *halves))
        taxa = torch.tensor([species.get(named.example.taxon, UNNAMED) for named in chosen])
        kin = torch.tensor([genera[named.example.genus] for named in chosen])
        return {
            "species": functional.cross_entropy(SHARPNESS * by_species, taxa),
            "genus": 0.4 * functional.cross_entropy(SHARPNESS * by_genus, kin),
            "valve": (0.3 if size == HALF else 0)
            * functional.cross_entropy(SHARPNESS * by_valve[:-2], torch.tensor(numbers)),
        }

    fit("embedder", model, losses, STEPS, rate=2e-3, decay=0.1)


if __name__ == "__main__":
    main()

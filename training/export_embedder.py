"""Export the embedder without its last stage, and with a fitted metric for a head.

The last stage learns the training species themselves. Species that it never saw are told apart better, and
sooner, by the stages before it.
"""

import numpy as np
import torch
from torch import Tensor, nn

from app.science.arrays import Floats
from app.science.metric import fit_metric
from app.vision.embedder import elongation, half_views
from training.export import export
from training.fitting import forward, load_weights
from training.networks import Embedder, zones
from training.train_embedder import DIMENSIONS, Named, named_valves

KEPT_DIMENSIONS = 256
SHRINKAGE = 0.1


class Shortened(nn.Module):
    def __init__(self, embedder: Embedder) -> None:
        super().__init__()
        self.embedder = embedder
        self.head: nn.Module = nn.Identity()

    def forward(self, half: Tensor, elongation: Tensor) -> tuple[Tensor]:
        pooled = torch.cat([zones(maps) for maps in self.embedder.middle_maps(half, elongation)], dim=1)
        return (self.head(pooled.float().sqrt()),)


def inputs(chosen: list[Named], views: slice) -> list[Tensor]:
    halves = np.array([half_views(n.valve.picture, n.valve.outline, n.valve.frame)[views] for n in chosen])
    sides = torch.tensor([[elongation(named.valve.frame)] for named in chosen])
    return [torch.from_numpy(halves).flatten(0, 1), sides.repeat_interleave(halves.shape[1], 0)]


def pooled_features(model: Shortened, chosen: list[Named]) -> Floats:
    (features,) = forward(model, *inputs(chosen, slice(None)))
    return features.view(len(chosen), 4, -1).mean(1).numpy()


def main() -> None:
    torch.set_grad_enabled(False)
    embedder, weights = Embedder(DIMENSIONS), load_weights("embedder")
    embedder.load_state_dict({name: weights[f"embedder.{name}"] for name in embedder.state_dict()})
    model = Shortened(embedder).eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    crops = [named for named in named_valves()[0] if not named.example.held_out]
    features = np.concatenate([pooled_features(model, crops[at : at + 8]) for at in range(0, len(crops), 8)])
    taxa = np.array([named.example.taxon for named in crops])
    metric = fit_metric(features, taxa, KEPT_DIMENSIONS, SHRINKAGE)
    assert metric is not None
    model.head = nn.Linear(*metric.projection.shape)
    model.head.weight.copy_(torch.from_numpy(metric.projection.T))
    model.head.bias.copy_(torch.from_numpy(-metric.centre @ metric.projection))
    samples = [inputs(crops[start::200], slice(1)) for start in range(0, 200, 20)]
    export("embedder", model, [[halves[:, None], sides] for halves, sides in samples])


if __name__ == "__main__":
    main()

"""Export the embedder with a fitted metric for its head, which serves unseen species better."""

import numpy as np
import torch
from torch import Tensor, nn

from app.science.arrays import Floats
from app.science.metric import Metric, fit_metric
from app.vision.embedder import elongation, half_views
from training.export import export
from training.fitting import forward, load_weights
from training.networks import Embedder
from training.train_embedder import DIMENSIONS, Named, named_valves

KEPT_DIMENSIONS = 256
SHRINKAGE = 0.5


class Projected(nn.Module):
    def __init__(self, metric: Metric) -> None:
        super().__init__()
        self.centre, self.projection = torch.from_numpy(metric.centre), torch.from_numpy(metric.projection)

    def forward(self, features: Tensor) -> Tensor:
        return (features.sqrt() - self.centre) @ self.projection


def inputs(chosen: list[Named], views: slice) -> list[Tensor]:
    halves = np.array([half_views(n.valve.picture, n.valve.outline, n.valve.frame)[views] for n in chosen])
    sides = torch.tensor([[elongation(named.valve.frame)] for named in chosen])
    return [torch.from_numpy(halves).flatten(0, 1), sides.repeat_interleave(halves.shape[1], 0)]


def pooled_features(model: Embedder, chosen: list[Named]) -> Floats:
    with torch.no_grad():
        (features,) = forward(lambda *given: [model.features(*given)], *inputs(chosen, slice(0, 4, 3)))
    return features.sqrt().view(len(chosen), 2, -1).mean(1).numpy()


def main() -> None:
    model, prefix = Embedder(DIMENSIONS).eval(), "embedder."
    weights = load_weights("embedder")
    model.load_state_dict({name: weights[prefix + name] for name in model.state_dict()})
    model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    crops = [named for named in named_valves()[0] if not named.example.held_out]
    features = np.concatenate(
        [pooled_features(model, crops[at : at + 16]) for at in range(0, len(crops), 16)]
    )
    metric = fit_metric(
        features, np.array([named.example.taxon for named in crops]), KEPT_DIMENSIONS, SHRINKAGE
    )
    assert metric is not None
    model.head = Projected(metric)
    samples = [inputs(crops[start::200], slice(1)) for start in range(0, 200, 20)]
    export("embedder", model, [[halves[:, None], sides] for halves, sides in samples])


if __name__ == "__main__":
    main()

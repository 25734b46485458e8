"""Export the encoder of `general` collections. Its ImageNet weights are not trained further."""

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from app.science.frames import Pyramid
from app.vision.encoder import object_views
from training.corpus import data_folder, training_examples
from training.export import export
from training.networks import Trunk
from training.scenes import pick, random_view
from training.stock import load_stock

POOLED_BLOCKS = (1, 3, 4, 5)


class Encoder(nn.Module):
    """The root of each channel's mean in four blocks, less that of an ordinary micrograph."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk(depth=3, frozen=3, colour=True)
        self.ordinary = torch.zeros(())

    def forward(self, views: Tensor) -> Tensor:
        x, means = self.trunk.stem(views), []
        for stage in self.trunk.layer:
            for block in stage.children():
                x = block(x)
                means.append(x.mean((2, 3)))
        return torch.cat([means[block] for block in POOLED_BLOCKS], dim=1).sqrt() - self.ordinary


def main() -> None:
    stock, random = load_stock("valves-taught"), np.random.default_rng(0)
    seen = [(valve.picture, valve.frame) for valve in stock.crops[::30] + stock.drawn[::5]]
    for example in training_examples("fields")[::3]:
        picture = Pyramid(np.asarray(cv2.imread(str(data_folder() / example.path)), np.uint8))
        seen += [(picture, random_view(random, picture, 400, 1)), pick(random, stock.debris)]
    views = torch.from_numpy(np.array([object_views(*seen[row])[0] for row in random.permutation(len(seen))]))
    model = Encoder().eval()
    with torch.no_grad():
        model.ordinary = model(views).mean(0)
    export("encoder", model, [[part] for part in views.split(16)])


if __name__ == "__main__":
    main()

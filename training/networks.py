"""The networks, all grown from ImageNet's ResNet-18."""

from itertools import pairwise

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

PRETRAINED = "timm/resnet18.tv_in1k"


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, dilation, dilation, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        shortcut = [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)]
        self.downsample = nn.Sequential(*shortcut if stride > 1 else [])

    def forward(self, x: Tensor) -> Tensor:
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_())) + self.downsample(x)).relu_()


class Trunk(nn.Module):
    """The stem and first `depth` stages. The stem and `frozen` stages are not trained."""

    def __init__(self, depth: int, frozen: int, colour: bool = False) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3 if colour else 1, 64, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        widths = [64, 64, 128, 256, 512][: depth + 1]
        self.layer = nn.ModuleList(
            nn.Sequential(Block(before, after, after // before), Block(after, after))
            for before, after in pairwise(widths)
        )
        weights = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
        if not colour:
            weights["conv1.weight"] = weights["conv1.weight"].sum(1, keepdim=True)
        for stage in range(depth):
            old, new = f"layer{stage + 1}.", f"layer.{stage}."
            weights = {name.replace(old, new): value for name, value in weights.items()}
        self.load_state_dict({name: weights[name] for name in self.state_dict()})
        self.frozen = [self.conv1, self.bn1, *self.layer[:frozen]]
        for module in self.frozen:
            module.requires_grad_(False)

    def train(self, mode: bool = True) -> "Trunk":
        super().train(mode)
        for module in self.frozen:
            module.eval()
        return self

    def stem(self, x: Tensor) -> Tensor:
        return functional.max_pool2d(self.bn1(self.conv1(x)).relu_(), 3, 2, 1)

    def forward(self, x: Tensor) -> list[Tensor]:
        """Each stage's feature map, at strides 4, 8 and so on."""
        x, maps = self.stem(x), []
        for stage in self.layer:
            x = stage(x)
            maps.append(x)
        return maps


def convolution(inputs: int, outputs: int, kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(True),
    )


class Rise(nn.Module):
    """One step of a decoder: doubles the coarse map and mixes in the trunk's map of that size."""

    def __init__(self, coarse: int, fine: int, outputs: int) -> None:
        super().__init__()
        self.coarse = convolution(coarse, outputs, 1)
        self.fine = convolution(fine, outputs, 1)
        self.mix = convolution(outputs, outputs)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.mix(functional.interpolate(self.coarse(coarse), scale_factor=2) + self.fine(fine))


class Outliner(nn.Module):
    """A patch gives mask logits at half its size, and logits for quality, overlap and blur."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk(depth=3, frozen=1)
        self.narrow = convolution(256, 96, 1)
        self.context = Block(96, 96, dilation=2)
        self.rises = nn.ModuleList([Rise(96, 128, 64), Rise(64, 64, 32)])
        self.mask = nn.Conv2d(32, 4, 3, padding=1)
        self.scores = nn.Sequential(nn.Linear(256 + 96, 96), nn.ReLU(), nn.Linear(96, 3))

    def forward(self, patch: Tensor) -> tuple[Tensor, Tensor]:
        fourth, eighth, sixteenth = self.trunk(patch)
        context = self.context(self.narrow(sixteenth))
        x = self.rises[1](self.rises[0](context, eighth), fourth)
        pooled = torch.cat([functional.adaptive_avg_pool2d(m, 1) for m in (sixteenth, context)], 1).flatten(1)
        return functional.pixel_shuffle(self.mask(x), 2), self.scores(pooled)


class Finder(nn.Module):
    """A picture gives, for each 8×8 cell, a logit for a valve's centre and five numbers for its frame."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk(depth=3, frozen=1)
        self.context = nn.Sequential(Block(256, 128, stride=2), Block(128, 128, dilation=2))
        self.rises = nn.ModuleList([Rise(128, 256, 96), Rise(96, 128, 64)])
        self.centre = nn.Conv2d(64, 1, 3, padding=1)
        self.frame = nn.Conv2d(64, 5, 3, padding=1)
        nn.init.constant_(self.centre.get_parameter("bias"), -3)

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        _, eighth, sixteenth = self.trunk(picture)
        x = self.rises[1](self.rises[0](self.context(sixteenth), sixteenth), eighth)
        return self.centre(x), self.frame(x)


class Embedder(nn.Module):
    """Half a valve and its elongation give pooled features, which `head` turns into a vector."""

    ZONES = 3
    KNOTS = 12
    FEATURES = 512 * ZONES + 256 * ZONES + 128

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.trunk = Trunk(depth=4, frozen=0)
        self.side = nn.Linear(self.KNOTS, 128)
        nn.init.normal_(self.side.weight, std=0.02)
        self.head = nn.Sequential(nn.BatchNorm1d(self.FEATURES), nn.Linear(self.FEATURES, dimensions))

    def middle_maps(self, half: Tensor, elongation: Tensor) -> list[Tensor]:
        """The second stage's output, and that of each block of the third."""
        knots = torch.linspace(0, 3.3, self.KNOTS)
        side = self.side(torch.exp(-(((elongation - knots) / 0.4) ** 2)))
        first, second, third, _ = self.trunk.layer
        eighth = second(first(self.trunk.stem(half)))
        opening, closing = third.children()
        sixteenth = opening(eighth + side[:, :, None, None])
        return [eighth, sixteenth, closing(sixteenth)]

    def features(self, half: Tensor, elongation: Tensor) -> Tensor:
        eighth, _, sixteenth = self.middle_maps(half, elongation)
        return torch.cat(
            [zones(self.trunk.layer[3](sixteenth)), zones(sixteenth), eighth.mean((2, 3))], dim=1
        )


def zones(maps: Tensor) -> Tensor:
    """Averages that keep the apex, the flank and the centre of half a valve apart."""
    _, channels, rows, columns = map(int, maps.shape)
    nearness = (torch.arange(columns) + 0.5) / columns - torch.tensor([[0.1], [0.5], [0.86]])
    shares = torch.softmax(-((nearness / 0.25) ** 2), dim=1).repeat(1, rows) / rows
    # With the channels last, as they lie in memory, this is one product and no copy.
    return (
        (shares @ maps.permute(0, 2, 3, 1).reshape(-1, rows * columns, channels)).transpose(1, 2).flatten(1)
    )

"""Making a trained network quicker: its trunk's blocks lose most inner channels, and it trains on."""

import copy
from collections.abc import Callable

import torch
from numpy.random import Generator, default_rng
from torch import Tensor, nn

from training.fitting import Losses, fit
from training.networks import Block, Trunk

INNER_CHANNELS = (32, 48, 64)
"""What each stage's blocks keep, of 64, 128 and 256."""
WATCHED_BATCHES = 12


def slim(
    name: str, model: nn.Module, losses: Callable[[Generator, float], Losses], steps: int, rate: float
) -> None:
    """Prunes `model.trunk` in place. It then learns its task again, and to imitate the trunk that it was."""
    trunk = model.get_submodule("trunk")
    assert isinstance(trunk, Trunk)
    teacher = copy.deepcopy(trunk).eval()
    for stage, channels in zip(trunk.layer, INNER_CHANNELS, strict=True):
        for block in stage.children():
            assert isinstance(block, Block)
            _prune(block, _inner_products(block, losses), channels)
    trunk.layer.requires_grad_(True)
    gaps: list[Tensor] = []

    def compare(_: nn.Module, pictures: tuple[Tensor], maps: list[Tensor]) -> None:
        with torch.no_grad():
            taught = teacher(*pictures)
        for own, other in zip(maps, taught, strict=True):
            gaps.append((own - other).square().mean(dtype=torch.float32) / other.square().mean())

    def with_imitation(random: Generator, progress: float) -> Losses:
        model.eval()  # the batch statistics stay the teacher's
        gaps.clear()
        return losses(random, progress) | {"imitation": (1 - progress) * torch.stack(gaps).mean()}

    with trunk.register_forward_hook(compare):
        fit(f"{name}-slim", model, with_imitation, steps, rate)


def _inner_products(block: Block, losses: Callable[[Generator, float], Losses]) -> Tensor:
    """The summed products of each pair of the block's inner channels, over some training batches."""
    products = []

    def watch(_: nn.Module, given: tuple[Tensor]) -> None:
        channels = given[0].transpose(0, 1).flatten(1).double()
        products.append(channels @ channels.T)

    with torch.no_grad(), block.conv2.register_forward_pre_hook(watch):
        for seed in range(WATCHED_BATCHES):
            losses(default_rng(seed), 1)
    return torch.stack(products).sum(0)


@torch.no_grad()
def _prune(block: Block, products: Tensor, channels: int) -> None:
    """Keeps the channels that best predict what the others add to the output, and folds that in."""
    gain = block.bn2.weight / (block.bn2.get_buffer("running_var") + block.bn2.eps).sqrt()
    effects = (block.conv2.weight * gain[:, None, None, None]).transpose(0, 1).flatten(1).double()
    unexplained, kept = products.clone(), []
    for _ in range(channels):
        gains = (unexplained @ effects).square().sum(1) / (unexplained.diag() + 1e-6 * products.diag().mean())
        kept.append(best := int(gains.argmax()))
        unexplained -= torch.outer(unexplained[best], unexplained[best]) / unexplained[best, best]
    prediction = torch.linalg.solve(products[kept][:, kept], products[kept]).float()
    block.conv2.weight = nn.Parameter(torch.einsum("oirc,ki->okrc", block.conv2.weight, prediction))
    for layer in (block.conv1, block.bn1):
        for value in layer.state_dict(keep_vars=True).values():
            if value.ndim:
                value.data = value.data[kept]

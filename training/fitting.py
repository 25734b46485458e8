"""The training loop, which resumes from its last checkpoint."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from training.corpus import WORK

Losses = dict[str, Tensor]
CHECKPOINT_EVERY = 100
WARM_UP_STEPS = 60


def fit(
    name: str,
    model: nn.Module,
    losses: Callable[[np.random.Generator, float], Losses],
    steps: int,
    rate: float,
    decay: float = 0.05,
) -> None:
    """Minimises the sum of `losses(random, progress)`, which draws its own batch."""
    model.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    learning = {key: value for key, value in model.named_parameters() if value.requires_grad}
    groups = [
        [value for key, value in learning.items() if ("trunk" in key) == part] for part in (True, False)
    ]
    optimiser = torch.optim.AdamW([{"params": group} for group in groups], weight_decay=decay, fused=True)
    checkpoint, done = WORK / f"{name}.pt", 0
    if checkpoint.exists():
        state = torch.load(checkpoint)
        model.load_state_dict(state["model"])
        optimiser.load_state_dict(state["optimiser"])
        done = state["step"]
    history = []
    for step in range(done + 1, steps + 1):
        progress = step / steps
        level = rate * min(
            1, step / WARM_UP_STEPS, 0.01 + math.sin(min(1, (1 - progress) / 0.8) * math.pi / 2) ** 2
        )
        for group, share in zip(optimiser.param_groups, (0.3, 1), strict=True):
            group["lr"] = level * share
        parts = losses(np.random.default_rng([steps, step]), progress)
        optimiser.zero_grad()
        torch.stack(list(parts.values())).sum().backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        history.append([part.item() for part in parts.values()])
        if step % CHECKPOINT_EVERY == 0 or step == steps:
            partial = checkpoint.with_suffix(".partial")
            torch.save(
                {"model": model.state_dict(), "optimiser": optimiser.state_dict(), "step": step}, partial
            )
            partial.replace(checkpoint)
            means = " ".join(
                f"{key} {mean:.3f}" for key, mean in zip(parts, np.mean(history, 0), strict=True)
            )
            print(f"{name} {step}/{steps} {means} ({time.process_time():.0f} CPU s)", flush=True)
            history.clear()
    model.eval()


def load_weights(name: str) -> dict[str, Tensor]:
    return dict(torch.load(WORK / f"{name}.pt")["model"])


def batch(samples: Sequence[Sequence[Any]]) -> list[Tensor]:
    return [torch.from_numpy(np.array(column, np.float32)) for column in zip(*samples, strict=True)]


def forward(model: Callable[..., Sequence[Tensor]], pictures: Tensor, *rest: Tensor) -> list[Tensor]:
    """Runs grey (n, rows, columns) pictures through the model in bfloat16."""
    with torch.autocast("cpu", torch.bfloat16):
        return [output.float() for output in model(pictures[..., None].permute(0, 3, 1, 2), *rest)]

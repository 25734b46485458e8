"""From a trained model to the int8 ONNX file in the wheel."""

import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn
from torch.nn import functional

from app.science.arrays import Floats
from app.vision.networks import WEIGHTS
from training.networks import Trunk

# The outputs of these layers stay in floating point: rounding them would roughen outlines.
EXACT_LAYERS = ("/mask/", "/scores/", "/centre/", "/frame/", "/head/")


class _FoldedStem(nn.Module):
    """A grey trunk's first convolution, as an equal one on the four pixels of each 2×2 block.

    ONNX Runtime's quick int8 kernels need four input channels.
    """

    def __init__(self, stem: nn.Conv2d) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(4, stem.out_channels, 4, bias=False)
        self.convolution.weight = nn.Parameter(self.fold(functional.pad(stem.weight, (1, 0, 1, 0))))

    @staticmethod
    def fold(x: Tensor) -> Tensor:
        return torch.cat([x[:, :, row::2, column::2] for row in (0, 1) for column in (0, 1)], dim=1)

    def forward(self, picture: Tensor) -> Tensor:
        return self.convolution.forward(functional.pad(self.fold(picture), (2, 1, 2, 1)))


class _Samples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, names: list[str], samples: Sequence[Sequence[Tensor]]) -> None:
        self.feeds = (
            {name: value.numpy() for name, value in zip(names, row, strict=True)} for row in samples
        )

    def get_next(self) -> dict[str, Floats] | None:
        return next(self.feeds, None)


def to_onnx(model: nn.Module, inputs: Sequence[Tensor], path: Path) -> list[str]:
    """Writes the model in floating point, for any batch and picture size, and returns its inputs' names."""
    names = ["picture", "side"][: len(inputs)]
    axes = {"picture": {0: "n", 2: "rows", 3: "columns"}, "side": {0: "n"}}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model.eval(),
            tuple(inputs),
            path,
            input_names=names,
            dynamic_axes={name: axes[name] for name in names},
            opset_version=17,
            dynamo=False,
        )
    return names


def export(name: str, model: nn.Module, samples: Sequence[Sequence[Tensor]]) -> None:
    """Quantises with the value ranges that `samples`, each one batch of the model's inputs, give rise to."""
    for trunk in list(model.modules()):
        if isinstance(trunk, Trunk) and trunk.conv1.in_channels == 1:
            trunk.add_module("conv1", _FoldedStem(trunk.conv1))
    with tempfile.TemporaryDirectory() as folder:
        exact = Path(folder) / "exact.onnx"
        names = to_onnx(model, samples[0], exact)
        quantization.quant_pre_process(exact, exact, skip_symbolic_shape=True)
        nodes = onnx.load(exact).graph.node
        WEIGHTS.mkdir(exist_ok=True)
        quantization.quantize_static(
            exact,
            WEIGHTS / f"{name}.onnx",
            _Samples(names, samples),
            op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool", "Resize"],
            nodes_to_exclude=[node.name for node in nodes if node.name.startswith(EXACT_LAYERS)],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # Full-range weights overflow on processors without VNNI.
            extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
        )

"""The peer, after BIIGLE's LabelBOT: DINOv2-small's class token of the picture stretched square."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from PIL import Image

from app.science.arrays import Floats
from benchmarks.datasets import CACHE, data_folder

MODEL = "facebook/dinov2-small"
SIDE = 224
MEAN, SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


class Peer:
    """The model in ONNX Runtime, in 32-bit floats."""

    def __init__(self, threads: int = 1) -> None:
        path = CACHE / "dinov2-small.onnx"
        if not path.exists():
            _export(path)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self._session = onnxruntime.InferenceSession(path, options)

    @staticmethod
    def prepare(data: bytes) -> Floats:
        square = Image.open(io.BytesIO(data)).convert("RGB").resize((SIDE, SIDE), Image.Resampling.BICUBIC)
        return np.ascontiguousarray(
            ((np.asarray(square, np.float32) / 255 - MEAN) / SPREAD).transpose(2, 0, 1)[None]
        )

    def embed(self, prepared: Floats) -> Floats:
        token = self._session.run(None, {"picture": prepared})[0][0, 0]
        return np.asarray(token / np.linalg.norm(token))


def peer_vectors(paths: Sequence[Path]) -> Floats:
    """A unit vector for each picture. Each is computed once, and kept in the cache."""
    kept = [CACHE / "peer" / f"{path.relative_to(data_folder())}.npy" for path in paths]
    if missing := [(path, file) for path, file in zip(paths, kept, strict=True) if not file.exists()]:
        peer = Peer()
        for path, file in missing:
            file.parent.mkdir(parents=True, exist_ok=True)
            np.save(file, peer.embed(peer.prepare(path.read_bytes())))
    return np.array([np.load(file) for file in kept])


def _export(path: Path) -> None:
    import torch
    from transformers import AutoModel

    model, example = (
        AutoModel.from_pretrained(MODEL, attn_implementation="eager").eval(),
        torch.zeros(1, 3, SIDE, SIDE),
    )
    # Resizing the position table once, here, spares the peer that work on every picture.
    tokens = torch.zeros(1, 1 + (SIDE // model.config.patch_size) ** 2, model.config.hidden_size)
    positions = model.embeddings.interpolate_pos_encoding(tokens, SIDE, SIDE).detach()
    model.embeddings.interpolate_pos_encoding = lambda *_: positions
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(model, (example,), path, input_names=["picture"], opset_version=17, dynamo=False)

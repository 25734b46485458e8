"""The shipped ONNX networks, each loaded on first use."""

import threading
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from app.science.arrays import Floats, Pixels

WEIGHTS = Path(__file__).with_name("weights")


class Networks:
    """Every network runs on its caller's thread alone. Cores are filled by requests, so no pools compete."""

    def __init__(self, folder: Path = WEIGHTS) -> None:
        self._folder = folder
        self._sessions: dict[str, Any] = {}
        self._loading = threading.Lock()
        cv2.setNumThreads(1)

    def run(self, name: str, *inputs: Floats) -> list[Floats]:
        session = self.load(name)
        feed = {slot.name: value for slot, value in zip(session.get_inputs(), inputs, strict=True)}
        return list(session.run(None, feed))

    def load(self, name: str) -> Any:
        with self._loading:
            if name not in self._sessions:
                import onnxruntime

                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = options.inter_op_num_threads = 1
                self._sessions[name] = onnxruntime.InferenceSession(
                    self._folder / f"{name}.onnx", options, providers=["CPUExecutionProvider"]
                )
            return self._sessions[name]


def even_contrast(patch: Pixels | Floats) -> Floats:
    """The finder's and outliner's input: shading removed, and faint glass lifted against bright grit."""
    detail = patch.astype(np.float32)
    detail -= cv2.blur(detail, (65, 65), borderType=cv2.BORDER_REFLECT)
    detail /= cv2.norm(detail, cv2.NORM_L1) / detail.size + 0.7
    return np.asarray(detail / np.sqrt(1.5 + np.abs(detail)))

"""Outline a share of the `valves` training crops with the teacher, and keep the convincing ones."""

import cv2
import numpy as np

from app.science.arrays import Floats, Pixels
from training.corpus import save_outlines, training_examples
from training.teacher import edge_strength, teach

EVERY = 2
MIN_MERIT = 0.58


def textured_box(grey: Pixels) -> Floats:
    """The largest textured patch, scale bars aside. Given the whole crop, the teacher takes the halo."""
    scale = 256 / grey.shape[0]
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    edges = edge_strength(small.astype(np.float32))
    across = np.abs(cv2.morphologyEx(small, cv2.MORPH_BLACKHAT, np.ones((1, 7), np.uint8))) > 40
    across |= cv2.morphologyEx(small, cv2.MORPH_TOPHAT, np.ones((1, 7), np.uint8)) > 40
    even = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((19, 1), np.uint8)) < 8
    edges[cv2.dilate((across & even).astype(np.uint8), np.ones((25, 7), np.uint8)) > 0] = 0
    textured = cv2.morphologyEx(
        (edges > 0.35 * np.percentile(edges, 92)).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 3), np.uint8)
    )
    _, _, stats, _ = cv2.connectedComponentsWithStats(textured)
    left, top, width, height, _ = max(stats[1:], key=lambda row: row[cv2.CC_STAT_AREA])
    return np.array([[left + 1, top + 1], [left + width - 1, top + height - 1]]) / scale


def main() -> None:
    examples = training_examples("valves")[::EVERY]
    prompts = [(grey, textured_box(grey)) for grey in (example.grey() for example in examples)]
    taught = zip(examples, teach(prompts), strict=True)
    kept = {example.path: outline for example, (outline, merit) in taught if merit >= MIN_MERIT}
    save_outlines("valves-taught", kept)
    print(f"kept {len(kept)} of {len(examples)}")


if __name__ == "__main__":
    main()

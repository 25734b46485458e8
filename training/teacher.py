"""SAM 2.1, prompted with boxes, as the source of the first outlines. It is never shipped."""

from collections.abc import Iterator, Sequence
from itertools import product

import cv2
import numpy as np
import torch
from transformers import Sam2Config, Sam2Model

from app.science.arrays import Floats, Outline, Pixels

MODEL = "facebook/sam2.1-hiera-tiny"
SIDE = 512
# Eight upright valves share one pass of the image encoder, which is most of the cost.
CELL = np.array([128, 256])
CORNERS = [np.array(corner) for corner in product(range(0, SIDE, CELL[0]), range(0, SIDE, CELL[1]))]

Prompt = tuple[Pixels, Floats]
"""A picture of an upright valve, and the valve's box as [[left, top], [right, bottom]]."""


def teach(prompts: Sequence[Prompt]) -> Iterator[tuple[Outline, float]]:
    """For each prompt the most valve-like of the teacher's masks, with its merit from 0 to 1."""
    config = Sam2Config.from_pretrained(MODEL)
    config.prompt_encoder_config.image_size = SIDE
    config.vision_config.backbone_feature_sizes = [[SIDE // stride] * 2 for stride in (4, 8, 16)]
    model = Sam2Model.from_pretrained(MODEL, config=config).eval()
    for start in range(0, len(prompts), len(CORNERS)):
        yield from _teach_mosaic(model, prompts[start : start + len(CORNERS)])


def _teach_mosaic(model: Sam2Model, prompts: Sequence[Prompt]) -> Iterator[tuple[Outline, float]]:
    mosaic = np.zeros((SIDE, SIDE), np.float32)
    placements = []
    for (grey, box), corner in zip(prompts, CORNERS, strict=False):
        cell, scale, shift = _fit_to_cell(grey, box)
        mosaic[corner[1] : corner[1] + CELL[1], corner[0] : corner[0] + CELL[0]] = cell
        placements.append((scale, shift + corner, box * scale + shift + corner))
    boxes = torch.tensor(np.array([box for _, _, box in placements]), dtype=torch.float32)[None]
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        answer = model(
            pixel_values=torch.from_numpy(mosaic).expand(1, 3, SIDE, SIDE),
            input_boxes=boxes.flatten(2),
            input_points=boxes.mean(2, keepdim=True),
            input_labels=torch.ones(1, len(placements), 1, dtype=torch.long),
        )
    edges = edge_strength(mosaic)
    for (scale, shift, box), masks, scores in zip(
        placements, answer.pred_masks[0].float().numpy(), answer.iou_scores[0].tolist(), strict=True
    ):
        outlines = [_largest_contour(logits) for logits in masks]
        merits = [s * _plausibility(o, box, edges) for o, s in zip(outlines, scores, strict=True)]
        best = int(np.argmax(merits))
        yield (outlines[best] + 0.5 - shift) / scale - 0.5, merits[best]


def _fit_to_cell(grey: Pixels, box: Floats) -> tuple[Floats, Floats, Floats]:
    size = box[1] - box[0]
    scale = CELL * [0.75, 0.88] / size
    scale = np.minimum(scale, scale[::-1] * [2, 1.3])  # The teacher tolerates only so much stretching.
    small = cv2.resize(grey, None, fx=scale[0], fy=scale[1], interpolation=cv2.INTER_AREA).astype(np.float32)
    rim = np.concatenate([small[0], small[-1], small[:, 0]])
    small = 0.8 * (small - np.median(rim)) / (small.std() + 1)
    shift = np.round(CELL / 2 - box.mean(axis=0) * scale)
    return cv2.warpAffine(small, np.c_[np.eye(2), shift], tuple(CELL)), scale, shift


def edge_strength(picture: Floats) -> Floats:
    smooth = cv2.GaussianBlur(picture, (0, 0), 0.8)
    return np.hypot(cv2.Sobel(smooth, cv2.CV_32F, 1, 0), cv2.Sobel(smooth, cv2.CV_32F, 0, 1))


def _largest_contour(logits: Floats) -> Outline:
    smooth = cv2.GaussianBlur(cv2.resize(logits, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC), (0, 0), 1.5)
    contours, _ = cv2.findContours((smooth > 0).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return max(contours, key=cv2.contourArea, default=np.zeros((3, 1, 2)))[:, 0].astype(np.float32)


def _plausibility(outline: Outline, box: Floats, edges: Floats) -> float:
    """A valve's margin is smooth, spans its box, and follows an edge all the way, which a halo does not."""
    if len(outline) < 100:
        return 0.0
    points = outline @ [1, 1j]
    spectrum = np.fft.fft(points)
    spectrum[15:-14] = 0
    roughness = np.percentile(np.abs(np.fft.ifft(spectrum) - points), 98)
    span = np.ptp(outline, axis=0) / (box[1] - box[0])
    x, y = outline.astype(int).T
    contrast = np.minimum(edges[y, x] / 2, 1).mean()
    return float(np.exp(-((roughness / 5) ** 2)) * np.minimum(span / [0.75, 0.93], 1).prod() ** 2 * contrast)

"""From a rough frame to the margin of the valve in it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from app.science.arrays import Floats, Outline
from app.science.frames import Frame, Pyramid
from app.science.outline import bounds, clockwise, resample
from app.vision.networks import Networks, even_contrast

PATCH = (224, 80)
POINTS = 256
MAX_ROUNDS = 3
# An outline that reaches the edge of its patch has lost a tip, and gets further rounds to find it.
MAX_GROWING_ROUNDS = 6
# A frame is settled once the outline found in it has nearly the frame's own place and size.
SETTLED_ALONG, SETTLED_ACROSS = 0.06, 0.14
HOPELESS_QUALITY = 0.25
# Harmonics well past this one describe the mask's pixels, not the valve.
SMOOTHING_HARMONIC = 40


@dataclass(frozen=True)
class Traced:
    outline: Outline
    frame: Frame
    quality: float
    """The network's estimate of the outline's overlap with a true valve: near 0 for debris."""
    overlapped: float
    blurred: float


def viewport(frame: Frame) -> Frame:
    """What the network sees of a frame. Thin valves get more room, lest a small turn lose their tips."""
    return replace(frame, length=1.2 * frame.length, breadth=1.35 * frame.breadth + 0.05 * frame.length)


def trace_valve(picture: Pyramid, frame: Frame, networks: Networks) -> Traced | None:
    """Outlines what `frame` holds, and frames that again until the outline stops moving."""
    best = None
    for rounds in range(1, MAX_GROWING_ROUNDS + 1):
        traced = _trace_once(picture, frame, networks)
        if traced is None:
            break
        if best is None or traced.quality > best.quality - 0.1:
            best = traced
        if traced.quality < HOPELESS_QUALITY or _settled(frame, traced.outline):
            break
        if rounds >= MAX_ROUNDS and np.abs(viewport(frame).to_patch(traced.outline, (1, 1))).max() < 0.49:
            break
        frame = traced.frame
    return best


def _settled(frame: Frame, outline: Outline) -> bool:
    low, high = bounds(frame.to_patch(outline, (1, 1)))
    slack = np.maximum(np.abs(low + 0.5), np.abs(high - 0.5))
    return bool(slack[0] < SETTLED_ALONG and slack[1] < SETTLED_ACROSS)


def _trace_once(picture: Pyramid, frame: Frame, networks: Networks) -> Traced | None:
    view = viewport(frame)
    logits, scores = networks.run("outliner", even_contrast(picture.patch(view, PATCH))[None, None])
    margin = zero_contour(cv2.resize(logits[0, 0], PATCH, interpolation=cv2.INTER_CUBIC))
    if margin is None:
        return None
    outline = view.to_picture(smoothed(margin), PATCH)
    outline = np.clip(outline, -0.5, [picture.width - 0.5, picture.height - 0.5])
    if cv2.contourArea(outline.astype(np.float32)) < 20:
        return None
    outline = resample(clockwise(outline), POINTS)
    quality, overlapped, blurred = (1 / (1 + np.exp(-scores[0]))).tolist()
    return Traced(outline, Frame.around(outline), quality * _decisiveness(logits), overlapped, blurred)


def _decisiveness(logits: Floats) -> float:
    """1 for a mask with a crisp edge, and less the more of it is in doubt."""
    doubt = 1 / (1 + np.exp(np.minimum(np.abs(logits), 20)))
    return min(max(1.05 - 1.5 * float(doubt.sum() / (np.count_nonzero(logits > 0) + 1)), 0), 1)


def zero_contour(logits: Floats) -> Outline | None:
    """The rim of the largest positive region, each point moved to where the logits cross zero."""
    contours, _ = cv2.findContours((logits > 0).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    rim = max(contours, key=cv2.contourArea, default=None)
    if rim is None or cv2.contourArea(rim) < 100:
        return None
    padded = cv2.copyMakeBorder(logits, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    stride = padded.shape[1]
    at = (rim[:, 0] + 1) @ [1, stride]
    here, right, down, left, up = padded.take(at + np.array([[0], [1], [stride], [-1], [-stride]]))
    slope = np.array([right - left, down - up]) / 2
    step = -slope * here / ((slope**2).sum(axis=0) + 1e-6)
    return np.asarray(rim[:, 0] + step.clip(-1, 1).T)


def smoothed(outline: Outline, harmonic: float = SMOOTHING_HARMONIC) -> Outline:
    spectrum = np.fft.fft(resample(outline, POINTS), axis=0)
    orders = np.fft.fftfreq(POINTS, 1 / POINTS)
    return np.fft.ifft(spectrum * np.exp(-((orders / harmonic) ** 4))[:, None], axis=0).real

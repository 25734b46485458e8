"""Random changes that imitate other microscopes, cameras and people."""

import math
import string

import cv2
import numpy as np
from numpy.random import Generator

from app.science.arrays import Floats, Pixels


def log_uniform(random: Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def smooth_noise(random: Generator, shape: tuple[int, ...], cells: tuple[int, int]) -> Floats:
    coarse = random.standard_normal(cells, np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC))


def blur(picture: Floats, along: float, across: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), sigmaX=max(along, 0.2), sigmaY=max(across, 0.2)))


def other_microscope(random: Generator, picture: Floats, stretch: float = 1, softest: float = 1.3) -> Floats:
    """Grey levels in, grey levels out. `stretch` is how much more the rows are magnified than the columns."""
    across = min(max(stretch, 0.4), 3)
    detail = picture - picture.mean()
    if random.random() < 0.4:
        softness = random.uniform(0.3, softest)
        detail = blur(detail, softness, softness * across)
    if random.random() < 0.3:  # The relief of interference contrast, lit from any side.
        angle, soft = random.uniform(0, 2 * math.pi), blur(detail, 0.8, 0.8 * across)
        relief = math.cos(angle) * cv2.Sobel(soft, cv2.CV_32F, 1, 0)
        relief += math.sin(angle) * across * cv2.Sobel(soft, cv2.CV_32F, 0, 1)
        detail = detail + relief * (random.uniform(0.2, 1) * detail.std() / (relief.std() + 1e-3))
    if random.random() < 0.4:  # Bright field, which shows edges and little relief.
        radius = random.uniform(2, 8)
        detail = detail - random.uniform(0.4, 1) * blur(detail, radius, radius * across)
    spread = float(detail.std()) + 1e-3
    if random.random() < 0.5:
        bend = random.normal(0, 0.2)
        detail = spread * np.expm1(bend * np.clip(detail / spread, -4, 4)) / bend
    if random.random() < 0.2:
        detail = -detail
    if random.random() < 0.4:
        detail = detail * np.exp(0.25 * smooth_noise(random, detail.shape, (2, 3)))
        detail += smooth_noise(random, detail.shape, (2, 3)) * (spread * random.uniform(0, 0.5))
    if random.random() < 0.6:
        grain = blur(random.standard_normal(detail.shape, np.float32), 0.5, 0.5 * across)
        detail = detail + grain * (spread * log_uniform(random, 0.03, 0.4))
    return np.asarray(np.clip(128 + detail * log_uniform(random, 0.4, 1.4), 0, 255), np.float32)


def annotate(random: Generator, picture: Pixels | Floats) -> None:
    """Burns a scale bar, and perhaps lettering, into the picture."""
    rows, columns = picture.shape
    ink = float(random.choice([0, 255]))
    x, y = int(random.integers(columns)), int(random.integers(rows))
    length, thickness = int(random.uniform(0.15, 0.6) * columns), int(random.integers(1, 6))
    corner = (x + length, y + thickness) if random.random() < 0.6 else (x + thickness, y + length)
    cv2.rectangle(picture, (x, y), corner, ink, -1)
    if random.random() < 0.6:
        text = "".join(
            random.choice(list(string.ascii_letters + string.digits + " .:"), random.integers(3, 12))
        )
        letters = np.zeros(picture.shape, np.uint8)
        cv2.putText(letters, text, (x, y - 4), cv2.FONT_HERSHEY_SIMPLEX, random.uniform(0.25, 0.7), 255)
        picture[letters > 100] = ink


def shift_phase(random: Generator, picture: Floats, stretch: float) -> Floats:
    """Turns edges into lines and lines into edges along one direction, as between relief and bright field."""
    across, along = np.fft.fftfreq(picture.shape[0])[:, None] * stretch, np.fft.rfftfreq(picture.shape[1])
    direction = random.uniform(0, 2 * math.pi)
    side = (along * math.cos(direction) + across * math.sin(direction)) / (np.hypot(along, across) + 1e-9)
    phase = (np.tanh(3 * side) * random.uniform(0.6, math.pi / 2)).astype(np.float32)
    return np.asarray(np.fft.irfft2(np.fft.rfft2(picture) * np.exp(1j * phase), picture.shape), np.float32)

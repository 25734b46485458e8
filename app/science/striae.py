"""The spacing of striae, from the spectrum of grey levels along the valve."""

import math

import cv2
import numpy as np

from app.science.arrays import Floats, Outline, Pixels
from app.science.form import STATIONS, margins
from app.science.frames import Frame, Pyramid
from app.science.measurements import is_centric

# Striae turn and crowd at the tips, which are left out.
MIDDLE_SHARE = 0.9
TRACKS = 24
MAX_SAMPLES = 2048
STEPS_PER_OCTAVE = 48
SHORTEST_PERIOD_PX = 2.4
FEWEST_STRIAE = 4.5
# No light microscope shows more than about 45 striae in 10 µm, and fewer than 3 are ribs.
PERIODS_UM = (10 / 45, 10 / 3)
# How far the peak must stand above the spectrum around it.
MIN_PROMINENCE = 3.3
MIN_SPREAD = 0.08


def stria_period(picture: Pyramid, outline: Outline, frame: Frame, um_per_px: float | None) -> float | None:
    """Pixels from one stria to the next, or None where none are resolved. On a disc, at its margin."""
    tracks, span = _rings(picture, frame) if is_centric(outline, frame) else _lanes(picture, outline, frame)
    shortest, longest = SHORTEST_PERIOD_PX * max(1, span / tracks.shape[1]), span / FEWEST_STRIAE
    if um_per_px is not None:
        shortest, longest = max(shortest, PERIODS_UM[0] / um_per_px), min(longest, PERIODS_UM[1] / um_per_px)
    count = _dominant_count(tracks, span / longest, span / shortest) if shortest < longest else None
    return None if count is None else span / count


def _lanes(picture: Pyramid, outline: Outline, frame: Frame) -> tuple[Floats, float]:
    """Grey levels along lanes that follow the valve's margins, and the lanes' length."""
    span = frame.length * MIDDLE_SHARE
    size = (int(np.clip(span, 16, MAX_SAMPLES)), int(np.clip(frame.breadth, 8, 96)))
    patch = picture.patch(frame.grown(MIDDLE_SHARE, 1), size)
    unit = frame.to_patch(outline, (1, 1))
    stations = (((np.arange(size[0]) + 0.5) / size[0] - 0.5) * MIDDLE_SHARE + 0.5) * STATIONS - 0.5
    low, high = (np.interp(stations, np.arange(STATIONS), margin) for margin in margins(*unit.T))
    rows = (low + np.linspace(0.08, 0.92, TRACKS)[:, None] * (high - low) + 0.5) * size[1] - 0.5
    columns = np.broadcast_to(np.arange(size[0], dtype=np.float32), rows.shape)
    return _sample(patch, columns, rows), span


def _rings(picture: Pyramid, frame: Frame) -> tuple[Floats, float]:
    side = int(np.clip(frame.length, 16, MAX_SAMPLES / math.pi))
    patch = picture.patch(frame, (side, side))
    turn = np.exp(2j * math.pi * np.linspace(0, 1, round(math.pi * side), endpoint=False))
    points = np.linspace(0.72, 0.92, TRACKS)[:, None] * turn * side / 2 + (side - 1) / 2 * (1 + 1j)
    return _sample(patch, points.real, points.imag), math.pi * (frame.length + frame.breadth) / 2


def _sample(patch: Pixels, x: Floats, y: Floats) -> Floats:
    levels, x, y = (values.astype(np.float32) for values in (patch, x, y))
    return np.asarray(cv2.remap(levels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def _spectrum(tracks: Floats) -> tuple[Floats, Floats]:
    """Numbers of waves along the tracks, on a logarithmic axis, and the power that they have.

    On that axis, striae that crowd towards the ends give a peak of one width at any density.
    Both sides of the valve must agree, so that one row of fibulae does not pass for striae.
    """
    samples = tracks.shape[1]
    padded = cv2.getOptimalDFTSize(2 * samples)
    sides = _power(tracks, padded).reshape(2, TRACKS // 2, -1).mean(axis=1, dtype=np.float64)
    running_total = np.append(0, np.cumsum(np.sqrt(sides[0] * sides[1])))
    counts = 2 ** np.arange(1, math.log2(samples / 2), 1 / STEPS_PER_OCTAVE)
    edges = np.append(counts, counts[-1] * 2 ** (1 / STEPS_PER_OCTAVE)) / 2 ** (0.5 / STEPS_PER_OCTAVE)
    bins = edges * padded / samples + 0.5
    power = np.diff(np.interp(bins, np.arange(len(running_total)), running_total)) / np.diff(bins)
    return counts, cv2.GaussianBlur(power[None], (0, 0), 2.0)[0] + 1e-3 * samples


def _power(tracks: Floats, padded: int) -> Floats:
    samples = tracks.shape[1]
    window = np.sin(np.arange(samples, dtype=np.float32) * np.float32(math.pi / (samples - 1))) ** 2
    windowed = np.zeros((len(tracks), padded), np.float32)
    windowed[:, :samples] = (tracks - tracks.mean(axis=1, keepdims=True)) * window
    waves = cv2.dft(windowed, flags=cv2.DFT_ROWS | cv2.DFT_COMPLEX_OUTPUT).view(np.complex64)
    return np.asarray(np.abs(waves[:, : padded // 2 + 1, 0]) ** 2)


def _is_widespread(tracks: Floats, count: float) -> bool:
    """Whether the wave runs along most of the valve. A central area alone also ripples the spectrum."""
    samples = tracks.shape[1] // 5
    fifths = tracks[::2, : 5 * samples].reshape(-1, samples)
    padded = cv2.getOptimalDFTSize(2 * samples)
    waves = np.fft.rfftfreq(padded) * tracks.shape[1]
    power = _power(fifths, padded) @ (np.abs(waves - count) < 0.15 * count + 2.5)
    _, _, median, _, most = sorted(power.reshape(-1, 5).sum(axis=0).tolist())
    return bool(median > MIN_SPREAD * most)


def _dominant_count(tracks: Floats, fewest: float, most: float) -> float | None:
    """The number of waves along the tracks: the strongest peak that stands clear of its surroundings."""
    counts, power = _spectrum(tracks)
    reach = STEPS_PER_OCTAVE * 2 // 3
    run = np.ones((1, reach + 1), np.uint8)
    below, above = (cv2.erode(power[None], run, anchor=(at, 0))[0] for at in (reach, 0))
    floor = np.maximum(below, above)
    is_peak = np.zeros(len(power), bool)
    is_peak[1:-1] = (power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:])
    peaks = np.flatnonzero(is_peak & (counts >= fewest) & (counts <= most) & (power > MIN_PROMINENCE * floor))
    if not peaks.size:
        return None
    best = peaks[np.argmax((power - floor)[peaks] * counts[peaks])]
    if not _is_widespread(tracks, counts[best]):
        return None
    before, at, after = np.log(power[best - 1 : best + 2])
    return float(counts[best] * 2 ** ((after - before) / (2 * (2 * at - before - after)) / STEPS_PER_OCTAVE))

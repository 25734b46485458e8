"""ImageJ ROIs and ROI sets."""

import io
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from zipfile import ZipFile, ZipInfo

import numpy as np
from roifile import ROI_TYPE, ImagejRoi

from app.errors import InvalidInput, InvalidOutline
from app.formats import zips
from app.formats.sources import is_hidden
from app.formats.tracings import Tracing
from app.science.arrays import Floats

SIGNATURE = b"Iout"

_AREAS = (ROI_TYPE.POLYGON, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED, ROI_TYPE.RECT, ROI_TYPE.OVAL)
_OVAL_POINTS = 128


def read_roi(data: bytes) -> Tracing:
    name = ""
    with suppress(Exception):  # Asking for the points reports the damage.
        name = ImagejRoi.frombytes(data).name
    return Tracing(name or "ROI", partial(_points, data))


def read_roi_set(data: bytes, max_unpacked: int) -> Iterator[Tracing]:
    archive = zips.open_zip(io.BytesIO(data), max_unpacked)
    for entry in archive.infolist():
        path = zips.entry_name(entry)
        if path.lower().endswith(".roi") and not is_hidden(path):
            yield Tracing(PurePosixPath(path).stem, partial(_entry_points, archive, entry))


def _entry_points(archive: ZipFile, entry: ZipInfo) -> Floats:
    try:
        data = zips.read_entry(archive, entry, entry.file_size)
    except InvalidInput as error:
        raise InvalidOutline(str(error)) from error
    return _points(data)


def _points(data: bytes) -> Floats:
    try:
        roi = ImagejRoi.frombytes(data)
        with np.errstate(all="ignore"):
            # ImageJ counts from the first pixel's corner, and we from its centre.
            points = _corner_points(roi) - 0.5 if roi.roitype in _AREAS else None
    except Exception as error:  # roifile passes on whatever struct and NumPy raise.
        raise InvalidOutline(f"The ROI is damaged: {error}.") from error
    if points is None:
        raise InvalidOutline("The ROI is a line or points, not an area.")
    return points


def _corner_points(roi: ImagejRoi) -> Floats:
    if roi.composite:
        parts = [np.asarray(part, float) for part in roi.coordinates(multi=True)]
        return max(parts, key=lambda part: np.ptp(part, axis=0).prod())
    if roi.roitype not in (ROI_TYPE.RECT, ROI_TYPE.OVAL):
        return np.asarray(roi.coordinates(), float)
    if roi.subpixelrect:
        corner, size = np.array([roi.xd, roi.yd]), np.array([roi.widthd, roi.heightd])
    else:
        corner, size = np.array([roi.left, roi.top]), np.array([roi.right - roi.left, roi.bottom - roi.top])
    angles = np.linspace(0, 2 * np.pi, _OVAL_POINTS, endpoint=False)
    oval = (1 + np.c_[np.cos(angles), np.sin(angles)]) / 2
    return np.asarray(
        corner + size * (oval if roi.roitype == ROI_TYPE.OVAL else [[0, 0], [1, 0], [1, 1], [0, 1]]), float
    )

"""Zeiss CZI through czifile. The tiles of a mosaic are joined; a file of several scenes gives its first."""

import io
from collections import defaultdict
from typing import Any
from xml.etree import ElementTree

import imagecodecs
import numpy as np
from czifile import CziFile

from app.formats.planes import Samples, Scale, Stack, check_size, scale_of

_ZSTD, _ZSTD_WITH_HEADER = 5, 6
_SPLIT_BYTES_HEADER = b"\x03\x01\x01"


def read(data: bytes) -> Stack:
    file = CziFile(io.BytesIO(data), multifile=False)
    blocks = [block for block in file.filtered_subblock_directory if block.stored_shape == block.shape]
    scene = min(_starts(block).get("S", 0) for block in blocks)
    tiles_by_plane = defaultdict(list)
    for block in blocks:
        if (starts := _starts(block)).get("S", 0) == scene:
            tiles_by_plane[tuple(start for axis, start in starts.items() if axis not in "XY")].append(block)
    planes = [tiles for _, tiles in sorted(tiles_by_plane.items())]
    for tiles in planes:
        left, top, right, bottom = _bounds(tiles)
        check_size(right - left, bottom - top, np.dtype(tiles[0].dtype).itemsize, len(planes))
    return Stack(lambda index: _joined(planes[index]), len(planes), _scale(file.metadata()))


def _starts(block: Any) -> dict[str, int]:
    return dict(zip(block.axes, map(int, block.start), strict=True))


def _bounds(tiles: list[Any]) -> tuple[int, int, int, int]:
    xs, ys = (
        [_starts(tile)[axis] + reach for tile in tiles for reach in (0, tile.shape[tile.axes.index(axis)])]
        for axis in "XY"
    )
    return min(xs), min(ys), max(xs), max(ys)


def _joined(tiles: list[Any]) -> Samples:
    left, top, right, bottom = _bounds(tiles)
    plane = np.zeros((bottom - top, right - left, tiles[0].shape[-1]), np.dtype(tiles[0].dtype).base)
    for tile in tiles:
        x0, y0, x1, y1 = _bounds([tile])
        plane[y0 - top : y1 - top, x0 - left : x1 - left] = _samples(tile).reshape(y1 - y0, x1 - x0, -1)
    return plane


def _samples(tile: Any) -> Samples:
    segment = tile.data_segment()
    if tile.compression not in (_ZSTD, _ZSTD_WITH_HEADER):
        return np.asarray(segment.data(resize=False))
    # Recent ZEN versions compress with Zstandard, which the czifile for Python 3.11 predates.
    packed, dtype = segment.data(raw=True), np.dtype(tile.dtype).base
    header = packed[: packed[0]] if tile.compression == _ZSTD_WITH_HEADER else b""
    size = int(np.prod(tile.shape)) * dtype.itemsize
    raw = np.frombuffer(imagecodecs.zstd_decode(packed[len(header) :], out=size), np.uint8)
    if header == _SPLIT_BYTES_HEADER and dtype.itemsize == 2:
        raw = raw.reshape(2, -1).T.ravel()  # All low bytes come first, then all high ones.
    samples = raw.view(dtype).reshape(tile.shape)
    return samples[..., [2, 1, 0, 3][: tile.shape[-1]]] if tile.shape[-1] > 1 else samples


def _scale(metadata: str | None) -> Scale | None:
    root = ElementTree.fromstring(metadata or "<none/>")
    x_m, y_m = (float(root.findtext(f".//Scaling/Items/Distance[@Id='{axis}']/Value") or 0) for axis in "XY")
    return scale_of("Zeiss CZI", 1e6 * x_m, 1e6 * y_m)

"""Zeiss CZI through czifile. The tiles of a mosaic are joined; a file of several scenes gives its first."""

import io
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from xml.etree import ElementTree

import imagecodecs
import numpy as np
from czifile import CziFile

from app.formats.planes import Samples, Scale, Stack, check_size, scale_of

_ZSTD, _ZSTD_WITH_HEADER = 5, 6
_SPLIT_BYTES_HEADER = b"\x03\x01\x01"


@dataclass(frozen=True)
class _Tile:
    scene: int
    start: dict[str, int]
    size: dict[str, int]
    bytes_per_pixel: int
    read: Callable[[], Samples]


def read(data: bytes) -> Stack:
    file = CziFile(io.BytesIO(data))
    # Blocks that are stored smaller than they are belong to the pyramid.
    tiles = [
        _tile(file, block) for block in file.filtered_subblock_directory if block.stored_shape == block.shape
    ]
    first_scene = min(tile.scene for tile in tiles)
    by_plane = defaultdict(list)
    for tile in tiles:
        if tile.scene == first_scene:
            by_plane[tuple(start for axis, start in tile.start.items() if axis not in "XY")].append(tile)
    planes = [by_plane[key] for key in sorted(by_plane)]
    for plane in planes:
        depth = max(tile.bytes_per_pixel for tile in plane)
        check_size(len(_span(plane, "X")), len(_span(plane, "Y")), depth, len(planes))
    return Stack(lambda index: _joined(planes[index]), len(planes), _scale(file.metadata()))


def _tile(file: Any, block: Any) -> _Tile:
    """pip gives Python 3.11 czifile's 2019 line and later Pythons its rewrite; they name things apart."""
    rewritten = hasattr(block, "dims")
    axes = block.dims if rewritten else block.axes
    start, size = (dict(zip(axes, map(int, values), strict=True)) for values in (block.start, block.shape))
    depth = math.prod(extent for axis, extent in size.items() if axis not in "XY")
    depth *= np.dtype(block.dtype).base.itemsize
    if rewritten:
        return _Tile(block.scene_index, start, size, depth, lambda: block.read_segment_data(file).data())
    return _Tile(start.get("S", 0), start, size, depth, partial(_read_with_2019_line, block))


def _read_with_2019_line(block: Any) -> Samples:
    segment = block.data_segment()
    if block.compression not in (_ZSTD, _ZSTD_WITH_HEADER):
        return np.asarray(segment.data(resize=False))
    # Recent ZEN versions compress with Zstandard, which this line predates.
    packed, dtype = segment.data(raw=True), np.dtype(block.dtype).base
    header = packed[: packed[0]] if block.compression == _ZSTD_WITH_HEADER else b""
    unpacked = imagecodecs.zstd_decode(packed[len(header) :], out=math.prod(block.shape) * dtype.itemsize)
    raw = np.frombuffer(unpacked, np.uint8)
    if header == _SPLIT_BYTES_HEADER and dtype.itemsize == 2:
        raw = raw.reshape(2, -1).T.ravel()  # All low bytes come first, then all high ones.
    return np.asarray(raw.view(dtype).reshape(block.shape))[..., :3][..., ::-1]  # Colour is stored as BGR.


def _span(tiles: list[_Tile], axis: str) -> range:
    return range(
        min(tile.start[axis] for tile in tiles), max(tile.start[axis] + tile.size[axis] for tile in tiles)
    )


def _joined(tiles: list[_Tile]) -> Samples:
    columns, rows = _span(tiles, "X"), _span(tiles, "Y")
    plane = np.empty(0)
    for tile in tiles:
        width, height = tile.size["X"], tile.size["Y"]
        samples = tile.read().reshape(height, width, -1)[..., :3]
        if not plane.size:
            plane = np.zeros((len(rows), len(columns), samples.shape[2]), samples.dtype)
        left, top = tile.start["X"] - columns.start, tile.start["Y"] - rows.start
        plane[top : top + height, left : left + width] = samples
    return plane


def _scale(metadata: str | None) -> Scale | None:
    if not metadata:
        raise ValueError("its metadata is missing")
    root = ElementTree.fromstring(metadata)
    x_m, y_m = (float(root.findtext(f".//Scaling/Items/Distance[@Id='{axis}']/Value") or 0) for axis in "XY")
    return scale_of("Zeiss CZI", 1e6 * x_m, 1e6 * y_m)

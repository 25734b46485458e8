"""Leica LIF through liffile. A project of several images gives its first."""

import io
import math

from liffile import LifFile

from app.formats.planes import Scale, Stack, check_size, scale_of


def read(data: bytes) -> Stack:
    project = LifFile(io.BytesIO(data))
    image = next((image for image in project.images if {"X", "Y"} <= image.sizes.keys()), None)
    if image is None:
        raise ValueError("it holds no picture")
    if any(block.offset + block.size > len(data) for block in project.memory_blocks.values()):
        raise ValueError("part of its pixels is missing")
    sizes = image.sizes
    planes = math.prod(size for axis, size in sizes.items() if axis not in "XYS")
    check_size(sizes["X"], sizes["Y"], sizes.get("S", 1) * image.dtype.itemsize, planes)
    axes = {axis.get("DimID"): axis.attrib for axis in image.xml_element.iter("DimensionDescription")}
    return Stack(lambda index: image.frames[index], planes, _scale(axes["1"], axes["2"]))


def _scale(*axes: dict[str, str]) -> Scale | None:
    if any(axis.get("Unit") != "m" or int(axis["NumberOfElements"]) < 2 for axis in axes):
        return None
    # A length runs from the first pixel's centre to the last one's.
    x_um, y_um = (1e6 * abs(float(axis["Length"])) / (int(axis["NumberOfElements"]) - 1) for axis in axes)
    return scale_of("Leica LIF", x_um, y_um)

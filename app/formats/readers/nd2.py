"""Nikon ND2 through nd2."""

import io
import math

from nd2 import ND2File

from app.formats.planes import Samples, Stack, check_size, scale_of


def read(data: bytes) -> Stack:
    file = ND2File(io.BytesIO(data))
    sizes = file.sizes
    width, height, channels, colours = (sizes.get(axis, 1) for axis in "XYCS")
    planes = math.prod(size for axis, size in sizes.items() if axis not in "XYS")
    check_size(width, height, channels * colours * file.dtype.itemsize, planes // channels)
    check_size(width, height, planes=planes)

    def read_plane(index: int) -> Samples:
        frame = file.read_frame(index // channels).reshape(channels, height, width, colours)
        return frame[index % channels, ..., :3][..., ::-1]  # Colour is stored as BGR.

    volumes = [channel.volume for channel in file.metadata.channels or []]
    calibrated = volumes and volumes[0].axesCalibrated[0]
    return Stack(
        read_plane, planes, scale_of("Nikon ND2", *volumes[0].axesCalibration[:2]) if calibrated else None
    )

"""PNG through libpng, which keeps 16-bit colour and verifies the checksums; Pillow does neither."""

import io
import logging

import imagecodecs
from PIL.PngImagePlugin import PngImageFile

from app.formats.planes import Stack, check_size
from app.formats.readers.bitmap import orientation_of

logging.getLogger("imagecodecs").setLevel(logging.ERROR)  # libpng remarks on many a sound file.

_BIT_DEPTH_OFFSET = 24
_END = b"IEND\xae\x42\x60\x82"


def read(data: bytes) -> Stack:
    header = PngImageFile(io.BytesIO(data))
    channels = 4 if header.mode == "P" else len(header.getbands())
    check_size(*header.size, bytes_per_pixel=channels * (2 if data[_BIT_DEPTH_OFFSET] == 16 else 1))
    if data.rfind(_END) < 0:
        raise ValueError("its end is missing")
    return Stack(lambda _: imagecodecs.png_decode(data), orientation=orientation_of(header))

"""JPEG through libjpeg-turbo, which writes straight into an array and reports broken scans."""

import io
import re

import simplejpeg
from PIL.JpegImagePlugin import JpegImageFile

from app.formats.planes import Samples, Stack, check_size
from app.formats.readers.bitmap import orientation_of, samples_of

_LOST_PIXELS = re.compile(r"premature end|bad (huffman|arithmetic) code|instead of RST", re.IGNORECASE)


def read(data: bytes) -> Stack:
    header = JpegImageFile(io.BytesIO(data))
    check_size(*header.size, bytes_per_pixel=3)
    return Stack(
        lambda _: _decode(data, header, "GRAY" if header.mode == "L" else "RGB"),
        orientation=orientation_of(header),
        read_grey=lambda _: _decode(data, header, "GRAY"),
    )


def _decode(data: bytes, header: JpegImageFile, colours: str) -> Samples:
    if header.mode == "CMYK":
        return samples_of(header)
    try:
        samples: Samples = simplejpeg.decode_jpeg(data, colours, strict=True)
    except ValueError as error:
        if _LOST_PIXELS.search(str(error)):
            raise
        return samples_of(header)  # Pillow takes cameras' harmless quirks, such as padding between markers.
    return samples

"""Image files to upright 8-bit pixels with their scale, and pixels back to files."""

import io
import re
from dataclasses import dataclass, replace
from importlib import import_module

import numpy as np
from PIL import Image

from app.errors import DamagedImage, FrustuleError, NotAnImage, TooLarge
from app.formats.planes import MAX_PIXELS, Stack, sharpest
from app.formats.tones import to_pixels
from app.science.arrays import Pixels

SIGNATURE_BYTES = 32
"""How much of a file's start `media_type` needs."""


@dataclass(frozen=True)
class Picture:
    """A decoded image. `plane` is the one used, counted from 1 as microscope software does."""

    pixels: Pixels
    um_per_px: float | None
    scale_source: str | None
    plane: int
    planes: int
    media_type: str


@dataclass(frozen=True)
class _Format:
    name: str
    media_type: str
    signature: bytes
    reader: str  # A module of app.formats.readers, imported on first use: some libraries load slowly.


_FORMATS = (
    _Format("JPEG", "image/jpeg", rb"\xff\xd8\xff", "jpeg"),
    _Format("PNG", "image/png", rb"\x89PNG\r\n\x1a\n", "png"),
    _Format("TIFF", "image/tiff", rb"II[*+]\0|MM\0[*+]", "tiff"),
    _Format("BMP", "image/bmp", rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0", "bitmap"),
    _Format("GIF", "image/gif", rb"GIF8[79]a", "bitmap"),
    _Format("WebP", "image/webp", rb"RIFF.{4}WEBP", "bitmap"),
    _Format("CZI", "image/x-zeiss-czi", rb"ZISRAWFILE", "czi"),
    _Format("ND2", "image/x-nikon-nd2", rb"\xda\xce\xbe\x0a", "nd2"),
    _Format("LIF", "image/x-leica-lif", rb"\x70\0\0\0.{4}\x2a", "lif"),
)


def media_type(start: bytes) -> str | None:
    """The image format that a file's first bytes announce, or None."""
    found = _recognise(start)
    return found.media_type if found else None


def decode(data: bytes, needs_colour: bool = True) -> Picture:
    """Decode by content. Raises NotAnImage, DamagedImage or TooLarge, and nothing else for any bytes."""
    found = _recognise(data)
    if found is None:
        names = ", ".join(known.name for known in _FORMATS)
        raise NotAnImage(
            f"The file is {'not an image' if data else 'empty'}. These formats are read: {names}."
        )
    reader = import_module(f"app.formats.readers.{found.reader}")
    try:
        stack: Stack = reader.read(data)
        if stack.read_grey and not needs_colour:
            stack = replace(stack, read_plane=stack.read_grey)
        index, samples = sharpest(stack)
        pixels = to_pixels(samples, stack.orientation)
    except FrustuleError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise TooLarge(f"The image is larger than the limit of {MAX_PIXELS // 10**6} megapixels.") from error
    except MemoryError as error:
        raise TooLarge(f"The {found.name} file needs more memory to decode than there is.") from error
    except Exception as error:  # On damaged bytes, decoders raise every type there is.
        cause = str(error).strip()[:200].rstrip(".") or type(error).__name__
        raise DamagedImage(f"The {found.name} file is damaged or cannot be decoded: {cause}.") from error
    um_per_px, source = stack.scale or (None, None)
    return Picture(pixels, um_per_px, source, index + 1, stack.planes, found.media_type)


def encode_png(pixels: Pixels) -> bytes:
    from imagecodecs import PNG, png_encode

    # On micrographs, these settings are both quicker and smaller than the usual ones.
    return bytes(
        png_encode(np.ascontiguousarray(pixels), level=1, strategy=PNG.STRATEGY.RLE, filter=PNG.FILTER.PAETH)
    )


def encode_jpeg(pixels: Pixels, quality: int = 90) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality)
    return file.getvalue()


def _recognise(data: bytes) -> _Format | None:
    return next((known for known in _FORMATS if re.match(known.signature, data, re.DOTALL)), None)

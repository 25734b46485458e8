"""BMP, GIF and WebP through Pillow, and what the JPEG and PNG readers share with them."""

import io

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from app.formats.planes import MAX_PIXELS, Samples, Stack, check_size

Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow would otherwise warn of images that we accept.


def read(data: bytes) -> Stack:
    """An animation gives its first frame."""
    try:
        image = Image.open(io.BytesIO(data), formats=["BMP", "GIF", "WEBP"])
    except UnidentifiedImageError as error:
        raise ValueError("its header is unreadable") from error
    check_size(*image.size, bytes_per_pixel=4)
    return Stack(lambda _: samples_of(image), orientation=orientation_of(image))


def samples_of(image: Image.Image) -> Samples:
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation. Unreadable EXIF is no reason to refuse the pixels."""
    if "exif" not in image.info:
        return 1
    exif = Image.Exif()
    try:
        exif.load(image.info["exif"])
        return int(exif.get(ExifTags.Base.Orientation, 1))
    except Exception:
        return 1

import csv
import struct
import tracemalloc
import zlib

import cv2
import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageOps

from app.errors import DamagedImage, NotAnImage, TooLarge
from app.formats.images import decode, encode_jpeg, encode_png, media_type
from app.formats.planes import MAX_PLANES
from tests.formats.writers import czi, pillow, texture, tiff

GREY, RGB = texture(), texture(channels=[3])
DEEP = GREY.astype(np.uint16)
BLURRED = cv2.GaussianBlur(GREY, (0, 0), 3)
RAMP = np.tile(np.arange(256, dtype=np.uint16), (3, 1))


def likeness(pixels, expected):
    return np.corrcoef(pixels.ravel(), expected.ravel())[0, 1]


def test_files_from_real_instruments(shared_data):
    with (shared_data / "formats/expected.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) >= 28
    for row in rows:
        picture = decode((shared_data / "formats" / row["path"]).read_bytes())
        scale = pytest.approx(float(row["um_per_px"]), rel=1e-5) if row["um_per_px"] else None
        expected = (row["path"], (int(row["height"]), int(row["width"])), int(row["planes"]), scale)
        assert (row["path"], picture.pixels.shape[:2], picture.planes, picture.um_per_px) == expected
        assert (picture.scale_source is None) == (scale is None)


LOSSLESS = {
    "png": (encode_png(RGB), RGB),
    "grey as rgb": (pillow(np.dstack([GREY] * 3)), GREY),
    "grey as palette": (pillow(Image.fromarray(GREY).convert("P")), GREY),
    "opaque alpha": (pillow(np.dstack([RGB, np.full_like(GREY, 255)])), RGB),
    "unused alpha": (pillow(np.dstack([RGB, np.zeros_like(GREY)])), RGB),
    "1-bit png": (pillow(GREY > 128), (GREY > 128) * 255),
    "bmp": (pillow(RGB, "BMP"), RGB),
    "gif": (pillow(GREY, "GIF"), GREY),
    "webp": (pillow(RGB, "WEBP", lossless=True), RGB),
    "lzw": (tiff(GREY, compression="lzw"), GREY),
    "tiled bigtiff": (tiff(RGB, tile=(16, 16), bigtiff=True, byteorder=">"), RGB),
    "planar": (tiff(np.moveaxis(RGB, 2, 0), photometric="rgb", planarconfig="separate"), RGB),
    "white is zero": (tiff(~GREY, photometric="miniswhite"), GREY),
    "1-bit white is zero": (tiff(GREY > 128, photometric="miniswhite"), (GREY <= 128) * 255),
    "4-bit": (tiff(GREY >> 4, bitspersample=4), (GREY >> 4) * 17),
    "palette": (tiff(GREY, colormap=(255 - RAMP) * 257), ~GREY),
    "8-bit palette": (tiff(GREY, colormap=255 - RAMP), ~GREY),
    "cmyk": (tiff(np.dstack([~RGB, np.zeros_like(GREY)]), photometric="separated"), RGB),
    "czi": (czi([(RGB, {})]), RGB),
    "czi zstd": (czi([(RGB, {})], zstd=True), RGB),
    "czi mosaic": (czi([(RGB[:, :32], {"X": -32, "M": 0}), (RGB[:, 32:], {"X": 0, "M": 1})]), RGB),
    "czi scenes": (czi([(RGB, {"S": 0}), (~RGB, {"X": 10**6, "S": 1})]), RGB),
}
LOSSY = {
    "jpeg": (encode_jpeg(GREY), GREY),
    "colour jpeg": (pillow(RGB, "JPEG", subsampling=0, progressive=True), RGB),
    "padded jpeg": (encode_jpeg(GREY).replace(b"\xff\xdb", b"\0\0\xff\xdb", 1), GREY),
    "cmyk jpeg": (pillow(Image.fromarray(RGB).convert("CMYK"), "JPEG", quality=95), RGB),
    "ycbcr tiff": (pillow(Image.fromarray(RGB).convert("YCbCr"), "TIFF"), RGB),
    "12 bits in 16": (tiff(DEEP * 16), GREY),
    "16-bit big-endian": (tiff(DEEP * 257, byteorder=">", compression="lzw"), GREY),
    "16-bit with an offset": (pillow(DEEP + 30_000), GREY),
    "12 bits in a 48-bit png": (imagecodecs.png_encode(RGB.astype(np.uint16) * 16), RGB),
    "signed": (tiff(GREY.astype(np.int16) - 128), GREY),
    "float": (tiff(GREY / np.float32(255)), GREY),
    "tiny doubles": (tiff(GREY * 1e-9), GREY),
    "16-bit czi zstd": (czi([(DEEP * 16, {})], zstd=True), GREY),
}


@pytest.mark.parametrize("name", LOSSLESS)
def test_8_bit_pixels_come_back_exactly(name):
    data, expected = LOSSLESS[name]
    pixels = decode(data).pixels
    assert pixels.dtype == np.uint8
    assert pixels.flags.c_contiguous and pixels.flags.writeable
    assert np.array_equal(pixels, expected)


@pytest.mark.parametrize("name", LOSSY)
def test_deep_and_lossy_files_give_the_same_visible_picture(name):
    data, expected = LOSSY[name]
    pixels = decode(data).pixels
    assert pixels.shape == expected.shape
    assert likeness(pixels, expected) > 0.998
    assert np.ptp(pixels) > 230


@pytest.mark.parametrize(("dtype", "stray"), [("u2", 60_000), ("f4", 1e30), ("f4", np.nan), ("f8", -np.inf)])
def test_stray_pixels_do_not_flatten_the_picture(dtype, stray):
    samples = GREY.astype(dtype)
    samples[4::16, 4::16] = stray
    sound = samples == GREY
    pixels = decode(tiff(samples)).pixels
    assert likeness(pixels[sound], GREY[sound]) > 0.999
    assert np.ptp(pixels[sound]) > 200


def test_a_white_scale_bar_does_not_flatten_12_bit_data():
    samples = DEEP * 16
    samples[-6:, :30] = 0xFFFF
    assert np.ptp(decode(tiff(samples)).pixels[:-6]) > 200


def test_a_small_object_in_a_wide_deep_field_keeps_its_tones():
    field = np.full((1500, 1500), 2000, np.uint16)
    field[:48, :64] = DEEP * 4
    assert likeness(decode(tiff(field)).pixels[:48, :64], GREY) > 0.999


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (9, 9)])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_tiny_blank_images_decode(shape, dtype):
    assert np.array_equal(decode(tiff(np.zeros(shape, dtype))).pixels, np.zeros(shape))


@pytest.mark.parametrize(
    ("ink", "hidden", "ground"), [(0, 0, 255), (255, 255, 0), (255, 0, 0), (90, 30, 255)]
)
@pytest.mark.parametrize("write", [pillow, lambda rgba: tiff(rgba, photometric="rgb", extrasamples=[2])])
def test_a_transparent_sketch_shows_its_strokes(ink, hidden, ground, write):
    stroke = cv2.circle(np.zeros((40, 40), np.uint8), (20, 20), 12, 255)
    rgba = np.dstack([np.where(stroke, ink, hidden)] * 3 + [stroke]).astype(np.uint8)
    assert np.array_equal(decode(write(rgba)).pixels, np.where(stroke, ink, ground))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_exif_orientation_is_applied(name, orientation):
    image = Image.fromarray(GREY)
    image.getexif()[274] = orientation
    pixels = decode(pillow(GREY, name, exif=image.getexif().tobytes(), lossless=True)).pixels
    upright = np.asarray(ImageOps.exif_transpose(image))
    assert pixels.shape == upright.shape
    assert likeness(pixels, upright) > 0.99


def test_garbled_exif_does_not_cost_the_picture():
    assert decode(pillow(GREY, "JPEG", exif=b"Exif\0\0garbled!")).pixels.shape == GREY.shape


@pytest.mark.parametrize(
    "write",
    [
        lambda stack: tiff(stack, photometric="minisblack"),
        lambda stack: tiff(stack, imagej=True, metadata={"axes": "ZYX"}),
        lambda stack: tiff(stack, photometric="minisblack", planarconfig="separate"),
        lambda stack: czi([(plane.astype(np.uint16), {"Z": z}) for z, plane in enumerate(stack)]),
    ],
)
def test_a_stack_of_three_gives_its_sharp_plane_and_not_rgb(write):
    noisy = np.clip(BLURRED + np.random.default_rng(0).normal(0, 10, GREY.shape), 0, 255).astype(np.uint8)
    picture = decode(write(np.stack([BLURRED, GREY, noisy])))
    assert (picture.plane, picture.planes, picture.pixels.shape) == (2, 3, GREY.shape)
    assert likeness(picture.pixels, GREY) > 0.999


def test_a_thumbnail_page_is_no_plane():
    data = pillow(GREY[:8, :8], "TIFF", save_all=True, append_images=[Image.fromarray(GREY)])
    picture = decode(data)
    assert (picture.planes, picture.pixels.shape) == (1, GREY.shape)


def imagej(per_unit, unit, y_per_unit=None):
    resolution = (per_unit, y_per_unit or per_unit)
    return tiff(GREY, imagej=True, resolution=resolution, metadata={"unit": unit, "spacing": 0.5})


def ome(**sizes):
    return tiff(GREY, ome=True, metadata=sizes)


SCALES = {
    **{
        f"{dpi} dpi": (tiff(GREY, resolution=(dpi, dpi), resolutionunit="inch"), None, None)
        for dpi in (72, 96, 300)
    },
    "jpeg dpi": (pillow(GREY, "JPEG", dpi=(300, 300)), None, None),
    "imagej": (imagej(10, "um"), 0.1, "ImageJ"),
    "imagej escaped µ": (imagej(10, "\\u00B5m"), 0.1, "ImageJ"),
    "imagej nm": (imagej(0.02, "nm"), 0.05, "ImageJ"),
    "imagej cm": (imagej(100_000, "cm"), 0.1, "ImageJ"),
    "imagej keeping a dpi": (imagej(300, "inch"), None, None),
    "imagej in pixels": (imagej(1, "pixel"), None, None),
    "oblong pixels": (imagej(10, "um", 5), None, None),
    "ome": (ome(PhysicalSizeX=0.07, PhysicalSizeY=0.07), 0.07, "OME"),
    "ome nm": (ome(PhysicalSizeX=70, PhysicalSizeXUnit="nm"), 0.07, "OME"),
    "ome µm": (ome(PhysicalSizeX=0.07, PhysicalSizeXUnit="µm"), 0.07, "OME"),
    "ome without": (ome(), None, None),
    "aperio": (
        tiff(GREY, description="Aperio Library|AppMag = 40|MPP = 0.25", metadata=None),
        0.25,
        "Aperio",
    ),
    "czi": (czi([(RGB, {})]), 0.1, "Zeiss CZI"),
}


@pytest.mark.parametrize("name", SCALES)
def test_scale_and_its_source(name):
    data, um_per_px, source = SCALES[name]
    picture = decode(data)
    assert (picture.um_per_px, picture.scale_source) == (pytest.approx(um_per_px), source)


@pytest.mark.parametrize(
    "data", [b"", b"BMW prices, a list of some length", b"%PDF-1.7", b"PK\3\4", b"<svg/>"]
)
def test_other_files_are_not_images(data):
    assert media_type(data) is None
    with pytest.raises(NotAnImage):
        decode(data)


@pytest.mark.parametrize("name", [*LOSSLESS, *LOSSY])
def test_a_truncated_file_is_refused(name):
    data, _ = (LOSSLESS | LOSSY)[name]
    for kept in (0.3, 0.6, 0.9):
        with pytest.raises(DamagedImage):
            decode(data[: max(32, int(len(data) * kept))])


def test_a_stack_that_lost_its_last_pages_is_refused():
    with pytest.raises(DamagedImage, match="pages are missing"):
        decode(tiff(np.stack([GREY] * 5))[: 3 * GREY.size])


def test_a_jpeg_with_a_hole_is_refused():
    data = encode_jpeg(texture(256, 256))
    with pytest.raises(DamagedImage, match="premature end"):
        decode(data[:800] + data[-200:])


def announcing(side):
    """Files of a few hundred bytes whose headers claim side × side pixels."""
    png = bytearray(encode_png(GREY))
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    yield bytes(png)
    yield encode_jpeg(GREY).replace(struct.pack(">BHH", 8, 48, 64), struct.pack(">BHH", 8, side, side), 1)
    yield pillow(GREY, "BMP").replace(struct.pack("<II", 64, 48), struct.pack("<II", side, side), 1)
    data = tiff(GREY)
    for tag, old in ((256, 64), (257, 48)):
        data = data.replace(struct.pack("<HHII", tag, 4, 1, old), struct.pack("<HHII", tag, 4, 1, side))
    yield data
    yield czi([(RGB, {"M": 0}), (RGB, {"X": side, "Y": side, "M": 1})])


@pytest.mark.parametrize("data", list(announcing(20_000)), ids=media_type)
def test_too_many_pixels_are_refused_before_memory_is_spent(data):
    tracemalloc.start()
    try:
        with pytest.raises(TooLarge, match="megapixels"):
            decode(data)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_too_many_planes_are_refused():
    with pytest.raises(TooLarge, match="planes"):
        decode(tiff(np.zeros((MAX_PLANES + 1, 8, 8), np.uint8)))


def test_a_50_megapixel_16_bit_capture_decodes():
    pixels = decode(tiff(np.tile(DEEP * 16, (128, 128)))).pixels
    assert pixels.shape == (6144, 8192)
    assert likeness(pixels[-48:, -64:], GREY) > 0.999


def test_a_jpeg_read_without_colour_has_the_brightness_of_its_colours():
    y, x = np.mgrid[:48, :64]
    data = encode_jpeg(np.dstack([60 + 2 * x, 80 + 2 * y, 200 - x - y]).astype(np.uint8))
    colour, grey = decode(data).pixels, decode(data, needs_colour=False).pixels
    assert (colour.shape, grey.shape) == ((48, 64, 3), (48, 64))
    assert np.abs(colour @ [0.299, 0.587, 0.114] - grey).max() < 1

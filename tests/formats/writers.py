"""Small files of every kind, written for the tests."""

import io
import struct
import zipfile

import imagecodecs
import numpy as np
import openpyxl
import tifffile
from PIL import Image

from app.formats.sources import uploaded_source


def pillow(image, name="PNG", **options):
    file = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(file, name, **options)
    return file.getvalue()


def tiff(samples, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, samples, **options)
    return file.getvalue()


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, compression)
    return file.getvalue()


def xlsx(*sheets, merge=None):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def czi(tiles, zstd=False):
    """`tiles` are (samples, {dimension: start}): 16-bit grey or 8-bit RGB. A pixel is 0.1 µm."""

    def segment(name, body):
        return struct.pack("<16sqq", name, len(body), len(body)) + body

    header_size, blocks, entries = 32 + 512, b"", b""
    for samples, starts in tiles:
        colour = samples.ndim == 3
        sizes = {"X": samples.shape[1], "Y": samples.shape[0]}
        axes = {"X": 0, "Y": 0} | starts
        position = header_size + len(blocks)
        entry = struct.pack("<2siqii6xi", b"DV", 3 if colour else 1, position, 0, 6 * zstd, len(axes))
        for axis, start in axes.items():
            entry += struct.pack("<4siifi", axis.encode(), start, sizes.get(axis, 1), 0, sizes.get(axis, 1))
        raw = (samples[..., ::-1] if colour else samples).tobytes()
        if zstd:
            split = raw if colour else raw[::2] + raw[1::2]
            raw = (b"\x01" if colour else b"\x03\x01\x01") + imagecodecs.zstd_encode(split)
        blocks += segment(
            b"ZISRAWSUBBLOCK", struct.pack("<iiq", 0, 0, len(raw)) + entry.ljust(240, b"\0") + raw
        )
        entries += entry
    directory = segment(b"ZISRAWDIRECTORY", struct.pack("<i124x", len(tiles)) + entries)
    distances = "".join(f"<Distance Id='{axis}'><Value>1e-7</Value></Distance>" for axis in "XY")
    xml = f"<ImageDocument><Metadata><Scaling><Items>{distances}</Items></Scaling></Metadata></ImageDocument>"
    metadata = segment(b"ZISRAWMETADATA", struct.pack("<ii248x", len(xml), 0) + xml.encode())
    end = header_size + len(blocks)
    header = struct.pack("<ii40xiqqiq", 1, 0, 0, end, end + len(directory), 0, 0).ljust(512, b"\0")
    return segment(b"ZISRAWFILE", header) + blocks + directory + metadata


def texture(height=48, width=64, channels=()):
    """Blocks of 8 × 8 pixels, which survive JPEG and a median filter."""
    blocks = np.random.default_rng(0).integers(0, 256, (height // 8, width // 8, *channels), np.uint8)
    return blocks.repeat(8, 0).repeat(8, 1)


def sent_zip(data):
    """A zip's bytes as the source that an import over HTTP reads."""
    return uploaded_source([("sent.zip", io.BytesIO(data))])

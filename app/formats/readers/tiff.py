"""TIFF and BigTIFF through tifffile.

Pages are read directly: tifffile's series would follow OME metadata to other files on the disk.
"""

import io
import math
import struct
from functools import lru_cache
from itertools import islice

import numpy as np
from PIL.TiffImagePlugin import TiffImageFile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from app.formats.planes import MAX_PLANE_BYTES, MAX_PLANES, Samples, Stack, check_size
from app.formats.readers.bitmap import samples_of
from app.formats.readers.tiff_scale import read_scale

_ORIENTATION_TAG = 274
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)


def read(data: bytes) -> Stack:
    # For these three kinds tifffile would load every page, however many, before we could count them.
    tiff = TiffFile(io.BytesIO(data), is_lsm=False, is_ndpi=False, is_scanimage=False)
    pages = _largest_pages(tiff, data)
    first = pages[0]
    per_page = first.imagedepth * (first.samplesperpixel if _has_channels(first) else 1)
    depth = first.imagedepth * first.samplesperpixel * (first.dtype.itemsize if first.dtype else 1)
    check_size(first.imagewidth, first.imagelength, depth, len(pages))
    check_size(first.imagewidth, first.imagelength, planes=len(pages) * per_page)

    @lru_cache(maxsize=1)
    def planes_of(page: int) -> list[Samples]:
        return _planes(pages[page], data)

    # Pillow, which reads subsampled YCbCr, turns the picture upright itself.
    orientation = 1 if _is_plain_ycbcr(first) else first.tags.valueof(_ORIENTATION_TAG, 1)
    return Stack(
        lambda index: planes_of(index // per_page)[index % per_page],
        len(pages) * per_page,
        read_scale(tiff, first),
        int(orientation),
    )


def _largest_pages(tiff: TiffFile, data: bytes) -> list[TiffPage]:
    """The pages of the main image, without thumbnails and pyramid levels."""
    most = 2 * MAX_PLANES + 1  # Each plane may have a thumbnail.
    pages = [page.aspage() for page in islice(tiff.pages, most)]
    if not pages:
        raise ValueError("it has no readable page")
    check_size(1, 1, planes=(len(pages) + 1) // 2)
    if struct.unpack_from(tiff.tiff.offsetformat, data, tiff.pages.next_page_offset or 0)[0]:
        raise ValueError("its last pages are missing")
    largest = max(pages, key=lambda page: page.imagewidth * page.imagelength)
    return [page for page in pages if (page.shaped, page.dtype) == (largest.shaped, largest.dtype)]


def _has_channels(page: TiffPage) -> bool:
    """Whether a pixel's samples are separate grey channels, as opposed to a colour or an opacity."""
    grey = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
    return grey and not (page.samplesperpixel == 2 and _has_alpha(page))


def _has_alpha(page: TiffPage) -> bool:
    return bool(page.extrasamples) and page.extrasamples[0] in _ALPHAS


def _is_plain_ycbcr(page: TiffPage) -> bool:
    return page.photometric == PHOTOMETRIC.YCBCR and page.compression != COMPRESSION.JPEG


def _planes(page: TiffPage, data: bytes) -> list[Samples]:
    segments = zip(page.dataoffsets, page.databytecounts, strict=True)
    if len(page.dataoffsets) < math.prod(page.chunked) or any(sum(span) > len(data) for span in segments):
        raise ValueError("part of its pixels is missing")
    if math.prod(page.chunks) * page.bitspersample // 8 > MAX_PLANE_BYTES:
        raise ValueError("its tiles are larger than any image")
    if _is_plain_ycbcr(page):
        image = TiffImageFile(io.BytesIO(data))
        image.seek(page.index)
        return [samples_of(image)]
    # Unsqueezed axes are (separate samples, depth, height, width, interleaved samples).
    stored = page.asarray(squeeze=False, maxworkers=1)
    slices = np.moveaxis(stored, 0, -1).reshape(*page.shaped[1:4], -1)
    planes = [_interpreted(page, samples) for samples in slices]
    return (
        [channel for plane in planes for channel in np.moveaxis(plane, -1, 0)]
        if _has_channels(page)
        else planes
    )


def _interpreted(page: TiffPage, samples: Samples) -> Samples:
    match page.photometric:
        case PHOTOMETRIC.MINISBLACK:
            return samples if page.bitspersample not in range(2, 8) else _widened(samples, page.bitspersample)
        case PHOTOMETRIC.MINISWHITE:
            if page.bitspersample in range(2, 8):
                samples = _widened(samples, page.bitspersample)
            greys = samples if _has_channels(page) else samples[..., :1]
            greys[...] = -greys if greys.dtype.kind == "f" else ~greys
            return samples
        case PHOTOMETRIC.RGB | PHOTOMETRIC.YCBCR:
            return samples[..., : 4 if _has_alpha(page) else 3]
        case PHOTOMETRIC.PALETTE if page.colormap is not None:
            # The standard asks for 16-bit colours; some writers store 8-bit ones.
            colours = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
            return np.asarray(colours.astype(np.uint8)[samples[..., 0].astype(np.uint16)])
        case PHOTOMETRIC.SEPARATED if page.samplesperpixel >= 4:
            light = (~samples >> (page.bitspersample - 8)).astype(np.uint16)
            return np.asarray(light[..., :3] * light[..., 3:4] // 255, np.uint8)
    raise ValueError(
        f"its colour model ({getattr(page.photometric, 'name', page.photometric)}) is not supported"
    )


def _widened(samples: Samples, bits: int) -> Samples:
    return samples * np.uint8(255 // (2**bits - 1))

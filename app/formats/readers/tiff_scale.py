"""The pixel size in a TIFF's ImageJ, OME or vendor metadata. The bare resolution tags are for printers."""

import re
from contextlib import suppress
from xml.etree import ElementTree

from tifffile import TiffFile, TiffPage

from app.formats.planes import Scale, scale_of

_UM_PER_UNIT = {
    "pm": 1e-6, "å": 1e-4, "nm": 1e-3, "mm": 1e3, "cm": 1e4, "inch": 25_400, "m": 1e6,
    **dict.fromkeys(["μm", "um", "\\u00b5m", "micron", "microns", "micrometer", "micrometre"], 1),
}  # fmt: skip
_FINEST_PRINT_UM = 25_400 / 9_600
_ZEISS_REFERENCE_WIDTH = 1024
_LSM_INFO_TAG = 34412


def read_scale(tiff: TiffFile, page: TiffPage) -> Scale | None:
    """ImageJ comes first: a person who calibrated there has overruled the instrument."""
    for reader in (_imagej, _ome, _fei, _zeiss_sem, _zeiss_lsm, _olympus, _aperio):
        # Metadata that is absent or garbled leaves the scale unknown; the pixels are still good.
        with suppress(ArithmeticError, AttributeError, LookupError, SyntaxError, TypeError, ValueError):
            if scale := reader(tiff, page):
                return scale
    return None


def _um(value: float | str, unit: str) -> float:
    return float(value) * _UM_PER_UNIT[unit.strip().casefold()]


def _imagej(tiff: TiffFile, page: TiffPage) -> Scale | None:
    metadata = tiff.imagej_metadata or {}
    unit = metadata["unit"]
    (x_pixels, x_units), (y_pixels, y_units) = page.tags["XResolution"].value, page.tags["YResolution"].value
    x_um, y_um = _um(x_units / x_pixels, unit), _um(y_units / y_pixels, metadata.get("yunit", unit))
    if unit in ("inch", "cm") and x_um >= _FINEST_PRINT_UM:
        return None  # ImageJ adopts the print resolution of a file it opens, and saves it as a calibration.
    return scale_of("ImageJ", x_um, y_um)


def _ome(tiff: TiffFile, page: TiffPage) -> Scale | None:
    for pixels in ElementTree.fromstring(tiff.ome_metadata or "").iterfind(".//{*}Pixels"):
        if int(pixels.attrib["SizeX"]) == page.imagewidth:
            x_um, y_um = (
                _um(pixels.get(f"PhysicalSize{axis}", 0), pixels.get(f"PhysicalSize{axis}Unit", "um"))
                for axis in "XY"
            )
            return scale_of("OME", x_um, y_um)
    return None


def _fei(tiff: TiffFile, page: TiffPage) -> Scale | None:
    scan = (tiff.fei_metadata or {})["Scan"]
    return scale_of("FEI", _um(scan["PixelWidth"], "m"), _um(scan["PixelHeight"], "m"))


def _zeiss_sem(tiff: TiffFile, page: TiffPage) -> Scale | None:
    metadata = tiff.sem_metadata or {}
    if "ap_image_pixel_size" in metadata:
        return scale_of("Zeiss SEM", _um(*metadata["ap_image_pixel_size"][1:]))
    # Older files give the pixel size of the screen, whatever size was stored.
    return scale_of(
        "Zeiss SEM", _um(*metadata["ap_pixel_size"][1:]) * _ZEISS_REFERENCE_WIDTH / page.imagewidth
    )


def _zeiss_lsm(tiff: TiffFile, page: TiffPage) -> Scale | None:
    info = page.tags[_LSM_INFO_TAG].value
    return scale_of("Zeiss LSM", _um(info["VoxelSizeX"], "m"), _um(info["VoxelSizeY"], "m"))


def _olympus(tiff: TiffFile, page: TiffPage) -> Scale | None:
    metadata = tiff.sis_metadata or {}
    return scale_of("Olympus SIS", _um(metadata["pixelsizex"], "m"), _um(metadata["pixelsizey"], "m"))


def _aperio(tiff: TiffFile, page: TiffPage) -> Scale | None:
    found = re.match(r"Aperio.*?\|MPP = ([\d.]+)", page.description, re.DOTALL)
    return scale_of("Aperio", float(found[1])) if found else None

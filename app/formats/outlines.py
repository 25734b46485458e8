"""Outlines from the files of other programs, told apart by content."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from app.errors import InvalidOutline, TooLarge
from app.formats import morphometrics, rois, zips
from app.formats.refusals import Parsed, Refusal
from app.formats.text import decode_text
from app.formats.tracings import Tracing
from app.science.arrays import Outline
from app.science.outline import validate_outline

MAX_OUTLINE_FILE_BYTES = 50 * 10**6
MAX_OUTLINES = 1000


@dataclass(frozen=True)
class NamedOutline:
    name: str
    outline: Outline


def read_rois(data: bytes) -> Parsed[NamedOutline]:
    """Only ImageJ says where in the picture an outline lies."""
    if not (data.startswith(rois.SIGNATURE) or zips.is_zip(data)):
        raise InvalidOutline("The file is neither an ImageJ ROI nor a ROI set.")
    return read_outlines(data)


def read_outlines(data: bytes) -> Parsed[NamedOutline]:
    """The valid outlines of an ImageJ ROI or ROI set, a .chc or a .tps file, and a refusal for each other."""
    if len(data) > MAX_OUTLINE_FILE_BYTES:
        raise TooLarge(f"The outline file is larger than {MAX_OUTLINE_FILE_BYTES // 10**6} MB.")
    tracings = list(islice(_tracings(data), MAX_OUTLINES + 1))
    if not tracings:
        raise InvalidOutline("The file holds no outline. ImageJ ROIs and ROI sets, .chc and .tps are read.")
    if len(tracings) > MAX_OUTLINES:
        raise TooLarge(f"The file holds more than {MAX_OUTLINES:,} outlines. Send it in parts.")
    parsed: Parsed[NamedOutline] = Parsed()
    for tracing in tracings:
        try:
            parsed.records.append(NamedOutline(tracing.name, validate_outline(tracing.points())))
        except (InvalidOutline, TooLarge) as error:
            parsed.refusals.append(Refusal(tracing.name, str(error), tracing.line))
    return parsed


def _tracings(data: bytes) -> Iterable[Tracing]:
    if data.startswith(rois.SIGNATURE):
        return [rois.read_roi(data)]
    if zips.is_zip(data):
        return rois.read_roi_set(data, MAX_OUTLINE_FILE_BYTES)
    text = decode_text(data, InvalidOutline)
    is_tps = re.search(r"(?:^|[\r\n])[ \t]*LM3?[ \t]*=", text, re.IGNORECASE)
    return morphometrics.read_tps(text) if is_tps else morphometrics.read_chc(text)

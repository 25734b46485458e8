"""The text files of outline morphometrics: SHAPE's .chc and .nef, and tpsDig's .tps."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from app.errors import InvalidOutline
from app.formats.tracings import Tracing
from app.science.arrays import Floats
from app.science.chain import outline_from_chain
from app.science.elliptic import HARMONICS

_CHC_END = re.compile(r"(?<!\S)-1(?!\S)|\Z")
_CHC_HEADER_FIELDS = 5  # Name, x, y, area of a pixel, area in pixels.
_TPS_RECORD = re.compile(r"^[ \t]*(?=LM3?[ \t]*=)", re.IGNORECASE | re.MULTILINE)
_TPS_FIELD = re.compile(r"^[ \t]*(\w+)[ \t]*=(.*)$", re.MULTILINE)
_LINE_BREAK = re.compile(r"\r\n?")


def read_chc(text: str) -> Iterator[Tracing]:
    """Chain codes, each ended by −1, placed at their starting points."""
    text, start, line = _LINE_BREAK.sub("\n", text), 0, 1
    for end in _CHC_END.finditer(text):
        record, start = text[start : end.start()], end.end()
        if (body := record.lstrip()) and (end[0] or end.start() > len(record)):
            first_line = line + record.count("\n") - body.count("\n")
            yield Tracing(body.split(maxsplit=1)[0][:100], partial(_chain_points, body), first_line)
        line += record.count("\n")


def read_tps(text: str) -> Iterator[Tracing]:
    """One tracing a specimen: its first outline, else its curves end to end, else its landmarks."""
    preamble, *records = _TPS_RECORD.split(_LINE_BREAK.sub("\n", text))
    line = 1 + preamble.count("\n")
    for number, record in enumerate(records, 1):
        fields = {key.upper(): value.strip() for key, value in _TPS_FIELD.findall(record)}
        name = fields.get("ID") or fields.get("IMAGE") or str(number)
        yield Tracing(name, partial(_tps_points, record), line)
        line += record.count("\n")


def stream_nef(specimens: Iterable[tuple[str, Floats]], harmonics: int = HARMONICS) -> Iterator[bytes]:
    """Named, normalised coefficients in the layout that SHAPE and Momocs read, a specimen at a time."""
    yield f"#CONST 1 1 1 0\r\n#HARMO {harmonics}\r\n".encode()  # Normalising makes a1, b1 and c1 constant.
    for name, coefficients in specimens:
        # Readers split at white space and take # for a header.
        lines = [re.sub(r"[\s#]+", "_", name.strip()) or "unnamed"]
        # Their y points up. Flipping y and the tracing direction keeps both the shape and the sign of d1.
        for harmonic in np.asarray(coefficients)[:harmonics] * [1, -1, -1, 1] + 0.0:
            lines.append("".join(f"{value:15.7e}" for value in harmonic))
        yield "".join(f"{line}\r\n" for line in lines).encode()


def _chain_points(record: str) -> Floats:
    try:
        _, x, y, _, _, chain = record.split(maxsplit=_CHC_HEADER_FIELDS)
        start = np.array([float(x), float(y)])
    except ValueError as error:
        raise InvalidOutline(
            "A chain needs a name without spaces, x, y and two areas before its codes."
        ) from error
    return np.asarray(outline_from_chain(chain) + start)


def _tps_points(record: str) -> Floats:
    _, *parts = _TPS_FIELD.split(record)
    blocks: dict[str, list[Floats]] = {"OUTLINES": [], "CURVES": [], "LM": []}
    section = "LM"
    for key, value, body in zip(map(str.upper, parts[::3]), parts[1::3], parts[2::3], strict=True):
        if key == "LM3":
            raise InvalidOutline("The specimen has three-dimensional landmarks.")
        if key in blocks:
            section = key
        if key in ("LM", "POINTS"):
            blocks[section].append(_coordinates(key, value.strip(), body))
    points = np.concatenate(blocks["OUTLINES"][:1] or blocks["CURVES"] or blocks["LM"])
    if len(points) and np.isfinite(points).all():
        # The file's y points up and the picture's height is unknown, so the outline is flipped where it lies.
        with np.errstate(all="ignore"):
            points[:, 1] = points[:, 1].min() + points[:, 1].max() - points[:, 1]
    return points


def _coordinates(key: str, count: str, body: str) -> Floats:
    try:
        # Programs on a PC that is set to decimal commas write them.
        return np.array(body.replace(",", ".").split(), float).reshape(abs(int(count)), 2)
    except ValueError as error:
        raise InvalidOutline(f"{key}={count[:20]} is not followed by that many pairs of numbers.") from error

"""The real pictures that are sent, chosen evenly from their sets."""

import io
import secrets
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import median_low
from typing import TypeVar

import numpy as np
from PIL import Image, ImageOps

from benchmarks.datasets import Labelled, diatom_library, diatom_queries, diatoms

CAPTURE_SIZE, UM_PER_PX = (2080, 1544), "0.0345"
CROP_MARGIN = 0.05

Item = TypeVar("Item")


def spread(items: Sequence[Item], count: int) -> list[Item]:
    return [items[place * len(items) // count] for place in range(count)]


def crops(count: int) -> list[bytes]:
    """Queries from `valves` and `atlas` by turns. None of them is in the library."""
    sets = diatom_queries()
    pairs = zip(*(spread(sets[name], (count + 1) // 2) for name in ("valves", "atlas")), strict=True)
    return [query.path.read_bytes() for pair in pairs for query in pair][:count]


@cache
def capture_files(*splits: str) -> list[Labelled]:
    def size(path: Path) -> tuple[int, int]:
        with Image.open(path) as image:
            return image.size

    return [each for each in diatoms("fields", *splits) if size(each.path) == CAPTURE_SIZE]


def captures(count: int) -> list[bytes]:
    return [each.path.read_bytes() for each in spread(capture_files("query"), count)]


def typical_files() -> dict[str, Path]:
    """The crop and the capture of median file size."""
    sets = {"crop": diatoms("valves", "query"), "capture": capture_files("query")}
    return {
        name: median_low((each.path.stat().st_size, each.path) for each in files)[1]
        for name, files in sets.items()
    }


def typical_pictures() -> dict[str, bytes]:
    return {name: path.read_bytes() for name, path in typical_files().items()}


def bounds(outline: Sequence[Sequence[float]]) -> list[float]:
    """Left, top, right and bottom, with a margin."""
    low, high = np.min(outline, axis=0), np.max(outline, axis=0)
    margin = CROP_MARGIN * (high - low)
    return [*(low - margin).tolist(), *(high + margin).tolist()]


def cut_out(capture: bytes, outline: Sequence[Sequence[float]]) -> bytes:
    crop = io.BytesIO()
    ImageOps.exif_transpose(Image.open(io.BytesIO(capture))).crop(bounds(outline)).save(
        crop, "JPEG", quality=90
    )
    return crop.getvalue()


def unseen(picture: bytes) -> bytes:
    """The same pixels in a file that no store holds."""
    return picture + secrets.token_bytes(8)


def library_folder(parent: Path, count: int) -> Path:
    """A new folder of `valves` files that no store holds, in runs of five, each in its taxon's folder."""
    library, folder = diatom_library(), parent / secrets.token_hex(4)
    starts = spread(range(0, len(library) - 5, 5), -(-count // 5))
    for each in [each for start in starts for each in library[start : start + 5]][:count]:
        (folder / each.path.parent.name).mkdir(parents=True, exist_ok=True)
        (folder / each.path.parent.name / each.path.name).write_bytes(unseen(each.path.read_bytes()))
    return folder


def library_zip(parent: Path, count: int) -> Path:
    folder = library_folder(parent, count)
    return Path(shutil.make_archive(str(folder), "zip", folder))


def taxa_sheet(count: int) -> bytes:
    """Of taxa that no store holds."""
    genus = "Genus" + secrets.token_hex(4)
    rows = (f"{genus} species{row},{genus} synonym{row},Valves lanceolate.,12-30\n" for row in range(count))
    return "".join(["taxon,synonyms,description,length\n", *rows]).encode()

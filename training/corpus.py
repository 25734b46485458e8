"""Where the training pictures are, which of them may be used, and where work in progress is kept."""

import csv
import os
import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from app.science.arrays import Outline, Pixels

WORK = Path(os.environ.get("FRUSTULE_TRAINING_WORK", Path.home() / ".cache" / "frustule" / "training"))


@dataclass(frozen=True)
class Example:
    path: str
    taxon: str
    genus: str

    def grey(self) -> Pixels:
        return np.asarray(cv2.imread(str(data_folder() / self.path), cv2.IMREAD_GRAYSCALE), np.uint8)

    @property
    def held_out(self) -> bool:
        """One species in ten is kept from the embedder, so that the ranking is calibrated on strangers."""
        return zlib.crc32(self.taxon.encode()) % 10 == 0


def data_folder() -> Path:
    return Path(os.environ["FRUSTULE_TEST_DATA"])


def training_examples(dataset: str) -> list[Example]:
    """The `train` rows of `valves` or `fields`. Nothing in this folder reads any other row."""
    with (data_folder() / dataset / "labels.csv").open(encoding="utf-8") as sheet:
        return [
            Example(f"{dataset}/{row['path']}", row.get("taxon") or row["name_as_given"], row["genus"])
            for row in csv.DictReader(sheet)
            if row["split"] == "train"
        ]


def save_outlines(name: str, outlines: dict[str, Outline]) -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    np.savez(WORK / f"{name}.npz", allow_pickle=False, **outlines)


def load_outlines(name: str) -> dict[str, Outline]:
    with np.load(WORK / f"{name}.npz") as stored:
        return dict(stored)

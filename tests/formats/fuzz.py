"""Feed damaged copies of valid files to every reader, which may answer only with a value or a 4xx error.

    python -m tests.formats.fuzz ROUNDS [SEED] [FOLDER_OF_IMAGES]

It is a program of its own so that it can cap its memory, and so that a crash in a decoder fails one test.
"""

import logging
import random
import sys
import warnings
from collections import Counter
from pathlib import Path

from roifile import ROI_TYPE

from app.errors import FrustuleError
from app.formats.images import decode, media_type
from app.formats.import_plan import plan_import
from app.formats.labels import read_labels
from app.formats.outlines import read_outlines
from app.formats.taxon_sheets import read_coefficients, read_taxa
from tests.formats import test_ecotaxa, test_images, test_outlines, test_sheets, test_sources
from tests.formats.writers import sent_zip, zipped

MEMORY_CAP = 2 * 10**9
SPLICES = [
    b"\xff" * 4,
    b"\xff\xff\xff\x7f",
    b"\0" * 4,
    b"\0\0\1\0",
    b'"',
    b"\n",
    b";",
    b"-1",
    b"nan",
    b"9e999",
    b"=",
]


def import_everything(data):
    source = sent_zip(data)
    for item in plan_import(source).items:
        source.read(item.path)


def originals(folder):
    images = test_images.LOSSLESS | test_images.LOSSY | test_images.SCALES
    yield from ((decode, data) for data, *_ in images.values())
    yield from ((read_labels, data) for data in test_sheets.AS_SAVED.values())
    yield read_taxa, b"taxon;code;synonyms;length;width min;width max\nA;X;B|C;1,5-30;2;3\nD;Y;;4;;5\n"
    yield read_coefficients, b"code,s,v\nADMI,5,1\nNPAL,1.5,3\n"
    yield import_everything, zipped(test_sources.FILES)
    yield import_everything, zipped({"a_Images.zip": test_ecotaxa.exported(test_ecotaxa.OBJECTS)}, 0)
    roi = test_outlines.roi(ROI_TYPE.POLYGON)
    for data in (roi, zipped({"a.roi": roi}), test_outlines.CHC.encode() * 2, test_outlines.TPS.encode() * 2):
        yield read_outlines, data
    for path in sorted(Path(folder).iterdir()) if folder else []:
        if media_type(data := path.read_bytes()):
            yield decode, data


def damaged(data, rng):
    if rng.random() < 0.15:
        return data[: rng.randrange(len(data))]
    copy = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        # Headers and directories lie at the two ends.
        reach = min(len(copy), rng.choice([200, 4000, len(copy)]))
        at = rng.choice([rng.randrange(reach), len(copy) - 1 - rng.randrange(reach)])
        splice = rng.choice([rng.randbytes(1), rng.choice(SPLICES)])
        copy[at : at + rng.choice([len(splice)] * 4 + [0])] = splice
    return bytes(copy)


def main(rounds, seed="0", folder=None):
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    logging.disable()
    warnings.simplefilter("ignore")  # Decoders warn of damage, as they should.
    outcomes = Counter()
    for number, (reader, data) in enumerate(originals(folder)):
        for attempt in range(int(rounds)):
            case = f"{seed}/{number}/{attempt}"
            try:
                reader(damaged(data, random.Random(case)))
                outcomes["read"] += 1
            except Exception as error:
                if not isinstance(error, FrustuleError) or not 400 <= error.status < 500:
                    error.add_note(f"in case {case}")
                    raise
                outcomes[type(error).__name__] += 1
    print(dict(outcomes))


if __name__ == "__main__":
    main(*sys.argv[1:])

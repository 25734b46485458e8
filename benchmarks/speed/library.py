"""Grow a store of real specimens into a large library, with perturbed copies of them.

    python -m benchmarks.speed.library 100000    # the store that FRUSTULE_DATA or FRUSTULE_DATABASE_URL names

Each copy has an image, a file, details and a determination of its own, and its source's taxon. Its vectors
are its source's with noise, and three copies in four have a made-up scale. Its outline and features are its
source's, and its file is a small blank picture. Such a library measures speed, never accuracy.
"""

import hashlib
import io
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
from PIL import Image
from sqlalchemy import Connection, Row, Table, func, insert, literal, select, update

from app.science.arrays import Floats
from app.science.fusion import appearance_of, form_of, joined
from app.services.store import Store
from app.settings import Settings
from app.storage.columns import now
from app.storage.database import Database, Write
from app.storage.sequences import continue_after, last_id
from app.storage.tables import (
    IN_LIBRARY,
    collections,
    determinations,
    images,
    originals,
    specimen_details,
    specimens,
)

AUTHOR = "benchmark"
# A copy lies about half as far from its source as two valves of one species lie from each other.
NOISE = 0.3
# Outlines and sizes differ by a few per cent.
JITTER = 0.03
SCALED_SHARE = 0.75
UM_PER_PX = 0.08
STRIAE_PER_10UM = 15


def perturbed(vectors: Floats, random: np.random.Generator) -> Floats:
    """Each row moved in a random direction by NOISE of its length, which it keeps."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    noise = random.standard_normal(vectors.shape, np.float32)
    moved = vectors + noise * (NOISE * lengths / vectors.shape[1] ** 0.5)
    return np.asarray(moved * (lengths / np.linalg.norm(moved, axis=1, keepdims=True)), np.float32)


def grow(database: Database, total: int, seed: int = 0) -> None:
    """Add copies until the library holds `total` specimens. Stop the store's servers first."""
    with database.read() as connection:
        held = connection.execute(select(func.count()).where(IN_LIBRARY)).scalar_one()
        sources = connection.execute(
            select(specimens, specimen_details.c.measurements)
            .select_from(specimens.join(specimen_details).join(images))
            .where(IN_LIBRARY, images.c.created_by != AUTHOR)
            .order_by(specimens.c.id)
        ).all()
    random = np.random.default_rng([seed, held])
    with _in_bulk(database):
        for done in range(held, total, len(sources)):
            with database.write() as write:
                _add_copies(write, sources[: total - done], random)


@contextmanager
def _in_bulk(database: Database) -> Iterator[None]:
    """SQLite goes without its log meanwhile, so a crash spoils the store. PostgreSQL is vacuumed after."""
    is_sqlite = database.engine.dialect.name == "sqlite"
    database.close()  # the next connection is then the only one, and is used for every write
    with database.connect() as connection:
        for pragma in ("journal_mode=MEMORY", "synchronous=OFF", "cache_size=-500000") if is_sqlite else ():
            connection.exec_driver_sql(f"PRAGMA {pragma}").close()
    yield
    database.close()
    with database.connect() as connection:
        if not is_sqlite:
            connection.exec_driver_sql("VACUUM ANALYZE")  # as autovacuum would have, while the library grew


def _add_copies(write: Write, sources: Sequence[Row[Any]], random: np.random.Generator) -> None:
    """A copy's id is its source's plus an offset, so the bulky rows are copied within the database."""
    connection, count = write.connection, len(sources)
    offset = max(last_id(connection, table) or 0 for table in (images, specimens))
    ids = [source.id + offset for source in sources]
    blank = io.BytesIO()
    Image.new("L", (32, 32), 200).save(blank, "PNG")
    files = [blank.getvalue() + str(each).encode() for each in ids]
    digests = [hashlib.sha256(file).hexdigest() for file in files]
    scales = np.where(random.random(count) < SCALED_SHARE, UM_PER_PX, np.nan)
    alike = ("collection_id", "pipeline_version")
    shared = {"id": ids} | {name: [getattr(source, name) for source in sources] for name in alike}

    _load(connection, originals, {"sha256": digests, "data": files}, media_type="image/png")
    _load(
        connection,
        images,
        shared | {"sha256": digests, "um_per_px": _nullable(scales)},
        **dict.fromkeys(("width", "height"), 32),
        **dict.fromkeys(("plane", "planes"), 1),
        metadata="{}",
        created_at=f"{now():%Y-%m-%d %H:%M:%S.%f}",
        created_by=AUTHOR,
    )
    named = {"image_id": ids, "taxon_id": [source.taxon_id for source in sources]}
    described = _descriptors(sources, scales, random)
    _load(
        connection, specimens, shared | named | described, position=0, rejected=False, revision=write.revision
    )
    for table in (images, specimens):
        continue_after(connection, table, ids[-1])

    copies = select(specimens.c.id).where(specimens.c.id > offset)
    key, *details = specimen_details.c
    copied = copies.add_columns(*details).join(specimen_details, key == specimens.c.id - offset)
    connection.execute(insert(specimen_details).from_select([key, *details], copied))
    said = copies.add_columns(specimens.c.taxon_id, literal(AUTHOR))
    connection.execute(insert(determinations).from_select(["specimen_id", "taxon_id", "created_by"], said))
    changed = collections.c.id.in_(set(shared["collection_id"]))
    connection.execute(update(collections).where(changed).values(library_revision=write.revision))


def _descriptors(
    sources: Sequence[Row[Any]], scales: Floats, random: np.random.Generator
) -> dict[str, list[Any]]:
    def jittered(values: Any) -> Floats:
        return np.asarray(values * (1 + JITTER * random.standard_normal(np.shape(values), np.float32)))

    embeddings = np.array([source.embedding for source in sources], np.float32)
    pixels = np.array(
        [[source.measurements[name] for name in ("length_px", "width_px")] for source in sources]
    )
    sizes = jittered(np.column_stack([pixels * scales[:, None], STRIAE_PER_10UM * scales / UM_PER_PX]))
    vectors = {
        "embedding": joined(perturbed(appearance_of(embeddings), random), jittered(form_of(embeddings))),
        "signature": jittered(np.array([source.signature for source in sources])),
        "shape": jittered(np.array([source.shape for source in sources], np.float32)),
        "size": np.log(sizes),
    }
    measures = dict(zip(("length_um", "width_um", "striae_per_10um"), map(_nullable, sizes.T), strict=True))
    return measures | {
        name: [row.tobytes() for row in rows.astype(getattr(sources[0], name).dtype)]
        for name, rows in vectors.items()
    }


def _nullable(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.tolist()]


def _load(connection: Connection, table: Table, columns: Mapping[str, Sequence[Any]], **same: Any) -> None:
    """Each database's quickest way in. `same` gives the columns in which all the rows agree."""
    rows = [(*row, *same.values()) for row in zip(*columns.values(), strict=True)]
    target = f"{table.name} ({', '.join([*columns, *same])})"
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"INSERT INTO {target} VALUES ({', '.join('?' * len(rows[0]))})", rows)
        return
    with connection.connection.cursor().copy(f"COPY {target} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


if __name__ == "__main__":
    started = time.perf_counter()
    with closing(Store.open(Settings())) as store:
        grow(store.database, int(sys.argv[1]))
    print(f"Grown to {sys.argv[1]} specimens in {time.perf_counter() - started:.0f} s.")

"""The peer's prepared tables: the vectors of the real library, then perturbed copies of them."""

import hashlib
from functools import partial

import numpy as np
import psycopg

from benchmarks.datasets import diatom_library
from benchmarks.peer import MODEL, peer_vectors
from benchmarks.speed.library import NOISE, perturbed
from benchmarks.speed.peer_service import INDEX, NEAREST, TABLE, as_text, insert
from benchmarks.speed.postgres import Postgres


def peer_library(postgres: Postgres, size: int) -> str:
    """The URL of a database with `size` rows, which are then in PostgreSQL's memory."""
    recipe = repr([MODEL, TABLE, INDEX, NOISE, [each.path.name for each in diatom_library()]])
    name = postgres.kept(
        f"peer_{size}", hashlib.sha256(recipe.encode()).hexdigest()[:12], partial(_fill, size)
    )
    with psycopg.connect(postgres.url(name)) as connection:
        connection.execute("CREATE EXTENSION IF NOT EXISTS pg_prewarm")
        connection.execute("SELECT pg_prewarm('nearest'), pg_prewarm('specimens')")
        plan = connection.execute(f"EXPLAIN {NEAREST}", [as_text(np.ones(384, np.float32))]).fetchall()
    if "using nearest" not in str(plan):
        raise RuntimeError(f"The peer's search does not use its index at {size:,} rows.")
    return postgres.url(name)


def _fill(size: int, url: str) -> None:
    library = diatom_library()
    real = peer_vectors([each.path for each in library])
    sources = np.arange(size) % len(real)
    vectors = np.vstack([real, perturbed(real[sources[len(real) :]], np.random.default_rng(0))])
    with psycopg.connect(url) as connection:
        connection.execute(TABLE)
        insert(connection, zip((library[source].taxon for source in sources), vectors, strict=True))
        connection.execute(INDEX)

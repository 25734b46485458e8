"""The peer as a product: DINOv2-small in ONNX Runtime, and pgvector's HNSW index with its default settings.

    python -m benchmarks.speed.peer_service serve URL WORKERS THREADS PORT
    python -m benchmarks.speed.peer_service import URL WORKERS THREADS FOLDER

A worker is a thread that runs the model, which releases the interpreter lock, on THREADS threads.
"""

import asyncio
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import orjson
import psycopg

from app.science.arrays import Floats
from benchmarks.peer import Peer

TABLE = """
CREATE EXTENSION vector;
CREATE TABLE specimens (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, taxon text, embedding vector(384))
"""
# The vectors have length one, so the inner product ranks as the cosine does, and costs less.
INDEX = "CREATE INDEX nearest ON specimens USING hnsw (embedding vector_ip_ops)"
NEAREST = "SELECT id, taxon, embedding <#> %s::vector AS distance FROM specimens ORDER BY distance LIMIT 10"


def as_text(vector: Floats) -> str:
    return orjson.dumps(vector, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def insert(connection: psycopg.Connection[Any], rows: Iterable[tuple[str | None, Floats]]) -> None:
    with connection.cursor().copy("COPY specimens (taxon, embedding) FROM STDIN") as copy:
        for taxon, vector in rows:
            copy.write_row((taxon, as_text(vector)))


def embed(peer: Peer, picture: bytes) -> Floats:
    return peer.embed(peer.prepare(picture))


def import_folder(url: str, peer: Peer, workers: int, folder: str) -> None:
    """Into an empty database, in one transaction. A file's folder names its taxon."""
    paths = sorted(Path(folder).glob("*/*"))
    with psycopg.connect(url) as connection, ThreadPoolExecutor(workers) as pool:
        connection.execute(TABLE)
        vectors = pool.map(partial(embed, peer), (path.read_bytes() for path in paths))
        insert(connection, zip((path.parent.name for path in paths), vectors, strict=True))
        connection.execute(INDEX)


def serve(url: str, peer: Peer, workers: int, port: str) -> None:
    import uvicorn
    from fastapi import FastAPI, Response, UploadFile

    api, pool, connections = FastAPI(), ThreadPoolExecutor(workers), SimpleQueue[psycopg.Connection[Any]]()
    for _ in range(workers):
        connections.put(psycopg.connect(url, autocommit=True, row_factory=psycopg.rows.dict_row))

    def nearest(picture: bytes) -> bytes:
        vector, connection = as_text(embed(peer, picture)), connections.get()
        try:
            return orjson.dumps({"matches": connection.execute(NEAREST, [vector]).fetchall()})
        finally:
            connections.put(connection)

    @api.post("/v1/search")
    async def search(file: UploadFile) -> Response:
        answer = await asyncio.wrap_future(pool.submit(nearest, await file.read()))
        return Response(answer, media_type="application/json")

    @api.get("/health")
    async def health() -> dict[str, bool]:
        return {"settled": True}

    uvicorn.run(api, port=int(port), log_level="warning")


def main(command: str, url: str, workers: str, threads: str, where: str) -> None:
    {"serve": serve, "import": import_folder}[command](url, Peer(int(threads)), int(workers), where)


if __name__ == "__main__":
    main(*sys.argv[1:])

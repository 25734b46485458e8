"""Timed requests that cost little, since the client shares its cores with the service."""

import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from http.client import HTTPConnection
from statistics import median
from typing import Any

import httpx
import orjson

from benchmarks.service import PATIENCE_SECONDS, Service

IDLE_SECONDS = 4  # uvicorn closes a connection that has been idle for five
MATCHES = 10


class WrongAnswer(AssertionError):
    pass


def require(condition: object, expected: str) -> None:
    if not condition:
        raise WrongAnswer(f"Expected {expected}.")


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: dict[str, str]
    body: bytes


def request(method: str, path: str, **content: Any) -> Request:
    """Encoded now, so that no timing includes that. `content` is as for httpx."""
    built = httpx.Request(method, path, **content)
    return Request(method, built.url.raw_path.decode(), dict(built.headers), built.read())


def get(path: str, **params: Any) -> Request:
    return request("GET", path, params=params or None)


def post(path: str, **body: Any) -> Request:
    return request("POST", path, json=body)


def form(path: str, file: bytes, **fields: Any) -> Request:
    return request("POST", path, files={"file": file}, data=fields)


def search(picture: bytes, **fields: Any) -> Request:
    return form("/v1/search", picture, **fields)


@dataclass(frozen=True)
class Reply:
    seconds: float
    is_json: bool
    body: bytes

    def json(self) -> Any:
        return orjson.loads(self.body)


class Caller:
    """One connection to a service, kept alive. A status other than success is an error."""

    def __init__(self, service: Service) -> None:
        self._connection = HTTPConnection("127.0.0.1", service.client.base_url.port, timeout=PATIENCE_SECONDS)
        self._key = {"Authorization": service.client.headers["Authorization"]}
        self._last_used = 0.0

    def __call__(self, sent: Request) -> Reply:
        if time.perf_counter() - self._last_used > IDLE_SECONDS:
            self._connection.close()
            self._connection.connect()
        started = time.perf_counter()
        self._connection.request(sent.method, sent.target, sent.body, sent.headers | self._key)
        answer = self._connection.getresponse()
        body = answer.read()
        self._last_used = time.perf_counter()
        require(answer.status < 300, f"success from {sent.target}, not {answer.status}: {body[:200]!r}")
        is_json = bool(body) and answer.headers.get_content_subtype() == "json"
        return Reply(self._last_used - started, is_json, body)

    def close(self) -> None:
        self._connection.close()


def in_parallel(service: Service, requests: Sequence[Request], clients: int) -> tuple[float, list[Reply]]:
    """The seconds that they took in all, when each client sends the next as soon as it has an answer."""
    waiting = iter(requests)
    with ExitStack() as stack:
        callers = [stack.enter_context(closing(Caller(service))) for _ in range(clients)]
        pool = stack.enter_context(ThreadPoolExecutor(clients))
        started = time.perf_counter()
        replies = [reply for own in pool.map(lambda call: [*map(call, waiting)], callers) for reply in own]
        return time.perf_counter() - started, replies


def typical(replies: Iterable[Reply]) -> float:
    return median(reply.seconds for reply in replies)


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def check_searches(replies: Sequence[Reply], library: int) -> None:
    """A search that finds no valve, or compares too few specimens, would be quick for nothing."""
    found = [reply.json()["specimens"] for reply in replies]
    require(sum(map(bool, found)) >= 0.9 * len(found), "a valve in nine pictures of ten")
    for result in (result for results in found for result in results):
        require(result["searched"] >= library, f"{library} specimens searched, not {result['searched']}")
        require(len(result["matches"]) == MATCHES and result["candidates"], "matches and candidates")


def check_peer_searches(replies: Sequence[Reply]) -> None:
    require(all(len(reply.json()["matches"]) == MATCHES for reply in replies), "matches from the peer")


def finish_job(call: Caller, job: dict[str, Any]) -> dict[str, Any]:
    while job["state"] in ("queued", "running"):
        time.sleep(0.2)
        job = call(get(f"/v1/jobs/{job['id']}")).json()
    require(job["state"] == "done", f"the job done, not {job['state']}: {job['error']}")
    return job


def import_zip(call: Caller, archive: bytes, files: int, **fields: Any) -> None:
    job = finish_job(call, call(form("/v1/imports", archive, **fields)).json())
    require(job["result"]["accepted"] == files, f"{files} files accepted, not {job['result']}")

import re
import threading
from concurrent.futures import ThreadPoolExecutor

from fastapi.routing import iter_route_contexts
from sqlalchemy import select

from app.services import search
from app.storage.tables import keys
from tests.conftest import sqlite_only
from tests.support import blob, expect, refusal, serving

OPEN = {
    ("DELETE", "/session"),
    *(
        ("GET", path)
        for path in ("/health", "/", "/page/{name:path}", "/openapi.json", "/docs", "/docs/assets")
    ),
    ("GET", "/docs/oauth2-redirect"),
}
READ_ONLY_POSTS = {
    "/session",
    *(f"/v1/{path}" for path in ("search", "search/outline", "search/outlines", "descriptors", "preview")),
}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def new_key(client, role):
    return expect(client.post("/v1/keys", json={"name": f"{role} key", "role": role}), 201)


def test_every_route_needs_a_key_with_the_right_role(client):
    reader, writer = (bearer(new_key(client, role)["key"]) for role in ("read", "write"))
    del client.headers["Authorization"]
    # From the router itself, so that a route which OpenAPI does not list is walked too.
    routes = {
        (method, route.path)
        for route in iter_route_contexts(client.app.routes)
        for method in (route.methods or {"GET"}) - {"HEAD"}
    }
    assert routes > OPEN and len(routes) > 70
    for method, path in routes - OPEN:
        url = re.sub(r"\{\w+\}", "1", path)
        for stranger in ({}, bearer("wrong"), {"Authorization": "Basic YTpi"}):
            client.cookies.clear()
            response = client.request(method, url, headers=stranger)
            assert (response.status_code, response.headers.get("www-authenticate")) == (401, "Bearer"), path
        for_admin = path.startswith("/v1/keys")
        changes = method != "GET" and path not in READ_ONLY_POSTS
        assert (client.request(method, url, headers=reader).status_code == 403) == (changes or for_admin), (
            path
        )
        assert (client.request(method, url, headers=writer).status_code == 403) == for_admin, path


def test_a_key_is_stored_hashed_signs_its_work_and_can_be_revoked(client):
    made = new_key(client, "write")
    with client.store.database.connect() as connection:
        assert made["key"] not in str(connection.execute(select(keys)).all())
    assert "key" not in client.read("/v1/keys")[0]
    image = client.post("/v1/images", files={"file": blob()}, headers=bearer(made["key"]))
    assert expect(image, 201)["created_by"] == "write key"

    expect(client.delete(f"/v1/keys/{made['id']}"), 204)
    assert "revoked" in refusal(client.get("/v1/images", headers=bearer(made["key"])), 401)
    refusal(client.delete("/v1/keys/99"), 404)


@sqlite_only
def test_key_and_size_are_checked_before_the_body_is_parsed(settings):
    garbage = {"content-type": "multipart/form-data; boundary=x"}
    start = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    with serving(settings.model_copy(update={"max_upload_mb": 1})) as client:
        refusal(client.post("/v1/images", content=b"not multipart", headers=garbage | bearer("wrong")), 401)
        assert "1 MB" in refusal(client.post("/v1/images", content=bytes(2**20 + 1), headers=garbage), 413)
        without_length = iter([start, bytes(2**20)])
        assert "1 MB" in refusal(client.post("/v1/images", content=without_length, headers=garbage), 413)
        assert "8 MB" in refusal(
            client.post("/v1/descriptors", content=bytes(2**23 + 1), headers=garbage), 413
        )


@sqlite_only
def test_overload_is_answered_at_once(settings, monkeypatch):
    started, release, real = threading.Event(), threading.Event(), search.search_image

    def held_up(*arguments):
        started.set()
        release.wait(60)
        return real(*arguments)

    monkeypatch.setattr(search, "search_image", held_up)
    monkeypatch.setattr("app.services.analysts.usable_cores", lambda: 1)
    with serving(settings.model_copy(update={"max_waiting": 0})) as client, ThreadPoolExecutor() as pool:
        first = pool.submit(client.submit, "/v1/search", blob())
        assert started.wait(60)
        second = client.submit("/v1/search", blob())
        expect(client.get("/health"))
        release.set()
        assert "waiting" in refusal(second, 503)
        assert second.headers["retry-after"].isdigit()
        expect(first.result())
        expect(client.submit("/v1/search", blob()))


def test_odd_requests_get_problem_documents(client):
    refusal(client.get("/nowhere"), 404)
    refusal(client.put("/v1/search"), 405)
    assert "image_id" in refusal(client.get(f"/v1/images/{10**30}"), 422)
    refusal(client.get(f"/v1/images/{2**40}"), 404)
    assert client.read("/v1/taxa", q="a\0b")["items"] == []


@sqlite_only
def test_the_docs_page_loads_nothing_from_elsewhere(client):
    del client.headers["Authorization"]
    links = re.findall(r'(?:src|href)="([^"]+)"', client.get("/docs").text)
    assert len(links) == 3
    assert all(link.startswith("/docs/") and client.get(link).status_code == 200 for link in links)
    upload = client.read("/openapi.json")["paths"]["/v1/images"]["post"]
    assert list(upload["requestBody"]["content"]) == ["multipart/form-data"]
    assert upload["security"] == [{"key": []}]

import re
from datetime import timedelta

from pydantic import SecretStr
from sqlalchemy import select, update
from typer.testing import CliRunner

from app.cli import cli
from app.services.sessions import create_link
from app.storage.columns import now
from app.storage.tables import sessions
from tests.support import expect, refusal, serving

OWN = {"Origin": "http://testserver"}


def sign_in(client, secret):
    client.headers.pop("Authorization", None)
    return client.post("/session", headers={"Authorization": f"Bearer {secret}"})


def test_a_link_signs_in_once_and_is_no_key(client):
    link = create_link(client.store)
    refusal(client.get("/v1/me", headers={"Authorization": f"Bearer {link}"}), 401)
    cookie = sign_in(client, link).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie
    assert client.read("/v1/me") == {"name": "admin", "role": "admin"}
    assert "used" in refusal(sign_in(client, link), 401)

    ((name, secret),) = client.cookies.items()
    with client.store.database.connect() as connection:
        assert secret not in str(connection.execute(select(sessions)).all())
    expect(client.delete("/session", headers=OWN), 204)
    assert "ended" in refusal(client.get("/v1/me", headers={"Cookie": f"{name}={secret}"}), 401)
    refusal(client.get("/v1/me", headers={"Cookie": f"{name}={create_link(client.store)}"}), 401)


def test_the_link_command_prints_a_link_that_a_running_server_honours(client, settings):
    printed = (
        CliRunner()
        .invoke(cli, ["link", "--url", "https://lab.example/"], env=settings.as_environment())
        .stdout
    )
    expect(sign_in(client, re.search(r"https://lab.example/#/sign-in/(\S+)", printed)[1]), 201)


def test_the_cookie_counts_only_from_the_page(client):
    expect(sign_in(client, create_link(client.store)), 201)
    sibling = {"Origin": "http://testserver:81"}
    for elsewhere in ({}, sibling, {"Origin": "null"}, OWN | {"Sec-Fetch-Site": "same-site"}):
        refusal(client.post("/v1/samples", json={"name": "A"}, headers=elsewhere), 403)
    refusal(client.get("/v1/samples", headers={"Sec-Fetch-Site": "same-site"}), 403)
    expect(client.post("/v1/samples", json={"name": "A"}, headers=OWN), 201)
    expect(client.post("/v1/samples", json={"name": "B"}, headers={"Sec-Fetch-Site": "same-origin"}), 201)


def test_a_session_has_the_role_of_its_key_and_ends_with_it(client, settings):
    admin = {"Authorization": client.headers["Authorization"]}
    key = expect(client.post("/v1/keys", json={"name": "guest", "role": "read"}), 201)
    expect(sign_in(client, key["key"]), 201)
    assert "role" in refusal(client.post("/v1/samples", json={"name": "A"}, headers=OWN), 403)
    expect(client.delete(f"/v1/keys/{key['id']}", headers=admin), 204)
    refusal(client.get("/v1/me"), 401)

    expect(sign_in(client, create_link(client.store)), 201)
    with serving(settings.model_copy(update={"admin_key": SecretStr("another-admin-key")})) as changed:
        del changed.headers["Authorization"]
        changed.cookies = client.cookies
        assert "ended" in refusal(changed.get("/v1/me"), 401)

    link = create_link(client.store)
    with client.store.database.write() as write:
        write.connection.execute(update(sessions).values(expires_at=now() - timedelta(seconds=1)))
    refusal(client.get("/v1/me"), 401)
    refusal(sign_in(client, link), 401)


def test_the_page_needs_no_key_and_allows_nothing_from_elsewhere(client):
    del client.headers["Authorization"]
    policy = client.get("/").headers["content-security-policy"]
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy
    script = client.get(re.search(r"/page/\w+/main.js", client.get("/").text)[0]).headers
    assert script["content-type"].startswith("text/javascript") and "immutable" in script["cache-control"]
    assert client.get("/page/older/main.js").headers["cache-control"] == "no-store"
    refusal(client.get("/page/older/%2e%2e/settings.py"), 404)

"""What a proxy with careless settings would break."""

import os
import re
import subprocess

import httpx

from benchmarks.drills.fleet import MAX_UPLOAD_MB
from benchmarks.drills.rig import COLLECTION, expect, new_picture, require
from benchmarks.service import COMMAND, Service

REPEATS = 5  # a refusal that is lost in a race is not lost every time


def check_sizes(proxy: Service) -> None:
    """Large files pass both ways, and it is Frustule that refuses, with its cause."""
    client, large = proxy.client, new_picture() + os.urandom((MAX_UPLOAD_MB - 1) * 2**20)
    image = expect(client.post("/v1/images", files={"file": large}, data={"collection": COLLECTION}), 201)
    require(client.get(f"/v1/images/{image['id']}/original").content == large, "A download was not whole.")
    expect(client.delete(f"/v1/images/{image['id']}"), 204)
    for _ in range(REPEATS):
        refusal = expect(client.post("/v1/images", files={"file": large * 2}), 413)
        require(f"{MAX_UPLOAD_MB} MB" in refusal["detail"], f"The limit was not named: {refusal}")
        expect(client.post("/v1/images", files={"file": large}, headers={"Authorization": "Bearer no"}), 401)
    expect(client.get("/health", params={"long": "x" * 60_000}))


def check_page(proxy: Service, replicas: list[Service]) -> None:
    """A link signs in once, through the proxy. The session holds on every replica, and ends on all."""
    address = str(proxy.client.base_url)
    printed = subprocess.check_output([*COMMAND, "link", "--url", address], env=proxy.environment, text=True)
    link = {"Authorization": f"Bearer {re.findall(f'{address}/#/sign-in/(.+)', printed)[0]}"}
    with httpx.Client(base_url=address, headers={"Origin": address}, trust_env=False) as page:

        def ask_everywhere(status: int) -> None:
            headers = {"Host": page.base_url.netloc.decode(), "Cookie": cookie}
            for server in (proxy, *replicas):
                expect(page.get(server.client.base_url.join("/v1/me"), headers=headers), status)

        cookie = page.post("/session", headers=link).raise_for_status().headers["set-cookie"]
        require("Secure" not in cookie, "Over plain HTTP, a browser would drop this cookie.")
        cookie = cookie.partition(";")[0]
        ask_everywhere(200)
        for replica in replicas:
            expect(replica.client.post("/session", headers=link), 401)
        expect(page.delete("/session", headers={"Origin": "http://127.0.0.1"}), 403)
        expect(page.delete("/session"), 204)
        ask_everywhere(401)


def check_https(proxy: Service, replica: Service) -> None:
    """TLS may end in front of nginx, and nginx may be on another address than the replica."""
    headers = {"Authorization": proxy.client.headers["Authorization"], "X-Forwarded-Proto": "https"}
    with httpx.Client(transport=httpx.HTTPTransport(local_address="127.0.0.2"), headers=headers) as client:
        for server in (proxy, replica):
            cookie = client.post(server.client.base_url.join("/session")).headers["set-cookie"]
            require("Secure" in cookie, "The cookie of an HTTPS page is not Secure.")

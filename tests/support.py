"""What the tests of the service share: a client, and small images."""

from contextlib import contextmanager
from functools import cache

import cv2
import numpy as np
from fastapi.testclient import TestClient

from app.api.application import create_app
from app.formats.images import encode_png
from app.services.background import settle
from app.vision.synthetic import draw_specimen


class Client(TestClient):
    @property
    def store(self):
        return self.app.state.store

    def settle(self):
        settle(self.store)

    def submit(self, route, data, filename="capture.png", **fields):
        return self.post(route, files={"file": (filename, data)}, data=fields)

    def add(self, data, **fields):
        """Upload a new image."""
        return expect(self.submit("/v1/images", data, **fields), 201)

    def find(self, data, **fields):
        """The result for the main subject."""
        return expect(self.submit("/v1/search", data, **fields))["specimens"][0]

    def read(self, route, **params):
        return expect(self.get(route, params=params))

    def general(self, name="shapes"):
        """Make a collection for `blob` and `blobs`."""
        return expect(self.post("/v1/collections", json={"name": name, "subject": "general"}), 201)["name"]


@contextmanager
def serving(settings, background=False):
    headers = {"Authorization": f"Bearer {settings.admin_key.get_secret_value()}"}
    with Client(create_app(settings, background=background), headers=headers) as client:
        yield client


def expect(response, status=200):
    assert response.status_code == status, response.text
    return response.json() if response.content else None


def refusal(response, status):
    """The `detail` of a problem document."""
    problem = expect(response, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert problem["status"] == status
    return problem["detail"]


@cache
def valve(form="club", seed=0):
    """A synthetic diatom at 0.1 µm per pixel, as PNG."""
    return encode_png(draw_specimen(form, seed).pixels)


def blobs(*ellipses, size=(300, 160)):
    """Dark ellipses on white, as PNG. Each is ((x, y), (semi-axis along x, along y))."""
    pixels = np.full(size[::-1], 240, np.uint8)
    for centre, axes in ellipses:
        cv2.ellipse(pixels, centre, axes, 0, 0, 360, 30, -1, cv2.LINE_AA)
    return encode_png(pixels)


def blob(length=200, width=60):
    return blobs(((150, 80), (length // 2, width // 2)))

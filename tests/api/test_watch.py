import errno

import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.api import watch
from app.errors import StoreUnavailable
from app.services import images
from tests.conftest import sqlite_only
from tests.support import blob, refusal

pytestmark = sqlite_only


def scrape(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def test_metrics_count_requests_by_route_and_show_the_store(client):
    missing = ("frustule_requests_total", "GET", "/v1/images/{image_id}", "404")
    before = scrape(client).get(missing, 0)
    client.add(blob(), collection=client.general(), taxon="Egg")
    for path in ("/v1/images/7", "/v1/images/8", "/made-up"):
        client.get(path)
    now = scrape(client)
    assert now[missing] == before + 2
    assert (now["frustule_library_specimens", "general"], now["frustule_work_due", "tree"]) == (1, 1)
    assert "made-up" not in str(now)


def test_a_request_keeps_a_proxys_id_unless_it_is_odd(client):
    def answered(given):
        return client.get("/nowhere", headers={"X-Request-ID": given}).headers["x-request-id"]

    assert answered("from-the-proxy-1") == "from-the-proxy-1"
    assert answered("a] forged [line") != answered("a] forged [line")


@pytest.mark.parametrize(
    ("error", "status", "cause"),
    [(KeyError("private"), 500, "under the id"), (OSError(errno.ENOSPC, "Full"), 503, "Full")],
)
def test_an_unforeseen_error_is_a_problem_document(client, monkeypatch, error, status, cause):
    def fail(*_):
        raise error

    monkeypatch.setattr(images, "get_image", fail)
    detail = refusal(client.get("/v1/images/1"), status)
    assert cause in detail and "private" not in detail


def test_without_the_database_metrics_still_answer_and_strangers_learn_nothing(client, monkeypatch):
    def away():
        raise StoreUnavailable("No answer from db.lab.example.")

    monkeypatch.setattr(client.store.database, "connect", away)
    assert "db.lab" not in refusal(client.get("/health"), 503)
    assert "db.lab" not in refusal(client.get("/v1/images", headers={"Authorization": "Bearer x"}), 503)
    assert scrape(client)["frustule_database_up",] == 0


def test_open_requests_are_bounded(client, monkeypatch):
    monkeypatch.setattr(watch, "MAX_OPEN_REQUESTS", 0)
    assert client.get("/v1/images").headers["retry-after"].isdigit()
    monkeypatch.setattr(watch, "MAX_OPEN_REQUESTS", 1)
    assert client.read("/v1/images")["items"] == []

import os
from contextlib import closing
from functools import partial

import pytest

from app.errors import Crashed, Unavailable
from app.services import importing, pool
from app.services.background import QUEUES
from app.services.pool import Pool
from tests.services import crashing
from tests.services.crashing import FATAL, echo
from tests.support import blob, expect


@pytest.mark.parametrize("processes", [1, 2])
def test_only_the_calls_that_end_their_process_fail(processes):
    large = bytes(2**20)  # more than a pipe holds
    with closing(Pool(processes)) as helpers:
        results = [helpers.start(partial(echo, data)) for data in (b"a", FATAL, large, FATAL, b"b")]
        assert results[0]() == b"a"
        with pytest.raises(Crashed):
            results[1]()
        late = [helpers.start(partial(echo, data)) for data in (FATAL, b"c")]
        assert (results[2](), results[4](), late[1]()) == (large, b"b", b"c")
        for result in (results[3], late[0]):
            with pytest.raises(Crashed):
                result()


def test_no_call_is_blamed_when_no_process_can_start(monkeypatch):
    monkeypatch.setattr(pool, "become_helper", partial(os._exit, 1))
    with closing(Pool(1)) as helpers, pytest.raises(Unavailable):
        helpers.start(partial(echo, b"a"))()


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_file_that_crashes_is_refused_and_its_import_goes_on(client, monkeypatch):
    monkeypatch.setattr(importing, "analyse_in_helper", crashing.analyse)
    files = {"a.png": blob(200, 90), "b.png": blob() + FATAL, "c.png": blob(200, 30)}
    parts = [("file", part) for part in files.items()]
    expect(client.post("/v1/imports", files=parts, data={"collection": client.general()}), 202)
    QUEUES[0].claim(client.store)  # the first attempt, which the file took with it
    client.settle()
    assert client.read("/v1/jobs/1")["state"] == "done"
    lines = client.read("/v1/imports/1/files")["items"]
    assert [line["status"] for line in lines] == ["accepted", "refused", "accepted"]
    assert "process ended" in lines[1]["cause"]

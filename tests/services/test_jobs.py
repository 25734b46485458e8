import io
import random
from contextlib import suppress

import pytest
from sqlalchemy import func, select

from app.errors import Busy, Conflict, InvalidInput, StoreUnavailable, Superseded
from app.services import job_runs, jobs
from app.services.job_runs import Queue
from app.storage.files import CHUNK_BYTES, NewFile
from app.storage.job_tables import job_file_chunks
from tests.support import expect, refusal


class Killed(BaseException):
    """Like kill -9, it gives the queue no chance to note anything."""


def submit(store, *files):
    return jobs.submit(store, "count", {"to": 3}, "test", files).id


def test_a_job_resumes_where_it_was_killed_and_keeps_what_it_made(client):
    counted = []

    def count(run):
        for number in range(run.job.done, run.job.parameters["to"]):
            counted.append(number)
            run.report(number + 1, 3, "counting")
            if run.attempt == 1 and number == 1:
                raise Killed
        run.outputs["report.txt"] = b"three"
        return {"last": number}

    store, queue = client.store, Queue("count", count)
    job_id = submit(store)
    with pytest.raises(Killed):
        queue.step(store)
    job = client.read(f"/v1/jobs/{job_id}")
    assert (job["state"], job["stage"], job["done"], job["total"]) == ("running", "counting", 2, 3)
    with pytest.raises(Conflict):
        jobs.read_output(store, job_id, "report.txt")
    assert "Cancel" in refusal(client.delete(f"/v1/jobs/{job_id}"), 409)

    queue.step(store)
    (job,) = client.read("/v1/jobs", kind="count", state="done")["items"]
    assert (job["result"], counted) == ({"last": 2}, [0, 1, 2])
    assert jobs.read_output(store, job_id, "report.txt") == b"three"
    refusal(client.post(f"/v1/jobs/{job_id}/cancel"), 409)
    expect(client.delete(f"/v1/jobs/{job_id}"), 204)
    refusal(client.get(f"/v1/jobs/{job_id}"), 404)


def test_only_the_latest_run_of_an_uncancelled_job_can_write(store):
    queue, job_id = Queue("count", dict), submit(store)
    first, second = queue.claim(store), queue.claim(store)
    with pytest.raises(Superseded):
        first.report(1, 3)
    second.report(2, 3)
    jobs.cancel_job(store, job_id)
    with pytest.raises(Superseded):
        second.report(3, 3)
    job = jobs.get_job(store, job_id)
    assert (job.state, job.done, queue.claim(store)) == ("cancelled", 2, None)


def test_a_fault_of_the_job_fails_it_and_one_of_the_store_makes_it_wait(store, monkeypatch):
    monkeypatch.setattr(job_runs, "MAX_ATTEMPTS_WITHOUT_PROGRESS", 2)

    def after(*errors):
        job_id = submit(store)
        for error in errors:

            def fail(run, error=error):
                raise error

            with suppress(Killed, StoreUnavailable):
                Queue("count", fail).step(store)
        job = jobs.get_job(store, job_id)
        return job.state, job.error

    assert after(InvalidInput("No taxa.")) == ("failed", "No taxa.")
    assert after(KeyError("secret")) == ("failed", "Frustule failed (KeyError); its log has the cause.")
    assert "again and again" in after(*[Killed()] * 3)[1]
    assert after(*[StoreUnavailable("Disk full.")] * 3) == ("queued", "Disk full.")


def test_inputs_read_like_files_and_go_when_the_job_ends(store):
    data = random.Random(0).randbytes(2 * CHUNK_BYTES + 5)

    def check(run):
        (name, file), (_, empty) = run.inputs("upload")
        assert (name, file.read(), empty.read()) == ("a.zip", data, b"")
        file.seek(-CHUNK_BYTES - 7, io.SEEK_END)
        assert file.read(CHUNK_BYTES + 4) == data[-CHUNK_BYTES - 7 : -3]
        return {}

    job_id = submit(store, NewFile("upload", "a.zip", io.BytesIO(data)), NewFile("upload", "b", io.BytesIO()))
    Queue("count", check).step(store)
    assert jobs.get_job(store, job_id).state == "done"
    with store.database.connect() as connection:
        assert connection.scalar(select(func.count()).select_from(job_file_chunks)) == 0


def test_the_queue_is_bounded(store, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_UNFINISHED", 1)
    submit(store)
    with pytest.raises(Busy):
        submit(store)

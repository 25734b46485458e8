"""Three replicas on one PostgreSQL behind nginx: they agree at once, share jobs, and may be killed."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from benchmarks.drills import proxy as through_proxy
from benchmarks.drills.fleet import Fleet, fleet_of
from benchmarks.drills.ledger import FILES_AN_IMPORT, UPLOADERS, Ledger
from benchmarks.drills.rig import (
    COLLECTION,
    Rig,
    expect,
    listing,
    make_collection,
    new_picture,
    require,
    wait_until,
)
from benchmarks.drills.soak import Curator
from benchmarks.service import Service

REPLICAS = 3
CURATORS = 3
SPARE_KILLS = 6


def try_replicas(
    rig: Rig, kills: int, seconds: float, files_an_import: int = FILES_AN_IMPORT
) -> dict[str, Any]:
    with fleet_of(rig, REPLICAS) as fleet:
        proxy, ledger = fleet.start(), Ledger(files_an_import)
        replicas = list(fleet.replicas.values())
        make_collection(proxy)
        through_proxy.check_sizes(proxy)
        through_proxy.check_page(proxy, replicas)
        through_proxy.check_https(proxy, replicas[0])
        _share_keys(replicas)
        requests = _share_the_library(replicas, seconds)
        _share_a_tree(replicas)
        _run_jobs_once(fleet, ledger)
        kills, takeovers = _kill_by_turns(fleet, proxy, ledger, kills)
        require(not ledger.answers["none"], "A request through nginx got no answer.")
        require(ledger.answers["503"] <= kills * UPLOADERS, f"More failed than was open: {ledger.answers}")
        figures = ledger.audit(rig, proxy)
        for port in fleet.ports:
            fleet.kill(port)
        require(expect(proxy.client.get("/health"), 503)["status"] == 503, "No replica, and no problem.")
    return {
        "writes, and searches that showed them": dict(requests),
        "kills": kills,
        "seconds until another replica started the job": takeovers,
        **figures,
    }


def _share_keys(replicas: list[Service]) -> None:
    key = expect(replicas[0].client.post("/v1/keys", json={"name": "guest", "role": "read"}), 201)
    guest = {"Authorization": f"Bearer {key['key']}"}
    for replica in replicas:
        expect(replica.client.get("/v1/me", headers=guest))
    expect(replicas[1].client.delete(f"/v1/keys/{key['id']}"), 204)
    for replica in replicas:
        expect(replica.client.get("/v1/me", headers=guest), 401)


def _share_the_library(replicas: list[Service], seconds: float) -> Counter[str]:
    curators = [Curator(number, replicas) for number in range(CURATORS)]
    with ThreadPoolExecutor(CURATORS) as pool:
        requests = sum(pool.map(lambda curator: curator.work(seconds), curators), Counter())
    for curator in curators:
        curator.delete_all()
    return requests


def _share_a_tree(replicas: list[Service]) -> None:
    """One replica grows it and another edits it. Every search must use the newest."""
    grower, editor = replicas[0].client, replicas[1].client

    def require_everywhere(taxon: str) -> None:
        for replica in replicas:
            named = replica.search(new_picture(), collection=COLLECTION)[0]["tree"]["taxon"]
            require(named == taxon, f"A replica's tree says {named}, not {taxon}.")

    fields = {"collection": COLLECTION, "taxon": "Before"}
    image = expect(grower.post("/v1/images", files={"file": new_picture()}, data=fields), 201)
    tree = expect(grower.post("/v1/trees", json={"collection": COLLECTION}), 201)
    require_everywhere("Before")
    expect(editor.post("/v1/taxa", json={"name": "After"}), 201)
    edit = {"edit": "rename_leaf", "node": 0, "taxon": "After"}
    expect(editor.post(f"/v1/trees/{tree['id']}/edits", json=edit), 201)
    require_everywhere("After")
    expect(editor.delete(f"/v1/images/{image['id']}"), 204)


def _run_jobs_once(fleet: Fleet, ledger: Ledger) -> None:
    for replica in fleet.replicas.values():
        ledger.start_import(replica, files=2)
    wait_until(lambda: not _unfinished(replica), "the imports have ended")
    for job_id in ledger.imports:
        require(len(_runners(fleet, job_id)) == 1, f"Job {job_id} did not run exactly once.")


def _kill_by_turns(fleet: Fleet, proxy: Service, ledger: Ledger, wanted: int) -> tuple[int, list[float]]:
    """The replica that runs an import, then one that does not. Gives the kills, and each takeover's delay."""
    kills, takeovers = 0, []
    while kills < wanted or not takeovers:  # an import may end just before its replica is killed
        require(kills < wanted + SPARE_KILLS, "No kill met an import. The imports need more files.")
        with ledger.uploading(proxy):
            _revive(fleet)
            ledger.start_import(proxy)
            if delay := _kill(fleet, proxy, max(ledger.imports), its_runner=kills % 2 == 0):
                takeovers.append(round(delay, 1))
            acknowledged = len(ledger.uploads)
            wait_until(lambda: len(ledger.uploads) > acknowledged + REPLICAS, "uploads go on")  # noqa: B023
        kills += 1
        wait_until(lambda: not _unfinished(proxy), "the import has ended")
        runs = len(_runners(fleet, max(ledger.imports)))
        require(runs == 1 + bool(delay), f"The job was started {runs} times.")
    return kills, takeovers


def _kill(fleet: Fleet, proxy: Service, job_id: int, its_runner: bool) -> float | None:
    """Gives the seconds until another replica started the job, if one had to."""

    def job() -> Any:
        return expect(proxy.client.get(f"/v1/jobs/{job_id}"))

    def is_taken_over() -> bool:
        return len(_runners(fleet, job_id)) > 1

    wait_until(lambda: job()["done"], "the import stores files", pause=0.05)
    (runner,) = _runners(fleet, job_id)
    fleet.kill(next(port for port in fleet.ports if (port == runner) == its_runner))
    if not its_runner:
        return None
    delay = wait_until(lambda: is_taken_over() or job()["finished_at"], "another replica has the job")
    return delay if is_taken_over() else None


def _revive(fleet: Fleet) -> None:
    for port, replica in fleet.replicas.items():
        if replica.process.poll() is not None:
            logged = len(fleet.log(port))
            fleet.revive(port)
            wait_until(lambda: "/v1/images 201" in fleet.log(port)[logged:], "nginx uses it")  # noqa: B023


def _runners(fleet: Fleet, job_id: int) -> list[int]:
    """A replica's port for each time that it started the job."""
    return [port for port in fleet.ports for _ in re.findall(f"Job {job_id} starts", fleet.log(port))]


def _unfinished(service: Service) -> bool:
    return any(job["finished_at"] is None for job in listing(service, "/v1/jobs"))

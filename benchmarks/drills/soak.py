"""Many clients upload, relabel, delete and search on two servers of one store."""

import random
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any

from benchmarks.drills.rig import COLLECTION, Rig, memory_mb, new_picture, require
from benchmarks.service import Service

IMAGES_A_CLIENT = 6  # the library stays small, so memory that grows is a leak
READINGS = 10
MAX_GROWTH = 1.1  # over the second half of the run


def soak(rig: Rig, clients: int, seconds: float) -> dict[str, Any]:
    with rig.serving() as first, rig.serving() as second, ThreadPoolExecutor(clients) as pool:
        servers = first, second
        running = [pool.submit(Curator(number, servers).work, seconds) for number in range(clients)]
        readings = []
        for _ in range(READINGS):
            wait(running, seconds / READINGS)
            readings.append([memory_mb(server) for server in servers])
        requests = sum((each.result() for each in running), Counter())
    memory = list(zip(*readings, strict=True))
    require(all(mb[-1] <= MAX_GROWTH * mb[READINGS // 2] for mb in memory), f"Memory grew: {memory}")
    return {"clients": clients, "seconds": seconds, "requests": dict(requests), "MB of each server": memory}


@dataclass
class Curator:
    """A client that has taxa of its own, and so knows exactly what a search among them must return."""

    number: int
    servers: Sequence[Service]
    names: dict[tuple[int, int], str] = field(default_factory=dict)  # by image and specimen id
    requests: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.chance = random.Random(self.number)
        self.taxa = [f"Client{self.number} {word}" for word in ("alpha", "beta")]

    def work(self, seconds: float) -> Counter[str]:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline or len(self.requests) < 4:  # each kind of request, however brief
            writes = [self._upload] * (len(self.names) < IMAGES_A_CLIENT)
            writes += [self._relabel, self._delete] * bool(self.names)
            self.chance.choice(writes)(self.chance.choice(self.servers))
            for server in self.chance.sample(self.servers, len(self.servers)):
                self._search(server)
        return self.requests

    def delete_all(self) -> None:
        while self.names:
            self._delete(self.servers[0])

    def _upload(self, server: Service) -> None:
        fields = {"collection": COLLECTION, "taxon": self.taxa[0]}
        image = self._send("upload", server, "POST", "/v1/images", files={"file": new_picture()}, data=fields)
        self.names[image["id"], image["specimens"][0]["id"]] = self.taxa[0]

    def _relabel(self, server: Service) -> None:
        ids = self.chance.choice(list(self.names))
        (self.names[ids],) = set(self.taxa) - {self.names[ids]}
        self._send("relabel", server, "PATCH", f"/v1/specimens/{ids[1]}", json={"taxon": self.names[ids]})

    def _delete(self, server: Service) -> None:
        ids = self.chance.choice(list(self.names))
        self._send("delete", server, "DELETE", f"/v1/images/{ids[0]}")
        del self.names[ids]

    def _search(self, server: Service) -> None:
        method = self.chance.choice(["best", "shape", "efd"])
        fields = {"collection": COLLECTION, "taxon": self.taxa, "method": method, "k": 100}
        answer = self._send(
            "search", server, "POST", "/v1/search", files={"file": new_picture()}, data=fields
        )
        found = {
            (each["image_id"], each["specimen_id"]): each["taxon"]
            for each in answer["specimens"][0]["matches"]
        }
        require(found == self.names, f"A search gave {found} after the writes {self.names}.")

    def _send(self, kind: str, server: Service, method: str, route: str, **content: Any) -> Any:
        response = server.client.request(method, route, **content)
        require(response.is_success, f"{method} {route} answered {response.text}")
        self.requests[kind] += 1
        return response.json() if response.content else None

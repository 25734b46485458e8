"""Replicas on one database behind nginx, with the configuration that the project ships."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from benchmarks.drills.rig import PATIENCE_SECONDS, Rig, require
from benchmarks.service import COMMAND, Service, free_port

SHIPPED = Path(__file__).parents[2] / "deploy" / "nginx.conf"
MAX_UPLOAD_MB = 16

# What a system's own nginx.conf would say, with every path in the drill's folder.
_MAIN = """daemon off; pid nginx.pid; events {}
http {
    client_body_temp_path kept; proxy_temp_path kept; fastcgi_temp_path kept;
    uwsgi_temp_path kept; scgi_temp_path kept; access_log off;
    include frustule.conf;
}"""


def find_nginx() -> str | None:
    return shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


@dataclass
class Fleet:
    """Its clients have the admin key that the first start printed."""

    rig: Rig
    stack: ExitStack
    ports: list[int]
    replicas: dict[int, Service] = field(default_factory=dict)  # by port
    key: str = ""

    def start(self) -> Service:
        """All at once, on an empty database. Gives the proxy."""
        self.replicas = {port: self._launch(port) for port in self.ports}
        for replica in self.replicas.values():
            replica.wait(settled=False)
        printed = [key for port in self.ports for key in re.findall(r"fru_\S+", self.log(port))]
        require(len(printed) == 1, f"The replicas made {len(printed)} first admin keys.")
        (self.key,) = printed
        for replica in self.replicas.values():
            replica.client.headers["Authorization"] = f"Bearer {self.key}"
        return self._start_proxy()

    def kill(self, port: int) -> None:
        self.replicas[port].process.kill()
        self.replicas[port].process.wait()

    def revive(self, port: int) -> None:
        self.replicas[port] = self._launch(port)
        self.replicas[port].wait(settled=False)

    def log(self, port: int) -> str:
        return self._log_file(port).read_text()

    def _launch(self, port: int) -> Service:
        command = [*COMMAND, "serve", "--port", str(port), "--workers", "1"]
        return self._run(command, port)

    def _start_proxy(self) -> Service:
        nginx, port, folder = find_nginx(), free_port(), self.rig.folder
        require(nginx, "This drill needs nginx.")
        servers = " ".join(f"server 127.0.0.1:{each};" for each in self.ports)
        ours = {"resolver": "", "server": servers, "listen": f"listen 127.0.0.1:{port};"}
        readdressed = re.sub(r"(\w+) .*# address.*", lambda line: ours[line[1]], SHIPPED.read_text())
        (folder / "frustule.conf").write_text(readdressed)
        (folder / "nginx.conf").write_text(_MAIN)
        proxy = self._run([str(nginx), "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"], port)
        proxy.wait(settled=False)
        return proxy

    def _run(self, command: list[str], port: int) -> Service:
        settings = self.rig.settings.model_copy(
            update={"admin_key": None, "max_upload_mb": MAX_UPLOAD_MB, "log_level": "info"}
        )
        environment = os.environ | settings.as_environment() | {"FRUSTULE_UNATTENDED": "0"}
        with self._log_file(port).open("ab") as log:
            process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        self.stack.enter_context(process)
        self.stack.callback(process.terminate)
        client = httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            headers={"Authorization": f"Bearer {self.key}"} if self.key else None,
            timeout=PATIENCE_SECONDS,
            trust_env=False,
        )
        return Service(self.stack.enter_context(client), environment, self.rig.folder, process)

    def _log_file(self, port: int) -> Path:
        return self.rig.log.with_suffix(f".{port}.log")


@contextmanager
def fleet_of(rig: Rig, size: int) -> Iterator[Fleet]:
    ports: set[int] = set()
    while len(ports) < size:
        ports.add(free_port())
    rig.folder.mkdir(exist_ok=True)
    with ExitStack() as stack:
        yield Fleet(rig, stack, sorted(ports))

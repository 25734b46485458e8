"""A real demo server and a real browser."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

import httpx
from playwright.sync_api import sync_playwright

from app.services.sessions import create_link
from app.services.store import Store
from app.settings import Settings
from benchmarks.service import free_port

CHROMIUM = shutil.which("chromium")
PATIENCE_SECONDS = 180


@dataclass(frozen=True)
class Demo:
    """`printed_link` is the one from start-up. `api` has the admin key."""

    address: str
    printed_link: str
    api: httpx.Client
    store: Store

    def new_link(self):
        return f"{self.address}/#/sign-in/{create_link(self.store)}"

    def read(self, route, **params):
        return self.api.get(route, params=params).raise_for_status().json()

    def post(self, route, **body):
        return self.api.post(route, json=body).raise_for_status().json()

    def wait_until_settled(self):
        _wait_for(lambda: self.read("/health")["settled"])


@contextmanager
def running_demo(folder):
    port, log = free_port(), folder / "server.log"
    command = [sys.executable, "-m", "app", "demo", "--data", folder, "--port", str(port)]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("FRUSTULE_")}
    address = f"http://127.0.0.1:{port}"
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=environment) as server,
        httpx.Client(base_url=address, timeout=60, trust_env=False) as api,
    ):

        def answers():
            assert server.poll() is None, log.read_text()
            return api.get("/health").is_success

        try:
            _wait_for(answers)
            key, link = (
                re.search(pattern, log.read_text())[0] for pattern in (r"fru_\S+", r"http\S+/sign-in/\S+")
            )
            api.headers["Authorization"] = f"Bearer {key}"
            with closing(Store(Settings(data=folder / "demo", admin_key=key, database_url=None))) as store:
                yield Demo(address, link, api, store)
        finally:
            server.terminate()


@contextmanager
def chromium():
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=CHROMIUM)) as browser,
    ):
        yield browser


def choose_files(page, button, files):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(files)


def _wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(httpx.ConnectError):
            if condition():
                return
        time.sleep(0.2)
    raise TimeoutError("The demo did not get there in time.")

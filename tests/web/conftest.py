"""One browser and one server for all of the page's tests."""

import os

import pytest
from playwright.sync_api import expect

from tests.web.stage import CHROMIUM, chromium, running_demo

PATIENCE_MILLISECONDS = 180_000


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs a browser: apt-get install chromium")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def demo(browser, tmp_path_factory):
    with running_demo(tmp_path_factory.mktemp("demo")) as running:
        yield running


@pytest.fixture
def stranger(browser, demo):
    """A tab that is not signed in. A script error, a 500, a CSP breach or a request elsewhere fails."""
    faults = []
    with browser.new_context(viewport={"width": 1366, "height": 700}, base_url=demo.address) as context:
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        context.on("weberror", lambda error: faults.append(error.error.stack))
        context.on(
            "console", lambda said: "Content Security Policy" in said.text and faults.append(said.text)
        )
        context.on("request", lambda request: demo.address in request.url or faults.append(request.url))
        context.on("response", lambda response: response.status == 500 and faults.append(response.url))
        yield context.new_page()
    assert faults == []


@pytest.fixture
def page(stranger, demo):
    stranger.goto(demo.new_link())
    expect(stranger.get_by_text("Drop or paste a capture")).to_be_visible()
    return stranger


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Where tests run on several cores, those that share the browser stay on one."""
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("browser"))

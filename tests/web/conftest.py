"""One browser and one server for all of the page's tests."""

import os
import re

import pytest
from playwright.sync_api import expect

from tests.web.stage import CHROMIUM, PATIENCE_SECONDS, chromium, running_demo

PATIENCE_MILLISECONDS = 1000 * PATIENCE_SECONDS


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


@pytest.fixture(scope="session")
def tab(browser, demo):
    """One for all tests, as a new tab fetches and compiles every script again."""
    with browser.new_context(viewport={"width": 1366, "height": 700}, base_url=demo.address) as context:
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        yield context.new_page()


@pytest.fixture
def stranger(tab):
    """Not signed in. A script error, a 500 or a breach of the policy, such as a request elsewhere, fails."""
    faults = []
    listeners = {
        "weberror": lambda error: faults.append(error.error.stack),
        "console": lambda said: (
            re.search("Content Security Policy|status of 500", said.text) and faults.append(said.text)
        ),
    }
    for event, listener in listeners.items():
        tab.context.on(event, listener)
    yield tab
    tab.goto("/health")
    tab.evaluate("localStorage.clear()")
    tab.context.clear_cookies()
    tab.emulate_media(color_scheme="light")
    for event, listener in listeners.items():
        tab.context.remove_listener(event, listener)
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

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium
from tests.ui.serving import PATIENCE_MS, serving, window


@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield browser


@pytest.fixture
def server(home, tiny_encoder, tmp_path):
    """The real command, started away from the checkout, on the test's own data folder."""
    with serving(tmp_path, SECOND_MARKER_ENCODER=str(tiny_encoder)) as server:
        yield server


@pytest.fixture
def page(browser, server):
    """Fails the test if the page throws, or asks for anything from another address."""
    with window(browser, server.url) as page:
        yield page
    assert page.problems == []

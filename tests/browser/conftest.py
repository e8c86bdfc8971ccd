import pytest
from playwright.sync_api import expect, sync_playwright

from tests.services import chromium

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
expect.set_options(timeout=30_000)


# Per module, because Django refuses queries while Playwright's event loop runs.
@pytest.fixture(scope="module")
def browser():
    path = chromium()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def new_page(browser):
    """Each page is another person's browser. A script error in any of them fails the test."""
    contexts, errors = [], []

    def open_page(phone=False, **options):
        contexts.append(browser.new_context(**(PHONE if phone else {}), **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []

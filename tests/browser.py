"""Headless Chromium. A test module imports `page`: `from tests.browser import page  # noqa`."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Page, sync_playwright


@contextmanager
def open_page(**options) -> Iterator[Page]:
    """A page that reaches only files and loopback. `page.problems` lists what went wrong in it."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(**options)
        tab.problems = []

        def stay_local(route):
            url = urlsplit(route.request.url)
            if url.scheme == "file" or url.hostname in ("127.0.0.1", "localhost"):
                route.continue_()
            else:
                tab.problems.append(f"asked for {route.request.url}")
                route.abort()

        tab.route("**/*", stay_local)
        tab.on("pageerror", lambda error: tab.problems.append(str(error)))
        tab.on("console", lambda line: line.type == "error" and tab.problems.append(line.text))
        yield tab
        browser.close()


@pytest.fixture
def page():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    with open_page() as tab:
        yield tab

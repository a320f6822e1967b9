import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

import rotiou
from rotiou_service.report import render_report

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


# Playwright keeps an event loop running in this thread, which would stop later tests from starting their own.
@pytest.fixture(scope="module")
def browser():
    """Chromium, or with TEST_BROWSER=firefox the system's Firefox."""
    name = os.environ.get("TEST_BROWSER", "chromium")
    path = next(filter(None, map(shutil.which, (name, f"{name}-browser", f"{name}-esr"))), None)
    if path is None:
        pytest.skip(f"{name} is not on the PATH")
    with sync_playwright() as playwright:
        if name == "firefox":
            yield playwright.firefox.launch(executable_path=path, channel="moz-firefox")
        else:
            yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def devtools(browser):
    """Opens a session of Chromium's own protocol, for touches and drops. Without it, the test is skipped."""
    if browser.browser_type.name != "chromium":
        pytest.skip("only Chromium can be driven so")
    return lambda page: page.context.new_cdp_session(page)


def is_local(url):
    parts = urlsplit(url)
    return parts.scheme in ("file", "data", "blob") or parts.hostname == "127.0.0.1"


@pytest.fixture
def new_page(browser):
    """Opens pages. The test fails if one throws, breaks its security policy, or asks for anything off loopback."""
    contexts, faults = [], []

    def refuse(route):
        faults.append(f"asked for {route.request.url}")
        route.abort()

    def open_page(width=1280, **options):
        context = browser.new_context(viewport={"width": width, "height": 900}, **options)
        contexts.append(context)
        context.route(lambda url: not is_local(url), refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def show(new_page, tmp_path):
    """Scores images, and gives the result and its report, opened from a file."""

    def open_report(images, format="opencv", pictures=None, *, at="", width=1280, labeler=None, links=None, **options):
        convention = {} if format is None else {"format": format}
        report, path = rotiou.agreement(images, **convention, **options), tmp_path / "report.html"
        path.write_text(render_report(report, images, format, pictures, labeler=labeler, links=links), encoding="ascii")
        page = new_page(width, has_touch=width < 500)
        page.goto(f"{path.as_uri()}#{at}")
        return report, page

    return open_report


@pytest.fixture
def playground(new_page, server):
    page = new_page()
    page.goto(server.url)
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    return page

"""/docs."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import rotiou
from tests.conftest import ROOT
from tests.pages.looking import texts

HARBOUR = ROOT / "examples" / "harbour"


@pytest.fixture
def reference(new_page, server):
    page = new_page()
    page.goto(f"{server.url}/docs")
    return page


def execute(page, path):
    with page.expect_response(lambda response: urlsplit(response.url).path == path) as reply:
        page.locator(".opblock.is-open .execute").click()
    return reply.value


def test_every_route_works_as_prefilled(reference, server):
    paths = list(server.client.get("/openapi.json").json()["paths"])
    expect(reference.locator(".opblock-summary-path")).to_have_count(len(paths))
    for path in paths:
        reference.locator(f"[data-path='{path}']").click()
        if path.endswith("/files"):
            expect(reference.get_by_text("To be sent: ")).to_contain_text(".")
        reply = execute(reference, path)
        if path.startswith("/hooks/"):
            assert (reply.status, "The hook is off; set" in reply.text()) == (404, True)
        else:
            assert (path, reply.status) == (path, 200)
        reference.locator(f"[data-path='{path}']").click()


def test_a_form_sends_the_chosen_files_and_no_option_but_those_that_are_set(reference):
    reference.locator("[data-path='/agreement/files']").click()
    reference.locator("input[type=file]").set_input_files([HARBOUR / "simulated-a.json", HARBOUR / "simulated-b.xml"])
    reference.locator("[data-property-name=target] input").fill("0.9")
    # Swagger takes in what was typed only after a pause.
    reference.wait_for_timeout(600)
    execute(reference, "/agreement/files")
    expect(reference.locator(".curl-command")).to_contain_text("target=0.9")
    sent = reference.locator(".curl-command").text_content().split("-F '")[1:]
    assert sorted(part.split("=")[0] for part in sent) == ["files", "files", "target"]
    expect(reference.locator(".live-responses-table")).to_contain_text("simulated-b")


def test_every_format_is_described(reference):
    expect(reference.locator(".info table")).to_be_visible()
    rows = " ".join(texts(reference, ".info table"))
    assert [name for name, format in rotiou.FORMATS.items() if format.meaning.replace("`", "") not in rows] == []

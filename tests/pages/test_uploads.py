"""Scoring exports in the playground."""

import os

import pytest
from playwright.sync_api import expect

from rotiou_service.settings import Settings
from tests.pages.looking import texts
from tests.pages.projects import HOSTILE, write_files

SHIP = b"10 10 110 10 110 50 10 50 ship 0\n"
# IoU 0.6 with the ship.
SHIFTED = b"35 10 135 10 135 50 35 50 ship 0\n"


@pytest.fixture
def folders(tmp_path):
    files = {"first/one.txt": SHIP, "first/deep/two.txt": SHIP, "zweite ü/one.txt": SHIP, "zweite ü/two.txt": SHIFTED}
    return [write_files(tmp_path, files) / name for name in ("first", "zweite ü")]


@pytest.fixture
def drop(playground, devtools):
    def drop_paths(paths):
        session, data = devtools(playground), {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        for kind in "dragEnter", "dragOver", "drop":
            session.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 300, "data": data})

    return drop_paths


def pick(page, *paths):
    for path in paths:
        if path.is_dir() and page.context.browser.browser_type.name != "chromium":
            pytest.skip("only Chromium can be told to pick a folder")
        page.locator("#folder" if path.is_dir() else "#files").set_input_files(path)
        expect(page.locator("#chosen li").last).to_contain_text(path.name)


def make_report(page):
    page.get_by_role("button", name="Make the report").click()


def edit(path, content):
    path.write_bytes(content)
    os.utime(path, (1e9, 1e9))


def headline(page):
    return page.frame_locator("iframe").locator(".tile strong").first


def test_dropped_folders_give_a_sandboxed_report_that_works(playground, drop, folders):
    drop(folders)
    expect(headline(playground)).to_have_text("1.000")
    report = playground.frame_locator("iframe")
    assert sorted(texts(report, "#labelers .name")) == ["first", "zweite ü"]
    assert playground.evaluate("document.querySelector('iframe').contentDocument") is None
    report.locator("#labelers").get_by_role("link", name="zweite ü").click()
    expect(report.locator("h1")).to_have_text("zweite ü")
    report.locator(".thumbnail").first.click()
    expect(report.locator(".viewer")).to_be_visible()


def test_pictures_beside_the_labels_do_not_count_toward_the_limit(playground, drop, folders):
    with (folders[0] / "one.JPG").open("wb") as picture:
        picture.truncate(Settings().max_body_bytes + 1)
    drop(folders)
    expect(headline(playground)).to_have_text("1.000")


def test_a_report_is_offered_only_while_it_is_that_of_the_form(playground, folders, tmp_path):
    pick(playground, *folders)
    make_report(playground)
    expect(headline(playground)).to_have_text("1.000")
    for name, value in ("threshold", "0.7"), ("gold", "first"), ("target", "0.9"):
        playground.locator(f"[name={name}]").fill(value)
    expect(playground.locator("#download")).to_be_hidden()
    expect(playground.locator("#outdated")).to_be_visible()
    make_report(playground)
    expect(headline(playground)).to_have_text("0.500")
    expect(playground.locator("#outdated")).to_be_hidden()
    with playground.expect_download() as download:
        playground.get_by_role("link", name="Download the report").click()
    download.value.save_as(tmp_path / "saved.html")
    playground.goto((tmp_path / "saved.html").as_uri())
    expect(playground.locator("#scope")).to_contain_text("gold is first")
    expect(playground.locator(".tile").first).to_contain_text("target 0.9")


def test_the_form_has_every_option_of_the_route(playground, server):
    specification = server.client.get("/openapi.json").json()
    form = specification["paths"]["/agreement/files"]["post"]["requestBody"]["content"]["multipart/form-data"]["schema"]
    offered = playground.eval_on_selector_all(".fields [name]", "all => all.map(one => one.name)")
    assert sorted(offered) == sorted(form["properties"].keys() - {"files", "include"})


def test_a_refused_export_shows_its_message_as_text_and_leaves_the_report(playground, folders):
    pick(playground, *(folder / "one.txt" for folder in folders))
    make_report(playground)
    expect(headline(playground)).to_have_text("1.000")
    name = "<img src=x onerror=window.ran=1>.json"
    playground.locator("#files").set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": HOSTILE[0].encode()}
    )
    expect(playground.locator("#chosen bdi").last).to_have_text(name)
    make_report(playground)
    expect(playground.locator("#export-error")).to_contain_text(name)
    expect(playground.locator("main img")).to_have_count(0)
    expect(headline(playground)).to_have_text("1.000")


def test_an_error_is_in_view_beside_the_field_that_it_names(playground, drop, tmp_path):
    write_files(tmp_path, {"a/one.txt": SHIP, "a/two.txt": SHIP, "b/one.txt": SHIP})
    drop([tmp_path / "a", tmp_path / "b"])
    expect(playground.locator("#export-error")).to_contain_text("missing_files")
    field = playground.locator("[aria-invalid=true]")
    expect(field).to_have_attribute("name", "missing_files")
    for part in field, playground.locator("#export-error"):
        expect(part).to_be_in_viewport(ratio=1)
    field.fill("unseen")
    make_report(playground)
    expect(headline(playground)).to_have_text("1.000")
    expect(field).to_have_count(0)


def test_exports_of_one_name_can_be_added_and_renamed(playground, folders):
    pick(playground, *(folder / "one.txt" for folder in folders))
    expect(playground.locator("#chosen input").nth(1)).to_have_value("one 2")
    playground.locator("#chosen input").first.fill("night shift")
    make_report(playground)
    expect(playground.frame_locator("iframe").locator("#labelers .name")).to_have_text(["night shift", "one 2"])


def test_a_dropped_file_that_was_edited_is_read_again(playground, drop, folders):
    drop(folders)
    expect(headline(playground)).to_have_text("1.000")
    edit(folders[0] / "one.txt", SHIP.replace(b"ship", b"ferry"))
    make_report(playground)
    expect(headline(playground)).to_have_text("0.500")


def test_a_picked_file_that_was_edited_is_never_sent_as_it_was(playground, browser, folders):
    edited = folders[0] / "one.txt"
    pick(playground, edited, folders[1] / "one.txt")
    edit(edited, SHIP + SHIP.replace(b"ship", b"ferry"))
    make_report(playground)
    # Firefox reads it anew.
    if browser.browser_type.name == "chromium":
        expect(playground.locator("#export-error")).to_contain_text("since it was added: one.txt")
        playground.locator("#files").set_input_files(edited)
        expect(playground.locator("#export-error")).to_be_hidden()
        make_report(playground)
    expect(headline(playground)).to_have_text("0.667")
    expect(playground.locator("#chosen li")).to_have_count(2)

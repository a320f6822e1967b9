"""One labeler's view, its printed list, and the file that can be sent to them."""

import json
import re
from collections import Counter

import pytest
from playwright.sync_api import expect

import rotiou
from rotiou_service.report import render_report
from tests.pages.looking import corners, on_image, texts
from tests.pages.projects import BOX, image, png, simulated, write_files

TEAM = ("careful-one", "careful-two", "careful-three", "sloppy")


def team_project(count=20):
    images = simulated(count, labelers=TEAM)
    for scene in images:
        for one in scene["annotations"]:
            one["ids"] = [f"{one['labeler']}-{index}" for index in range(len(one["boxes"]))]
    return images


def concerning(report, labeler):
    return [one for one in report.conflicts if labeler in ([one.labeler] if one.labeler else one.labelers)]


def embedded(text):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', text)[1])


def test_a_name_leads_to_their_own_worst_images_and_errors(show):
    report, page = show(team_project())
    page.locator("#labelers").get_by_role("link", name="sloppy").click()
    expect(page.locator("h1")).to_have_text("sloppy")
    by_image = Counter(one.image for one in concerning(report, "sloppy"))
    shown = texts(page, "article h3")
    assert [by_image[name] for name in shown] == sorted(by_image.values(), reverse=True)[:6]
    assert [int(text.split()[0]) for text in texts(page, "article .badge")] == [by_image[name] for name in shown]
    kinds = Counter(one.type for one in report.conflicts if one.labeler == "sloppy")
    expect(page.locator("#diagnosis")).to_contain_text(f"{kinds['mismatching_label']} wrong class")
    expect(page.locator("#diagnosis")).to_contain_text(f"{kinds['missing_annotation']} missed")

    worst = next(one for one in report.labelers if one.labeler == "sloppy").confusions[0]
    page.get_by_role("link", name=f"{worst.label} drawn as {worst.drawn_as}").click()
    expect(page.locator("#found")).to_contain_text(f": {worst.count} conflicts")
    page.get_by_role("link", name="All labelers").click()
    expect(page.locator("#labelers")).to_be_focused()


@pytest.mark.parametrize("how", [{"at": "labeler=sloppy&kind=duplicate"}, {"labeler": "sloppy"}])
@pytest.mark.parametrize("gold", [None, TEAM[0]])
def test_the_printed_list_is_whole_and_names_nobody_else(show, tmp_path, how, gold):
    pictures = write_files(tmp_path / "pictures", {f"scene-{index}.png": png(9, 6) for index in range(20)})
    report, page = show(team_project(), pictures=pictures, gold=gold, **how)
    page.evaluate("window.print = () => dispatchEvent(new Event('beforeprint'))")
    page.get_by_role("button", name="Print the whole list").click()
    wanted = concerning(report, "sloppy")
    expect(page.locator(".handout canvas:not([hidden])")).to_have_count(len(wanted))
    assert Counter(texts(page, ".handout h3")) == Counter(one.image for one in wanted)
    printed = " ".join(texts(page, "#top, .headline, #diagnosis, .on-paper"))
    assert "sloppy" in printed
    assert "careful" not in printed


def test_paper_gets_the_list_in_place_of_the_gallery(show, devtools):
    _, page = show(team_project(3), at="labeler=sloppy&image=scene-0")
    page.emulate_media(media="print")
    expect(page.locator(".handout")).to_be_visible()
    assert "careful" not in page.locator("body").inner_text()


@pytest.mark.parametrize("options", [{}, {"gold": TEAM[0]}, {"partial_gold": TEAM[0]}])
def test_their_file_holds_nothing_of_a_colleague_but_the_shapes_in_their_conflicts(options):
    images = [*team_project(), image("not theirs", **dict.fromkeys(TEAM[:2], ()))]
    report = rotiou.agreement(images, format="opencv", target=0.8, **options)
    report.warnings.append("Skipped a mask in careful-one.json")
    text = render_report(report, images, "opencv", labeler="sloppy")
    assert "careful" not in text
    assert "not theirs" not in text
    *colleagues, own = report.labelers
    assert repr(own.f1) in text
    assert not any(repr(one.mean_iou) in text for one in [report, *colleagues])
    parties = {(one.image, box) for one in concerning(report, "sloppy") for box in one.box_ids if "careful" in str(box)}
    assert len(embedded(text)["drawing"]["label"]) == own.drawn + len(parties)


def test_their_file_draws_the_box_that_they_missed(show):
    missed = [700, 400, 90, 30, 10]
    _, page = show([image("one", [900, 600], A=[BOX], B=[BOX, missed], C=[missed, BOX])], labeler="A", at="image=one")
    assert on_image(page, ".halo.doubted", [900, 600]) == pytest.approx(corners([missed]), abs=0.2)
    expect(page.locator(".viewer .marks")).to_have_text("1Missed by A: the box that 2 others drew")


def test_a_conflict_with_no_majority_is_each_sides(show):
    near = [330, 230, 120, 40, 30]
    _, page = show([image("one", A=[BOX], B=[near])], labeler="B", threshold=0.35)
    expect(page.locator("#diagnosis")).to_contain_text("1 with no majority")
    expect(page.locator("article .marks")).to_contain_text("between B and another labeler")


@pytest.mark.parametrize(("name", "message"), [("slopy", "closest names are 'sloppy'"), (TEAM[0], "is gold")])
def test_an_unknown_labeler_or_gold_is_refused(name, message):
    images = team_project(2)
    with pytest.raises(rotiou.InputError, match=message):
        render_report(rotiou.agreement(images, format="opencv", gold=TEAM[0]), images, "opencv", labeler=name)

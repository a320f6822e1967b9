"""The view of the whole project."""

import json
import re
from collections import Counter

import pytest
from playwright.sync_api import expect

import rotiou
from rotiou_service.report import render_report
from tests.pages.looking import cells, texts
from tests.pages.projects import BOX, HOSTILE, image, labelled, simulated


def element_count(page):
    return page.evaluate("document.querySelectorAll('*').length")


def test_the_figures_are_those_of_the_result(show):
    report, page = show(simulated(30), target=0.75)
    low, high = report.f1_interval
    expect(page.locator(".tile").first).to_contain_text(f"{report.f1:.3f}95% interval {low:.3f} to {high:.3f}")
    worst_first = sorted(report.labelers, key=lambda one: one.f1)
    rows, blamed = cells(page, "#labelers"), Counter(one.labeler for one in report.conflicts)
    assert [[*row[:2], row[2].rstrip("*"), row[4]] for row in rows] == [
        [one.labeler, f"{one.f1:.3f}", one.verdict, str(blamed[one.labeler])] for one in worst_first
    ]
    assert f"{100 * (worst_first[0].bias.size - 1):.0f}% larger" in rows[0][5]
    ab, ac, bc = (f"{pair.f1:.2f}" for pair in report.pairs)
    assert cells(page, "#pairs .matrix") == [["A", "", ab, ac], ["B", ab, "", bc], ["C", ac, bc, ""]]
    assert texts(page, "#thresholds .dot") == [f"{point.f1:.3f} at {point.threshold}" for point in report.thresholds]
    assert {row[0]: row[1] for row in cells(page, "#classes")} == {one.label: f"{one.f1:.3f}" for one in report.labels}
    assert [row[1] for row in cells(page, "#sizes")] == [f"{one.f1:.3f}" for one in report.sizes]
    assert texts(page, "article h3") == [one.id for one in report.images[:6]]


def test_gold_is_in_the_rows_of_confusion_and_not_among_the_labelers(show):
    annotations = [
        {"labeler": "key", "boxes": [BOX, [600, 400, 50, 50, 0]], "labels": ["ship", "ship"]},
        {"labeler": "B", "boxes": [BOX, [800, 100, 50, 50, 0]], "labels": ["buoy", "buoy"]},
    ]
    _, page = show([{"id": 1, "annotations": annotations}], gold="key")
    assert cells(page, "#confusion") == [["buoy", "0", "0", "0"], ["ship", "1", "0", "1"], ["extra", "1", "0", ""]]
    assert [row[0] for row in cells(page, "#labelers")] == ["B"]
    expect(page.locator("#gold")).to_contain_text("key is the reference")
    for row, column, kind in (1, 0, "Wrong class"), (1, 2, "Missed"), (2, 0, "Extra box"):
        page.locator("#confusion tbody tr").nth(row).locator("td").nth(column).click()
        assert texts(page, "article .marks b") == [kind]


def test_marked_gold_gives_both_figures(show):
    images = simulated(8)
    for scene in images[:3]:
        scene["annotations"].append(scene["annotations"][0] | {"labeler": "key"})
    report, page = show(images, partial_gold="key")
    parts = {one.labeler: (one.against_gold, one.between_peers) for one in report.labelers if one.labeler != "key"}
    assert {row[0]: row[3:5] for row in cells(page, "#labelers")} == {
        name: [f"{gold.f1:.3f} on 3 images", f"{peers.f1:.3f} on 5 images"] for name, (gold, peers) in parts.items()
    }
    expect(page.locator(".tile").first).to_contain_text(f"Against gold {report.against_gold.f1:.3f} on 3 images")


def test_a_matrix_of_many_classes_loses_no_mix_up(show):
    report, page = show(simulated(60, classes=[f"class {index}" for index in range(40)]))
    mixed = {row.label: sum(one.count for one in row.drawn_as if one.label != row.label) for row in report.confusion}
    *rows, others, _ = cells(page, "#confusion .matrix")
    shown = {row[0]: sum(map(int, row[1:-1])) - int(row[1 + at]) for at, row in enumerate(rows)}
    assert shown == {name: mixed[name] for name in shown}
    assert sum(shown.values()) + sum(map(int, others[1:-1])) == sum(mixed.values())
    page.get_by_text("List of every mix-up").click()
    count = sum(cell.label != row.label for row in report.confusion for cell in row.drawn_as)
    expect(page.locator("#confusion .pager")).to_contain_text(f"of {count}")


def test_filters_keep_the_images_with_such_conflicts(show):
    report, page = show(simulated(12))
    page.get_by_label("Kind of conflict").select_option("mismatching_label")
    page.get_by_label("Class", exact=True).select_option("pier")
    wanted = [one.image for one in report.conflicts if one.type == "mismatching_label" and "pier" in one.labels]
    assert texts(page, "article h3") == list(dict.fromkeys(wanted))[:6]
    assert set(texts(page, "article .marks b")) == {"Wrong class"}
    page.get_by_label("Image name").fill("no such")
    expect(page.locator("#images")).to_contain_text("No image fits")


def test_a_class_finds_its_images_that_have_no_conflict(show):
    _, page = show([labelled("calm", A="tug", B="tug"), labelled("other", A="ship", B="ship")])
    page.locator("#classes").get_by_role("link", name="tug").click()
    assert texts(page, "article h3") == ["calm"]


def test_an_image_is_found_by_its_files_name(show):
    _, page = show([labelled(name, A="tug", B="tug") for name in ("tile_04321", "tile_043210", "tile_0.5")])
    for search in "tile_04321.jpg", " C:\\data\\TILE_04321.PNG", "/data/upload/3/0a1b2c3d-tile_04321.jpg":
        page.get_by_label("Image name").fill(search)
        assert texts(page, "article h3") == ["tile_04321"]
    page.get_by_label("Image name").fill("_0.5")
    assert texts(page, "article h3") == ["tile_0.5"]


def test_reload_and_back_keep_the_state(show):
    _, page = show(simulated(30))
    first = texts(page, "article h3")
    page.get_by_role("button", name="Labeler", exact=True).first.click()
    page.get_by_label("Kind of conflict").select_option("missing_annotation")
    filtered = texts(page, "article h3")
    page.locator("#page-Next").click()
    expect(page.locator("#page-Next")).to_be_focused()
    second = texts(page, "article h3")
    assert len({tuple(first), tuple(filtered), tuple(second)}) == 3
    page.reload()
    expect(page.locator("article h3")).to_have_text(second)
    assert [row[0] for row in cells(page, "#labelers")] == ["A", "B", "C"]
    for names, kind in (filtered, "missing_annotation"), (first, ""):
        page.evaluate("history.back()")
        expect(page.locator("article h3")).to_have_text(names)
        expect(page.get_by_label("Kind of conflict")).to_have_value(kind)


def test_an_address_that_fits_nothing_shows_the_project(show):
    _, page = show(simulated(8), at="labeler=nobody&page=x&labelers-sort=-&image=gone&conflict=9&labelers-page=-4")
    expect(page.locator("article")).to_have_count(6)
    expect(page.locator(".viewer")).to_be_hidden()


def test_a_section_link_takes_the_keyboard_along(show):
    _, page = show(simulated(3))
    page.get_by_role("link", name="Images").press("Enter")
    page.keyboard.press("Tab")
    expect(page.get_by_label("Image name")).to_be_focused()


def test_an_image_that_was_not_compared_says_so(show):
    images = [image("agreed", key=[BOX], A=[BOX]), image("alone", A=[BOX]), image("peers", A=[BOX], B=[])]
    _, page = show([*images, image("blank", key=[], A=[])], gold="key")
    assert dict(zip(texts(page, "article h3"), texts(page, "article > .note"), strict=True)) == {
        "agreed": "No conflicts.",
        "alone": "Not compared: only A saw this image.",
        "peers": "Not compared: gold did not see this image.",
        "blank": "Nobody drew a box.",
    }


@pytest.mark.parametrize("labeler", [None, HOSTILE[1]])
def test_hostile_names_stay_text(show, labeler):
    images = simulated(len(HOSTILE), labelers=HOSTILE, classes=HOSTILE)
    for scene, name in zip(images, HOSTILE, strict=True):
        scene["id"] = name
        for annotation in scene["annotations"]:
            annotation["ids"] = [f"{name}{index}" for index in range(len(annotation["boxes"]))]
            annotation["attributes"] = [{name: annotation["labeler"]}] * len(annotation["boxes"])
    _, page = show(images, gold=HOSTILE[0], labeler=labeler)
    for place in ["article h3"] if labeler else ["#labelers .name", "#classes .name", "article h3"]:
        assert sorted(texts(page, place)) == sorted(HOSTILE)
    name = texts(page, "article h3")[0]
    page.locator("article .marks a").first.click()
    page.reload()
    expect(page.locator(".viewer h2 .name")).to_have_text(name)
    assert page.evaluate("[window.ran ?? null, document.scripts.length, document.images.length]") == [None, 2, 0]


def test_the_policy_stops_any_other_script(new_page, tmp_path):
    text = render_report(rotiou.agreement([], format="quad"), [], "quad")
    (tmp_path / "page.html").write_text(text.replace("<body>", "<body><script>window.ran = 1</script>"))
    page = new_page().context.new_page()
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.locator("#scope")).to_contain_text("0 images")
    assert page.evaluate("window.ran") is None


def test_a_report_without_a_section_is_refused():
    with pytest.raises(rotiou.InputError, match=r"needs the sections .*images"):
        render_report(rotiou.agreement(simulated(2), format="opencv", include=["conflicts"]), simulated(2), "opencv")


@pytest.mark.parametrize(
    "images",
    [[], [image("alone", A=[BOX])], [image("blank", A=[], B=[]), image("unseen")], [image(0, A=[[5] * 5], B=[])]],
)
def test_undefined_figures_are_explained_in_words(show, images):
    report, page = show(images)
    shown = texts(page, "#warnings li, #dashes li")
    assert len(shown) == len(report.warnings) > 0
    assert not re.search(r"^\w+_\w+|^f1", "\n".join(shown), re.MULTILINE)
    assert page.locator("#warnings").count() or report.f1 is not None
    expect(page.locator("article")).to_have_count(len(images))
    assert not re.search(r"NaN|null|Infinity|\[object", page.locator("main").inner_html())


def test_ten_thousand_images_keep_the_document_small(show):
    report, page = show(simulated(10_000, labelers=("A", "B"), objects=3))
    assert element_count(page) < 1500
    page.locator("#page-number").fill("9999")
    page.keyboard.press("Enter")
    expect(page.locator("article h3").last).to_have_text(report.images[-1].id)
    assert element_count(page) < 1500


def test_a_crowd_can_be_searched_counted_read_and_printed(show, samples):
    request = json.loads((samples / "crowd" / "request.json").read_text())
    report, page = show(request["images"], request["format"], target=0.5)
    assert element_count(page) < 2500
    order = [one.labeler for one in sorted(report.labelers, key=lambda one: (one.f1 is None, one.f1))]
    pair = max(report.pairs, key=lambda one: one.images)
    canvas = page.locator("#pairs canvas")
    x, y = ((order.index(name) + 0.5) / len(order) * canvas.bounding_box()["width"] for name in pair.labelers)
    canvas.hover(position={"x": x, "y": y})
    expect(page.locator("#pairs")).to_contain_text(f"{' and '.join(pair.labelers)}: F1 {pair.f1:.3f}")

    verdicts = Counter(one.verdict for one in report.labelers)
    assert texts(page, "#verdicts button") == [f"{count}{verdict}" for verdict, count in verdicts.most_common()]
    page.locator("#verdicts button", has_text="pass").click()
    page.get_by_label("Labeler's name").fill("W1")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    passed = {one.labeler for one in report.labelers if one.verdict == "pass" and one.labeler.startswith("w1")}
    assert len(passed) > 10
    assert {row[0] for row in cells(page, "#labelers .on-paper")} == passed


@pytest.mark.parametrize("at", ["", "labeler={}"])
def test_long_names_are_whole_and_do_not_widen_a_phone_screen(show, at):
    names = ["x" * 100 + letter for letter in "ABC"]
    images = simulated(1, labelers=names, classes=names)
    images[0]["id"] = "x" * 300
    _, page = show(images, width=360, target=0.8, at=at.format(names[2]))
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    is_whole = "one => !one.clientWidth || one.scrollWidth <= one.clientWidth + 1"
    assert page.eval_on_selector_all(".name", f"all => all.every({is_whole})")

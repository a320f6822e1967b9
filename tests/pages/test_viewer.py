"""What is drawn, and the viewer."""

import numpy as np
import pytest
from playwright.sync_api import expect

import rotiou
from tests.pages.looking import cells, corners, drag, next_frame, on_image, rings, texts, touch
from tests.pages.projects import BOX, image, labelled, png, simulated, write_files

SIZE = [900, 600]


def on_screen(page, point):
    frame, (low, _, high, _) = page.locator(".viewer .figure").bounding_box(), rings(page, ".viewer .sheet")[0]
    return (low + (high - low) * point / SIZE + [frame["x"], frame["y"]]).tolist()


def sheet_width(page):
    next_frame(page)
    return np.ptp(rings(page, ".viewer .sheet")[0][:, 0])


def test_boxes_are_drawn_in_their_place_on_the_image(show):
    rows = [BOX, [700, 500, 90, 30, -70]]
    easy = image("easy", SIZE, A=[[50, 50, 20, 20, 0]], B=[[50, 50, 20, 20, 0]])
    _, page = show([easy, image("hard", SIZE, B=[BOX], A=rows)])
    assert on_image(page, ".drawn", SIZE, "article") == pytest.approx(corners(rows), abs=0.2)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 51.5), (1, 4e9)])
def test_without_a_size_the_view_fits_the_boxes(show, scale, offset):
    shape = corners([[0, 0, 456, 304, 0], [50, 50, 100, 40, 30]])
    rows = (shape * scale + offset).reshape(-1, 8)
    _, page = show([image("far", A=rows, B=rows[:1])], "quad")
    assert rings(page, "article .drawn") == pytest.approx(shape + np.array([285, 190]), abs=0.07)


def test_a_speck_on_a_vast_image_keeps_its_shape_when_zoomed(show):
    rows = [[0, 0, 50, 50, 0], [1e6, 1e6, 6, 4, 0]]
    _, page = show([image("vast", A=rows, B=rows[:1])], at="image=vast&conflict=1")
    width, height = np.ptp(rings(page, ".viewer .halo.doubted")[0], axis=0)
    assert (width > 200, width / height) == (True, pytest.approx(1.5, abs=0.01))
    page.get_by_role("button", name="Whole image").click()
    assert np.ptp(rings(page, ".viewer .halo.doubted")[0], axis=0).max() < 1


@pytest.mark.parametrize("ids", [None, ["x", "y", "z"], np.array([2**60, 2**60 + 1, 0])])
def test_a_conflict_marks_its_own_box(show, ids):
    extra, ignored = [700, 400, 90, 30, 0], [100, 500, 60, 30, 0]
    scene = image("one", SIZE, A=[BOX, extra, ignored], B=[BOX], C=[BOX])
    scene["annotations"][0] |= {"ids": ids, "ignore": [False, False, True]}
    _, page = show([scene], at="image=one")
    assert on_image(page, ".halo.wrong", SIZE) == pytest.approx(corners([extra]), abs=0.2)
    assert on_image(page, ".ignored", SIZE) == pytest.approx(corners([ignored]), abs=0.2)
    expect(page.locator("#scope")).to_contain_text("4 boxes and 1 ignored")
    page.mouse.click(*on_screen(page, extra[:2]))
    expect(page.locator(".current")).to_have_text("1Extra box by A: the box that nobody else drew")
    expect(page.locator(".facts")).to_contain_text(f"box {1 if ids is None else ids[1]}")
    page.locator("#layer-0").click()
    assert rings(page, ".viewer .halo.wrong") == []


def test_only_the_wrong_box_stands_out_with_both_classes(show):
    scene, off = labelled("one", A="ferry", B="ferry", C="ferry", D="ship"), [305, 203, 120, 40, 33]
    scene["annotations"][3]["boxes"] = [off]
    _, page = show([scene])
    page.locator("article .marks a").click()
    assert on_image(page, ".halo.wrong", SIZE) == pytest.approx(corners([off]), abs=0.2)
    assert texts(page, ".tag") == ["D: ship", "A, B and C: ferry"]
    expect(page.locator(".current")).to_have_text("1Wrong class by D: ship, against ferry from A, B and C")


def test_keys_step_through_every_conflict_of_every_image(show):
    report, page = show(simulated(4))
    page.locator(".thumbnail").first.press("Enter")
    visited = []
    for _ in report.conflicts:
        page.keyboard.press("ArrowRight")
        visited.append(page.locator(".viewer h2 .name").text_content())
    assert visited == [one.image for one in report.conflicts]
    last = page.locator(".current").text_content()
    page.reload()
    expect(page.locator(".current")).to_have_text(last)
    page.keyboard.press("Escape")
    page.wait_for_function("() => !location.hash.includes('image=')")
    page.locator(".thumbnail").first.press("Enter")
    page.evaluate("history.back()")
    expect(page.locator(".viewer")).to_be_hidden()
    expect(page.locator(".thumbnail").first).to_be_focused()


def test_the_wheel_zooms_about_the_pointer_a_drag_pans_and_a_key_leads_out(show):
    _, page = show([labelled("one", A="tug", B="tug")], at="image=one")
    whole, pointer = sheet_width(page), np.round(on_screen(page, [300, 200])).tolist()
    assert whole > 850
    page.mouse.move(*pointer)
    page.mouse.wheel(0, -250)
    page.wait_for_timeout(100)
    assert sheet_width(page) > 1.5 * whole
    assert on_screen(page, [300, 200]) == pytest.approx(pointer, abs=2)
    drag(page, pointer, [pointer[0] + 90, pointer[1] + 60])
    next_frame(page)
    assert on_screen(page, [300, 200]) == pytest.approx([pointer[0] + 90, pointer[1] + 60], abs=2)
    page.keyboard.press("0")
    assert sheet_width(page) == whole


def test_fingers_pinch_and_step(show, devtools):
    _, page = show([labelled("one", A="tug", B="tug", C="ship")], at="image=one", width=360)
    whole = sheet_width(page)
    touch(devtools(page), [(150, 300), (210, 300)], [(135, 300), (225, 300)], [(90, 300), (270, 300)])
    assert sheet_width(page) == pytest.approx(3 * whole, rel=0.02)
    page.get_by_role("button", name="Next conflict").tap()
    expect(page.locator(".tag.wrong")).to_be_in_viewport(ratio=1)


def test_rectangles_and_outlines_with_holes_and_parts_are_drawn_together(show):
    outer, hole = [[500, 100], [800, 100], [800, 400], [500, 400]], [[600, 200], [700, 200], [650, 300]]
    part, five = [[50, 500], [150, 500], [100, 580]], [[200, 400], [300, 400], [320, 450], [250, 500], [190, 460]]
    outlines = [{"type": "MultiPolygon", "coordinates": [[outer, hole], [part]]}]
    groups = [
        rotiou.ShapeGroup({"format": format}, rotiou.as_table([image(0, A=rows)], format=format).groups[0].rows, places)
        for format, rows, places in (
            ("geojson", outlines, np.array([2])),
            ("opencv", [BOX, BOX], np.array([1, 3])),
            ("polygon", [np.ravel(five).tolist()], np.array([0])),
        )
    ]
    table = rotiou.Table.of(["one"], [2], ["A", "B"], [3, 1], groups, image_sizes=np.array([SIZE], float))
    _, page = show(table, None, at="image=one")
    drawn = on_image(page, ".drawn", SIZE)
    for ring, given in zip(drawn, [five, corners([BOX])[0], outer, hole, part], strict=True):
        assert ring == pytest.approx(np.array(given), abs=0.2)
    assert len(rings(page, ".viewer .headings")) == 1
    page.mouse.click(*on_screen(page, [650, 230]))
    expect(page.locator(".facts li")).to_have_count(0)
    page.mouse.click(*on_screen(page, [100, 530]))
    expect(page.locator(".current")).to_contain_text("Missed by B")


def test_headings_attributes_and_text_are_shown(show):
    scene = labelled("one", A="ship", B="ship", C="ship")
    for one, name in zip(scene["annotations"], ("AURORA", "AURORA", "AUR0RA"), strict=True):
        one["attributes"] = [{"name": name, "moored": True}]
    scene["annotations"][2]["boxes"] = [[*BOX[:4], 210]]
    _, page = show([scene], at="image=one", max_turn=45, text_attributes=["name"])
    assert sorted(texts(page, ".viewer .marks li > * > :last-child")) == [
        "Wrong attribute by C: name of the ship is \u201cAUR0RA\u201d, against \u201cAURORA\u201d from A and B",
        "Wrong heading by C: 210\u00b0, against 30\u00b0 from A and B",
    ]
    bow = np.add(BOX[:2], 60 * np.array([np.cos(np.pi / 6), np.sin(np.pi / 6)]))
    assert on_image(page, ".plain .headings", SIZE)[0][::2].mean(axis=0) == pytest.approx(bow, abs=0.2)
    expect(page.locator(".viewer .caption").first).to_contain_text("AURORA")
    assert {row[0]: row[1] for row in cells(page, "#attributes")} == {"moored": "1.000", "name": "0.333"}


def test_pictures_lie_under_their_boxes_and_faults_are_explained(show, tmp_path):
    fractions, pixels = [[0.25, 0.25, 0.75, 0.25, 0.75, 0.5, 0.25, 0.5]], corners([BOX]).reshape(-1, 8)
    images = [image("a", A=fractions, B=[]), image("resized", SIZE, A=pixels, B=pixels)]
    images += [image(name, A=pixels, B=pixels) for name in ("twice", "absent", "broken", "shrunk")]
    files = {"in/a.png": png(40, 10), "resized.png": png(10, 10), "shrunk.png": png(90, 60)}
    files |= {"twice.png": b"", "twice.jpg": b"", "broken.png": b"?"}
    _, page = show(images, "quad", write_files(tmp_path / "pictures", files))
    expect(page.locator("article canvas:not([hidden])")).to_have_count(3)
    strip = np.array([[142.5, 154.4], [427.5, 154.4], [427.5, 190], [142.5, 190]])
    assert rings(page, "article .drawn")[0] == pytest.approx(strip, abs=0.07)
    grey = "canvas => [110, 190].map(y => canvas.getContext('2d').getImageData(285, y, 1, 1).data[0])"
    assert page.locator("article canvas").first.evaluate(grey) == [0, 128]
    expect(page.locator("#pictures")).to_contain_text("1 because no file has that name")
    for name, problem in (
        ("resized", "the boxes were drawn on 900"),
        ("broken", "cannot be decoded"),
        ("twice", "several files"),
        ("shrunk", "2 boxes lie beyond it"),
    ):
        expect(page.locator("article", has_text=name).locator(".problem")).to_contain_text(problem)


@pytest.mark.parametrize(("labeler", "shown"), [(None, ["https://label.example/projects/7/data?task=12"]), ("A", [])])
def test_an_image_links_to_its_task_but_not_in_a_labelers_own_page(show, labeler, shown):
    tasks = {"easy": [], "hard": ["https://label.example/projects/7/data?task=12"]}
    images = [image("easy", SIZE, A=[BOX], B=[BOX]), image("hard", SIZE, A=[], B=[BOX], C=[BOX])]
    _, page = show(images, at="image=hard", labeler=labeler, links=tasks.get)
    expect(page.locator(".viewer")).to_be_visible()
    assert [link.get_attribute("href") for link in page.locator(".viewer a").all()] == shown

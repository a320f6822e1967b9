"""The two shapes of the playground."""

import json
import re
import shlex

import numpy as np
import pytest
from playwright.sync_api import expect

import rotiou
from tests.pages.looking import drag, rings, texts, touch
from tests.serving import running_server

A, B = [200, 200, 160, 80, 0], [460, 220, 120, 60, 0]


def settle(page):
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")


def row(page, name):
    settle(page)
    return page.get_by_label(f"Row {name}").input_value()


def numbers(page, name):
    return json.loads(f"[{row(page, name)}]")


def type_rows(page, a, b, format="opencv"):
    page.locator("#format").select_option(format)
    for name, given in ("a", a), ("b", b):
        page.get_by_label(f"Row {name}").fill(given if isinstance(given, str) else json.dumps(given)[1:-1])
    settle(page)


def placer(page, b_corners=((400, 190), (520, 250))):
    """From the plane to the screen, found by the first and third corners of b."""
    page.locator("#stage").scroll_into_view_if_needed()
    frame, (first, _, third, _) = page.locator("#stage").bounding_box(), rings(page, "#box-b .outline")[0]
    low, high = np.array(b_corners)
    return lambda *point: (first + (point - low) * (third - first) / (high - low) + [frame["x"], frame["y"]]).tolist()


def expect_metrics(page, enclosure="hull"):
    a, b = numbers(page, "a"), numbers(page, "b")
    for metric in rotiou.METRICS:
        value = rotiou.matrix([a], [b], metric=metric, enclosure=enclosure, format="opencv")[0, 0]
        expect(page.locator(f"#value-{metric}")).to_have_text(f"{value:.4f}")


def test_metrics_and_the_enclosure_follow_the_choice(playground):
    type_rows(playground, A, B)
    expect_metrics(playground)
    assert len(rings(playground, "#enclosure")[0]) == 6
    playground.get_by_label("Upright box").check()
    expect_metrics(playground, "aabb")
    assert len(rings(playground, "#enclosure")[0]) == 4


def test_typed_rows_mean_what_their_format_says(playground):
    a, b = "300,200,200,60,30", "[340 180 200 60 20]"
    type_rows(playground, a, b, "detectron2")
    expect(playground.locator("#value-iou")).to_have_text("0.5295")
    first, second, *_ = rings(playground, "#box-a .outline")[0]
    assert np.degrees(np.arctan2(*(second - first)[::-1])) == pytest.approx(-30, abs=0.1)
    playground.locator("#format").select_option("opencv")
    expect(playground.locator("#value-iou")).to_have_text("0.2187")
    assert (row(playground, "a"), row(playground, "b")) == (a, b)
    playground.get_by_role("button", name="Convert the rows from detectron2").click()
    expect(playground.locator("#value-iou")).to_have_text("0.5295")
    assert numbers(playground, "a") == [300, 200, 200, 60, -30]


def test_the_command_gives_the_number_on_the_page_in_every_format(playground, server):
    assert sorted(texts(playground, "#format option")) == sorted(rotiou.FORMATS)
    playground.get_by_role("radio", name="GIoU").check()
    for name, format in rotiou.FORMATS.items():
        playground.locator("#format").select_option(name)
        before = row(playground, "a")
        expect(playground.locator("#meaning")).to_contain_text(format.meaning)
        expect(playground.get_by_label("Image width")).to_be_visible(visible=format.whole is not None)
        if format.width != 4:
            expect(playground.locator("#value-giou")).to_have_text("0.0490")
        start = rings(playground, "#box-a .outline")[0] - rings(playground, "#box-b .outline")[0][0]
        playground.get_by_label("Shape a").press("ArrowRight")
        assert row(playground, "a") != before
        moved = rings(playground, "#box-a .outline")[0] - rings(playground, "#box-b .outline")[0][0] - start
        assert moved == pytest.approx(np.tile([2, 0], (len(moved), 1)), abs=0.5)
        _, url, *_, body = shlex.split(playground.locator("#curl").text_content())
        assert (url, json.loads(body)["format"]) == (f"{server.url}/giou", name)
        value = server.client.post(url, json=json.loads(body)).json()["values"][0]
        expect(playground.locator("#value-giou")).to_have_text(f"{value:.4f}")
        playground.get_by_role("button", name="Overlapping").click()


@pytest.mark.parametrize(
    ("format", "typed", "keys", "expected"),
    [
        ("opencv", "(930.50,893, 200,60,400.37)", ["ArrowRight"], "(932.5,893, 200,60,400.37)"),
        ("detectron2", "930 893 200 60 30.37", ["q", "Shift+ArrowUp"], "930 893 200 62 31.37"),
        ("mmrotate", "930, 893, 2e2, 60, 0.123456789", ["ArrowUp"], "930, 891, 2e2, 60, 0.123456789"),
        ("opencv", "930 893 0 60 30", ["ArrowLeft"], "928 893 0 60 30"),
        ("cvat", "830, 860, 1030, 920, -0.5", ["e"], "830, 860, 1030, 920, 0.5"),
    ],
)
def test_far_boxes_are_in_view_and_a_key_changes_only_its_own_numbers(playground, format, typed, keys, expected):
    type_rows(playground, typed, "840, 860, 940, 1000, 0" if format == "cvat" else "940, 880, 200, 160, 0", format)
    frame, drawn = playground.locator("#stage").bounding_box(), rings(playground, "#box-a .outline")[0]
    assert ((drawn > 0) & (drawn < [frame["width"], frame["height"]])).all()
    for key in keys:
        playground.get_by_label("Shape a").press(key)
    assert row(playground, "a") == expected


def test_the_mouse_moves_resizes_and_turns(playground):
    type_rows(playground, A, B)
    at = placer(playground)
    drag(playground, at(200, 200), at(240, 180))
    assert numbers(playground, "a") == pytest.approx([240, 180, 160, 80, 0], abs=1)
    type_rows(playground, A, B)
    drag(playground, at(280, 240), at(340, 260))
    assert numbers(playground, "a") == pytest.approx([230, 210, 220, 100, 0], abs=1)
    knob = playground.locator("#box-b .knob").bounding_box()
    drag(playground, (knob["x"] + knob["width"] / 2, knob["y"] + knob["height"] / 2), at(520, 160))
    assert numbers(playground, "b") == pytest.approx([*B[:4], 45], abs=1)
    expect_metrics(playground)


def test_a_polygon_with_a_hole_is_drawn_scored_and_reshaped(playground):
    playground.get_by_role("button", name="Hole").click()
    a, b = (json.loads(row(playground, name)) for name in "ab")
    expect(playground.locator("#value-iou")).to_have_text(f"{rotiou.iou([a], [b], format='geojson')[0]:.4f}")
    expect(playground.locator("#value-ciou")).to_have_text("\u2013")
    frame, (outer, _) = playground.locator("#stage").bounding_box(), rings(playground, "#box-a .outline")
    corner = outer[0] + [frame["x"], frame["y"]]
    drag(playground, corner.tolist(), (corner - [30, 0]).tolist())
    moved, hole = json.loads(row(playground, "a"))["coordinates"]
    assert (moved[0] == moved[-1], moved[0][0] < 120) == (True, True)
    assert (moved[1:-1], hole) == (a["coordinates"][0][1:-1], a["coordinates"][1])


def test_a_finger_moves_the_inner_box_on_a_phone(new_page, server, devtools):
    page = new_page(360, has_touch=True)
    page.goto(server.url)
    type_rows(page, [300, 200, 100, 100, 0], [300, 200, 400, 300, 0])
    at = placer(page, ((100, 50), (500, 350)))
    touch(devtools(page), [at(300, 200)], [at(340, 160)], [at(380, 120)])
    expect(page.get_by_label("Row a")).to_have_value("380, 120, 100, 100, 0")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize(
    ("typed", "message"), [("1 2 -5 4 0", "negative"), ("1 2 3 4 ship", "ship\u201d is not a number"), ("1 2", "5")]
)
def test_a_refused_row_is_marked_and_leaves_no_stale_figure(playground, typed, message):
    playground.get_by_label("Row b").fill(typed)
    expect(playground.locator("#row-error")).to_contain_text(re.compile(f"^Row b: .*{message}"))
    expect(playground.locator("[aria-invalid=true]")).to_have_id("row-b")
    assert not re.search(r"\d", "".join(texts(playground, ".value, #curl")))
    playground.get_by_role("button", name="Nested").click()
    expect(playground.locator("#value-iou")).to_have_text("0.2500")
    expect(playground.locator("#row-error")).to_be_hidden()


def test_figures_are_marked_while_a_reply_is_pending(playground):
    held = []
    playground.route("**/batch", lambda route: held.append(route), times=1)
    playground.get_by_label("Row a").fill("385, 235, 320, 110, 25")
    expect(playground.locator("#pending")).to_contain_text("Updating")
    expect(playground.get_by_role("button", name="Copy")).to_be_disabled()
    expect(playground.locator("#value-iou")).to_have_css("opacity", "0.4")
    held[0].continue_()
    expect(playground.locator("#value-iou")).to_have_text("1.0000")
    expect(playground.locator("#pending")).to_be_empty()


def test_the_page_asks_again_when_the_service_is_not_ready(new_page, server):
    refusal = {"detail": [{"loc": [], "msg": "Not ready yet", "type": "not_ready"}]}
    page = new_page()
    page.route("**/batch", lambda route: route.fulfill(status=503, headers={"Retry-After": "1"}, json=refusal), times=1)
    page.goto(server.url)
    expect(page.locator("#row-error")).to_have_text("Not ready yet")
    expect(page.locator("#value-iou")).to_have_text("0.2694")


def test_the_page_works_behind_a_path_prefix(new_page, server, devtools):
    def proxy(route):
        inside = route.request.url.startswith(f"{server.url}/tools/rotiou/")
        route.continue_(url=route.request.url.replace("/tools/rotiou", "")) if inside else route.abort()

    page = new_page()
    page.route(f"{server.url}/**", proxy)
    page.goto(f"{server.url}/tools/rotiou/")
    expect(page.locator("#curl")).to_contain_text(f"{server.url}/tools/rotiou/iou")
    expect(page.locator("[name=threshold]")).to_be_visible()


def test_the_page_asks_for_a_key_and_then_does_what_was_refused(new_page, tmp_path):
    with running_server(api_key="right-key") as server:
        page = new_page()
        page.goto(server.url)
        expect(page.get_by_label("needs an API key")).to_be_focused()
        (tmp_path / "one.txt").write_text("10 10 110 10 110 50 10 50 ship 0\n")
        for count in 1, 2:
            page.locator("#files").set_input_files(tmp_path / "one.txt")
            expect(page.locator("#chosen li")).to_have_count(count)
        page.get_by_role("button", name="Make the report").click()
        for prompt, key in ("needs an API key", "wrong-key"), ("refused that API key", "right-key"):
            expect(page.get_by_label(prompt)).to_be_in_viewport()
            page.get_by_label(prompt).fill(key)
            page.get_by_role("button", name="Use this key").click()
        expect(page.get_by_role("link", name="Download the report")).to_be_visible()
        expect(page.locator("#curl")).to_contain_text("Authorization: Bearer $ROTIOU_API_KEY")
        assert texts(page, ".error") == ["", "", ""]
        assert "right-key" not in page.content()

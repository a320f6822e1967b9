import json
import re
import shlex

import pytest
from playwright.sync_api import expect

import rotiou
from rotiou.inputs.conventions import FORMATS
from tests.serving import running_server

A, B = [200, 200, 160, 80, 0], [460, 220, 120, 60, 0]
METRICS = ("iou", "iof", "giou", "diou", "ciou")


def numbers(page, name):
    return [float(field.input_value()) for field in page.locator(f"#numbers-{name} input").all()]


def set_boxes(page, a, b):
    for field, value in zip(page.locator("#numbers input").all(), [*a, *b], strict=True):
        field.fill(str(value))


def settle(page):
    expect(page.locator("#metrics")).to_have_attribute("aria-busy", "false")


def on_screen(page, x, y):
    frame = page.locator("#stage").bounding_box()
    return frame["x"] + x * frame["width"] / 640, frame["y"] + y * frame["height"] / 400


def drag(page, start, stop):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*stop, steps=3)
    page.mouse.up()


def expect_metrics(page, enclosure="hull"):
    a, b = numbers(page, "a"), numbers(page, "b")
    for metric in METRICS:
        value = rotiou.matrix([a], [b], metric=metric, enclosure=enclosure, format="opencv")[0, 0]
        expect(page.locator(f"#value-{metric}")).to_have_text(f"{value:.4f}")


@pytest.fixture
def page(new_page, server):
    page = new_page()
    page.goto(server.url)
    return page


def test_metrics_and_the_enclosure_follow_the_choice(page):
    expect_metrics(page)
    set_boxes(page, A, B)
    expect_metrics(page)
    assert len(page.locator("#enclosure").get_attribute("points").split(",")) == 2 * 6
    page.get_by_label("Upright (aabb)").check()
    expect_metrics(page, "aabb")
    expect(page.locator("#enclosure")).to_have_attribute("points", "120,160,520,160,520,250,120,250")


def test_the_mouse_moves_resizes_and_turns(page):
    set_boxes(page, A, B)
    drag(page, on_screen(page, 200, 200), on_screen(page, 240, 180))
    assert numbers(page, "a") == [240, 180, 160, 80, 0]
    drag(page, on_screen(page, 320, 220), on_screen(page, 440, 240))
    assert numbers(page, "a") == [300, 190, 280, 100, 0]
    knob = page.locator("#box-b .knob").bounding_box()
    drag(page, (knob["x"] + knob["width"] / 2, knob["y"] + knob["height"] / 2), on_screen(page, 560, 120))
    assert numbers(page, "b") == [*B[:4], 45]
    expect_metrics(page)


def test_the_keyboard_moves_resizes_and_turns(page):
    set_boxes(page, A, B)
    page.get_by_role("button", name="Apart").focus()
    for key in "Tab", "Tab", "ArrowRight", "ArrowUp", "Shift+ArrowLeft", "Shift+ArrowUp", "q":
        page.keyboard.press(key)
    assert (numbers(page, "a"), numbers(page, "b")) == (A, [462, 218, 118, 62, -1])
    expect_metrics(page)


def test_a_finger_moves_the_inner_box_on_a_phone(new_page, server):
    page = new_page(360, has_touch=True)
    page.goto(server.url)
    set_boxes(page, [300, 200, 100, 100, 0], [300, 200, 400, 300, 0])
    page.locator("#stage").scroll_into_view_if_needed()
    screen = page.context.new_cdp_session(page)
    for kind, *places in (
        ("touchStart", (300, 200)),
        ("touchMove", (340, 160)),
        ("touchMove", (380, 120)),
        ("touchEnd",),
    ):
        points = [dict(zip("xy", on_screen(page, *place), strict=True)) for place in places]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(page.get_by_label("Box a centre y")).to_have_value("120")
    assert numbers(page, "a") == [380, 120, 100, 100, 0]
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_curl_command_works_in_every_format(page, server):
    assert sorted(page.locator("#format option").all_text_contents()) == sorted(FORMATS)
    page.get_by_role("radio", name="GIoU").check()
    a, b = numbers(page, "a"), numbers(page, "b")
    upright = rotiou.convert([a, b], {"format": "xyxy"}, fit=True, format="opencv")
    as_drawn = rotiou.giou([a], [b], format="opencv")[0]
    as_fitted = rotiou.giou(upright[:1], upright[1:], format="xyxy", enclosure="hull")[0]
    for name, format in FORMATS.items():
        page.locator("#format").select_option(name)
        settle(page)
        _, url, *_, body = shlex.split(page.locator("#curl").text_content())
        assert (url, json.loads(body)["format"]) == (f"{server.url}/giou", name)
        reply = server.client.post(url, json=json.loads(body)).json()
        # The command's numbers have eight decimals.
        assert reply["values"] == pytest.approx([as_fitted if format.width == 4 else as_drawn], abs=1e-6)
        assert ("fit: true" in page.locator("#format-note").text_content()) == (format.width == 4)


def test_a_refused_box_shows_the_message_and_no_stale_figure(page):
    expect_metrics(page)
    page.get_by_label("Box a width").fill("-5")
    expect(page.locator("#metric-error")).to_contain_text("negative")
    assert not re.search(r"\d", "".join(page.locator(".value, #curl").all_text_contents()))
    page.get_by_role("button", name="Nested").click()
    expect(page.locator("#value-iou")).to_have_text("0.2500")
    expect(page.locator("#metric-error")).to_be_hidden()


def test_the_page_asks_again_when_the_service_is_not_ready(new_page, server):
    refusal = {"detail": [{"loc": [], "msg": "Not ready yet", "type": "not_ready"}]}
    page = new_page()
    page.route("**/batch", lambda route: route.fulfill(status=503, headers={"Retry-After": "1"}, json=refusal), times=1)
    page.goto(server.url)
    expect(page.locator("#metric-error")).to_have_text("Not ready yet")
    expect_metrics(page)


def test_the_page_works_behind_a_path_prefix(new_page, server):
    def proxy(route):
        inside = route.request.url.startswith(f"{server.url}/tools/rotiou/")
        route.continue_(url=route.request.url.replace("/tools/rotiou", "")) if inside else route.abort()

    page = new_page()
    page.route(f"{server.url}/**", proxy)
    page.goto(f"{server.url}/tools/rotiou/")
    expect(page.locator("#curl")).to_contain_text(f"{server.url}/tools/rotiou/iou")
    expect(page.locator("[name=threshold]")).to_be_visible()


def test_the_page_asks_for_a_key_and_keeps_it_out_of_the_command(new_page):
    with running_server(api_key="right-key") as server:
        page = new_page()
        page.goto(server.url)
        for prompt, key in ("needs an API key", "wrong-key"), ("refused that API key", "right-key"):
            page.get_by_label(prompt).fill(key)
            page.get_by_role("button", name="Use this key").click()
        expect_metrics(page)
        expect(page.locator("#key-form")).to_be_hidden()
        expect(page.locator("#curl")).to_contain_text("Authorization: Bearer $ROTIOU_API_KEY")
        assert "right-key" not in page.content()


def test_docs_list_every_operation_without_leaving_loopback(new_page, server):
    page = new_page()
    page.goto(f"{server.url}/docs")
    paths = list(server.client.get("/openapi.json").json()["paths"])
    expect(page.locator(".opblock-summary-path")).to_have_count(len(paths))
    assert sorted(page.eval_on_selector_all("[data-path]", "all => all.map(one => one.dataset.path)")) == sorted(paths)

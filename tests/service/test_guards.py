import json

import httpx
import numpy as np
import pytest

from rotiou_service.api.routes import EXAMPLES
from tests.service.checks import eventually, head, metric, problem, raw
from tests.service.conftest import KEY

WITH_KEY = f"authorization: Bearer {KEY}\r\n"
OPENCV = {"format": "opencv"}


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer wrong", f"Basic {KEY}", KEY, f"Bearer {KEY}x"])
def test_a_wrong_key_is_refused(guarded, authorization):
    headers = {"authorization": authorization}
    for reply in (
        guarded.client.post("/iou", json=EXAMPLES["/iou"], headers=headers),
        guarded.client.get("/metrics", headers=headers),
    ):
        problem(reply, 401)
        assert reply.headers["www-authenticate"] == "Bearer"


def test_health_and_pages_need_no_key(guarded):
    for path in "/healthz", "/readyz", "/", "/docs", "/openapi.json":
        assert httpx.get(guarded.url + path, trust_env=False).status_code == 200
    assert guarded.client.post("/iou", json=EXAMPLES["/iou"]).status_code == 200


@pytest.mark.parametrize(("more", "status"), [("", b"401"), (WITH_KEY, b"413")])
def test_the_key_and_the_length_are_checked_before_any_of_the_body(guarded, more, status):
    with raw(guarded, head("/iou", 10**9, more)) as connection:
        assert connection.recv(12).endswith(status)


@pytest.mark.parametrize("path", ["/iou", "/agreement/files"])
def test_a_chunked_body_has_the_same_limit(guarded, path):
    problem(guarded.client.post(path, content=(b" " * 10_000 for _ in range(21))), 413)
    text = json.dumps(EXAMPLES["/iou"]).encode()
    assert guarded.client.post("/iou", content=iter([b" " * 100_000, text])).status_code == 200


def test_each_limit(guarded, boxes):
    def refusal(path, **body):
        return problem(guarded.client.post(path, json=body), 413)["msg"]

    assert "500 boxes" in refusal("/matrix", a=boxes(251), b=boxes(250), min_value=0.99, **OPENCV)
    assert "500 boxes" in refusal("/nms", boxes=boxes(501), scores=[1] * 501, labels=["["] * 501, **OPENCV)
    assert "1,000 values" in refusal("/matrix", a=boxes(32), **OPENCV)
    assert "1,000 values" in refusal("/matrix", a=boxes(40), min_value=0, **OPENCV)
    assert "300,000 steps" in refusal("/nms", boxes=boxes(500), scores=[1] * 500, threshold=1, **OPENCV)
    assert "5 items" in refusal("/batch", requests=[{"path": "/iou", "body": EXAMPLES["/iou"]}] * 6)
    assert "1,000 values" in refusal("/batch", requests=[{"path": "/matrix", "body": {"a": boxes(23), **OPENCV}}] * 2)
    assert guarded.client.post("/matrix", json={"a": boxes(25), "b": boxes(40), **OPENCV}).status_code == 200


def test_an_item_that_is_too_large_by_itself_fails_alone(guarded, boxes):
    bodies = {"a": boxes(32)}, {"a": boxes(40), "min_value": 0}, {"a": boxes(20)}
    reply = guarded.client.post(
        "/batch", json={"requests": [{"path": "/matrix", "body": body | OPENCV} for body in bodies]}
    )
    assert [result["status"] for result in reply.json()["results"]] == [413, 413, 200]


def test_small_inputs_that_ask_for_huge_work_are_refused_by_default(post):
    needles = [[0, 0, 1000, 0.001, angle] for angle in np.linspace(0, 180, 40_000, endpoint=False).tolist()]
    problem(post("/nms", boxes=needles, scores=[1] * len(needles), **OPENCV), 413)
    problem(post("/matrix", a=needles, min_value=0, **OPENCV), 413)
    crowd = [{"labeler": labeler, "boxes": [[0, 0, 9, 9, 0]]} for labeler in range(5000)]
    problem(post("/agreement", images=[{"id": 1, "annotations": crowd}], **OPENCV), 413)


def test_a_stalled_upload_times_out(guarded):
    with raw(guarded, head("/iou", 100_000, WITH_KEY) + b"{") as connection:
        assert connection.recv(12).endswith(b"408")
    eventually(lambda: metric(guarded, "rotiou_queue_bytes") == 0)


def test_stalled_headers_are_cut_off(guarded):
    with raw(guarded, b"POST /iou HTTP/1.1\r\nhost:") as connection:
        assert connection.recv(1) == b""


def test_cors_is_off_unless_the_origin_is_listed(server, guarded):
    def allowed(running, origin):
        reply = httpx.options(
            running.url + "/iou", headers={"origin": origin, "access-control-request-method": "POST"}, trust_env=False
        )
        return reply.headers.get("access-control-allow-origin")

    assert allowed(guarded, "https://label.example") == "https://label.example"
    assert allowed(guarded, "https://other.example") is None
    assert allowed(server, "https://label.example") is None
    problem(
        guarded.client.options(
            "/iou", headers={"origin": "https://other.example", "access-control-request-method": "POST"}
        ),
        400,
    )

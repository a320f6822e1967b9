import json

import pytest

from rotiou_service.api.routes import EXAMPLES
from tests.service.checks import problem, raw

GOOD = "[0,0,2,2,0]"


def with_second_box(text):
    return f'{{"format":"opencv","a":[{GOOD},{text}],"b":[{GOOD},{GOOD}]}}'


@pytest.mark.parametrize(
    "box",
    [
        "[0,0,NaN,2,0]", "[0,0,1e999,2,0]", "[0,0,2,2,-Infinity]", "[0,0,true,2,0]", '[0,0,"2",2,0]', "[0,0,null,2,0]",
        "[0,0,[2],2,0]", "[0,0,[],2,0]", "[0,0,2,2]", "[0,0,2,2,0,0]", "[]", "3", "null", '"12345"', "{}",
        '{"a":1,"b":1,"c":1,"d":1,"e":1}', "[0,0,-2,2,0]", "[1e308,0,2,2,0]", f"[0,0,{10**400},2,0]",
    ],
)  # fmt: skip
def test_the_loc_reaches_the_box(server, box):
    assert problem(server.client.post("/iou", content=with_second_box(box)), 422)["loc"] == ["body", "a", 1]


def test_rows_whose_lengths_only_add_up_are_refused(post):
    reply = post("/matrix", format="opencv", a=[[0, 0, 1, 1], [0, 0, 1, 1, 0, 0]])
    assert problem(reply, 422)["loc"] == ["body", "a", 0]


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b"null",
        b"\xff\xfe{\0}\0",
        b'{"format":"\\ud800"}',
        b"[" * 5000,
        b'{"a":' * 900 + b"1" + b"}" * 900,
    ],
)
@pytest.mark.parametrize("path", ["/iou", "/batch", "/agreement", "/agreement/files"])
def test_what_is_not_a_request_is_refused(server, path, body):
    assert problem(server.client.post(path, content=body), 422)["loc"][0] == "body"


@pytest.mark.parametrize(
    ("path", "change", "loc"),
    [
        ("/iou", {"colour": 1}, ["colour"]),
        ("/iou", {"angle_unit": None}, ["angle_unit"]),
        ("/iou", {"format": "mmrotate"}, ["angle_unit"]),
        ("/iou", {"angle_unit": "rad"}, ["b", 0]),
        ("/iou", {"b_convention": {"format": "ultralytics"}}, ["b", 0]),
        ("/iou", {"format": "label_studio"}, ["image_size"]),
        ("/iou", {"b": []}, ["b"]),
        ("/iou", {"a": [0, 0, 1, 1, 0]}, ["a", 0]),
        ("/iou", {"device": "cpu"}, ["device"]),
        ("/loss", {"a": [[0, 0, -1, 1, 0]]}, ["a", 0]),
        ("/loss", {"format": "cvat"}, ["format"]),
        ("/nms", {"scores": [1]}, ["scores"]),
        ("/nms", {"scores": [[1], 1, 1]}, ["scores", 0]),
        ("/nms", {"labels": [1, True, 2]}, ["labels", 1]),
        ("/nms", {"threshold": 1.5}, ["threshold"]),
        ("/convert", {"to": {"format": "xyxy"}}, ["boxes", 0]),
        ("/agreement", {"gold": "nobody"}, ["gold"]),
        ("/agreement", {"format": "mmrotate"}, ["images", 0, "annotations", 0, "boxes", 0]),
        ("/agreement", {"images": [{"id": 1, "annotations": []}] * 2}, ["images", 1, "id"]),
        ("/agreement", {"images": [{"id": 2**64, "annotations": []}]}, ["images", 0, "id"]),
        ("/consensus", {"images": [{"id": 1, "annotations": [{"labeler": "A", "boxes": []}] * 2}]},
         ["images", 0, "annotations", 1, "labeler"]),
    ],
)  # fmt: skip
def test_each_fault_is_placed(post, path, change, loc):
    assert problem(post(path, **EXAMPLES[path] | change), 422)["loc"] == ["body", *loc]


def test_a_field_given_twice_is_refused(server):
    body = json.dumps(EXAMPLES["/iou"])[:-1] + ',"a":[]}'
    assert problem(server.client.post("/iou", content=body), 422)["loc"] == ["body", "a"]


def test_the_input_is_not_echoed_and_one_bad_list_is_one_problem(post):
    reply = post("/iou", format="secret-text", a=[["secret-text"] * 5] * 1000, b=[])
    assert len(reply.json()["detail"]) == 2
    assert "secret" not in reply.text


def test_a_sparse_matrix_cannot_be_a_npy_file(server):
    reply = server.client.post(
        "/matrix", json=EXAMPLES["/matrix"] | {"min_value": 0}, headers={"accept": "application/x-npy"}
    )
    assert problem(reply, 422)["loc"] == ["body", "min_value"]


def test_other_layers_use_the_same_shape(server):
    problem(server.client.get("/nothing"), 404)
    problem(server.client.get("/playground/nothing.js"), 404)
    problem(server.client.post("/iou", content=b"x", headers={"content-encoding": "br"}), 415)
    wrong_method = server.client.get("/iou")
    assert (problem(wrong_method, 405)["type"], wrong_method.headers["allow"]) == ("method_not_allowed", "POST")
    with raw(server, b"nonsense\r\n\r\n") as connection, connection.makefile("rb") as stream:
        assert json.loads(stream.read().partition(b"\r\n\r\n")[2])["detail"][0]["type"] == "bad_request"

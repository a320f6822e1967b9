"""Reading and writing JSON, against the standard library and orjson."""

import json

import numpy as np
import orjson
import pytest

from rotiou import agreement, mostly_zero_rows
from rotiou_service.api import operations, parsing
from rotiou_service.api.routes import EXAMPLES
from rotiou_service.api.writing import json_reply
from tests.engine.simulation import messy_project
from tests.engine.writing import DEG
from tests.service.checks import problem

BOX, PAIR = "[0,0,2,2,0]", json.dumps(EXAMPLES["/iou"])


def fast_reading(text, monkeypatch):
    monkeypatch.delattr(parsing, "_read_plainly")
    return parsing.read_json(text.encode(), 1000)


@pytest.mark.parametrize("label", ['"ship [big]"', r'"\"[\\"', r'"\u005b \u005B"', r'"\\u005b["', '"[[{"'])
def test_brackets_in_strings_leave_boxes_on_the_fast_path(label, monkeypatch):
    text = f'{{"gold":{label},"boxes":[{BOX}],"labels":[{label}],"attributes":[{{{label}:{label}}}]}}'
    document = fast_reading(text, monkeypatch)
    assert document | {"boxes": document["boxes"].tolist()} == json.loads(text)


@pytest.mark.parametrize("label", ['"ship"', '"["', r'"\u005b"', r'"\\\u005B"'])
def test_no_bracket_in_a_string_hides_a_list_in_place_of_a_number(server, label):
    text = f'{{"format":"opencv","boxes":[[0,0,[2],2,0]],"scores":[1],"labels":[{label}]}}'
    assert problem(server.client.post("/nms", content=text), 422)["loc"] == ["body", "boxes", 0]


@pytest.mark.parametrize(
    "rows",
    [
        [[0, 0, 4, 0, 0, 4], [0, 0, 4, 0, 4, 4, 0, 4.5]],
        [[[0, 0], [4, 0], [0, 4]], [[1, 0], [4, 0], [0, 4]]],
        [[[0, 0], [4, 0], [0, 4]], [[0, 0], [4, 0], [4, 4], [0, 4]]],
    ],
)
def test_ragged_rows_and_corners_are_read_as_arrays(rows, monkeypatch):
    read = fast_reading(json.dumps({"a": rows}), monkeypatch)["a"]
    assert type(read) is not list
    assert [np.ravel(row).tolist() for row in read] == [np.ravel(row).tolist() for row in rows]


@pytest.mark.parametrize("rows", [f"{BOX},7", f"7,[{BOX},{BOX}]", "[0,0,2,2],[0,0,0,2,2,0]", f"[],{BOX}", "1,2,3,4,5"])
def test_rows_of_one_width_elsewhere_excuse_no_other_item(server, rows):
    text = f'{{"format":"opencv","a":[{BOX},{BOX}],"b":[{rows}]}}'
    assert problem(server.client.post("/matrix", content=text), 422)["loc"][:2] == ["body", "b"]


def test_a_large_report_is_the_librarys(server):
    project = messy_project(np.random.default_rng(0), False, images=300)
    body = orjson.dumps({"images": project, **DEG}, option=orjson.OPT_SERIALIZE_NUMPY)
    assert len(body) > operations._LARGE_PROJECT_BYTES
    assert server.client.post("/agreement", content=body).content == orjson.dumps(agreement(project, **DEG))


def test_geometries_are_read_as_arrays(monkeypatch):
    outer, hole = [[0, 0], [4, 0], [0, 4], [0, 0]], [[1, 1], [2, 1], [1, 2], [1, 1]]
    shapes = [
        {"type": "MultiPolygon", "coordinates": [[outer, hole], [hole]]},
        {"type": "Polygon", "coordinates": [outer, hole]},
    ]
    assert fast_reading(json.dumps({"a": shapes}), monkeypatch)["a"].tolist() == shapes


@pytest.mark.parametrize("before", [f"[{BOX}]", f"[{BOX},[1]]", "[[NaN]]", f"[[{10**30}]]", "[[[[1]]]]", "[7]"])
def test_a_repeated_field_is_refused_whatever_comes_before_it(server, before):
    text = f'{{"format":"opencv","a":{before},"b":[{BOX}],"a":[{BOX}]}}'
    found = problem(server.client.post("/iou", content=text), 422)
    assert (found["loc"], found["type"]) == (["body", "a"], "duplicate")


@pytest.mark.parametrize(
    ("item", "field"),
    [
        (f'{{"path":"/iou","body":{PAIR[:-1]},"format":"opencv"}}}}', "format"),
        (f'{{"path":"/iou","body":{PAIR[:-1]},"b":[{BOX}]}}}}', "b"),
        (f'{{"path":"/iou","path":"/iof","body":{PAIR}}}', "path"),
    ],
)
def test_a_repeated_field_fails_its_batch_item_alone(server, item, field):
    reply = server.client.post("/batch", content=f'{{"requests":[{item},{{"path":"/iou","body":{PAIR}}}]}}')
    bad, good = reply.json()["results"]
    assert bad["body"]["detail"] == [{"loc": ["body", field], "msg": "This field is given twice", "type": "duplicate"}]
    assert (bad["status"], good["body"]["values"]) == (422, [0.25])


@pytest.mark.parametrize("width", [12, 300, 1023, 1024, 1025, 5000])
@pytest.mark.parametrize("share", [0, 0.001, 0.02, 0.5])
def test_a_matrix_is_written_as_orjson_would_however_many_zeros_it_has(width, share):
    rng, shape = np.random.default_rng(0), (300_000 // width, width)
    matrix = np.where(rng.random(shape) < share, rng.choice([1.0, -0.0, 1e-9, 0.3, -2 / 3], shape), 0.0)
    written = b"".join(json_reply({"values": matrix}, matrix.size).pieces)
    assert written == orjson.dumps({"values": matrix.tolist()})
    assert (mostly_zero_rows(matrix, True) is None) == (share == 0.5)


def with_labels(client, *labels):
    boxes = [[40 * at, 0, 20, 10, 5] for at in range(len(labels[0]))]
    annotations = [{"labeler": at, "boxes": boxes, "labels": own} for at, own in enumerate(labels)]
    return client.post(
        "/agreement", json={"format": "opencv", "images": [{"id": 0, "annotations": annotations}]}
    ).json()


@pytest.mark.parametrize("odd", [1.0, True, None, [1], 2**63], ids=repr)
def test_numbered_classes_are_as_strict_as_named_ones(server, odd):
    (problem,) = with_labels(server.client, [0, 1, 1], [0, odd, 1])["detail"]
    assert problem["loc"] == ["body", "images", 0, "annotations", 1, "labels", 1]


@pytest.mark.parametrize("times", [1, 200])
def test_numbered_classes_stay_numbers_beside_named_ones(server, times):
    report = with_labels(server.client, [-(2**63), 7] * times, [-(2**63), "7"] * times)
    assert [(one["label"], one["f1"]) for one in report["labels"]] == [(-(2**63), 1), (7, 0), ("7", 0)]

import dataclasses
import io
import json
from pathlib import Path

import numpy as np
import pytest

import rotiou
from benchmarks import workloads
from rotiou_service.api.routes import EXAMPLES
from tests.service.checks import problem

VECTORS = Path(__file__).parent.parent / "vectors"
OPENCV = {"format": "opencv"}


def plain(value):
    return json.loads(
        json.dumps(dataclasses.asdict(value) if dataclasses.is_dataclass(value) else value, default=np.ndarray.tolist)
    )


def test_the_pair_vectors(post):
    for case in json.loads((VECTORS / "pairs.json").read_text()):
        body = {"a": [case["a"]], "b": [case["b"]], **case["convention"]}
        if case.get("refused"):
            assert problem(post("/iou", **body), 422)["loc"] == ["body", "a", 0]
        for name, expected in case.get("expected", {}).items():
            metric, _, enclosure = name.partition("_")
            named = {"enclosure": enclosure} if enclosure else {}
            reply = post(f"/{metric}", **body, **named).json()
            assert reply == {"metric": metric, **named, "values": [pytest.approx(expected, abs=1e-9)]}


def test_the_nms_vectors(post):
    for case in json.loads((VECTORS / "nms.json").read_text()):
        assert post("/nms", **case["request"]).json()["keep"] == case["keep"]


def test_upright_formats_default_to_the_upright_enclosure(post):
    reply = post("/giou", format="xyxy", a=[[0, 0, 6, 8]], b=[[3, 2, 9, 10]]).json()
    assert reply == {"metric": "giou", "enclosure": "aabb", "values": [pytest.approx(18 / 78 - 12 / 90)]}


# At once, on a thread, in pieces, with rows longer than a piece, and in the sidecar.
@pytest.mark.parametrize("shape", [(3, 4), (150, 160), (700, 300), (2, 40_000), (15_000, 3), (0, 2), (2, 0)])
def test_a_matrix_is_the_librarys_however_it_is_run_and_written(server, post, boxes, shape):
    body = {"a": boxes(shape[0], 300), "b": boxes(shape[1], 300), "metric": "ciou", **OPENCV}
    expected, head = rotiou.matrix(**body), {"metric": "ciou", "enclosure": "hull", "shape": list(shape)}
    assert post("/matrix", **body).json() == head | {"values": expected.tolist()}
    npy = server.client.post("/matrix", json=body, headers={"accept": "application/x-npy"})
    assert (npy.headers["content-type"], npy.headers["x-enclosure"]) == ("application/x-npy", "hull")
    np.testing.assert_array_equal(np.load(io.BytesIO(npy.content)), expected, strict=True)
    rows, cols = np.nonzero(expected > -0.3 + 1e-9)
    cells = {"rows": rows.tolist(), "cols": cols.tolist(), "values": expected[rows, cols].tolist()}
    assert post("/matrix", **body, min_value=-0.3).json() == head | cells


@pytest.mark.parametrize("count", [0, 5, 2000, 40_000])
def test_the_other_operations_are_the_librarys(post, boxes, count):
    a, b, scores = boxes(count, 8000), boxes(count, 8000), np.linspace(1, 0, count).tolist()
    assert post("/diou", a=a, b=b, **OPENCV).json()["values"] == rotiou.diou(a, b, **OPENCV).tolist()
    assert post("/loss", a=a, b=b, **OPENCV).json()["gradient"] == rotiou.loss(a, b, **OPENCV).gradient.tolist()
    for path, function, body in (
        ("/nms", lambda **given: rotiou.nms(**given)._asdict(), {"boxes": a, "scores": scores, "method": "gaussian"}),
        ("/convert", lambda **given: {"boxes": rotiou.convert(**given)}, {"boxes": a, "to": {"format": "cvat"}}),
        ("/match", rotiou.match, {"a": a, "b": b, "threshold": 0.2}),
    ):
        assert post(path, **body, **OPENCV).json() == plain(function(**body, **OPENCV))


@pytest.mark.parametrize("images", [0, 2, 60])
def test_agreement_and_consensus_are_the_librarys(post, images):
    project = plain(workloads.project(images))
    assert post("/agreement", images=project, target=0.8, **OPENCV).json() == plain(
        rotiou.agreement(project, target=0.8, **OPENCV)
    )
    assert post("/consensus", images=project, **OPENCV).json() == plain(rotiou.consensus(project, **OPENCV))


def test_a_batch_answers_each_item_as_its_route_would(post, boxes):
    requests = [{"path": path, "body": body} for path, body in EXAMPLES.items() if path != "/batch"]
    requests += [{"path": "/matrix", "body": {"a": boxes(300), **OPENCV}}, {"path": "/nms", "body": {"boxes": [[1]]}}]
    alone = [post(item["path"], **item["body"]) for item in requests]
    results = post("/batch", requests=requests).json()["results"]
    assert results == [{"status": reply.status_code, "body": reply.json()} for reply in alone]


@pytest.mark.parametrize("item", [7, {"path": "/batch", "body": {}}, {"path": "/iou"}, {"path": "/iou", "body": []}])
def test_a_malformed_batch_item_fails_alone(post, item):
    results = post("/batch", requests=[item, {"path": "/iou", "body": EXAMPLES["/iou"]}]).json()["results"]
    assert [result["status"] for result in results] == [422, 200]


def test_brackets_in_names_and_a_byte_order_mark_change_nothing(server, post):
    body = EXAMPLES["/nms"] | {"labels": ["[a]", "[a]", 3]}
    marked = server.client.post("/nms", content=b"\xef\xbb\xbf" + json.dumps(body).encode())
    assert marked.json() == post("/nms", **body).json() == {"keep": [0, 2], "scores": [0.9, 0.7]}


def test_whole_numbers_beyond_64_bits_are_numbers(post):
    assert post("/iou", format="xyxy", a=[[0, 0, 10**20, 1]], b=[[0, 0, 2 * 10**20, 1]]).json()["values"] == [0.5]


def test_the_crowd_sample(post, samples):
    expected = json.loads((samples / "expected.json").read_text())["crowd/request.json"]
    reply = post("/agreement", **json.loads((samples / "crowd/request.json").read_text())).json()
    assert {name: reply[name] for name in expected} == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("image", ["P0003", "P0004", "P0007", "P0019"])
def test_dota_labels_and_detections(post, samples, image):
    labels = [
        line.split() for line in (samples / f"dota/{image}.txt").read_text().splitlines() if len(line.split()) > 8
    ]
    found = [
        (*line.split(), path.stem.removeprefix("Task1_"))
        for path in sorted((samples / "dota_task1").iterdir())
        for line in path.read_text().splitlines()
        if line.startswith(image)
    ]
    a, b = [list(map(float, row[:8])) for row in labels], [list(map(float, row[2:10])) for row in found]
    classes = {"labels_a": [row[8] for row in labels], "labels_b": [row[10] for row in found]}
    kept = post("/nms", format="quad", boxes=b, scores=[float(row[1]) for row in found], threshold=0.1)
    assert json.loads((samples / "expected.json").read_text())[f"dota/{image}.txt"] == {
        "labels": len(a),
        "detections": len(b),
        "iou_matrix_sum": pytest.approx(np.sum(post("/matrix", format="quad", a=a, b=b).json()["values"]), abs=1e-9),
        "kept_by_nms_at_0.1_without_labels": len(kept.json()["keep"]),
        "same_class_matches_at_0.5": len(post("/match", format="quad", a=a, b=b, **classes).json()["matches"]),
    }

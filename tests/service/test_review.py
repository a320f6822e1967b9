"""Agreement and consensus over HTTP: their options, their sizes, and where they run."""

import json

import pytest

import rotiou
from benchmarks import workloads
from benchmarks.load import as_json
from tests.service.checks import metric, problem

SHIP, BUOY = [100, 100, 80, 20, 0], [300, 300, 10, 10, 0]
# B turns the ship round and misreads its name, misses the buoy by 4 pixels, and doubts a third box.
A = {"labeler": "A", "boxes": [SHIP, BUOY], "labels": ["ship", "buoy"], "attributes": [{"name": "AURORA"}, None]}
B = {
    "labeler": "B",
    "boxes": [[100, 100, 80, 20, 180], [304, 300, 10, 10, 0], [500, 500, 9, 9, 0]],
    "labels": ["ship", "buoy", "float"],
    "scores": [0.9, None, 0.1],
    "attributes": [{"name": "AURORE"}, None, None],
}
TASK = {"format": "opencv", "images": [{"id": 1, "annotations": [A, B]}]}


def with_annotation(**change):
    return TASK | {"images": [{"id": 1, "annotations": [A, B | change]}]}


@pytest.mark.parametrize(
    ("options", "matches", "boxes"),
    [
        ({}, 1, 5),
        ({"label_thresholds": {"buoy": 0.4}}, 2, 5),
        ({"tolerance": 4.5}, 2, 5),
        ({"min_score": 0.5}, 1, 4),
        ({"label_map": {"buoy": "mark"}, "label_thresholds": {"mark": 0.4}}, 2, 5),
        ({"gold": "A", "include": []}, 1, 5),
        ({"partial_gold": "A"}, 1, 5),
    ],
)
def test_each_rule_applies_alone_and_in_a_batch(post, options, matches, boxes):
    report = post("/agreement", **TASK, **options).json()
    assert (report["matches"], report["boxes"]) == (matches, boxes)
    batch = post("/batch", requests=[{"path": "/agreement", "body": TASK | options}])
    assert batch.json()["results"] == [{"status": 200, "body": report}]


def test_numbered_classes_can_be_named_in_options_though_json_keys_are_text(post):
    images = [{"id": 1, "annotations": [A | {"labels": [0, 1]}, B | {"labels": [7, 1, 2]}]}]
    body = {"format": "opencv", "images": images, "label_map": {"7": 0}, "label_thresholds": {"1": 0.4}}
    assert post("/agreement", **body).json()["matches"] == 2


def test_headings_text_and_sections(post):
    options = {"max_turn": 30, "text_attributes": ["name"], "include": ["conflicts", "attributes"]}
    report = post("/agreement", **TASK, **options).json()
    assert {"mismatching_heading", "mismatching_attribute"} <= {conflict["type"] for conflict in report["conflicts"]}
    assert (report["attributes"][0]["similarity"], report["labelers"]) == (pytest.approx(5 / 6), None)


def test_gold_wins_the_consensus(post):
    objects = post("/consensus", **TASK, gold="A", tolerance=4.5).json()["images"][0]["objects"]
    assert sorted((one["box"], one["attributes"]) for one in objects) == [(SHIP, {"name": "AURORA"}), (BUOY, {})]


@pytest.mark.parametrize("unseen", [0, 1])
@pytest.mark.parametrize("path", ["/agreement", "/consensus"])
def test_columns_are_the_same_as_nested_images(post, path, unseen):
    columns = {
        "image": [1] * (5 + unseen),
        "labeler": list("AABBB" + "C" * unseen),
        "box": A["boxes"] + B["boxes"] + [None] * unseen,
        "label": A["labels"] + B["labels"] + [None] * unseen,
        "score": [1, 1, 0.9, 1, 0.1] + [None] * unseen,
        "attributes": A["attributes"] + B["attributes"] + [None] * unseen,
    }
    nested = [{"id": 1, "annotations": [A, B] + [{"labeler": "C", "boxes": []}] * unseen}]
    replies = [post(path, format="opencv", images=images, min_score=0.5) for images in (columns, nested)]
    assert (replies[0].status_code, replies[0].json()) == (200, replies[1].json())


@pytest.mark.parametrize(
    ("body", "loc"),
    [
        (TASK | {"include": ["everything"]}, ["include", 0]),
        (TASK | {"label_thresholds": {"buoy": 2}}, ["label_thresholds", "buoy"]),
        (TASK | {"label_map": {"boxes": [1]}}, ["label_map", "boxes"]),
        (with_annotation(scores=[1, True, 1]), ["images", 0, "annotations", 1, "scores", 1]),
        (with_annotation(scores=[1]), ["images", 0, "annotations", 1, "scores"]),
        (with_annotation(attributes=[None, {"a": [1]}, None]), ["images", 0, "annotations", 1, "attributes", 1, "a"]),
        (TASK | {"images": {"image": [1], "labeler": ["A"], "box": [[0, 0, "1", 1, 0]]}}, ["images", "box", 0]),
        (TASK | {"images": {"image": [1], "labeler": ["A"], "box": [[0, 0, -1, 1, 0]]}}, ["images", "box", 0]),
        (TASK | {"images": {"image": [1], "box": [SHIP]}}, ["images", "labeler"]),
    ],
)
def test_each_fault_is_placed(post, body, loc):
    assert problem(post("/agreement", **body), 422)["loc"] == ["body", *loc]


def test_an_attribute_given_twice_is_refused(server):
    text = json.dumps(TASK).replace('"name": "AURORE"', '"name": "AURORE", "name": "AURORA"')
    assert problem(server.client.post("/agreement", content=text), 422)["type"] == "duplicate"


@pytest.mark.parametrize(("objects", "labelers"), [(10, 2), (30, 3), (60, 5)])
def test_an_ordinary_task_is_answered_without_a_queue(server, objects, labelers):
    queued = metric(server, "rotiou_batch_size_sum")
    body = as_json({"format": "opencv", "images": workloads.project(1, objects, labelers), "target": 0.8})
    assert server.client.post("/agreement", content=body).status_code == 200
    assert metric(server, "rotiou_batch_size_sum") == queued


@pytest.mark.parametrize(("labelers", "images", "objects"), [(200, 20, 10), (50, 200, 20)])
def test_many_labelers_are_answered_at_the_default_limits(server, labelers, images, objects):
    body = {"format": "opencv", "images": workloads.project(images, objects, labelers)}
    reply = server.client.post("/agreement", content=as_json(body)).raise_for_status().json()
    assert (reply["f1"], len(reply["labelers"])) == (rotiou.agreement(**body, include=[]).f1, labelers)


def test_a_refusal_names_a_remedy_that_the_route_has(guarded, boxes):
    def message(path, **body):
        return problem(guarded.client.post(path, content=as_json({"format": "opencv", **body})), 413)["msg"]

    assert "min_value" in message("/matrix", a=boxes(32))
    for path, body in (
        ("/matrix", {"a": boxes(40), "min_value": 0}),
        ("/loss", {"a": boxes(200), "b": boxes(200)}),
        ("/agreement", {"images": workloads.project(1, 2, 100)}),
    ):
        assert "fewer" in message(path, **body)
        assert "min_value" not in message(path, **body) or "min_value" in body


@pytest.mark.parametrize("protocol", ["dota", "voc", "coco", "icdar"])
def test_an_evaluation_is_the_librarys_alone_and_in_a_batch(server, post, protocol):
    images = workloads.project(12)
    for annotation in (annotation for image in images for annotation in image["annotations"][1:]):
        annotation["scores"] = annotation["boxes"][:, 2] / 200
    options = {"gold": "labeler-0", "protocol": protocol, "intervals": True, "max_detections": 8, "max_suspects": 3}
    body = json.loads(as_json({"format": "opencv", "images": images, **options}))
    expected = json.loads(as_json(rotiou.evaluate(**body)))
    assert post("/evaluate", **body).json() == expected
    assert post("/batch", requests=[{"path": "/evaluate", "body": body}]).json()["results"][0]["body"] == expected


def test_a_detection_without_a_score_is_named(post):
    found = problem(post("/evaluate", **TASK, gold="A", protocol="coco"), 422)
    assert found["loc"][:5] == ["body", "images", 0, "annotations", 1]

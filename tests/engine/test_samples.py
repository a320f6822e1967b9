"""Real annotations, against figures from shapely and SciPy. `pytest -s` prints the crowd's figures."""

import json

import numpy as np
import pytest

import rotiou


def load(samples, name):
    return json.loads((samples / name).read_text())


def test_the_crowd(samples):
    report = rotiou.agreement(**load(samples, "crowd/request.json"))
    expected = load(samples, "expected.json")["crowd/request.json"]
    assert {name: getattr(report, name) for name in expected} == pytest.approx(expected, abs=1e-9)
    assert (len(report.images), len(report.labelers)) == (200, 196)


def test_the_consensus_is_nearer_to_gold_than_the_average_worker(samples):
    request, gold = load(samples, "crowd/request.json"), load(samples, "crowd/gold.json")

    def against_gold(name, drawn):
        matchings = [rotiou.match(gold[image], rows, format="xyxy") for image, rows in drawn]
        ious = [one.iou for matching in matchings for one in matching.matches]
        f1 = 2 * len(ious) / sum(len(gold[image]) + len(rows) for image, rows in drawn)
        print(f"\n{name}: F1 {f1:.3f}, mean IoU {np.mean(ious):.3f}")
        return np.array([f1, np.mean(ious)])

    workers = [(image["id"], one["boxes"]) for image in request["images"] for one in image["annotations"]]
    fused = [(image.id, [one.box for one in image.objects]) for image in rotiou.consensus(**request).images]
    assert (against_gold("consensus", fused) > against_gold("workers", workers)).all()


@pytest.mark.parametrize("image", ["P0003", "P0004", "P0007", "P0019"])
def test_dota(samples, image):
    lines = [line.split() for line in (samples / "dota" / f"{image}.txt").read_text().splitlines()[2:]]
    truth, classes = np.array([line[:8] for line in lines], float), [line[8] for line in lines]
    detections = [
        (path.stem.removeprefix("Task1_"), line.split()[1:])
        for path in sorted((samples / "dota_task1").iterdir())
        for line in path.read_text().splitlines()
        if line.startswith(image)
    ]
    labels, table = [label for label, _ in detections], np.array([row for _, row in detections], float)
    scores, found = table[:, 0], table[:, 1:]
    assert {
        "labels": len(truth),
        "detections": len(found),
        "iou_matrix_sum": rotiou.matrix(truth, found, format="quad").sum(),
        "kept_by_nms_at_0.1_without_labels": len(rotiou.nms(found, scores, 0.1, format="quad").keep),
        "same_class_matches_at_0.5": len(
            rotiou.match(truth, found, labels_a=classes, labels_b=labels, format="quad").matches
        ),
    } == pytest.approx(load(samples, "expected.json")[f"dota/{image}.txt"], abs=1e-9)


def test_two_peoples_outlines(samples):
    files = sorted((samples / "geojson").rglob("*json"))
    drawn = [{"labeler": at, "boxes": json.loads(path.read_text())["features"]} for at, path in enumerate(files)]
    report = rotiou.agreement([{"id": 1, "annotations": drawn}], format="geojson")
    expected = load(samples, "expected.json")["geojson"]
    assert {name: getattr(report, name) for name in expected} == pytest.approx(expected, abs=1e-9)

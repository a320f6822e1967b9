"""Real exports. Their boxes are counted a second time, by searching the text."""

import json
import re
import zipfile

import numpy as np
import pytest

import rotiou
from rotiou_service.exports import ReadOptions, read_paths, score_project
from tests.exports.saving import annotations, counts

RECTANGLE, LINE = r'"type":\s*"rectanglelabels"', r"(?m)^\S+ -?[0-9]"


@pytest.mark.parametrize(
    ("pattern", "box", "other_shape"),
    [
        ("coco/*", r'"bbox"', None),
        ("cvat_xml/*", r"<box |<polygon ", r"<polyline |<skeleton |(?m:^    <points )"),
        ("dota/*", LINE, None),
        ("dota_task1/*", LINE, None),
        ("yolo_obb/*", LINE, None),
        ("rolabelimg/*", r"<robndbox>|<bndbox>", None),
        ("label_studio/sdk_obb.json", RECTANGLE, None),
        ("label_studio/sdk_two_annotators.json", RECTANGLE, None),
        ("label_studio/sdk_polygons.json", RECTANGLE + '|"points"', None),
        ("label_studio/evalme*", RECTANGLE, None),
    ],
)
def test_every_shape_is_read_or_reported(samples, pattern, box, other_shape):
    paths = sorted(samples.glob(pattern))
    assert paths
    for path in paths:
        project, text = read_paths([path], ReadOptions(predictions=True)), path.read_text()
        assert sum(counts(project).values()) == len(re.findall(box, text)), path
        assert len(project.skipped) == (len(re.findall(other_shape, text)) if other_shape else 0), path
        assert len(score_project(project).images) == len(project.images)


def test_label_studio_corners_are_the_sdks(samples):
    project = read_paths([samples / "label_studio/sdk_obb.json"], ReadOptions())
    found = {}
    for one in annotations(project).values():
        found |= zip(one["ids"], rotiou.convert(one["boxes"], {"format": "quad"}, format=project.format), strict=True)
    wanted = json.loads((samples / "label_studio/sdk_obb_corners.json").read_text())
    assert len(wanted) == len(found)
    for region in wanted:
        np.testing.assert_allclose(found[region["region"]], np.ravel(region["corners"]), rtol=0, atol=1e-9)


def test_three_annotators_give_the_reference_figures(samples):
    name = "label_studio/evalme_3_annotators_scrubbed.json"
    report = score_project(read_paths([samples / name], ReadOptions()))
    wanted = json.loads((samples / "expected.json").read_text())[name]
    assert {figure: getattr(report, figure) for figure in wanted} == pytest.approx(wanted, abs=1e-9)


def test_dota_labels_and_detections_give_the_reference_figures(samples):
    found = annotations(read_paths([samples / "dota", samples / "dota_task1"], ReadOptions(missing_files="unseen")))
    references = json.loads((samples / "expected.json").read_text())
    for image in "P0003", "P0004", "P0007", "P0019":
        a, b, wanted = found[image, "dota"], found[image, "dota_task1"], references[f"dota/{image}.txt"]
        matching = rotiou.match(a["boxes"], b["boxes"], labels_a=a["labels"], labels_b=b["labels"], format="quad")
        assert (len(a["boxes"]), len(b["boxes"])) == (wanted["labels"], wanted["detections"])
        assert len(matching.matches) == wanted["same_class_matches_at_0.5"]
        total = rotiou.matrix(a["boxes"], b["boxes"], format="quad").sum()
        assert total == pytest.approx(wanted["iou_matrix_sum"], abs=1e-9)
    flagged = re.findall(r"(?m) [12]\s*$", (samples / "dota/P1478__1__853___962.txt").read_text())
    assert sum(found["P1478__1__853___962", "dota"]["ignore"]) == len(flagged) > 0


@pytest.mark.parametrize(("folder", "detections"), [("icdar15", "pixellink"), ("ctw1500", "detections")])
def test_text_detections_are_read_whole(samples, folder, detections):
    paths = [samples / folder / f"{name}.zip" for name in ("gt", detections)]
    found = annotations(read_paths(paths, ReadOptions()))
    for path in paths:
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                lines = [line for line in archive.read(name).decode("utf-8-sig").splitlines() if line.strip()]
                own = found[re.sub(r"^(gt|res)_|\.txt$", "", name), path.stem]
                assert own["ids"] == list(range(1, len(lines) + 1))
                for line, box in zip(lines, own["boxes"], strict=True):
                    numbers = line.split(",")[:8] if folder == "icdar15" else line.removesuffix(",CARE").split(",")
                    assert set(map(float, numbers)) == set(box)


def test_two_labelers_of_a_map_give_the_reference_figures(samples):
    report = score_project(read_paths([samples / "geojson/a", samples / "geojson/b"], ReadOptions()))
    wanted = json.loads((samples / "expected.json").read_text())["geojson"]
    assert {figure: getattr(report, figure) for figure in wanted} == pytest.approx(wanted, abs=1e-9)

"""Small exports of many tools, each with its right answer in `case.json`."""

import json
from pathlib import Path

import pytest

from rotiou_service.cli import main

CASES = Path(__file__).with_name("cases")
# For a case that may be refused or warned of: words of the message, and the options that then give its F1.
SETTLED = {
    "class-first-quad": ("class_first", "--columns=class_first"),
    "comma-classes": ("classes or transcripts", "--columns=dota"),
    "confidence-second": ("yolo_score_second", "--columns=b=class,score,cx,cy,w,h"),
    "createml": ("CreateML",),
    "encoding-gbk": ("--encoding", "--encoding=a=gbk"),
    "icdar13": ("icdar13", "--columns=icdar13"),
    "ls-coco-flattened": ("loses the rotation",),
    "mmocr": ("MMOCR",),
    "mot": ("fit: mot.", "--columns=mot"),
    "msra-td500": ("msra_td500", "--columns=msra_td500"),
    "pixel-detections": ("detections", "--columns=class,conf,x1,y1,x2,y2"),
    "sagemaker": ("SageMaker",),
    "supervisely": ("Supervisely",),
    "ucas-aod": ("ucas_aod", "--columns=ucas_aod"),
    "via": ("VIA",),
    "voc-angle-tag": ("--angle-unit", "--angle-unit=deg"),
    "yolo-angle": ("yolo_radians", "--columns=b=yolo_radians"),
}


@pytest.fixture
def run(capsys, monkeypatch):
    def run(name, *more):
        case = json.loads((CASES / name / "case.json").read_text())
        monkeypatch.chdir(CASES / name)
        status, (out, err) = main(["agreement", *case["args"], *more, "--json"]), capsys.readouterr()
        return case, status, json.loads(out) if status == 0 else err

    return run


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.iterdir() if SETTLED.get(path.name, "__")[1:]))
def test_the_right_figures(run, name):
    case, status, report = run(name, *SETTLED.get(name, "")[1:])
    assert status == 0, report
    assert report["f1"] == pytest.approx(case["f1"], abs=1e-12)
    assert report["boxes"] == case.get("boxes", report["boxes"])
    assert len(report["images"]) == case.get("images", len(report["images"]))
    assert not [warning for warning in report["warnings"] if "misread" in warning]


@pytest.mark.parametrize("name", SETTLED)
def test_what_is_left_open_is_named(run, name):
    case, status, said = run(name)
    assert status == {"refusal": 2, "warning": 0}[case["or"]]
    assert SETTLED[name][0] in (said if status else " ".join(said["warnings"]))


def test_an_export_that_matches_next_to_nothing_may_be_misread(run):
    _, _, report = run("confidence-second", "--columns=yolo")
    assert [warning for warning in report["warnings"] if "'a', 'b' match next to nothing" in warning]


def test_a_gold_job_on_some_frames_is_asked_about(capsys, monkeypatch):
    monkeypatch.chdir(CASES / "cvat-gold-frames")
    assert main(["agreement", "a", "b", "--gold", "a"]) == 2
    assert "7 images without any shape" in capsys.readouterr().err

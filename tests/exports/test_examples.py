import runpy
from pathlib import Path

import pytest

from rotiou_service.exports import ReadOptions, read_paths, score_project
from tests.exports import saving
from tests.exports.saving import result

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_harbour_is_what_its_script_makes(tmp_path):
    runpy.run_path(str(EXAMPLES / "make_harbour.py"))["main"](tmp_path)
    made, kept = (
        {path.relative_to(folder): path.read_text() for path in (folder / "harbour").rglob("*.*")}
        for folder in (tmp_path, EXAMPLES)
    )
    assert len(kept) == 34
    assert made == kept


def test_the_planted_habits_are_found():
    report = score_project(read_paths(sorted((EXAMPLES / "harbour").iterdir()), ReadOptions()))
    assert [one.bias.tendencies for one in report.labelers] == [[], [], ["larger"], ["clockwise"]]
    assert min(report.labelers, key=lambda one: one.recall).labeler == "simulated-d"
    assert report.warnings == []


@pytest.fixture
def metric(server, monkeypatch):
    monkeypatch.setenv("ROTIOU_URL", server.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return runpy.run_path(str(EXAMPLES / "label_studio_metric.py"))["agreement"]


SHIP, ACROSS, BUOY = ("ship", 300, 200, 120, 30, 30), ("ship", 300, 200, 120, 30, 120), ("buoy", 700, 300, 20, 20, 0)


def test_the_label_studio_metric(metric):
    both, ship, across, nothing = ({"result": saving.results(boxes)} for boxes in ([SHIP, BUOY], [SHIP], [ACROSS], []))
    assert [metric(ship, other) for other in (ship, both, across, nothing)] == [1, 2 / 3, 0, 0]
    assert metric(ship, both, per_label=True) == {"ship": 1, "buoy": 0}
    assert metric(nothing, nothing) == 1
    assert metric(ship, {"result": [result(SHIP, to_name="other")]}) == 0


def test_the_metric_scores_polygons(metric):
    def polygon(x):
        points = [[x, 10], [x + 10, 10], [x + 12, 20], [x + 10, 30], [x, 30]]
        return {"result": [result(SHIP, type="polygonlabels", value={"points": points, "polygonlabels": ["ship"]})]}

    assert [metric(polygon(10), polygon(x)) for x in (11, 60)] == [1, 0]


def test_the_metric_gives_no_figure_for_what_was_not_scored(metric):
    with pytest.raises(RuntimeError, match=r"422.*image_size"):
        metric({"result": [result(SHIP, original_width=0)]}, {"result": []})
    with pytest.raises(RuntimeError, match="keypointlabels"):
        metric({"result": [result(SHIP, type="keypointlabels", value={"x": 1, "y": 2})]}, {"result": []})

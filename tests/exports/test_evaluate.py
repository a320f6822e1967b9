"""`rotiou evaluate`, from files as their tools write them."""

import csv
import json
import re
from typing import get_args

import pytest

import rotiou
from rotiou_service.cli import main
from rotiou_service.options import EvaluationOptions
from tests.exports import saving
from tests.exports.saving import SQUARE, result

FAR = "110 10 150 10 150 50 110 50"
# By score: a false detection, then one of the two ships. AP over all points is 1/2 x 1/2.
FILES = {"truth/p.txt": f"{SQUARE} ship 0", "truth/q.txt": f"{SQUARE} ship 0", "idle/Task1_ship.txt": ""}
FILES["model/Task1_ship.txt"] = f"p 0.6 {SQUARE}\np 0.9 {FAR}"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    saving.write(tmp_path, FILES)
    monkeypatch.chdir(tmp_path)


def evaluated(capsys, *arguments):
    assert main(["evaluate", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)["models"]


def test_the_flag_has_the_engines_protocols():
    assert set(get_args(EvaluationOptions.__annotations__["protocol"])) == set(get_args(rotiou.Protocol))


def test_a_model_found_nothing_where_it_lists_nothing(capsys):
    models = evaluated(capsys, "truth", "model", "idle", "--protocol=voc")
    assert [(one["labeler"], one["map"], one["recall"]) for one in models] == [("idle", 0, 0), ("model", 0.25, 0.5)]


def test_the_summary_the_status_and_the_files(capsys, tmp_path):
    command = ["evaluate", "truth", "model", "--protocol=voc", "--csv=sheets", "--report=page.html", "--fail-under"]
    assert [main([*command, least]) for least in ("0.25", "0.26")] == [0, 1]
    out, err = capsys.readouterr()
    assert out.splitlines()[3].split()[:2] == ["model", "0.250"]
    assert "mAP of model is 0.25" in err
    with (tmp_path / "sheets/models.csv").open(encoding="utf-8-sig") as stream:
        assert [(one["map"], one["background"], one["missed"]) for one in csv.DictReader(stream)] == [
            ("0.25", "1", "1")
        ]
    assert (tmp_path / "page.html").read_text().startswith("<!doctype html>")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"other/Task1_ship.txt": f"p 0.9 {SQUARE}\nr 0.9 {SQUARE}"}, "other/Task1_ship.txt: .* 'r', .*truth=empty"),
        ({"other/p.txt": f"{SQUARE} ship"}, "other/p.txt: .*has no score"),
    ],
)
def test_a_fault_names_its_file(tmp_path, capsys, files, words):
    saving.write(tmp_path, files)
    assert main(["evaluate", "truth", "other", "--protocol=dota"]) == 2
    assert re.search(words, capsys.readouterr().err)


SHIP, BUOY = ("ship", 300, 200, 120, 40, 30), ("ship", 700, 300, 20, 20, 0)


def with_predictions(*users_by_task):
    """Everyone draws the ship of each image. One model finds it, and the other scores a buoy above it."""
    ship, buoy = result(SHIP, score=0.6), result(BUOY, id="buoy", score=0.9)
    predictions = [{"model_version": "v1", "result": [ship, buoy]}, {"model_version": "v2", "result": [ship]}]
    return [
        {
            "id": at,
            "data": {"image": f"{at}.jpg"},
            "annotations": [{"completed_by": user, "result": [result(SHIP)]} for user in users],
            "predictions": predictions,
        }
        for at, users in enumerate(users_by_task, 1)
    ]


@pytest.mark.parametrize(
    ("users", "flags", "truth", "names"),
    [
        ([[1], [1]], [], "1", ["v1", "v2"]),
        ([[1], [2]], ["--labeler-names=path"], "p", ["p (v1)", "p (v2)"]),
        ([[1, 2], [1, 2]], ["--gold=2"], "2", ["v1", "v2"]),
    ],
)
def test_one_export_holds_both_the_truth_and_the_predictions(tmp_path, capsys, users, flags, truth, names):
    (tmp_path / "p.json").write_text(json.dumps(with_predictions(*users)))
    command = ["evaluate", "p.json", "--predictions", "--protocol=voc", "--intervals", "--report=page.html", "--json"]
    assert main([*command, *flags]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["gold"] == truth
    assert {one["labeler"]: one["map"] for one in found["models"]} == dict(zip(names, (0.5, 1), strict=True))
    assert [sorted(one["models"]) for one in found["differences"]] == [names]
    assert any("'1' were left out" in warning for warning in found["warnings"]) == (truth == "2")


def test_the_page_draws_no_detection_below_min_score_and_all_of_the_truth(tmp_path):
    (task,) = with_predictions([1])
    task["annotations"][0]["result"] = [result(SHIP, score=0.125)]
    (tmp_path / "p.json").write_text(json.dumps([task]))
    assert main(["evaluate", "p.json", "--predictions", "--protocol=voc", "--min-score=0.7", "--report=page.html"]) == 0
    assert re.findall(r'"score":(\[.*?\])', (tmp_path / "page.html").read_text())[-1] == "[0.125,0.9]"


def test_dota_gives_the_devkits_figures(samples, tmp_path, capsys):
    names = [f"{name}.txt" for name in ("P0003", "P0004", "P0007", "P0019")]
    saving.write(tmp_path, {f"labels/{name}": (samples / "dota" / name).read_bytes() for name in names})
    (wanted,) = (
        row for key, row in json.loads((samples / "expected.json").read_text())["evaluate"].items() if "dota" in key
    )
    for protocol, figure in wanted.items():
        (model,) = evaluated(capsys, "labels", samples / "dota_task1", "--protocol", protocol)
        assert model["map"] == pytest.approx(figure, abs=0.001)  # Equal scores may fall in another order.


@pytest.mark.parametrize(("folder", "detections"), [("icdar15", "pixellink"), ("ctw1500", "detections")])
def test_text_detectors_get_their_published_figures(samples, capsys, folder, detections):
    wanted = json.loads((samples / "expected.json").read_text())["evaluate"][folder]
    (model,) = evaluated(
        capsys, samples / folder / "gt.zip", samples / folder / f"{detections}.zip", "--protocol=icdar"
    )
    assert {name: model[name] for name in wanted} == pytest.approx(wanted, abs=1e-12)


def test_agreement_excuses_words_in_unreadable_regions_as_icdar_does(samples, capsys):
    assert (
        main(["agreement", *(str(samples / "icdar15" / name) for name in ("gt.zip", "pixellink.zip")), "--json"]) == 0
    )
    assert round(json.loads(capsys.readouterr().out)["f1"], 4) == 0.8227

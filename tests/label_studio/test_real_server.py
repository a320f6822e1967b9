"""Against the real Label Studio, which `make test-label-studio` installs."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from rotiou import consensus
from rotiou_service.label_studio import projects
from tests.exports import saving
from tests.label_studio.real import running_label_studio
from tests.label_studio.stand_in import USERS
from tests.serving import running_server

INSTALLED = os.environ.get("LABEL_STUDIO_ENVIRONMENT")
pytestmark = pytest.mark.skipif(not INSTALLED, reason="run make test-label-studio")

COLUMN = "rotiou_agreement"
LABELS = "".join(f'<Label value="{name}"/>' for name in saving.CLASSES)
CONFIGS = {
    "boxes": f"""<View><Image name="photo" value="$photo"/>
        <RectangleLabels name="kind" toName="photo" canRotate="true">{LABELS}</RectangleLabels>
        <PolygonLabels name="outline" toName="photo">{LABELS}</PolygonLabels>
        <Choices name="moored" toName="photo" perRegion="true"><Choice value="True"/><Choice value="False"/></Choices>
        </View>""",
    "ocr": f"""<View><Image name="image" value="$ocr"/><Labels name="label" toName="image">{LABELS}</Labels>
        <Rectangle name="bbox" toName="image"/><Polygon name="poly" toName="image"/>
        <TextArea name="transcription" toName="image" perRegion="true"/></View>""",
}
VALIDATE = """import json, sys
from label_studio_sdk.label_interface import LabelInterface
config, predictions = json.load(sys.stdin)
print(json.dumps([LabelInterface(config).validate_prediction(one, return_errors=True) for one in predictions]))"""


def region(kind, box, id, as_polygon=False):
    """The results that the editor saves for one box."""
    place = {key: value for key, value in saving.region(box).items() if key != "rectanglelabels"}
    if as_polygon:
        place = {"points": [[100 * x / saving.WIDTH, 100 * y / saving.HEIGHT] for x, y in saving.corners(box)]}
    shape = "polygon" if as_polygon else "rectangle"
    parts = {
        "boxes": [
            (f"{shape}labels", "outline" if as_polygon else "kind", {f"{shape}labels": [box[0]]}),
            ("choices", "moored", {"choices": ["True"]}),
        ],
        "ocr": [
            (shape, "poly" if as_polygon else "bbox", {}),
            ("labels", "label", {"labels": [box[0]]}),
            ("textarea", "transcription", {"text": [box[0].upper()]}),
        ],
    }
    common = {"id": id, "to_name": "photo" if kind == "boxes" else "image", "image_rotation": 0, **saving.SIZE}
    return [common | {"type": type, "from_name": name, "value": place | entry} for type, name, entry in parts[kind]]


def create_project(real, kind, images):
    project = real.call("POST", "/api/projects/", {"title": "Harbour", "label_config": CONFIGS[kind]})["id"]
    key = "photo" if kind == "boxes" else "ocr"
    tasks = [{key: f"s3://harbour/{name}.jpg", "serial": 2**70 + at} for at, name in enumerate(images)]
    real.call("POST", f"/api/projects/{project}/import", tasks)
    return project, [task["id"] for task in real.tasks(project)]


def annotate(real, task, account, results):
    return real.call("POST", f"/api/tasks/{task}/annotations/", {"result": results}, account)["id"]


def validation_errors(kind, predictions):
    given = json.dumps([CONFIGS[kind], predictions])
    output = subprocess.check_output([f"{INSTALLED}/bin/python", "-c", VALIDATE], input=given, text=True)
    return json.loads(output)


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    with running_label_studio(Path(INSTALLED), tmp_path_factory.mktemp("label-studio")) as server:
        yield server


@pytest.fixture(autouse=True)
def token_and_short_pages(real, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", real.personal_token)
    monkeypatch.setattr(projects, "PAGE_SIZE", 4)


@pytest.fixture(scope="module", params=CONFIGS)
def labeled(request, real):
    """Six tasks, by three simulated labelers. The last draws polygons on the first."""
    kind, labelers = request.param, saving.simulate(images=6)
    project, tasks = create_project(real, kind, labelers["labeler0"])
    for account, images in enumerate(labelers.values()):
        for task, boxes in zip(tasks, images.values(), strict=True):
            regions = (region(kind, box, f"r{at}", (account, task) == (2, tasks[0])) for at, box in enumerate(boxes))
            annotate(real, task, account, [result for results in regions for result in results])
    return kind, project, f"{real.url}/projects/{project}"


@pytest.mark.parametrize("token", ["personal_token", "legacy_token"])
def test_the_pulled_score_equals_the_exports(real, labeled, rotiou, tmp_path, monkeypatch, token):
    _, project, address = labeled
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", getattr(real, token))
    (tmp_path / "export.json").write_text(json.dumps(real.export(project)))
    pulled, exported = (
        json.loads(rotiou("agreement", one, "--json")[1]) for one in (address, tmp_path / "export.json")
    )
    assert 0.5 < pulled["f1"] == exported["f1"] < 1
    assert {one["id"]: one["f1"] for one in pulled["images"]} == {one["id"]: one["f1"] for one in exported["images"]}
    by_address = {USERS[int(one["labeler"])]: one["f1"] for one in exported["labelers"]}
    assert {one["labeler"]: one["f1"] for one in pulled["labelers"]} == by_address


def test_agreement_becomes_a_column_and_the_rest_of_the_data_stays(real, labeled, rotiou):
    _, project, address = labeled
    before = [task["data"] for task in real.tasks(project)]
    status, output, errors = rotiou("agreement", address, "--push", "--json")
    after = [task["data"] for task in real.tasks(project)]
    wanted = [
        one["f1"] if one["boxes"] else None for one in sorted(json.loads(output)["images"], key=lambda one: one["id"])
    ]
    assert status == 0, errors
    assert [data.pop(COLUMN, None) for data in after] == pytest.approx(wanted, abs=5e-5)
    assert after == before
    assert COLUMN in [one["id"] for one in real.call("GET", "/api/dm/columns/", project=project)["columns"]]
    assert "to 0 tasks" in rotiou("agreement", address, "--push")[2]


def test_consensus_lands_once_on_the_same_tasks_with_its_classes_and_text(real, labeled, rotiou):
    kind, project, address = labeled
    for flags, changed in (["--min-votes=3"], "to 6 tasks"), ([], "Pushed"), ([], "to 0 tasks"):
        status, output, errors = rotiou("consensus", address, "--push", *flags)
        assert (status, changed in output) == (0, True), errors
    tasks = real.tasks(project)
    assert [len(task["predictions"]) for task in tasks] == [1] * 6
    assert validation_errors(kind, [task["predictions"][0] for task in tasks]) == [[]] * 6

    fused = consensus(saving.read({"export.json": real.export(project)}).table).images
    for task, image in zip(tasks, sorted(fused, key=lambda image: image.id), strict=True):
        values, classes = (
            [one["value"] for one in task["predictions"][0]["result"]],
            [one.label for one in image.objects],
        )
        assert [entry for value in values for key, entry in value.items() if "labels" in key] == [
            [one] for one in classes
        ]
        entered = [value[key] for value in values for key in ("text", "choices") if key in value]
        assert entered == [[name.upper() if kind == "ocr" else "True"] for name in classes]
    assert "points" in tasks[0]["predictions"][0]["result"][0]["value"]
    status, output, _ = rotiou("evaluate", address, "--predictions", "--gold", USERS[1], "--protocol=icdar", "--json")
    (ours,) = (model for model in json.loads(output)["models"] if model["labeler"] == "rotiou consensus")
    assert ours["recall"] > 0.9


def test_a_file_of_predictions_imports_and_a_long_turned_box_on_a_portrait_picture_is_valid(real, rotiou, tmp_path):
    project, (task,) = create_project(real, "boxes", ["tower"])
    value = {"x": 60, "y": 10, "width": 150, "height": 5, "rotation": 88, "rectanglelabels": ["ship"]}
    result = {"type": "rectanglelabels", "from_name": "kind", "to_name": "photo", "id": "r", "value": value}
    for account in range(3):
        annotate(real, task, account, [result | {"original_width": 400, "original_height": 800}])
    (tmp_path / "export.json").write_text(json.dumps(real.export(project)))
    rotiou("consensus", tmp_path / "export.json", "--to", "label_studio", "-o", tmp_path / "fused.json")
    predictions = json.loads((tmp_path / "fused.json").read_text())
    assert validation_errors("boxes", predictions) == [[]]
    real.call("POST", f"/api/projects/{project}/import/predictions", predictions)
    report = json.loads(rotiou("agreement", f"{real.url}/projects/{project}", "--predictions", "--json")[1])
    assert (len(real.tasks(project)), len(report["labelers"]), report["mean_iou"]) == (1, 4, pytest.approx(1))


@pytest.fixture(scope="module")
def hook(real):
    with running_server(api_key="key", label_studio_url=real.url, label_studio_api_key=real.personal_token) as server:
        yield server


@pytest.mark.parametrize("kind", CONFIGS)
def test_the_column_follows_each_annotation_within_two_seconds(real, hook, kind):
    project, (task,) = create_project(real, kind, ["quay"])
    webhook = {"project": project, "url": f"{hook.url}/hooks/label-studio", "headers": {"Authorization": "Bearer key"}}
    real.call("POST", "/api/webhooks/", webhook)
    ship, other = (region(kind, ("ship", x, 200, 90, 30, 25), f"r{x}") for x in (200, 600))

    def becomes(wanted):
        start = time.monotonic()
        while (found := real.tasks(project)[0]["data"].get(COLUMN)) != wanted and time.monotonic() < start + 2:
            time.sleep(0.05)
        return found == wanted

    annotate(real, task, 0, ship)
    second = annotate(real, task, 1, ship)
    assert becomes(1)
    real.call("PATCH", f"/api/annotations/{second}/", {"result": ship + other}, 1)
    assert becomes(0.6667)
    third = annotate(real, task, 2, other)
    assert becomes(0.5)
    real.call("DELETE", f"/api/annotations/{third}/", account=2)
    assert becomes(0.6667)
    real.call("DELETE", f"/api/annotations/{second}/", account=1)
    assert becomes(None)
    assert real.personal_token not in hook.log.read_text()

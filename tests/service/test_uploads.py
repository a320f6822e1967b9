import csv
import io
import json
import zipfile

import pytest

from rotiou_service.api.downloads import file_reply
from rotiou_service.api.routes import EXAMPLES
from tests.service.checks import problem

A, B = b"0 0 40 0 40 10 0 10 ship 0\n", b"10 0 50 0 50 10 10 10 ship 0\n"
FILES = [("files", ("Zoë/P1.txt", A)), ("files", ("B/P1.txt", B))]


def zipped(name, content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        writer.writestr(name, content)
    return archive.getvalue()


def test_folders_and_zip_files_are_labelers_and_options_apply(server):
    files = [FILES[0], ("files", ("B.zip", zipped("labels/P1.txt", B)))]
    reply = server.client.post("/agreement/files", files=files, data={"gold": "", "kind": "dota"}).json()
    assert ([one["labeler"] for one in reply["labelers"]], reply["mean_iou"]) == (["B", "Zoë"], pytest.approx(0.6))
    assert server.client.post("/agreement/files", files=files, data={"threshold": "0.7"}).json()["f1"] == 0


def test_html_is_the_report(server):
    reply = server.client.post("/agreement/files", files=FILES, headers={"accept": "text/html"})
    assert (reply.headers["content-type"], reply.text[:15].lower()) == ("text/html; charset=utf-8", "<!doctype html>")


def test_a_labelers_own_page_names_nobody_else(server):
    files = [("files", (f"{name}/P1.txt", text)) for name, text in (("first-hand", A), ("second-hand", B))]
    pages = [
        server.client.post("/agreement/files", files=files, data=data, headers={"accept": "text/html"})
        for data in ({}, {"labeler": "first-hand", "label_map": "ship=vessel"})
    ]
    assert [("first-hand" in page.text, "second-hand" in page.text) for page in pages] == [(True, True), (True, False)]


@pytest.mark.parametrize("written", ["ship=0.7", '{"ship": 0.7}'])
def test_the_rules_are_form_fields(server, written):
    data = {"label_thresholds": written, "include": "none"}
    reply = server.client.post("/agreement/files", files=FILES, data=data).json()
    assert (reply["f1"], reply["labelers"]) == (0, None)


def test_spreadsheets_come_as_a_zip_from_files_and_from_json(server):
    for path, request, labelers in (
        ("/agreement/files", {"files": FILES}, ["B", "Zoë"]),
        ("/agreement", {"json": EXAMPLES["/agreement"]}, ["A", "B"]),
    ):
        reply = server.client.post(path, **request, headers={"accept": "application/zip"})
        archive = zipfile.ZipFile(io.BytesIO(reply.content))
        assert sorted(archive.namelist()) == ["classes.csv", "conflicts.csv", "images.csv", "labelers.csv"]
        rows = csv.DictReader(io.StringIO(archive.read("labelers.csv").decode("utf-8-sig")))
        assert sorted(row["labeler"] for row in rows) == labelers
        assert json.loads(reply.headers["x-warnings"]) == server.client.post(path, **request).json()["warnings"]


@pytest.mark.parametrize("kind", ["label_studio", "cvat", "coco", "geojson", "csv", "parquet", "dota", "yolo_obb"])
def test_a_consensus_comes_as_an_export_that_reads_back(server, kind):
    size = {"image_size": "100x100"}
    reply = server.client.post("/consensus/files", files=FILES, data={"to": kind, **size}).raise_for_status()
    assert reply.headers["x-summary"].startswith("Wrote 1 ")
    name = reply.headers["content-disposition"].split('"')[1]
    between = [("files", (name, reply.content)), ("files", ("middle/P1.txt", b"5 0 45 0 45 10 5 10 ship 0"))]
    report = server.client.post("/agreement/files", files=between, data={"predictions": "true", **size})
    assert report.json().get("mean_iou") == pytest.approx(1, abs=1e-6), report.text


def test_a_consensus_needs_its_kind(server):
    assert problem(server.client.post("/consensus/files", files=FILES), 422)["loc"] == ["body", "to"]


def test_warnings_stay_text_in_their_header_and_fit_a_proxy():
    warnings = ['Zoë "\r\nset-cookie: x\x7f', *["船" * 500] * 100]
    header = dict(file_reply(b"", "text/csv", "a.csv", warnings).headers)[b"x-warnings"].decode("ascii")
    assert header.isprintable()
    assert len(header) < 3100
    assert json.loads(header)[::2] == [warnings[0], "And 99 more warnings."]


@pytest.mark.parametrize(
    ("files", "data", "place"),
    [
        (FILES, {"threshold": "2"}, "threshold"),
        (FILES, {"threshold": "nan"}, "threshold"),
        (FILES, {"label_thresholds": "ship"}, "label_thresholds"),
        (FILES, {"include": "everything"}, "include"),
        (FILES, {"labeler": "B"}, "labeler"),
        (FILES, {"colour": "red"}, "colour"),
        (FILES, {"gold": "nobody"}, "gold"),
        (FILES, {"files": "text"}, "files"),
        ([("file", ("A.txt", A))], {}, "file"),
        ([("files", ("A.json", b"{"))], {}, "files"),
    ],
)
def test_a_bad_form_is_placed(server, files, data, place):
    assert problem(server.client.post("/agreement/files", files=files, data=data), 422)["loc"][:2] == ["body", place]


def test_a_form_that_is_cut_short_is_refused(server):
    request = server.client.build_request("POST", "/agreement/files", files=FILES)
    cut = server.client.post(
        "/agreement/files", content=request.read()[:-45], headers={"content-type": request.headers["content-type"]}
    )
    assert "cut short" in problem(cut, 422)["msg"]


def test_limits_hold_for_what_an_upload_holds(guarded):
    for content in A * 501, A + b"\n" * 300_000:
        problem(
            guarded.client.post("/agreement/files", files=[FILES[0], ("files", ("B.zip", zipped("P1.txt", content)))]),
            413,
        )


def test_the_three_annotator_export(server, samples):
    name = "label_studio/evalme_3_annotators_scrubbed.json"
    expected = json.loads((samples / "expected.json").read_text())[name]
    reply = server.client.post(
        "/agreement/files", files={"files": ("export.json", (samples / name).read_bytes())}
    ).json()
    assert {figure: reply[figure] for figure in expected} == pytest.approx(expected, abs=1e-9)


def test_an_evaluation_from_files_comes_as_json_a_page_or_spreadsheets(server):
    # The more confident detection is background, so precision is a half at full recall.
    found = b"P1 0.9 100 0 140 0 140 10 100 10\nP1 0.8 2 0 42 0 42 10 2 10\n"
    form = {"files": [("files", ("truth/P1.txt", A)), ("files", ("model/Task1_ship.txt", found))]}

    def reply(accept):
        return server.client.post("/evaluate/files", **form, data={"protocol": "voc"}, headers={"accept": accept})

    assert [(model["labeler"], model["map"]) for model in reply("*/*").json()["models"]] == [("model", 0.5)]
    assert reply("text/html").text.startswith("<!doctype html>")
    from_json = server.client.post("/evaluate", json=EXAMPLES["/evaluate"], headers={"accept": "application/zip"})
    names = [zipfile.ZipFile(io.BytesIO(one.content)).namelist() for one in (reply("application/zip"), from_json)]
    assert names[0] == names[1] != []
    assert problem(server.client.post("/evaluate/files", **form), 422)["loc"] == ["body", "protocol"]

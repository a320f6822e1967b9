"""A project's address as an export, and --push."""

import copy
import csv
import json

import pytest

from rotiou_service.label_studio.addresses import project_address
from rotiou_service.label_studio.client import Client, Patience
from rotiou_service.label_studio.projects import StudioProject
from tests.label_studio.stand_in import LEGACY, PERSONAL, USERS


@pytest.mark.parametrize("token", [PERSONAL, LEGACY])
def test_an_address_scores_as_its_export_does_and_nothing_is_written(studio, rotiou, tmp_path, monkeypatch, token):
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", token)
    (tmp_path / "p.json").write_text(json.dumps(list(studio.tasks.values())))
    pulled, exported = (
        json.loads(rotiou("agreement", one, "--json")[1]) for one in (studio.address, tmp_path / "p.json")
    )
    assert (pulled["f1"], pulled["images"]) == (exported["f1"], exported["images"])
    assert {one["labeler"] for one in pulled["labelers"]} == set(USERS.values())
    assert rotiou("consensus", studio.address, "--to", "coco", "-o", tmp_path / "fused.json")[0] == 0
    assert rotiou("evaluate", studio.address, "--gold", "1", "--protocol", "icdar")[0] == 0
    assert studio.writes() == []


@pytest.mark.parametrize(
    ("given", "server"),
    [
        ("https://label.example/projects/7", "https://label.example"),
        ("https://label.example/projects/7/data?tab=3&task=9", "https://label.example"),
        ("http://[::1]:8080/tools/studio/api/projects/7/", "http://[::1]:8080/tools/studio"),
        ("https://label.example/projects/7x", None),
        ("https://me:secret@label.example/projects/7", None),
    ],
)
def test_addresses(given, server):
    assert project_address(given) == (server and (server, 7))


def test_an_expired_access_token_is_refreshed(studio, rotiou):
    studio.fault = lambda request: studio.access.clear() if len(studio.requests) == 4 else None
    assert rotiou("agreement", studio.address)[0] == 0
    assert sum("refresh" in one.path for one in studio.requests) == 2


def test_a_task_deleted_during_the_pull_hides_no_other(studio, rotiou):
    def delete_the_first(request):
        if len(studio.requests) == 4:
            del studio.tasks[10]

    studio.fault = delete_the_first
    assert len(json.loads(rotiou("agreement", studio.address, "--json")[1])["images"]) == 5


def test_progress_counts_tasks(studio):
    told = []
    StudioProject(Client(studio.url, LEGACY, Patience()), project_address(studio.address)).pull(
        lambda *n: told.append(n)
    )
    assert told == [(2, 5), (4, 5), (5, 5)]


def test_conflicts_link_to_their_tasks_and_no_output_has_the_token(studio, rotiou, tmp_path):
    rotiou("agreement", studio.address, "--csv", tmp_path / "sheets", "--report", tmp_path / "report.html")
    with (tmp_path / "sheets/conflicts.csv").open(encoding="utf-8-sig") as sheet:
        conflicts = list(csv.DictReader(sheet))
    assert conflicts
    for one in conflicts:
        assert one["link"] == f"{studio.address}/data?task={one['task']}"
        assert one["link"] in (tmp_path / "report.html").read_text()
    assert not [path for path in tmp_path.rglob("*.*") if b"personal-secret" in path.read_bytes()]


def test_the_column_is_each_images_f1_and_no_other_key_changes(studio, rotiou):
    before = copy.deepcopy(studio.tasks)
    report = json.loads(rotiou("agreement", studio.address, "--push", "--json")[1])
    f1 = {one["id"]: one["f1"] if one["boxes"] else None for one in report["images"]}
    assert list(studio.column().values()) == pytest.approx([f1[name] for name in sorted(f1)], abs=5e-5)
    assert "to 0 tasks" in rotiou("agreement", studio.address, "--push")[2]
    assert len(studio.writes()) == 4  # Nobody drew on the fifth.
    for task in studio.tasks.values():
        task["data"].pop("rotiou_agreement", None)
    assert studio.tasks == before


def test_a_figure_goes_when_nothing_is_left_to_compare(studio, rotiou):
    rotiou("agreement", studio.address, "--push")
    del studio.tasks[10]["annotations"][1:]
    rotiou("agreement", studio.address, "--push")
    assert studio.tasks[10]["data"]["rotiou_agreement"] is None


def test_what_others_change_during_a_push_stays(studio, rotiou):
    def meddle(request):
        if request.path == "/api/tasks/10/":
            studio.tasks[13]["data"]["note"] = "new"
            studio.tasks[19]["annotations"].pop()
            studio.tasks[19]["data"]["rotiou_agreement"] = 0.25

    studio.fault = meddle
    assert "'19' were annotated meanwhile" in rotiou("agreement", studio.address, "--push")[2]
    assert (studio.tasks[13]["data"]["note"], studio.column()[19]) == ("new", 0.25)
    assert studio.column()[13] > 0.5


def test_the_task_ids_of_another_export_are_not_written_to(studio, rotiou, tmp_path):
    foreign = copy.deepcopy(studio.tasks[10]) | {"id": 16, "data": {"image": "elsewhere.jpg"}}
    (tmp_path / "other.json").write_text(json.dumps([foreign]))
    assert rotiou("agreement", tmp_path / "other.json", studio.address, "--push")[0] == 0
    assert (
        "'elsewhere', so they were left out"
        in rotiou("consensus", tmp_path / "other.json", studio.address, "--push")[2]
    )
    assert (studio.column()[16], studio.tasks[16]["predictions"][0]["result"]) == (None, [])


def test_consensus_replaces_its_own_predictions_and_no_others(studio, rotiou):
    theirs = {"id": 1, "model_version": "consensus", "result": []}
    studio.tasks[10]["predictions"].append(theirs)
    rotiou("consensus", studio.address, "--push", "--min-votes", 3)
    strict = sum(len(task["predictions"][-1]["result"]) for task in studio.tasks.values())
    rotiou("consensus", studio.address, "--push")
    assert sum(len(task["predictions"][-1]["result"]) for task in studio.tasks.values()) > strict
    studio.requests.clear()
    assert "to 0 tasks" in rotiou("consensus", studio.address, "--push")[1]
    assert [len(task["predictions"]) for task in studio.tasks.values()] == [2, 1, 1, 1, 1]
    assert (studio.tasks[10]["predictions"][0], studio.writes()) == (theirs, [])


def test_mistakes_are_named_before_any_request(studio, rotiou, monkeypatch):
    for arguments, cause in [
        (["agreement", "p.json", "--push"], "Give the address"),
        (["agreement", studio.address, "--push", "--include", "none"], "whole report"),
        (["consensus", studio.address], "or --push alone"),
        (["agreement", studio.address.replace("//", "//me:secret@")], "HOST/projects/7"),
        (["agreement", studio.address, f"{studio.url}/other/projects/7"], "one server"),
    ]:
        status, _, errors = rotiou(*arguments)
        assert (status, cause in errors, "secret" in errors) == (2, True, False)
    for token in "", "two\nsecret lines":
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", token)
        status, _, errors = rotiou("agreement", studio.address)
        assert (status, "Set LABEL_STUDIO_API_KEY" in errors, "secret" in errors) == (2, True, False)
    assert studio.requests == []

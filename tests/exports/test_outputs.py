"""No command destroys a file of the user's, and each output appears whole or not at all."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from rotiou_service.cli import main
from rotiou_service.commands import agreement
from tests.exports import saving

FILES = saving.saved(saving.simulate(), saving.label_studio, saving.cvat, saving.dota)
INPUTS = ["labeler0.json", "labeler1.xml", "labeler2"]
WRITES = {to: ["consensus", *INPUTS, "--to", to, "-o"] for to in ("label_studio", "cvat", "coco", "geojson", "csv")}
WRITES |= {"parquet": ["consensus", *INPUTS, "--to", "parquet", "-o"], "report": ["agreement", *INPUTS, "--report"]}
FOLDERS = {"dota": ["consensus", *INPUTS, "--to", "dota", "-o"], "spreadsheets": ["agreement", *INPUTS, "--csv"]}


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture(autouse=True)
def _exports(tmp_path, monkeypatch):
    saving.write(tmp_path, FILES)
    monkeypatch.chdir(tmp_path)


def assert_refused(arguments, words, capsys):
    before = contents()
    assert main(arguments) == 2
    assert words in capsys.readouterr().err
    assert contents() == before


def test_a_forgotten_name_costs_no_export(capsys):
    assert_refused(["agreement", "--report", *INPUTS], "no earlier output of this kind", capsys)


@pytest.mark.parametrize("command", [*WRITES.values(), *FOLDERS.values()], ids=[*WRITES, *FOLDERS])
def test_nothing_is_written_over_or_inside_an_export(command, capsys):
    os.symlink("labeler2", "link")
    os.link("labeler1.xml", "twin.xml")
    for path in "labeler2/new", "link/new", "labeler2/frame_000000.txt":
        assert_refused([*command, path], "inside the export", capsys)
    for path in "labeler0.json", "twin.xml", "link":
        assert_refused([*command, path], "one of the exports", capsys)


def test_nor_inside_a_folder_that_an_export_links_to(capsys):
    Path("labeler2").rename("elsewhere")
    Path("labeler2").mkdir()
    os.symlink("../elsewhere", "labeler2/labels")
    assert_refused([*WRITES["cvat"], "elsewhere/fused.xml"], "inside the export", capsys)


def test_only_an_output_of_the_same_kind_is_replaced(capsys):
    assert [main([*command, name]) for name, command in WRITES.items()] == [0] * len(WRITES)
    others = {"work.json": FILES["labeler0.json"], "work.xml": FILES["labeler1.xml"], "page": "<!doctype html>"}
    saving.write(Path(), others | {"coco.json": saving.coco(saving.simulate()["labeler0"])[".json"]})
    for name, command in WRITES.items():
        assert main([*command, name]) == 0
        for other in {*WRITES, *others, "coco.json"} - {name}:
            assert_refused([*command, other], "no earlier output of this kind", capsys)


def test_a_folder_is_replaced_only_if_it_holds_spreadsheets_alone(capsys):
    assert [main([*FOLDERS["spreadsheets"], "out"]) for _ in range(2)] == [0, 0]
    assert sorted(os.listdir("out")) == ["classes.csv", "conflicts.csv", "images.csv", "labelers.csv"]
    Path("out/labelers.csv").write_text("my own notes")
    assert_refused([*FOLDERS["spreadsheets"], "out"], "new or empty folder", capsys)


def test_a_replaced_file_keeps_its_mode_and_its_link():
    assert main([*WRITES["cvat"], "old.xml"]) == 0
    os.chmod("old.xml", 0o640)
    os.symlink("old.xml", "latest.xml")
    assert main([*WRITES["cvat"], "latest.xml"]) == 0
    assert (Path("latest.xml").is_symlink(), os.stat("old.xml").st_mode & 0o777) == (True, 0o640)


def test_a_write_that_fails_leaves_the_earlier_output():
    assert main([*WRITES["cvat"], "fused.xml"]) == 0
    script = (
        "import resource, sys; from rotiou_service.cli import main\n"
        "from rotiou_service.commands.outputs import Output\n"
        "write = Output.write\n"
        "Output.write = lambda *all: (resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)), write(*all))\n"
        "sys.exit(main())"
    )
    before = contents()
    done = subprocess.run([sys.executable, "-c", script, *WRITES["cvat"], "fused.xml"], capture_output=True, text=True)
    assert (done.returncode, "was not written: File too large" in done.stderr, contents()) == (2, True, before)


@pytest.fixture
def in_foreground():
    """A shell starts a background job with Ctrl-C ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("in_foreground")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(("method", "exists"), [("open", False), ("open", True), ("rename", True)])
def test_an_interrupted_folder_leaves_nothing(monkeypatch, number, method, exists):
    if exists:
        Path("out").mkdir()
    before, calls, original = contents(), [], getattr(Path, method)

    def interrupted(path, *arguments, **keywords):
        calls.extend([path] * (".rotiou-" in str(path)))
        if len(calls) == 3 and calls[-1] is path:
            signal.raise_signal(number)
        return original(path, *arguments, **keywords)

    monkeypatch.setattr(Path, method, interrupted)
    try:
        status = main([*FOLDERS["dota"], "out"])
    except SystemExit as stop:
        status = stop.code
    assert (status, contents()) == (128 + number, before)


def test_a_crash_has_a_status_of_its_own(monkeypatch, capsys):
    monkeypatch.setattr(agreement, "score_project", lambda *_, **__: 1 / 0)
    assert main(["agreement", *INPUTS, "--fail-under", "0.5"]) == 70
    assert "ZeroDivisionError" in capsys.readouterr().err

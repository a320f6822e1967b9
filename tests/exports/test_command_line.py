import io
import json
import subprocess
import sys

import numba
import pytest

from rotiou_service.cli import main
from rotiou_service.commands import terminal
from tests.exports import saving
from tests.exports.saving import SQUARE

SHIP = f"{SQUARE} ship 0\n"


@pytest.fixture
def paths(tmp_path):
    """F1 is 2 / 3."""
    return list(map(str, saving.write(tmp_path, {"a/1.txt": SHIP, "a/2.txt": SHIP, "b/1.txt": SHIP, "b/2.txt": ""})))


def test_help_loads_neither_the_engine_nor_numpy():
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "rotiou_service", "--help"], capture_output=True)
    assert (done.returncode, b"consensus" in done.stdout, b"argparse" in done.stderr) == (0, True, True)
    assert b"numpy" not in done.stderr


@pytest.mark.parametrize(
    ("flag", "words"),
    [("--threshold=1.5", "from 0 to 1"), ("--tolerance=nan", "from 0"), ("--pair-by=size", "invalid choice")],
)
def test_flags_have_the_bounds_and_choices_of_their_options(flag, words, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["agreement", "a", flag])
    assert words in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "matches"),
    [
        ([], 0),
        (["--label-map", "vessel=ship"], 1),
        (["--label-map", '{"vessel": "ship"}', "--min-score", "0.5"], 0),
        (["--label-thresholds", "buoy=0.1"], 1),
        (["--tolerance", "2.5", "--include", "none"], 1),
    ],
)
def test_the_rules_of_matching(tmp_path, capsys, flags, matches):
    files = {"a/1.txt": f"{SHIP}0 0 4 0 4 4 0 4 buoy", "b/1.txt": f"{SQUARE} vessel 0.4\n2 0 6 0 6 4 2 4 buoy 0.9"}
    assert main(["agreement", *map(str, saving.write(tmp_path, files)), "--json", *flags]) == 0
    assert json.loads(capsys.readouterr().out)["matches"] == matches


@pytest.mark.parametrize("flag", ["--label-map=shpi=boat", "--label-thresholds=shpi=0.1"])
def test_a_misspelt_class_is_warned_of_once(tmp_path, capsys, flag):
    assert (
        main(["agreement", *map(str, saving.write(tmp_path, {"a/1.txt": SHIP, "b/1.txt": SHIP})), "--json", flag]) == 0
    )
    assert sum("'shpi'" in warning for warning in json.loads(capsys.readouterr().out)["warnings"]) == 1
    folders = [str(tmp_path / name) for name in "ab"]
    assert main(["consensus", *folders, "--to", "csv", "-o", str(tmp_path / "fused.csv"), flag]) == 0
    assert capsys.readouterr().err.count("'shpi'") == 1


def test_a_failing_labeler_has_a_status_and_a_reason(tmp_path, capsys):
    files = {f"{name}/{at}.txt": SHIP * (name != "c") for name in "abc" for at in range(30)}
    command = ["agreement", *map(str, saving.write(tmp_path, files)), "--gold", "a", "--target", "0.8"]
    assert [main(command), main([*command, "--fail-on-labeler"])] == [0, 3]
    out, err = capsys.readouterr()
    assert "c        missing annotation 30" in out
    assert "fail for 'c'" in err
    assert main([*command[:3], *command[4:], "--fail-on-labeler"]) == 0


def test_summary(paths, capsys):
    assert main(["agreement", *paths, "--gold", "a"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("F1 0.667 (95% interval")
    assert lines[0].endswith("at IoU 0.5, against a")
    assert lines[1].startswith("2 labelers, 2 images, 3 boxes")
    assert lines[lines.index("Review first     F1  Conflicts") + 1].split() == ["2", "0.000", "1"]


def test_json(paths, capsys):
    assert main(["agreement", *paths, "--json", "--threshold", "0.7", "--target", "0.9"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert [report[name] for name in ("matches", "boxes", "threshold", "target")] == [1, 3, 0.7, 0.9]


def test_fail_under(paths, capsys):
    assert [main(["agreement", *paths, "--fail-under", least]) for least in ("0.66", "0.67")] == [0, 1]
    assert main(["agreement", paths[0], "--fail-under", "0"]) == 1
    assert "F1 is undefined" in capsys.readouterr().err


def test_report(paths, tmp_path):
    assert main(["agreement", *paths, "--report", str(tmp_path / "report.html")]) == 0
    assert (tmp_path / "report.html").read_text(encoding="utf-8").lower().startswith("<!doctype html>")


@pytest.mark.parametrize(
    ("more", "words"),
    [
        (["absent.json"], "absent.json: No such file"),
        (["--gold", "c"], "--gold: No labeler is called 'c'; there are 'a', 'b'"),
        (["--image-size", "big"], "--image-size: Expected WIDTHxHEIGHT"),
        (["--images", "."], "add --report"),
        (["--labeler", "a"], "add --report"),
        (["--labeler", "c", "--report", "c.html"], "--labeler: No labeler is called 'c'"),
        (["--fail-on-labeler"], "add --target"),
        (["--label-thresholds", "ship"], "--label-thresholds: Expected NAME=VALUE"),
        (["--label-thresholds", "ship=much"], "--label-thresholds ship: "),
        (["--encoding", "hex"], "--encoding: 'hex' is no known encoding"),
        (["--missing-files", "maybe"], "--missing-files: Expected unseen or empty"),
        (["--report", "absent/report.html"], "--report: The folder absent does not exist"),
        (["a/1.txt", "--report", "a/1.txt"], "is inside the export"),
    ],
)
def test_bad_input_is_one_line_and_status_2(paths, more, words, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["agreement", *paths, *more]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n"), words in err) == ("", 1, True)


def test_names_cannot_steer_the_terminal(tmp_path, capsys):
    files = {f"{name}/1.txt": f"{SHIP}{SQUARE} \x1b[2Jboat" for name in ("a\x1b[31m", "b")}
    assert main(["agreement", *map(str, saving.write(tmp_path, files))]) == 0
    out = capsys.readouterr().out
    assert "\x1b" not in out
    assert r"\x1b[2Jboat" in out


@pytest.mark.parametrize("is_terminal", [True, False])
def test_compiling_is_announced_once_and_only_at_a_terminal(paths, monkeypatch, is_terminal):
    assert main(["agreement", *paths]) == 0
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    assert main(["agreement", *paths]) == 0
    assert "compiling" not in stream.getvalue()
    monkeypatch.setattr("rotiou_service.commands.agreement.run", lambda _: numba.njit(lambda: 0)())
    assert main(["agreement", *paths]) == 0
    assert stream.getvalue().count("compiling for this machine") == is_terminal


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_at_a_terminal(paths, monkeypatch, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(terminal, "QUIET_SECONDS", 0)
    assert main(["agreement", *paths]) == 0
    assert ("Reading" in stream.getvalue()) == is_terminal

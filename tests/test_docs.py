"""Runs each `pycon` and `console` example in the docs, and follows each link. `...` stands for any output."""

import doctest
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import publish

ROOT = Path(__file__).parent.parent
PAGES = {page.name: page for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[name].read_text(), re.S | re.M)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "pycon")])
def test_python_examples(name, scratch, server):
    text = "\n".join(blocks(name, "pycon")).replace("http://localhost:8000", server.url)
    examples = doctest.DocTestParser().get_doctest(text, {}, name, name, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert tried > 0 == failed


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "console")])
def test_shell_examples(name, scratch, server):
    # A command goes on over lines that are indented.
    examples = re.findall(r"^\$ (.*\n(?:  .*\n)*)((?:(?!\$ ).*\n)*)", "".join(blocks(name, "console")), re.M)
    assert examples
    for command, expected in examples:
        script = command.replace("localhost:8000", server.url)
        output = subprocess.check_output(["bash", "-c", script], text=True, stderr=subprocess.STDOUT)
        assert doctest.OutputChecker().check_output(expected.strip(), output.strip(), doctest.ELLIPSIS), output


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[name].read_text()):
        target = PAGES[name].parent / (path or name)
        assert target.exists(), path
        assert not anchor or anchor in anchors(target)


def test_the_documented_figures_are_the_recorded_ones():
    for path, text in publish.published().items():
        assert path.read_text() == text, "run python -m benchmarks.publish"


def test_gradient_descent_brings_a_disjoint_box_onto_its_target(capsys):
    assert runpy.run_path(str(ROOT / "examples" / "descend.py"))["main"]() > 0.99
    assert capsys.readouterr().out.startswith("step   0: IoU 0.00")

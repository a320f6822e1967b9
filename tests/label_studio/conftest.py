from functools import partial

import pytest

from rotiou_service.cli import main
from rotiou_service.label_studio import client, projects
from tests.label_studio.stand_in import PERSONAL, running_stand_in


@pytest.fixture
def studio(monkeypatch):
    """The stand-in. For commands in this process, pages are short and so is patience."""
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", PERSONAL)
    monkeypatch.setattr(projects, "PAGE_SIZE", 2)
    monkeypatch.setattr(client, "Patience", partial(client.Patience, attempts=3, first_pause=0.001))
    with running_stand_in() as running:
        yield running


@pytest.fixture
def rotiou(capsys):
    """Runs a command, and gives its status, its output and its errors."""

    def run(*arguments):
        return main(list(map(str, arguments))), *capsys.readouterr()

    return run

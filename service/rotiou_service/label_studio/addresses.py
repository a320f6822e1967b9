"""Where a project is. Only the standard library is imported here, as every command asks `is_address`."""

import re
from typing import NamedTuple

TOKEN_VARIABLE = "LABEL_STUDIO_API_KEY"
HOOK_PATH = "/hooks/label-studio"
# No user, password or query: an address is shown in errors and reports.
SERVER = r"https?://(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::[0-9]{1,5})?(?:/[\w.~%-]+)*"
_PROJECT = re.compile(rf"({SERVER}?)(?:/api)?/projects/([0-9]{{1,18}})(?:[/?#].*)?", re.ASCII)


class ProjectAddress(NamedTuple):
    server: str
    id: int

    def __str__(self) -> str:
        return f"{self.server}/projects/{self.id}"

    def task_link(self, task: str) -> str:
        return f"{self}/data?task={task}"


def is_address(path: str) -> bool:
    return path.startswith(("http://", "https://"))


def project_address(text: str) -> ProjectAddress | None:
    """Of any page of a project, as the browser shows it."""
    found = _PROJECT.fullmatch(text)
    return ProjectAddress(found[1], int(found[2])) if found else None

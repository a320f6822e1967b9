"""Keeps each task's agreement in its data, where the Data Manager shows it as a column."""

from collections import Counter
from collections.abc import Callable

from rotiou import Agreement
from rotiou_service.exports import Project
from rotiou_service.exports.values import Json
from rotiou_service.label_studio.client import NotFound
from rotiou_service.label_studio.projects import StudioProject

COLUMN = "rotiou_agreement"

_DIGITS = 4


def agreement_by_task(report: Agreement, project: Project, file: str) -> dict[int, float]:
    """The F1 of each task in `file`, over all its images or frames. Those with no comparison are absent."""
    matches, boxes = Counter[int](), Counter[int]()
    for image in report.images or ():
        works = (work for own in project.works[str(image.id)].values() for work in own)
        for task in {int(work.task) for work in works if work.file == file and work.task}:
            matches[task] += image.matches
            boxes[task] += image.boxes
    return {task: round(2 * matches[task] / count, _DIGITS) for task, count in boxes.items() if count}


def write_column(studio: StudioProject, id: int, agreement_of: Callable[[Json], float | None]) -> bool:
    """One attempt. Returns whether the task had to be changed.

    The server replaces all of a task's data at once, so this reads it at the last moment.
    """
    for task in studio.between(id, id)[0]:
        if (agreement := agreement_of(task)) != task["data"].get(COLUMN):
            try:
                studio.client.call("PATCH", f"/api/tasks/{id}/", {"data": task["data"] | {COLUMN: agreement}})
            except NotFound:  # Somebody has just deleted it.
                return False
            return True
    return False

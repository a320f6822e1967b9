"""The operations on uploaded exports."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from rotiou import Agreement
from rotiou_service.api.calls import Call, Request
from rotiou_service.api.forms import Form
from rotiou_service.api.writing import HTML, Reply, whole_reply
from rotiou_service.exports import Project, ReadOptions, read_uploads, score_project
from rotiou_service.report import render_report


@dataclass(frozen=True)
class ScoreOptions:
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.5
    """The IoU that a match must reach."""
    gold: str | None = None
    """Compare each labeler with this one alone."""
    target: Annotated[float | None, Field(ge=0, le=1)] = None
    """An F1 to give each labeler a verdict against."""


AGREEMENT_FORM = Form(reading=ReadOptions, scoring=ScoreOptions)


def _project(request: Request, call: Call) -> Project:
    return read_uploads(request["files"], request["reading"], call.settings.max_body_bytes, call.settings.max_boxes)


def agreement(request: Request, call: Call) -> Agreement | Reply:
    project, options = _project(request, call), request["scoring"]
    report = score_project(project, options.threshold, options.gold, options.target)
    if "text/html" in call.accept:
        return whole_reply(render_report(report, project.images, project.format).encode(), HTML)
    return report

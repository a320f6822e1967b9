"""The operations on uploaded exports."""

from dataclasses import dataclass

from rotiou import Agreement, InputError
from rotiou_service.api.calls import Call, Request
from rotiou_service.api.downloads import file_reply, spreadsheets_reply
from rotiou_service.api.forms import Form
from rotiou_service.api.writing import HTML, ZIP, Reply, whole_reply
from rotiou_service.exports import Project, fuse_project, read_uploads, score_project
from rotiou_service.exports.scoring import match_rules
from rotiou_service.options import AgreementOptions, ConsensusOptions, ReadOptions, declare
from rotiou_service.report import render_report


@dataclass(frozen=True)
class PageOptions:
    labeler: str | None = declare(None, None, "For `Accept: text/html`: this labeler's own page, without the others.")


AGREEMENT_FORM = Form(reading=ReadOptions, scoring=AgreementOptions, page=PageOptions)
CONSENSUS_FORM = Form(reading=ReadOptions, fusing=ConsensusOptions)


def _project(request: Request, call: Call) -> Project:
    return read_uploads(request["files"], request["reading"], call.settings.max_body_bytes, call.settings.max_boxes)


def agreement(request: Request, call: Call) -> Agreement | Reply:
    options, labeler, as_page = request["scoring"], request["page"].labeler, "text/html" in call.accept
    if labeler is not None and not as_page:
        raise InputError(("labeler",), "This is for the HTML report; send Accept: text/html", "contradiction")
    project = _project(request, call)
    report = score_project(project, **vars(options))
    if as_page:
        table = project.table.filtered(
            options.min_score, match_rules(project, label_map=options.label_map)["label_map"]
        )
        labeler = None if labeler is None else project.labeler(labeler, "labeler")
        return whole_reply(render_report(report, table, labeler=labeler).encode(), HTML)
    if ZIP in call.accept:
        return spreadsheets_reply(report, project)
    return report


def consensus(request: Request, call: Call) -> Reply:
    fused = fuse_project(_project(request, call), request["fusing"])
    return file_reply(*fused.download(), fused.warnings, fused.summary)

"""The operations on uploaded exports."""

from dataclasses import dataclass

from rotiou import Agreement, Evaluation, InputError
from rotiou_service.api.calls import Call, Request
from rotiou_service.api.downloads import file_reply, zip_reply
from rotiou_service.api.forms import Form
from rotiou_service.api.writing import HTML, ZIP, Reply, whole_reply
from rotiou_service.exports import (
    Project,
    evaluate_project,
    evaluation_spreadsheets,
    fuse_project,
    read_uploads,
    score_project,
    scored_table,
    spreadsheets,
)
from rotiou_service.options import AgreementOptions, ConsensusOptions, EvaluationOptions, ReadOptions, declare
from rotiou_service.report import render_evaluation, render_report


@dataclass(frozen=True)
class PageOptions:
    labeler: str | None = declare(None, None, "For `Accept: text/html`: this labeler's own page, without the others.")


AGREEMENT_FORM = Form(reading=ReadOptions, scoring=AgreementOptions, page=PageOptions)
CONSENSUS_FORM = Form(reading=ReadOptions, fusing=ConsensusOptions)
EVALUATION_FORM = Form(reading=ReadOptions, scoring=EvaluationOptions)


def _project(request: Request, call: Call, as_detections: bool = False) -> Project:
    limits = call.settings.max_body_bytes, call.settings.max_boxes
    return read_uploads(request["files"], request["reading"], *limits, as_detections=as_detections)


def agreement(request: Request, call: Call) -> Agreement | Reply:
    options, labeler, as_page = request["scoring"], request["page"].labeler, "text/html" in call.accept
    if labeler is not None and not as_page:
        raise InputError(("labeler",), "This is for the HTML report; send Accept: text/html", "contradiction")
    project = _project(request, call)
    report = score_project(project, **vars(options), lazy_conflicts=not as_page)
    if as_page:
        labeler = None if labeler is None else project.labeler(labeler, "labeler")
        return whole_reply(render_report(report, scored_table(project, options), labeler=labeler).encode(), HTML)
    if ZIP in call.accept:
        return zip_reply(spreadsheets(report, project), "agreement", report.warnings)
    return report


def consensus(request: Request, call: Call) -> Reply:
    fused = fuse_project(_project(request, call), request["fusing"])
    return file_reply(*fused.download(), fused.warnings, fused.summary)


def evaluation(request: Request, call: Call) -> Evaluation | Reply:
    project, options = _project(request, call, as_detections=True), request["scoring"]
    result = evaluate_project(project, options)
    if "text/html" in call.accept:
        return whole_reply(render_evaluation(result, scored_table(project, options, result.gold)).encode(), HTML)
    if ZIP in call.accept:
        return zip_reply(evaluation_spreadsheets(result, project), "evaluation", result.warnings)
    return result

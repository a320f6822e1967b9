"""`rotiou agreement`."""

from argparse import Namespace
from pathlib import Path

from rotiou import Agreement, InputError
from rotiou_service.cli import Status
from rotiou_service.commands.cluster import cluster_client
from rotiou_service.commands.inputs import fetched_inputs, push_agreement_to
from rotiou_service.commands.reports import Reports, falls_short, show
from rotiou_service.commands.summary import summary
from rotiou_service.commands.terminal import complain, options_of, progress_bar
from rotiou_service.exports import Project, read_paths, score_project, scored_table
from rotiou_service.exports.spreadsheets import spreadsheet_pieces
from rotiou_service.exports.values import some
from rotiou_service.options import AgreementOptions, ReadOptions


def _check_flags(arguments: Namespace) -> None:
    if arguments.labeler is not None and not arguments.report:
        raise InputError(("labeler",), "This is for the HTML report; add --report FILE")
    if arguments.report and arguments.cluster is not None:
        raise InputError(("report",), "The HTML report needs every box in this process; use --csv, or no --cluster")
    if arguments.fail_on_labeler and arguments.target is None:
        raise InputError(("fail_on_labeler",), "Labelers fail against a target; add --target F1")
    needs_all = arguments.report or arguments.csv or arguments.push or arguments.fail_on_labeler
    if arguments.include is not None and needs_all:
        raise InputError(("include",), "--report, --csv, --push and --fail-on-labeler need the whole report")


def _page(arguments: Namespace, report: Agreement, project: Project, pictures: Path | None) -> str:
    from rotiou_service.report import render_report

    labeler = None if arguments.labeler is None else project.labeler(arguments.labeler, "labeler")
    table = scored_table(project, options_of(arguments, AgreementOptions))
    return render_report(report, table, pictures=pictures, labeler=labeler, links=project.task_links)


def _status(arguments: Namespace, report: Agreement) -> Status:
    failed = [one.labeler for one in report.labelers or () if one.verdict == "fail" and arguments.fail_on_labeler]
    if failed:
        complain(f"The verdict against --target {arguments.target:g} is fail for {some(failed, 10)}")
    if falls_short("F1", report.f1, arguments.fail_under):
        return Status.BELOW_LEAST_SCORE
    return Status.LABELER_FAILED if failed else Status.DONE


def run(arguments: Namespace) -> int:
    _check_flags(arguments)
    reports, options = Reports(arguments), vars(options_of(arguments, AgreementOptions))
    inputs, studios = fetched_inputs(arguments)
    with cluster_client(arguments.cluster) as client, progress_bar("Scoring") as progress:
        project = read_paths(
            inputs, options_of(arguments, ReadOptions), progress, in_parts=not reports.page, client=client
        )
        reports.check(project.links)
        report = score_project(project, lazy_conflicts=not reports.page, **options)
        reports.write(
            lambda: _page(arguments, report, project, reports.pictures), lambda: spreadsheet_pieces(report, project)
        )
    show(arguments, report, summary(report, project))
    if arguments.push:
        push_agreement_to(studios, report, project)
    return _status(arguments, report)

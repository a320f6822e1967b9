"""`rotiou agreement`."""

import re
import sys
from argparse import Namespace
from pathlib import Path
from typing import get_args

import orjson

from rotiou import Agreement, InputError, Section
from rotiou_service.cli import Status
from rotiou_service.commands.outputs import Output
from rotiou_service.commands.summary import summary
from rotiou_service.commands.terminal import complain, options_of, progress_bar, write_line
from rotiou_service.exports import Project, read_paths, score_project, scored_table, spreadsheets
from rotiou_service.exports.spreadsheets import is_spreadsheet
from rotiou_service.exports.values import some
from rotiou_service.options import AgreementOptions, ReadOptions

# Above so many boxes, the summary's one line of conflicts is not worth listing them all: that takes most of the time.
_LARGE = 500_000


def _is_report(start: bytes, end: bytes) -> bool:
    mark = rb'<title>Labeler agreement|<meta name="generator" content="rotiou"'
    return start.startswith(b"<!doctype html>") and re.search(mark, start[:4096]) is not None


def _check_flags(arguments: Namespace) -> None:
    for name in "images", "labeler":
        if getattr(arguments, name) is not None and not arguments.report:
            raise InputError((name,), "This is for the HTML report; add --report FILE")
    if arguments.images is not None and not Path(arguments.images).is_dir():
        raise InputError(("images",), f"{arguments.images} is not a folder")
    if arguments.fail_on_labeler and arguments.target is None:
        raise InputError(("fail_on_labeler",), "Labelers fail against a target; add --target F1")
    if arguments.include is not None and (arguments.report or arguments.csv or arguments.fail_on_labeler):
        raise InputError(("include",), "--report, --csv and --fail-on-labeler need the whole report")
    if (
        arguments.report
        and arguments.csv
        and Path(arguments.report).resolve().is_relative_to(Path(arguments.csv).resolve())
    ):
        raise InputError(("report",), "The folder of --csv holds the spreadsheets alone; write the report elsewhere")


def _page(arguments: Namespace, report: Agreement, project: Project) -> bytes:
    from rotiou_service.report import render_report

    pictures = None if arguments.images is None else Path(arguments.images)
    labeler = None if arguments.labeler is None else project.labeler(arguments.labeler, "labeler")
    table = scored_table(project, options_of(arguments, AgreementOptions))
    return render_report(report, table, pictures=pictures, labeler=labeler).encode()


def _status(arguments: Namespace, report: Agreement) -> Status:
    least, failed = arguments.fail_under, [one.labeler for one in report.labelers or () if one.verdict == "fail"]
    status = Status.DONE
    if arguments.fail_on_labeler and failed:
        complain(f"The verdict against --target {arguments.target:g} is fail for {some(failed, 10)}")
        status = Status.LABELER_FAILED
    if least is not None and (report.f1 is None or report.f1 < least):
        complain(
            f"F1 is {'undefined' if report.f1 is None else f'{report.f1:.6g}'}, and --fail-under asks for {least:g}"
        )
        status = Status.BELOW_LEAST_F1
    return status


def run(arguments: Namespace) -> int:
    _check_flags(arguments)
    page = arguments.report and Output("report", Path(arguments.report), False, _is_report)
    sheets = arguments.csv and Output("csv", Path(arguments.csv), True, is_spreadsheet)
    outputs = [output for output in (page, sheets) if output]
    for output in outputs:
        output.check(arguments.paths)
    with progress_bar("Scoring") as progress:
        project = read_paths(arguments.paths, options_of(arguments, ReadOptions), progress)
        for output in outputs:
            output.check(project.links)
        options = dict(vars(options_of(arguments, AgreementOptions)))
        if len(project.table.label) > _LARGE and not (arguments.json or outputs or arguments.include):
            options["include"] = [section for section in get_args(Section) if section != "conflicts"]
        report = score_project(project, **options)
        if page:
            page.write(_page(arguments, report, project))
        if sheets:
            sheets.write(spreadsheets(report, project))
    if arguments.json:
        sys.stdout.buffer.write(orjson.dumps(report, option=orjson.OPT_APPEND_NEWLINE))
    else:
        for line in summary(report, project.table):
            write_line(line, sys.stdout)
    sys.stdout.flush()
    return _status(arguments, report)

"""`rotiou evaluate`."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path

from rotiou import Evaluation, ModelResult
from rotiou_service.cli import Status
from rotiou_service.commands.inputs import fetched_inputs
from rotiou_service.commands.reports import Reports, falls_short, show
from rotiou_service.commands.tables import aligned, figure, span, warning_lines
from rotiou_service.commands.terminal import options_of, progress_bar
from rotiou_service.exports import Project, evaluate_project, evaluation_spreadsheets, read_paths, scored_table
from rotiou_service.exports.values import counted
from rotiou_service.options import EvaluationOptions, ReadOptions

_CLASSES_SHOWN = 20
_FIGURES = {"mAP": "map", "mAP50": "map50", "mAP75": "map75", "Precision": "precision", "Recall": "recall", "F1": "f1"}
_FIGURES |= {"Best F1": "best_f1", "At score": "best_score"}


def _classes(models: list[ModelResult]) -> Iterator[str]:
    """The lowest of the first model, with each model's AP."""
    by_model = [{one.label: one.ap for one in model.labels} for model in models]
    scored = sorted((ap, str(label), label) for label, ap in by_model[0].items() if ap is not None)
    rows = [[name, *(figure(own.get(label)) for own in by_model)] for _, name, label in scored[:_CLASSES_SHOWN]]
    if len(scored) > 1:
        yield from aligned(["AP by class", *(str(one.labeler) for one in models)], rows, len(scored))


def _summary(evaluation: Evaluation) -> Iterator[str]:
    models = evaluation.models
    yield (
        f"Protocol {evaluation.protocol}, against {evaluation.gold}: {counted(evaluation.images, 'image')}, "
        f"{counted(models[0].truths, 'truth')}"
    )
    shown = {title: name for title, name in _FIGURES.items() if any(getattr(one, name) is not None for one in models)}
    rows = [[str(one.labeler), *(figure(getattr(one, name)) for name in shown.values())] for one in models]
    yield from aligned(["Model", *shown], rows)
    rows = [[str(one.labeler), *(f"{count:,}" for count in astuple(one.errors))] for one in models]
    yield from aligned(("Errors", "Duplicate", "Wrong class", "Badly placed", "Background", "Missed"), rows)
    yield from _classes(models)
    rows = [
        [f"{one.models[0]} - {one.models[1]}", figure(one.difference), span(one.interval)]
        for one in evaluation.differences or ()
    ]
    yield from aligned(("Models", "Difference", "95% interval"), rows)
    yield from warning_lines(evaluation.warnings)


def _page(evaluation: Evaluation, project: Project, options: EvaluationOptions, pictures: Path | None) -> str:
    from rotiou_service.report import render_evaluation

    table = scored_table(project, options, evaluation.gold)
    return render_evaluation(evaluation, table, pictures, project.task_links)


def run(arguments: Namespace) -> int:
    reports, options = Reports(arguments), options_of(arguments, EvaluationOptions)
    inputs, _ = fetched_inputs(arguments)
    with progress_bar("Evaluating") as progress:
        project = read_paths(inputs, options_of(arguments, ReadOptions), progress, as_detections=True)
        reports.check(project.links)
        evaluation = evaluate_project(project, options)
        reports.write(
            lambda: _page(evaluation, project, options, reports.pictures),
            lambda: evaluation_spreadsheets(evaluation, project),
        )
    show(arguments, evaluation, _summary(evaluation))
    title, name = ("F1", "f1") if evaluation.protocol == "icdar" else ("mAP", "map")
    short = [
        falls_short(f"{title} of {one.labeler}", getattr(one, name), arguments.fail_under) for one in evaluation.models
    ]
    return Status.BELOW_LEAST_SCORE if any(short) else Status.DONE

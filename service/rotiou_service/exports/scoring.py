"""Scores a project, and says what in its files may make the figures wrong."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rotiou import Agreement, InputError, Name, Table, agreement
from rotiou_service.exports.option_values import listed, paired
from rotiou_service.exports.project import Project
from rotiou_service.exports.values import number, some
from rotiou_service.options import ShapeOptions, option

# Labelers who share nothing but the task still match more than this. Too few boxes prove nothing.
_NEXT_TO_NOTHING, _ENOUGH_BOXES = 0.1, 10


def match_rules(
    project: Project,
    label_thresholds: str | Mapping[str, float] | None = None,
    label_map: str | Mapping[str, str] | None = None,
    **rules: Any,
) -> dict[str, Any]:
    """The engine's keywords, from options that may be written as text."""
    if isinstance(label_map, str):
        label_map = paired(label_map, "label_map")
    if isinstance(label_thresholds, str):
        label_thresholds = {name: number(one) for name, one in paired(label_thresholds, "label_thresholds").items()}
    for name in "tolerance", "max_turn":
        if rules.get(name) is not None and project.unscaled:
            raise InputError(
                (name,), f"This needs the size of the images, which no export states; set {option('image_size')}"
            )
    return rules | {"label_thresholds": label_thresholds, "label_map": label_map}


def scored_table(project: Project, options: ShapeOptions, truth: Name | None = None) -> Table:
    """Without the shapes below `min_score`, and with the classes of `label_map`: what a report is drawn from."""
    renaming = match_rules(project, label_map=options.label_map)["label_map"]
    return project.table.filtered(options.min_score, renaming, truth)


def misread_warning(labelers: Sequence[Name]) -> str:
    who = f"The shapes of {some(labelers, 10)} match" if labelers else "The labelers' shapes match"
    return (
        f"{who} next to nothing of the others' on the same images, so an export may be misread. Check its "
        f"{option('columns')}, its angles, the {option('image_size')}, its classes, and how images were paired."
    )


def _maybe_misread(report: Agreement) -> Iterator[str]:
    def is_suspect(matches: int, boxes: int) -> bool:
        return boxes >= _ENOUGH_BOXES and 2 * matches < _NEXT_TO_NOTHING * boxes

    labelers = [one.labeler for one in report.labelers or () if one.drawn and is_suspect(one.matches, one.boxes)]
    if labelers or is_suspect(report.matches, report.boxes):
        yield misread_warning(labelers)


def score_project(
    project: Project,
    threshold: float = 0.5,
    gold: str | None = None,
    target: float | None = None,
    *,
    text_attributes: str | Sequence[str] | None = None,
    include: Any = None,
    lazy_conflicts: bool = False,
    **options: Any,
) -> Agreement:
    """Takes the keywords of `rotiou.agreement`. The report's warnings begin with what reading skipped or assumed."""
    rules = match_rules(project, **options)
    texts = listed(text_attributes, "text_attributes") if isinstance(text_attributes, str) else text_attributes or ()
    if isinstance(include, str):
        include = [name for name in listed(include, "include") if name != "none"]
    report = agreement(
        project.parts or project.table,
        threshold,
        gold=None if gold is None else project.labeler(gold, "gold"),
        partial_gold=project.gold if gold is None else None,
        target=target,
        include=include,
        lazy_conflicts=lazy_conflicts,
        text_attributes=[*dict.fromkeys((*project.text_attributes, *texts))],
        **rules,
    )
    warnings = [*project.warnings(), *_maybe_misread(report)]
    if project.gold is not None:
        role = ": gold on their images, while peers are compared on the others" if gold is None else ""
        warnings.append(
            f"Annotations marked ground_truth are scored as the labeler {project.gold!r}{role}. "
            f"Set {option('ground_truth')} to author to score them as anyone else's."
        )
    if project.unscaled or project.dialect.is_on_map:
        report.sizes = None
        for labeler in report.labelers or ():
            labeler.bias = None
        warnings.append(
            f"bias is undefined, and so is sizes: they need the size of the images. Set {option('image_size')}."
            if project.unscaled
            else "bias is undefined, and so is sizes: they are in pixels, and these coordinates are on a map."
        )
    report.warnings[:0] = warnings
    return report

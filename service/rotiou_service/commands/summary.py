"""The agreement report as a screenful of text."""

from collections import Counter
from collections.abc import Iterable, Iterator

from rotiou import Agreement, Bias, Conflict, LabelerScore, LazyConflicts, PartScore
from rotiou_service.commands.tables import aligned, figure, span, warning_lines
from rotiou_service.exports import Project
from rotiou_service.exports.values import counted

_LABELERS_SHOWN, _CLASSES_SHOWN, _IMAGES_SHOWN = 20, 10, 5


def _bias(bias: Bias) -> Iterator[str]:
    for tendency in bias.tendencies:
        if tendency in ("larger", "smaller"):
            yield f"{abs(bias.size - 1):.0%} {tendency}"
        elif tendency in ("clockwise", "counter_clockwise"):
            yield f"{abs(bias.angle or 0):.1f} deg {tendency.replace('_', '-')}"
        else:
            yield f"{abs(bias.x if tendency in ('left', 'right') else bias.y):.1f} px {tendency}"


def _part(part: PartScore | None) -> str:
    return "-" if part is None else f"{figure(part.f1)} on {part.images:,}"


def _conflicts(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{kind.replace('_', ' ')} {count:,}" for kind, count in counts)


def _labeler_row(one: LabelerScore, report: Agreement, has_parts: bool) -> list[str]:
    notes: list[str] = ["gold"] if one.labeler == report.gold else [one.verdict] if one.verdict else []
    if one.verdict and one.verdict_basis:
        notes[0] += f" by {figure(one.verdict_basis.f1)} without failing partners"
    if one.export_mistake:
        notes.append("check the export's angles")
    elif one.bias:
        notes.extend(_bias(one.bias))
    parts = [_part(one.against_gold), _part(one.between_peers)] if has_parts else []
    # Against a named gold, a score rests only on the images that gold has too.
    images = one.against_gold.images if one.against_gold and not has_parts else one.images
    figures = figure(one.f1), span(one.f1_interval), figure(one.precision), figure(one.recall)
    return [str(one.labeler), *figures, *parts, f"{images:,}", f"{one.drawn:,}", ", ".join(notes)]


def _lowest_first(f1: float | None) -> float:
    return 2.0 if f1 is None else f1


def _headline(report: Agreement) -> Iterator[str]:
    interval = f" (95% interval {span(report.f1_interval)})" if report.f1_interval else ""
    has_parts = report.against_gold is not None or report.between_peers is not None
    against = "" if report.gold is None or has_parts else f", against {report.gold}"
    f1 = "undefined" if report.f1 is None else figure(report.f1)
    yield f"F1 {f1}{interval} at IoU {report.threshold:g}{against}"
    for name, part in (f"Against {report.gold}", report.against_gold), ("Between peers", report.between_peers):
        if part:
            yield f"{name}: F1 {figure(part.f1)} on {counted(part.images, 'image')}"


def _labelers(report: Agreement) -> Iterator[str]:
    everyone, has_parts = report.labelers or [], report.between_peers is not None
    shown = sorted(everyone, key=lambda one: _lowest_first(one.f1))[:_LABELERS_SHOWN]
    parts = ["Against gold", "Between peers"] * has_parts
    heading = "Labeler", "F1", "95% interval", "Precision", "Recall", *parts, "Images", "Boxes", "Notes"
    yield from aligned(heading, [_labeler_row(one, report, has_parts) for one in shown], len(everyone))
    rows = []
    for one in shown:
        mixups = ", ".join(f"{mixup.label} as {mixup.drawn_as} {mixup.count:,}" for mixup in one.confusions[:2])
        if one.conflicts:
            rows.append([str(one.labeler), _conflicts(one.conflicts.items()) + f" ({mixups})" * bool(mixups)])
    yield from aligned(("Labeler", "Conflicts to check"), rows)


def _breakdowns(report: Agreement) -> Iterator[str]:
    if len(labels := report.labels or []) > 1:
        lowest = sorted(labels, key=lambda one: _lowest_first(one.f1))[:_CLASSES_SHOWN]
        rows = [[str(one.label), figure(one.f1), figure(one.mean_iou)] for one in lowest]
        yield from aligned(("Class", "F1", "Mean IoU"), rows, len(labels))
    if len(sizes := report.sizes or []) > 1:
        spans = (f"{one.min_size} to {one.max_size}" if one.max_size else f"{one.min_size} or more" for one in sizes)
        rows = [[name, figure(one.f1)] for name, one in zip(spans, sizes, strict=True)]
        yield from aligned(("Size in pixels", "F1"), rows)
    attributes = sorted((one for one in report.attributes or [] if one.compared), key=lambda one: one.agreement or 0)
    rows = [
        [one.name, f"{one.compared:,}", figure(one.agreement), figure(one.alpha), figure(one.similarity)]
        for one in attributes[:_CLASSES_SHOWN]
    ]
    yield from aligned(("Attribute", "Compared", "Equal", "Alpha", "Similarity"), rows, len(attributes))


def summary(report: Agreement, project: Project) -> Iterator[str]:
    """Sections that the report lacks are left out."""
    yield from _headline(report)
    table, drawn = project.table, sum(one.drawn for one in report.labelers) if report.labelers else project.drawn
    yield (
        f"{counted(len(table.labeler_names), 'labeler')}, {counted(len(table.image_ids), 'image')}, "
        f"{counted(drawn, 'box')}; mean IoU of matches {figure(report.mean_iou)}, "
        f"class alpha {figure(report.class_alpha)}"
    )
    yield from _labelers(report)
    yield from _breakdowns(report)
    worst = [
        one for one in (report.images or [])[:_IMAGES_SHOWN] if one.f1 is not None and (one.f1 < 1 or one.conflicts)
    ]
    rows = [[str(one.id), figure(one.f1), f"{one.conflicts:,}"] for one in worst]
    yield from aligned(("Review first", "F1", "Conflicts"), rows)
    listed: Iterable[Conflict] = report.conflicts or []
    if conflicts := Counter(listed.counts() if isinstance(listed, LazyConflicts) else (one.type for one in listed)):
        yield ""
        yield f"Conflicts: {_conflicts(sorted(conflicts.items(), key=lambda item: (-item[1], item[0])))}"
    yield from warning_lines(report.warnings)

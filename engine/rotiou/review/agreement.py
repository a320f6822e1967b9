"""The agreement report: score runs of images, merge their tallies, and finish with intervals and names."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial, reduce
from operator import or_
from typing import Any, Unpack, get_args

import numpy as np

from rotiou.errors import InputError
from rotiou.inputs.arrays import Name, as_number
from rotiou.inputs.conventions import ConventionFields
from rotiou.inputs.tables import Annotations, as_table
from rotiou.joining import joined, without_images
from rotiou.parts import Parts
from rotiou.review import scoring, sections
from rotiou.review.angle_check import sampled_part, suspect_angles
from rotiou.review.attributes import attribute_score, coded_attributes, nominal_alpha
from rotiou.review.explanations import reasons_for_nulls, some
from rotiou.review.intervals import part_scores
from rotiou.review.lazy import LazyConflicts
from rotiou.review.merging import Tallies
from rotiou.review.plans import Plan, tally, tally_parts
from rotiou.review.report import Agreement, Section
from rotiou.review.rules import as_scored, match_rule, unused_labels
from rotiou.review.runs import Scope, name_keys
from rotiou.review.shapes import check_shapes, headings
from rotiou.review.stores import Held, Spool
from rotiou.review.verdicts import give_verdicts
from rotiou.review.worklist import image_scores, in_order, in_order_of_images, worst_first
from rotiou.runtime.budget import current_budget
from rotiou.runtime.collector import collector_paused
from rotiou.runtime.steps import Steps, steps_of, stepwise
from rotiou.table import Table

SECTIONS: frozenset[Section] = frozenset(get_args(Section))
_NO_SECTIONS, _IMAGES, _WORKLIST = frozenset[Section](), frozenset({"images"}), frozenset({"images", "conflicts"})
_STEPS: dict[Section, int] = {
    "class_alpha": scoring.ALPHA,
    "thresholds": scoring.SWEEP,
    "labelers": scoring.PAIRS | scoring.HABITS | scoring.FIND,
    "pairs": scoring.PAIRS,
    "images": scoring.FIND,
    "conflicts": scoring.FIND | scoring.LIST,
}
# A project of fewer shapes and comparisons leaves the host's collector alone.
_MANY_RECORDS = 3000


def _as_sections(include: Any) -> frozenset[Section]:
    if include is None:
        return SECTIONS
    if not isinstance(include, list | tuple | set | frozenset):
        raise InputError(("include",), 'Expected a list of sections, such as ["conflicts"]')
    for index, name in enumerate(include):
        if not isinstance(name, str) or name not in SECTIONS:
            raise InputError(("include", index), f"Expected one of {', '.join(get_args(Section))}")
    return frozenset(include)


@cache
def _steps_for(wanted: frozenset[Section]) -> int:
    return reduce(or_, (_STEPS.get(name, 0) for name in wanted), 0)


def _scope(table: Table, gold: Any, partial_gold: Any) -> Scope:
    if partial_gold is None:
        return Scope(table.labeler_code(gold, "gold"), gold is not None, gold is None, True)
    if gold is not None:
        raise InputError(("partial_gold",), "Give gold or partial_gold, not both", "contradiction")
    return Scope(table.labeler_code(partial_gold, "partial_gold"), True, True, True)


def _add_labelers(report: Agreement, plan: Plan, tallies: Tallies, parts: Parts | None) -> None:
    report.labelers, suspects = sections.labeler_scores(plan.table, tallies, plan.scope)
    if suspects:
        table = plan.table
        if parts is not None:
            table = joined([without_images(table), *parts.each(partial(sampled_part, plan.scope, suspects))])
        for labeler, suspicion in suspect_angles(table, plan.scope, suspects, plan.budget).items():
            report.labelers[labeler].export_mistake = suspicion.mistake
            report.warnings.append(suspicion.warning)
    if report.target is not None:
        report.warnings += give_verdicts(report.labelers, tallies, plan.scope.gold, report.target)


def _add_intervals(report: Agreement, scope: Scope, images: Any) -> None:
    if len(images) > 1:
        report.f1_interval = part_scores(np.zeros(len(images), np.int64), 1, images)[0].f1_interval
    if scope.against_gold and scope.between_peers:
        report.between_peers, report.against_gold = part_scores(images["has_gold"], 2, images)


def _add_attributes(report: Agreement, plan: Plan, tallies: Tallies) -> None:
    report.attributes = list(map(attribute_score, plan.attributes, tallies.attributes, strict=True))
    for attribute, score in zip(plan.attributes, report.attributes, strict=True):
        if attribute.unused_by and score.compared:
            names = some([plan.table.labeler_names[at] for at in attribute.unused_by])
            report.warnings.append(f"The attribute {score.name!r} is not compared for {names}, who never give it.")


def _add_worklist(
    report: Agreement, plan: Plan, tallies: Tallies, wanted: frozenset[Section], spool: Spool | None
) -> None:
    ids, lists, written = plan.table.image_ids, tallies.lists, tallies.written
    order = worst_first(ids, lists.images)
    if "images" in wanted:
        report.images = in_order(written.images if "images" in plan.written else image_scores(ids, lists.images), order)
    if "conflicts" in plan.written:
        report.conflicts = in_order_of_images(written.conflicts, order, lists.images["conflicts"])
    elif "conflicts" in wanted:
        store = spool or Held(plan.subject(), lists)
        report.conflicts = LazyConflicts(plan.subject(), store, order, lists.images["conflicts"])  # type: ignore[assignment]


@stepwise
def _finish(
    plan: Plan,
    tallies: Tallies,
    wanted: frozenset[Section],
    target: float | None,
    parts: Parts | None,
    spool: Spool | None,
) -> Steps[Agreement]:
    table, scope, lists = plan.table, plan.scope, tallies.lists
    by_label = tallies.sums.labels.tolist() if len((table if parts is None else parts.digest).label) else []
    matches = boxes = 0
    iou = 0j
    for row in by_label:
        matches, iou, boxes = matches + row[0], iou + row[1], boxes + row[2]
    f1, mean_iou = 2 * matches / boxes if boxes else None, (iou.real + iou.imag) / matches if matches else None
    gold = None if scope.gold < 0 else table.labeler_names[scope.gold]
    report = Agreement(f1, None, matches, boxes, mean_iou, None, plan.rule.threshold, gold, target, *[None] * 11, [])  # type: ignore[arg-type, call-arg]
    if "f1_interval" in wanted:
        _add_intervals(report, scope, lists.images)
    if "class_alpha" in wanted:
        report.class_alpha = nominal_alpha([row[6] for row in by_label], [row[7] for row in by_label])
    if "thresholds" in wanted:
        report.thresholds = sections.threshold_scores(tallies.sums.sweep, boxes)
    if "labelers" in wanted:
        yield
        _add_labelers(report, plan, tallies, parts)
        yield
    if "pairs" in wanted:
        report.pairs = sections.pair_scores(table, tallies)
    if "labels" in wanted:
        report.labels = sections.label_scores(table, by_label)
    if "confusion" in wanted:
        report.confusion = sections.confusion_rows(table, by_label, tallies.keyed.confusions)
    if "sizes" in wanted:
        report.sizes = sections.size_scores(tallies.sums.sizes)
    if "attributes" in wanted:
        _add_attributes(report, plan, tallies)
    if "images" in wanted or "conflicts" in wanted:
        yield
        _add_worklist(report, plan, tallies, wanted, spool)
    compared = boxes > 0 or np.any((lists.images["viewers"] > 1) & (lists.images["has_gold"] | scope.between_peers))
    report.warnings += reasons_for_nulls(report, wanted, scope.between_peers, bool(compared))
    return report


@stepwise
def agreement(
    images: Annotations,
    threshold: float = 0.5,
    *,
    gold: Name | None = None,
    partial_gold: Name | None = None,
    target: float | None = None,
    include: Iterable[Section] | None = None,
    min_score: float | None = None,
    label_map: Mapping[Name, Name] | None = None,
    label_thresholds: Mapping[Name, float] | None = None,
    tolerance: float | None = None,
    max_turn: float | None = None,
    text_attributes: Sequence[str] | None = None,
    lazy_conflicts: bool = False,
    **convention: Unpack[ConventionFields],
) -> Steps[Agreement]:
    """How well several labelers agree, who needs coaching, and which images to review first.

    `images` is `Parts`, or anything that `as_table` takes. With `gold`, labelers are compared with that labeler alone;
    with `partial_gold`, with that labeler on their images and with each other on the rest. With `target`, an F1, each
    gets a verdict. `include` lists the sections to compute. With `lazy_conflicts`, the report's conflicts are
    `LazyConflicts` and no list. docs/agreement.md defines the rules of a match.
    """
    parts = None
    if type(images) is Parts:
        parts, images = images.filtered(min_score, label_map), images.digest
    given, wanted = as_table(images, **convention), _as_sections(include)
    yield
    table = as_scored(given, min_score, label_map)
    rule, scope = match_rule(table, threshold, label_thresholds, tolerance), _scope(table, gold, partial_gold)
    target = None if target is None else as_number(target, "target", 0, 1)
    turn = -1.0 if max_turn is None else as_number(max_turn, "max_turn", 0, 180)
    steps = _steps_for(wanted)
    attributes = coded_attributes(table, text_attributes) if steps & scoring.FIND or "attributes" in wanted else []
    steps |= scoring.MATCHES if attributes and "attributes" in wanted else 0
    steps |= scoring.COMPARISONS if target is not None and scope.between_peers and "labelers" in wanted else 0
    if turn >= 0:
        check_shapes(table)
    facing = headings(table) if turn >= 0 else None
    label_keys = name_keys(table.label_names)
    spool = Spool(may_use_disk=lazy_conflicts) if parts is not None and table.image_ids else None
    written = wanted & (_NO_SECTIONS if spool else _IMAGES if lazy_conflicts else _WORKLIST)
    plan = Plan(table, scope, rule, label_keys, attributes, facing, turn, steps, written, current_budget())
    tallies = tally_parts(plan, parts, spool) if parts is not None and spool else None
    if tallies is None and len(table.label) + len(table.labeler) * len(table.labeler_names) < _MANY_RECORDS:
        yield
        tallies = tally(plan)
        yield
        report = yield from steps_of(_finish)(plan, tallies, wanted, target, parts, None)
    else:
        with collector_paused(outlived=True):
            report = _finish(plan, tallies or tally(plan), wanted, target, parts, spool)
            if spool and not lazy_conflicts and report.conflicts is not None:
                report.conflicts = list(report.conflicts)
    report.warnings += unused_labels(given, label_map, table, label_thresholds)
    return report

"""Puts the agreement report together."""

from collections.abc import Iterator, Sequence
from typing import Unpack

import numpy as np

from rotiou.inputs.arrays import Ints, Name, as_number, select
from rotiou.inputs.conventions import ConventionFields
from rotiou.matching import share
from rotiou.review import tallies
from rotiou.review.angle_check import Suspicion, suspect_angles
from rotiou.review.annotations import Annotations, read_annotations
from rotiou.review.bias import labeler_biases
from rotiou.review.columns import named, shares, totals
from rotiou.review.conflicts import find_conflicts, list_conflicts
from rotiou.review.given import Images
from rotiou.review.objects import Gathering
from rotiou.review.pairing import pair_up
from rotiou.review.report import Agreement, Bias, ImageScore, LabelerScore
from rotiou.review.statistics import f1_intervals, nominal_alpha, verdict
from rotiou.review.tallies import Tally
from rotiou.runtime.budget import current_budget

_NAMES_SHOWN = 5


def _labeler_scores(
    work: Annotations,
    by_annotation: Tally,
    biases: list[Bias | None],
    suspicions: dict[int, Suspicion],
    target: float | None,
) -> list[LabelerScore]:
    count = len(work.labeler_names)
    tally = by_annotation.pooled(work.labeler, count)
    f1, mean_iou, matches, boxes = tally.figures()
    precision, recall = shares(tally.matches, tally.own), shares(tally.matches, tally.other)
    intervals = f1_intervals(work.labeler, count, by_annotation.matches, by_annotation.boxes)
    images, drawn = (
        totals(work.labeler, count).tolist(),
        totals(work.labeler, count, tallies.drawn_by_annotation(work)).tolist(),
    )
    return [
        LabelerScore(
            labeler=name,
            f1=f1[at],
            f1_interval=intervals[at],
            verdict=None if target is None or at == work.gold else verdict(intervals[at], target),
            precision=precision[at],
            recall=recall[at],
            mean_iou=mean_iou[at],
            matches=matches[at],
            boxes=boxes[at],
            images=images[at],
            drawn=drawn[at],
            bias=None if at == work.gold else biases[at],
            export_mistake=suspicions[at].mistake if at in suspicions else None,
        )
        for at, name in enumerate(work.labeler_names)
    ]


def _worst_first(by_image: Tally) -> Ints:
    """By F1, then by the most unmatched boxes, then by the loosest matches. Images without a score come last."""
    f1 = np.where(by_image.boxes > 0, 2 * by_image.matches / np.maximum(by_image.boxes, 1), np.inf)
    return np.lexsort((by_image.iou / np.maximum(by_image.matches, 1), 2 * by_image.matches - by_image.boxes, f1))


def _some(names: Sequence[object]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(map(repr, names[:_NAMES_SHOWN])) + (f" and {more:,} more" if more > 0 else "")


def _reasons_for_nulls(report: Agreement) -> Iterator[str]:
    others = "another labeler" if report.gold is None else "gold"
    if report.f1 is None:
        cause = (
            "the labelers who share an image drew nothing, or only what was flagged ignore"
            if report.pairs
            else f"no labeler shares an image with {others}"
        )
        yield f"f1 and the figures that rest on it are undefined, because {cause}."
        return
    if report.f1_interval is None:
        yield "f1_interval is undefined: it needs two images with boxes to compare."
    if report.class_alpha is None:
        yield "class_alpha is undefined: it needs two classes among the objects that two or more labelers drew."
    scored = [one for one in report.labelers if one.f1 is not None]
    unscored = [one.labeler for one in report.labelers if one.f1 is None]
    seen_once = [one.labeler for one in scored if one.f1_interval is None]
    one_sided = [one.labeler for one in scored if None in (one.precision, one.recall)]
    all_ignored = [one.threshold for one in report.thresholds if one.f1 is None]
    for figure, whom, names in (
        ("f1", "thresholds at which every box lies on one flagged ignore", all_ignored),
        ("f1", f"labelers with no boxes to compare with {others}", unscored),
        ("f1_interval", "labelers who were compared on one image only", seen_once),
        ("precision or recall", "labelers who drew nothing, or whose partners drew nothing", one_sided),
        ("f1", "pairs who drew nothing on their images", [one.labelers for one in report.pairs if one.f1 is None]),
        ("f1", "classes that were never compared", [one.label for one in report.labels if one.f1 is None]),
        ("f1", "images with no boxes to compare", [one.id for one in report.images if one.f1 is None]),
    ):
        if names:
            yield f"{figure} is undefined for {whom}: {_some(names)}."
    tables = report.labelers, report.pairs, report.labels, report.images
    if any(one.boxes and not one.matches for table in tables for one in table):
        yield "mean_iou is undefined wherever nothing matched, and so is the bias of a labeler with no paired box."


def agreement(
    images: Images,
    threshold: float = 0.5,
    *,
    gold: Name | None = None,
    target: float | None = None,
    **convention: Unpack[ConventionFields],
) -> Agreement:
    """How well several labelers agree, who needs coaching, and which images to review first.

    Each image is {"id", "annotations", "image_size"?}, and each annotation is {"labeler", "boxes", "labels"?,
    "ids"?, "ignore"?}. With `gold`, labelers are compared with that labeler alone. With `target`, an F1, each
    gets a verdict.
    """
    threshold, budget = as_number(threshold, "threshold", 0, 1), current_budget()
    target = None if target is None else as_number(target, "target", 0, 1)
    work = read_annotations(images, convention, gold)
    pairing = pair_up(work, threshold, budget)
    tally, pairs = tallies.by_comparison(work, pairing), tallies.pairs_of_labelers(work, pairing)
    gathering = Gathering(work, pairing, budget)
    found, objects = find_conflicts(work, pairing, gathering, threshold, budget)
    suspicions, count = suspect_angles(work, budget), len(work.image_ids)

    by_image = tally.pooled(work.image[pairing.comparisons.first], count)
    order, matches, boxes = _worst_first(by_image), int(tally.matches.sum()), int(tally.boxes.sum())
    image_columns = (
        named(work.image_ids, order),
        *select(by_image, order).figures(),
        np.diff(work.first_annotation)[order].tolist(),
        totals(work.image[found.annotation], count)[order].tolist(),
    )
    labels, confusion = tallies.label_scores(work, pairing)
    by_annotation = tallies.by_annotation(work, pairing, tally)
    report = Agreement(
        f1=share(2 * matches, boxes),
        f1_interval=f1_intervals(np.zeros(count, np.int64), 1, by_image.matches, by_image.boxes)[0],
        matches=matches,
        boxes=boxes,
        mean_iou=share(tally.iou.sum(), matches),
        class_alpha=nominal_alpha(gathering.objects, work.label, len(work.label_names)),
        threshold=threshold,
        gold=None if gold is None else work.labeler_names[work.gold],
        target=target,
        thresholds=tallies.threshold_scores(work, pairing, tally, budget),
        labelers=_labeler_scores(work, by_annotation, labeler_biases(work, pairing, pairs), suspicions, target),
        pairs=tallies.pair_scores(work, pairs, tally),
        labels=labels,
        confusion=confusion,
        images=list(map(ImageScore, *image_columns)),
        conflicts=list_conflicts(work, found, objects, np.argsort(order), budget),
        warnings=[suspicion.warning for suspicion in suspicions.values()],
    )
    report.warnings += _reasons_for_nulls(report)
    return report

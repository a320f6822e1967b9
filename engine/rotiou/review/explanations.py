"""Says why a figure of the report is undefined."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from rotiou.review.report import Agreement, Section

_NAMES_SHOWN = 5
_NO_INTERVAL = "f1_interval is undefined: it needs two images with boxes to compare."
_NO_ALPHA = "class_alpha is undefined: it needs two classes among the objects that two or more labelers drew."
_NO_IOU = "mean_iou is undefined wherever nothing matched, and so is the bias of a labeler with no paired box."


def some(names: Sequence[object]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(map(repr, names[:_NAMES_SHOWN])) + (f" and {more:,} more" if more > 0 else "")


def _where_nothing_matched(report: Agreement, others: str) -> list[str]:
    """Only such a part can lack an F1 or a mean IoU. Images are in order of F1, so theirs are at the two ends."""
    labelers, pairs, labels = report.labelers or [], report.pairs or [], report.labels or []
    images = report.images or []
    parts: list[Any] = [*labelers, *pairs, *labels, *images[:1], *images[-1:]]
    unmatched = [part for part in parts if not part.matches]
    if report.matches and not unmatched:
        return []
    one_sided = [one.labeler for one in labelers if one.boxes and None in (one.precision, one.recall)]
    unscored = [one.id for one in takewhile(lambda one: not one.boxes, reversed(images))][::-1]
    reasons = [
        f"{figure} is undefined for {whom}: {some(names)}."
        for figure, whom, names in (
            ("f1", f"labelers with no boxes to compare with {others}", [o.labeler for o in labelers if not o.boxes]),
            ("precision or recall", "labelers who drew nothing, or whose partners drew nothing", one_sided),
            ("f1", "pairs who drew nothing on their images", [one.labelers for one in pairs if not one.boxes]),
            ("f1", "classes that were never compared", [one.label for one in labels if not one.boxes]),
            ("f1", "images with no boxes to compare", unscored),
        )
        if names
    ]
    return reasons + [_NO_IOU] * (not report.matches or any(part.boxes for part in unmatched))


def reasons_for_nulls(
    report: Agreement, sections: frozenset[Section], between_peers: bool, compared: bool
) -> list[str]:
    """`compared` is whether any two labelers were."""
    others = "another labeler" if between_peers else "gold"
    if report.f1 is None:
        cause = "the labelers who share an image drew nothing, or only what was flagged ignore"
        cause = cause if compared else f"no labeler shares an image with {others}"
        return [f"f1 and the figures that rest on it are undefined, because {cause}."]
    reasons = []
    if report.f1_interval is None and "f1_interval" in sections:
        reasons.append(_NO_INTERVAL)
    if report.class_alpha is None and "class_alpha" in sections:
        reasons.append(_NO_ALPHA)
    if report.thresholds and not report.thresholds[-1].boxes:
        empty = some([one.threshold for one in report.thresholds if not one.boxes])
        reasons.append(f"f1 is undefined for thresholds at which every box lies in one flagged ignore: {empty}.")
    if seen_once := [one.labeler for one in report.labelers or () if one.boxes and one.f1_interval is None]:
        reasons.append(f"f1_interval is undefined for labelers who were compared on one image only: {some(seen_once)}.")
    reasons += _where_nothing_matched(report, others)
    if report.attributes:
        if unmet := [one.name for one in report.attributes if not one.compared]:
            reasons.append(f"agreement is undefined for attributes that no match has on both sides: {some(unmet)}.")
        if constant := [o.name for o in report.attributes if o.compared and o.alpha is None and o.similarity is None]:
            reasons.append(f"alpha is undefined for attributes that have only one value: {some(constant)}.")
    return reasons

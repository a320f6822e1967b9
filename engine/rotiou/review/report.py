"""What `agreement` and `consensus` return. These are also the service's replies, field for field.

orjson writes a class without slots faster, and Python builds one with slots faster. So only those that a large project
has by the million, and a single task has few of, have slots.
"""

from dataclasses import dataclass
from typing import Any, Literal

from rotiou.inputs.arrays import Name

Interval = tuple[float, float]
Value = str | int | float | bool
ConflictType = Literal[
    "missing_annotation", "extra_annotation", "mismatching_label", "near_miss", "duplicate", "mismatching_heading",
    "mismatching_attribute",
]  # fmt: skip
Section = Literal[
    "f1_interval", "class_alpha", "thresholds", "labelers", "pairs", "labels", "confusion", "sizes", "attributes",
    "images", "conflicts",
]  # fmt: skip
Verdict = Literal["pass", "fail", "undecided"]
Tendency = Literal["larger", "smaller", "clockwise", "counter_clockwise", "right", "left", "down", "up"]
ExportMistake = Literal["angle_sign", "angle_unit", "angle_sign_and_unit"]


@dataclass
class Bias:
    """How a labeler's boxes differ, on average, from the others' boxes of the same objects."""

    size: float
    """The ratio of side lengths: 1.1 is 10% larger."""
    angle: float | None
    """Degrees clockwise. Null if only polygons were paired."""
    x: float
    """Pixels to the right."""
    y: float
    """Pixels down."""
    pairs: int
    """The pairs of boxes measured."""
    tendencies: list[Tendency]
    """The differences that are large, steady, and there against most other labelers."""


@dataclass
class PartScore:
    """F1 over some of the comparisons."""

    f1: float | None
    """2 `matches` / `boxes`."""
    f1_interval: Interval | None
    """95%, with the image as the sampling unit."""
    matches: int
    """The pairs of boxes that match."""
    boxes: int
    """The boxes of both sides of each comparison."""
    images: int
    """The images that it rests on."""


@dataclass
class Mixup:
    label: Name | None
    """The class that gold, or most labelers, gave."""
    drawn_as: Name | None
    """The class that this labeler gave."""
    count: int
    """How often."""


@dataclass
class LabelerScore:
    """Pooled over the pairs that include this labeler."""

    labeler: Name
    """As it was given."""
    f1: float | None
    """2 `matches` / `boxes`."""
    f1_interval: Interval | None
    """95%, with the image as the sampling unit."""
    verdict: Verdict | None
    """With `target`: pass if the whole interval reaches it; fail if none does, and no partner can be the cause."""
    precision: float | None
    """The share of their boxes that others matched."""
    recall: float | None
    """The share of the others' boxes that they matched."""
    mean_iou: float | None
    """Of the matches."""
    matches: int
    """The pairs of boxes that match."""
    boxes: int
    """The boxes of both sides of each comparison."""
    images: int
    """The images that they saw."""
    drawn: int
    """The boxes that they drew, without those flagged `ignore`."""
    bias: Bias | None
    """Null for gold, and for a labeler with no paired box."""
    export_mistake: ExportMistake | None
    """What, if changed, would make them agree far better."""
    against_gold: PartScore | None
    """Null if they share no image with gold."""
    between_peers: PartScore | None
    """On the images without gold. Null if they were compared on none."""
    verdict_basis: PartScore | None
    """Where the verdict does not rest on `f1_interval`, what it does rest on: gold alone, or the fairer partners."""
    conflicts: dict[ConflictType, int]
    """The conflicts that name them as the one to check, commonest type first."""
    confusions: list[Mixup]
    """Their five commonest wrong classes."""


@dataclass
class PairScore:
    labelers: tuple[Name, Name]
    """The two, by name."""
    f1: float | None
    """2 `matches` / `boxes`."""
    mean_iou: float | None
    """Of the matches."""
    matches: int
    """The pairs of boxes that match."""
    boxes: int
    """The boxes of both sides of each comparison."""
    images: int
    """The images on which they were compared."""


@dataclass
class LabelScore:
    label: Name | None
    """Null for boxes without labels."""
    f1: float | None
    """2 `matches` / `boxes`."""
    mean_iou: float | None
    """Of the matches."""
    matches: int
    """The pairs of boxes that match."""
    boxes: int
    """The boxes of both sides of each comparison."""


@dataclass
class SizeScore:
    """Objects by the root of their area, in pixels. A match counts at the mean size of its two boxes."""

    min_size: int
    """Included."""
    max_size: int | None
    """Not included. Null for the largest."""
    f1: float | None
    """2 `matches` / `boxes`."""
    matches: int
    """The pairs of boxes that match."""
    boxes: int
    """The boxes of both sides of each comparison."""


@dataclass
class AttributeScore:
    name: str
    """As it was given."""
    compared: int
    """The matches on which it was compared."""
    agreement: float | None
    """The share of those with equal values."""
    alpha: float | None
    """Krippendorff's nominal alpha. Null for text."""
    similarity: float | None
    """For text, the mean of 1 - edit distance / longer length."""


@dataclass(slots=True)
class ImageScore:
    id: Name
    """As it was given."""
    f1: float | None
    """2 `matches` / `boxes`."""
    mean_iou: float | None
    """Of the matches."""
    matches: int
    """The pairs of boxes that match."""
    boxes: int
    """The boxes of both sides of each comparison."""
    labelers: int
    """How many saw it."""
    conflicts: int
    """How many it has."""


@dataclass
class ThresholdScore:
    threshold: float
    """The IoU that a match must reach."""
    f1: float | None
    """2 `matches` / `boxes`."""
    matches: int
    """The pairs of boxes that match."""
    boxes: int
    """The boxes of both sides of each comparison."""


@dataclass
class LabelCount:
    label: Name | None
    """Null for boxes without labels."""
    count: int
    """How often."""


@dataclass
class ConfusionRow:
    """What became of one class of reference boxes. The reference is gold, or else each labeler in turn."""

    label: Name | None
    """The class that the reference gave."""
    drawn_as: list[LabelCount]
    """The labels that the other side gave them. Cells of 0 are left out."""
    missed: int
    """Those that the other side has no box for, at the threshold."""
    extra: int
    """Boxes of this class that the reference has none for."""


@dataclass(slots=True)
class Conflict:
    """`labelers`, `box_ids` and `labels` run in parallel over everyone involved."""

    type: ConflictType
    """What is in dispute."""
    image: Name
    """Its id."""
    labeler: Name | None
    """Whose work to check; also first in `labelers`. Null where no side has a majority."""
    labelers: list[Name]
    """Everyone involved."""
    box_ids: list[Name | None]
    """The given id, or else the box's index in its annotation. Null for the box that is missing."""
    labels: list[Name | None]
    """Null for the box that is missing."""
    iou: float
    """Of the first box with the closest one that it conflicts with; 0 where there is none."""
    attribute: str | None = None
    """For `mismatching_attribute`, its name."""
    values: list[Value | None] | None = None
    """Also in parallel: each one's value of that attribute, or for `mismatching_heading` their degrees clockwise."""


@dataclass
class Agreement:
    """A figure that is undefined is null, and `warnings` says why. So is a section that `include` leaves out."""

    f1: float | None
    """2 `matches` / `boxes`, pooled over every two labelers on every image that both saw."""
    f1_interval: Interval | None
    """95%, with the image as the sampling unit."""
    matches: int
    """The pairs of boxes that match."""
    boxes: int
    """The boxes of both sides of each comparison."""
    mean_iou: float | None
    """Of the matches."""
    class_alpha: float | None
    """Krippendorff's nominal alpha, on the class of objects that two or more labelers drew."""
    threshold: float
    """The IoU that a match must reach."""
    gold: Name | None
    """The labeler who is the reference, if any."""
    target: float | None
    """The F1 that verdicts are against, if any."""
    against_gold: PartScore | None
    """With `partial_gold`, the part of the headline from the images that have gold. It comes with `f1_interval`."""
    between_peers: PartScore | None
    """With `partial_gold`, the part from the other images."""
    thresholds: list[ThresholdScore] | None
    """F1, matched anew at 0.50, 0.55 and so on to 0.95."""
    labelers: list[LabelerScore] | None
    """By name."""
    pairs: list[PairScore] | None
    """Every two labelers who were compared."""
    labels: list[LabelScore] | None
    """By class."""
    confusion: list[ConfusionRow] | None
    """The confusion matrix, a row for each class."""
    sizes: list[SizeScore] | None
    """Sizes without boxes are left out."""
    attributes: list[AttributeScore] | None
    """By name."""
    images: list[ImageScore] | None
    """Worst first."""
    conflicts: list[Conflict] | None
    """In the order of `images`."""
    warnings: list[str]
    """What to check first, and why any figure is undefined."""


@dataclass(slots=True)
class Member:
    labeler: Name
    """As it was given."""
    id: Name
    """The given id, or else the box's index in its annotation."""
    label: Name | None
    """The class that they gave."""


@dataclass(slots=True)
class FusedObject:
    box: list[float] | dict[str, Any]
    """A row of `format`."""
    label: Name | None
    """Gold's, or else the commonest."""
    votes: int
    """The labelers who drew it."""
    members: list[Member]
    """The boxes that it was made from."""
    review: bool
    """The label or an attribute was a tie, or no more than half of the labelers matched on it, or only one drew it."""
    attributes: dict[str, Value]
    """By vote."""
    format: str
    """That of the request. Where a table mixes formats, the simplest that holds all the members."""


@dataclass
class FusedImage:
    id: Name
    """As it was given."""
    objects: list[FusedObject]
    """Most votes first."""
    rejected: list[FusedObject]
    """Objects with too few votes."""
    ignored: list[Member]
    """Boxes flagged `ignore`."""


@dataclass
class Consensus:
    images: list[FusedImage]
    """In the order of the request."""
    warnings: list[str]
    """The classes that an option names and no box has."""

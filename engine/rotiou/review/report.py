"""What `agreement` and `consensus` return. These are also the service's replies, field for field."""

from dataclasses import dataclass
from typing import Literal

from rotiou.inputs.arrays import Name

Interval = tuple[float, float]
ConflictType = Literal["missing_annotation", "extra_annotation", "mismatching_label", "near_miss", "duplicate"]
Verdict = Literal["pass", "fail", "undecided"]
Tendency = Literal["larger", "smaller", "clockwise", "counter_clockwise", "right", "left", "down", "up"]
ExportMistake = Literal["angle_sign", "angle_unit", "angle_sign_and_unit"]


@dataclass(slots=True)
class Bias:
    """How a labeler's boxes differ, on average, from the others' boxes of the same objects."""

    size: float
    """The ratio of side lengths: 1.1 is 10% larger."""
    angle: float
    """Degrees clockwise."""
    x: float
    """Pixels to the right."""
    y: float
    """Pixels down."""
    pairs: int
    """The pairs of boxes measured."""
    tendencies: list[Tendency]
    """The differences that are large, steady, and there against most other labelers."""


@dataclass(slots=True)
class LabelerScore:
    """Pooled over the pairs that include this labeler."""

    labeler: Name
    f1: float | None
    f1_interval: Interval | None
    verdict: Verdict | None
    """With `target`: pass if the whole interval reaches it, fail if none of it does."""
    precision: float | None
    """The share of their boxes that others matched."""
    recall: float | None
    """The share of the others' boxes that they matched."""
    mean_iou: float | None
    matches: int
    boxes: int
    images: int
    drawn: int
    """The boxes that they drew, without those flagged `ignore`."""
    bias: Bias | None
    export_mistake: ExportMistake | None
    """What, if changed, would make them agree far better."""


@dataclass(slots=True)
class PairScore:
    labelers: tuple[Name, Name]
    f1: float | None
    mean_iou: float | None
    matches: int
    boxes: int
    images: int


@dataclass(slots=True)
class LabelScore:
    label: Name | None
    """Null for boxes without labels."""
    f1: float | None
    mean_iou: float | None
    matches: int
    boxes: int


@dataclass(slots=True)
class ImageScore:
    id: Name
    f1: float | None
    mean_iou: float | None
    matches: int
    boxes: int
    labelers: int
    conflicts: int


@dataclass(slots=True)
class ThresholdScore:
    threshold: float
    f1: float | None
    matches: int
    boxes: int


@dataclass(slots=True)
class LabelCount:
    label: Name | None
    count: int


@dataclass(slots=True)
class ConfusionRow:
    """What became of one class of reference boxes. The reference is gold, or else each labeler in turn."""

    label: Name | None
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
    image: Name
    labeler: Name | None
    """Whose work to check; also first in `labelers`. Null where no side has a majority."""
    labelers: list[Name]
    box_ids: list[Name | None]
    """The given id, or else the box's index in its annotation. Null for the box that is missing."""
    labels: list[Name | None]
    iou: float
    """Of the first box with the closest one that it conflicts with; 0 where there is none."""


@dataclass(slots=True)
class Agreement:
    """A figure that is undefined is null, and `warnings` says why."""

    f1: float | None
    """2 `matches` / `boxes`, pooled over every two labelers on every image that both saw."""
    f1_interval: Interval | None
    """95%, with the image as the sampling unit."""
    matches: int
    boxes: int
    mean_iou: float | None
    """Of the matches."""
    class_alpha: float | None
    """Krippendorff's nominal alpha, on the class of objects that two or more labelers drew."""
    threshold: float
    gold: Name | None
    target: float | None
    thresholds: list[ThresholdScore]
    labelers: list[LabelerScore]
    """By name."""
    pairs: list[PairScore]
    labels: list[LabelScore]
    confusion: list[ConfusionRow]
    images: list[ImageScore]
    """Worst first."""
    conflicts: list[Conflict]
    """In the order of `images`."""
    warnings: list[str]


@dataclass(slots=True)
class Member:
    labeler: Name
    id: Name
    """The given id, or else the box's index in its annotation."""
    label: Name | None


@dataclass(slots=True)
class FusedObject:
    box: list[float]
    """In the format of the request."""
    label: Name | None
    votes: int
    """The labelers who drew it."""
    members: list[Member]
    review: bool
    """The label was a tie, or no more than half of the labelers drew it, or only one did."""


@dataclass(slots=True)
class FusedImage:
    id: Name
    objects: list[FusedObject]
    """Most votes first."""
    rejected: list[FusedObject]
    """Objects with too few votes."""
    ignored: list[Member]
    """Boxes flagged `ignore`."""


@dataclass(slots=True)
class Consensus:
    images: list[FusedImage]
    """In the order of the request."""

"""What `evaluate` returns. These are also the service's replies, field for field."""

from dataclasses import dataclass, field
from typing import Literal

from rotiou.evaluation.protocols import Protocol
from rotiou.inputs.arrays import Name

SuspectType = Literal["missing_label", "wrong_label", "unfound_label"]


@dataclass
class Errors:
    """At IoU 0.5. Each false detection is of the first type that fits it, from `duplicate` down."""

    duplicate: int
    """It reaches a truth of its class that another detection took."""
    wrong_class: int
    """It reaches a truth of another class."""
    badly_placed: int
    """Its IoU with a truth of its class is above 0.1."""
    background: int
    """Any other false detection."""
    missed: int
    """Truths that were not found, and that no wrong class or bad placing accounts for."""


@dataclass
class Curve:
    """At IoU 0.5, for each hundredth of recall that is reached."""

    recall: list[float]
    """From 0."""
    precision: list[float]
    """The best at this recall or a higher one."""
    score: list[float]
    """The cut-off that first reaches this recall."""


# Pydantic would not find the docstrings of inherited fields.
@dataclass
class Counts:
    """At IoU 0.5, with every detection. A share with nothing to divide by is null."""

    precision: float | None = field(metadata={"description": "`matches` / `detections`."})
    recall: float | None = field(metadata={"description": "`matches` / `truths`."})
    f1: float | None = field(metadata={"description": "Their harmonic mean."})
    matches: int = field(metadata={"description": "The detections that took a truth."})
    truths: int = field(metadata={"description": "Without those flagged `ignore`."})
    detections: int = field(metadata={"description": "Without those that count nowhere."})
    best_f1: float | None = field(
        metadata={"description": "The F1 down to `best_score`. Null without scores, or without a match."}
    )
    best_score: float | None = field(
        metadata={"description": "The cut-off at which F1 is best: the one to pre-label with."}
    )
    errors: Errors = field(metadata={"description": "By type."})


@dataclass
class ClassResult(Counts):
    label: Name | None
    """Null for boxes without labels."""
    ap: float | None
    """Null for a class without truths, and for `icdar`."""
    curve: Curve | None
    """Null where `ap` is."""


@dataclass
class Suspect:
    """A probable error in the labels."""

    type: SuspectType
    """A detection with no truth; one on a truth of another class; or a truth that nothing found."""
    image: Name
    """Its id."""
    confidence: float
    """What they are ranked by, in the unit of the scores. It is not a probability."""
    truth_id: Name | None
    """The given id, or else the box's index in its annotation. Null where there is no truth."""
    truth_label: Name | None
    """The class in the labels."""
    detection_id: Name | None
    """Null where there is no detection."""
    detection_label: Name | None
    """The class that the model gave."""
    score: float | None
    """The detection's."""


@dataclass
class ModelResult(Counts):
    labeler: Name
    """The model."""
    map: float | None
    """The mean `ap` of the classes that have truths. Null for `icdar`."""
    map50: float | None
    """For `coco`: at IoU 0.5 alone."""
    map75: float | None
    """For `coco`: at IoU 0.75 alone."""
    map_small: float | None
    """For `coco`: areas up to 32²."""
    map_medium: float | None
    """For `coco`: areas from 32² to 96²."""
    map_large: float | None
    """For `coco`: areas from 96²."""
    labels: list[ClassResult]
    """By name."""
    suspects: list[Suspect]
    """Most confident first."""


@dataclass
class Difference:
    """Of `map`, or for `icdar` of `f1`."""

    models: tuple[Name, Name]
    """The difference is the first's less the second's."""
    difference: float | None
    """Null where the figure is."""
    interval: tuple[float, float] | None
    """95%, from resampling the images in the same way each time. It needs two images."""


@dataclass
class Evaluation:
    protocol: Protocol
    """As it was asked for."""
    gold: Name
    """The labeler who is the truth."""
    images: int
    """Those that the truth lists."""
    models: list[ModelResult]
    """By name."""
    differences: list[Difference] | None
    """With `intervals`, for every two models."""
    warnings: list[str]
    """What was left out, and why any figure is undefined."""

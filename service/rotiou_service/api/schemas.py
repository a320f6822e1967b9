"""The shape of each JSON request. They are typed dicts, so a validated request is the library's keyword arguments.

Rules about the boxes themselves, such as a row's length, are the library's, and its errors carry their place too.
"""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

from pydantic import AfterValidator, SkipValidation, TypeAdapter

from rotiou import AngleRange, Enclosure, Merge, Method, Metric, NmsMetric
from rotiou_service.api.shapes import (
    FIRST_FAULT,
    UNLESS_READ,
    Boxes,
    Convention,
    ConventionOrName,
    Labels,
    Share,
    about,
    check_conventions,
    strict,
    with_convention,
)

EnclosureField = Annotated[
    Enclosure | None,
    about("For GIoU, DIoU and CIoU. By default `aabb` where both formats are upright, and otherwise `hull`."),
]
MatchThreshold = Annotated[Share, about("The IoU that a match must reach. By default 0.5.")]
TheBoxes = Annotated[Boxes, about("The boxes, each written as `format` says.")]


def checked(request: Any) -> TypeAdapter[Any]:
    """The validator of a request that has a convention."""
    return TypeAdapter(Annotated[request, AfterValidator(check_conventions)])


@with_convention
class _TwoSets(Convention):
    a: TheBoxes
    b_convention: NotRequired[Annotated[ConventionOrName | None, about("For `b`, where it differs from `a`.")]]


@with_convention
class PairsRequest(_TwoSets):
    b: Annotated[Boxes, about("As many boxes as `a`.")]
    enclosure: NotRequired[EnclosureField]


@with_convention
class LossRequest(PairsRequest):
    """`a` is the prediction and `b` the target."""

    metric: NotRequired[Annotated[Literal["iou", "giou", "diou", "ciou"], about("By default `giou`.")]]


@with_convention
class MatrixRequest(_TwoSets, total=False):
    b: Annotated[Boxes | None, about("By default `a`.")]
    metric: Annotated[Metric, about("By default `iou`.")]
    enclosure: EnclosureField
    min_value: Annotated[float | None, about("Return only the cells above this, as a sparse matrix.")]


@with_convention
class NmsRequest(Convention):
    boxes: TheBoxes
    scores: Annotated[list[float], FIRST_FAULT, UNLESS_READ, about("One for each box. Higher is better.")]
    threshold: NotRequired[Annotated[Share, about("A box whose overlap is above this is suppressed. By default 0.5.")]]
    labels: NotRequired[Annotated[Labels | None, about("Different labels never suppress each other.")]]
    min_score: NotRequired[Annotated[float | None, about("Drop boxes whose final score is below this.")]]
    max_keep: NotRequired[Annotated[int | None, about("Keep at most this many.", ge=0)]]
    method: NotRequired[Annotated[Method, about("By default `hard`. The others lower scores instead of dropping.")]]
    sigma: NotRequired[Annotated[float, about("For `gaussian`: exp(-IoU² / sigma). By default 0.5.", gt=0)]]
    metric: NotRequired[Annotated[NmsMetric, about("By default `iou`. `ios` also finds a box that a tile cut off.")]]
    merge: NotRequired[
        Annotated[Merge | None, about("Replace each kept box by the smallest around its group, or by their fusion.")]
    ]


@with_convention
class ConvertRequest(Convention):
    boxes: TheBoxes
    to: Annotated[ConventionOrName, about("How to write them: a format, or a whole convention.")]
    fit: NotRequired[Annotated[bool, about("Where `to` cannot hold a box, take the smallest one around it.")]]
    angle_range: NotRequired[
        Annotated[AngleRange | None, about("Write angles in one of mmrotate's ranges, swapping sides where needed.")]
    ]


@with_convention
class MatchRequest(_TwoSets):
    """`a` is the reference."""

    b: Annotated[Boxes, about("The boxes to match with those of `a`.")]
    labels_a: NotRequired[Annotated[Labels | None, about("A class for each box of `a`. Only equal classes match.")]]
    labels_b: NotRequired[Annotated[Labels | None, about("A class for each box of `b`.")]]
    threshold: NotRequired[MatchThreshold]


@strict
class BatchItem(TypedDict):
    path: Annotated[str, about("Any JSON route but `/batch`, such as `/matrix`.")]
    body: Annotated[dict[str, Any], about("That route's request.")]


@strict
class BatchRequest(TypedDict):
    # Each item is validated on its own, so that it fails alone.
    requests: Annotated[list[SkipValidation[BatchItem]], about("They share one set of limits.")]

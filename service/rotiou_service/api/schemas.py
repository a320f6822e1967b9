"""The shape of each request. They are typed dicts, so a validated request is the library's keyword arguments.

Rules that span fields, such as a row's length, are the library's, and its errors carry their place too.
"""

from typing import TYPE_CHECKING, Annotated, Any, Literal, NotRequired

import numpy as np
from pydantic import ConfigDict, Field, GetPydanticSchema, SkipValidation, WrapValidator, with_config
from pydantic_core import core_schema
from typing_extensions import TypedDict

from rotiou.inputs.conventions import FORMATS
from rotiou.inputs.scoring import Enclosure, Metric
from rotiou.suppression import Method

if TYPE_CHECKING:
    FormatName = str
else:
    FormatName = Literal[tuple(FORMATS)]

strict = with_config(ConfigDict(strict=True, extra="forbid", allow_inf_nan=False))
# Without this, a list reports every bad item.
_FIRST_FAULT = Field(fail_fast=True)


def about(description: str, **constraints: Any) -> Any:
    return Field(description=description, **constraints)


def _unless_read(value: Any, validate: Any) -> Any:
    """An array comes from `parsing`, which has read it as numbers already."""
    return value if type(value) is np.ndarray else validate(value)


_NAME = core_schema.union_schema(
    [core_schema.str_schema(strict=True), core_schema.int_schema(strict=True, ge=-(2**63), le=2**63 - 1)],
    custom_error_type="name_type",
    custom_error_message="Expected a string, or an integer of at most 64 bits",
)
Name = Annotated[str | int, GetPydanticSchema(lambda *_: _NAME)]
Names = Annotated[list[Name], _FIRST_FAULT]
Box = Annotated[list[float], _FIRST_FAULT, Field(max_length=8, json_schema_extra={"minItems": 4})]
Boxes = Annotated[list[Box], _FIRST_FAULT, WrapValidator(_unless_read)]
Share = Annotated[float, Field(ge=0, le=1)]
ImageSize = Annotated[
    list[Annotated[float, Field(gt=0)]] | None,
    about("[width, height] in pixels. Required for `yolo`, `yolo_obb` and `label_studio`.", min_length=2, max_length=2),
]
EnclosureField = Annotated[
    Enclosure | None,
    about("For GIoU, DIoU and CIoU. By default `aabb` where both formats are upright, and otherwise `hull`."),
]
MatchThreshold = Annotated[Share, about("The IoU that a match must reach. By default 0.5.")]


@strict
class _Reading(TypedDict, total=False):
    angle_unit: Annotated[Literal["deg", "rad"] | None, about("Required for `cxcywha`.")]
    clockwise: Annotated[bool | None, about("For `cxcywha`. By default true: a positive angle turns +x toward +y.")]
    image_size: ImageSize


@strict
class Convention(_Reading):
    format: Annotated[FormatName, about("How to read each row of numbers.")]


@strict
class SecondConvention(_Reading):
    """With a `format`, it shares only `image_size` with the first. Without one, it shares all that it leaves out."""

    format: NotRequired[FormatName | None]


@strict
class _TwoSets(Convention):
    a: Boxes
    b_convention: NotRequired[Annotated[SecondConvention | None, about("For `b`, where it differs from `a`.")]]


@strict
class PairsRequest(_TwoSets):
    b: Annotated[Boxes, about("As many boxes as `a`.")]
    enclosure: NotRequired[EnclosureField]


@strict
class LossRequest(PairsRequest):
    """`a` is the prediction and `b` the target."""

    metric: NotRequired[Annotated[Literal["iou", "giou", "diou", "ciou"], about("By default `giou`.")]]


@strict
class MatrixRequest(_TwoSets, total=False):
    b: Annotated[Boxes | None, about("By default `a`.")]
    metric: Annotated[Metric, about("By default `iou`.")]
    enclosure: EnclosureField
    min_value: Annotated[float | None, about("Return only the cells above this, as a sparse matrix.")]


@strict
class NmsRequest(Convention):
    boxes: Boxes
    scores: Annotated[list[float], _FIRST_FAULT, WrapValidator(_unless_read)]
    threshold: NotRequired[Annotated[Share, about("A box with an IoU above this is suppressed. By default 0.5.")]]
    labels: NotRequired[Annotated[Names | None, about("Different labels never suppress each other.")]]
    min_score: NotRequired[Annotated[float | None, about("Drop boxes whose final score is below this.")]]
    max_keep: NotRequired[Annotated[int | None, about("Keep at most this many.", ge=0)]]
    method: NotRequired[Annotated[Method, about("By default `hard`. The others lower scores instead of dropping.")]]
    sigma: NotRequired[Annotated[float, about("For `gaussian`: exp(-IoU² / sigma). By default 0.5.", gt=0)]]


@strict
class ConvertRequest(Convention):
    boxes: Boxes
    to: SecondConvention
    fit: NotRequired[Annotated[bool, about("Where `to` cannot hold a box, take the smallest one around it.")]]


@strict
class MatchRequest(_TwoSets):
    """`a` is the reference."""

    b: Boxes
    labels_a: NotRequired[Names | None]
    labels_b: NotRequired[Names | None]
    threshold: NotRequired[MatchThreshold]


@strict
class Annotation(TypedDict):
    """One labeler's work on one image. Empty `boxes` means that they saw it and drew nothing."""

    labeler: Name
    boxes: Boxes
    labels: NotRequired[Names | None]
    ids: NotRequired[Annotated[Names | None, about("Your own names for the boxes, which the reply uses.")]]
    ignore: NotRequired[Annotated[Annotated[list[bool], _FIRST_FAULT] | None, about("Boxes that count nowhere.")]]


@strict
class Image(TypedDict):
    id: Name
    annotations: Annotated[list[Annotation], _FIRST_FAULT, about("A labeler who is not listed never saw the image.")]
    image_size: NotRequired[ImageSize]


@strict
class _Project(Convention):
    images: Annotated[list[Image], _FIRST_FAULT]
    threshold: NotRequired[MatchThreshold]


Gold = Annotated[Name | None, about("Compare each labeler with this one alone.")]
Target = Annotated[Share | None, about("An F1 to give each labeler a verdict against.")]


@strict
class AgreementRequest(_Project, total=False):
    gold: Gold
    target: Target


@strict
class ConsensusRequest(_Project, total=False):
    min_votes: Annotated[int | None, about("By default half of the labelers who saw the image.", ge=1)]


@strict
class BatchItem(TypedDict):
    path: Annotated[str, about("Any JSON route but `/batch`, such as `/matrix`.")]
    body: Annotated[dict[str, Any], about("That route's request.")]


@strict
class BatchRequest(TypedDict):
    # Each item is validated on its own, so that it fails alone.
    requests: list[SkipValidation[BatchItem]]

"""The requests that compare labelers or models: their images, nested or as columns, and the rules of a match."""

from typing import Annotated, Any, NotRequired, TypedDict, TypeVar

from pydantic import GetPydanticSchema, TypeAdapter, WrapValidator
from pydantic_core import core_schema

from rotiou import Protocol, Section, Value
from rotiou_service.api.schemas import MatchThreshold
from rotiou_service.api.shapes import (
    FIRST_FAULT,
    NAME_SCHEMA,
    UNLESS_READ,
    Box,
    Boxes,
    Convention,
    ImageSize,
    Labels,
    Name,
    Names,
    Share,
    about,
    strict,
    with_convention,
)

_Entry = TypeVar("_Entry")
_Column = Annotated[list[_Entry], FIRST_FAULT]
_VALUE = core_schema.union_schema(
    [NAME_SCHEMA, core_schema.bool_schema(strict=True), core_schema.float_schema(strict=True, allow_inf_nan=False)],
    custom_error_type="attribute_type",
    custom_error_message="Expected a string, a number, true or false",
)
_Attributes = Annotated[
    _Column[dict[str, Annotated[Value, GetPydanticSchema(lambda *_: _VALUE)] | None] | None] | None,
    about("For each box, a map of names to values, or null. They are compared on matched boxes."),
]
_Scores = Annotated[Annotated[_Column[float | None], UNLESS_READ] | None, about("For each box, its score, or null.")]
_Labels = Annotated[Labels | None, about("A class for each box.")]
_Ids = Annotated[Names | None, about("Your own names for the boxes, which the reply uses.")]
_Ignore = Annotated[_Column[bool] | None, about("Boxes that count nowhere, and excuse those that lie in them.")]


@strict
class Annotation(TypedDict):
    """One labeler's work on one image."""

    labeler: Annotated[Name, about("Who drew it.")]
    boxes: Annotated[Boxes, about("Empty if they saw the image and drew nothing.")]
    labels: NotRequired[_Labels]
    ids: NotRequired[_Ids]
    ignore: NotRequired[_Ignore]
    scores: NotRequired[_Scores]
    attributes: NotRequired[_Attributes]


@strict
class Image(TypedDict):
    id: Annotated[Name, about("Its name in the reply. No two are the same.")]
    annotations: Annotated[_Column[Annotation], about("A labeler who is not listed never saw the image.")]
    image_size: NotRequired[ImageSize]


@strict
class Columns(TypedDict):
    """A table with a row for each box."""

    image: Annotated[Names, about("The image's name.")]
    labeler: Annotated[Names, about("Who drew the box.")]
    box: Annotated[_Column[Box | None], UNLESS_READ, about("Null: this labeler saw the image and drew nothing.")]
    label: NotRequired[Annotated[_Column[Name | None], UNLESS_READ, about("The box's class.")]]
    id: NotRequired[Annotated[_Column[Name | None], about("Your own name for the box, which the reply uses.")]]
    ignore: NotRequired[Annotated[_Column[bool | None], about("Whether it counts nowhere.")]]
    score: NotRequired[_Scores]
    attributes: NotRequired[_Attributes]
    image_size: NotRequired[Annotated[_Column[ImageSize], about("Of the box's image, for a relative format.")]]


_COLUMNS = TypeAdapter(Columns)


def _nested_or_columns(images: Any, validate_nested: Any) -> Any:
    """A union would report each fault twice, under the names of its members."""
    return _COLUMNS.validate_python(images) if type(images) is dict else validate_nested(images)


@with_convention
class _Images(Convention):
    images: Annotated[
        _Column[Image],
        WrapValidator(_nested_or_columns, json_schema_input_type=list[Image] | Columns),
        about("Each image with the work of everyone who saw it, or the same as columns."),
    ]
    label_map: NotRequired[Annotated[dict[str, Name] | None, about('Rename classes first: {"vessel": "ship"}.')]]
    min_score: NotRequired[Annotated[float | None, about("Leave out the boxes whose score is below this.")]]


@with_convention
class _MatchRules(_Images, total=False):
    threshold: MatchThreshold
    label_thresholds: Annotated[dict[str, Share] | None, about('Another threshold for some classes: {"buoy": 0.3}.')]
    tolerance: Annotated[
        float | None, about("Pixels. Shapes also match if each one's corners are this near the other's outline.", ge=0)
    ]


@with_convention
class AgreementRequest(_MatchRules, total=False):
    gold: Annotated[Name | None, about("Compare each labeler with this one alone.")]
    partial_gold: Annotated[
        Name | None, about("Compare labelers with this one on the images that it saw, and with each other elsewhere.")
    ]
    target: Annotated[Share | None, about("An F1 to give each labeler a verdict against.")]
    include: Annotated[_Column[Section] | None, about("The sections to compute, by default all. The others are null.")]
    max_turn: Annotated[
        float | None, about("Degrees. Matched boxes that face further apart are a conflict.", ge=0, le=180)
    ]
    text_attributes: Annotated[_Column[str] | None, about("The attributes to compare by edit distance.")]


@with_convention
class ConsensusRequest(_MatchRules, total=False):
    min_votes: Annotated[int | None, about("By default half of the labelers who saw the image.", ge=1)]
    gold: Annotated[Name | None, about("On the images that this labeler saw, their boxes are the consensus.")]


@with_convention
class EvaluationRequest(_Images):
    gold: Annotated[Name, about("The labeler who is the truth. Every other one is a model.")]
    protocol: Annotated[Protocol, about("Whose rules to match and to average by.")]
    max_detections: NotRequired[Annotated[int | None, about("For each image and class. By default all.", ge=1)]]
    intervals: NotRequired[Annotated[bool, about("Give each difference between two models a 95% interval.")]]
    max_suspects: NotRequired[Annotated[int, about("The most probable label errors to list. By default 100.", ge=0)]]

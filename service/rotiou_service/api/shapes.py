"""The parts that requests and replies share: boxes, names and conventions."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, NotRequired, TypedDict

import numpy as np
from pydantic import (
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    GetPydanticSchema,
    Tag,
    with_config,
)
from pydantic_core import core_schema

import rotiou
from rotiou import FORMATS, InputError, Location, Outlines
from rotiou_service.api.calls import Request

if TYPE_CHECKING:
    FormatName = str
else:
    FormatName = Literal[tuple(FORMATS)]

_STRICT = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)
strict = with_config(_STRICT)
# Without this, a list reports every bad item.
FIRST_FAULT = Field(fail_fast=True)
_MOST_RADIANS = 4 * math.pi


def about(description: str, **constraints: Any) -> Any:
    return Field(description=description, **constraints)


def _unless_read(source: Any, handler: Any) -> core_schema.CoreSchema:
    """Arrays come from `parsing`, which has read them as numbers already."""
    as_list, as_read = handler(source), core_schema.any_schema()
    choices = {list: as_list, np.ndarray: as_read, Outlines: as_read}
    by_type = core_schema.tagged_union_schema(choices, type, custom_error_type="list_type")
    return core_schema.json_or_python_schema(as_list, by_type)


UNLESS_READ = GetPydanticSchema(_unless_read)
# What that choice adds to the place of an error.
LIST_TAG = repr(list)
NAME_SCHEMA = core_schema.union_schema(
    [core_schema.str_schema(strict=True), core_schema.int_schema(strict=True, ge=-(2**63), le=2**63 - 1)],
    custom_error_type="name_type",
    custom_error_message="Expected a string, or an integer of at most 64 bits",
)
Name = Annotated[str | int, GetPydanticSchema(lambda *_: NAME_SCHEMA)]
Names = Annotated[list[Name], FIRST_FAULT]
Labels = Annotated[Names, UNLESS_READ]
Share = Annotated[float, Field(ge=0, le=1)]


_Position = Annotated[list[float], FIRST_FAULT]
_Rings = Annotated[list[Annotated[list[_Position], FIRST_FAULT]], FIRST_FAULT]
# GeoJSON allows other members, such as `bbox`.
_geojson = with_config(_STRICT | ConfigDict(extra="ignore"))


@_geojson
class Polygon(TypedDict):
    type: Annotated[Literal["Polygon"], about("A shape of one part.")]
    coordinates: Annotated[_Rings, about("Its outer ring and then its holes, each a list of [x, y].")]


@_geojson
class MultiPolygon(TypedDict):
    type: Annotated[Literal["MultiPolygon"], about("A shape of several parts.")]
    coordinates: Annotated[list[_Rings], FIRST_FAULT, about("Those of each part, as in a Polygon.")]


def _spelling(shape: Any) -> str | None:
    if type(shape) is dict:
        return next((kind for kind in ("Polygon", "MultiPolygon") if shape.get("type") == kind), None)
    if type(shape) is not list:
        return None
    if not shape or type(shape[0]) is not list:
        return "numbers"
    return "rotated_rect" if len(shape) == 3 and type(shape[2]) is not list else "corners"


_Numbers = Annotated[list[float], FIRST_FAULT, Field(json_schema_extra={"minItems": 4})]
_Corner = Annotated[list[float], FIRST_FAULT, Field(min_length=2, max_length=2)]
_Corners = Annotated[list[_Corner], FIRST_FAULT, Field(json_schema_extra={"minItems": 3})]
_RotatedRect = Annotated[tuple[_Corner, _Corner, float], about("OpenCV's centre, size and angle.", strict=False)]
Box = Annotated[
    Annotated[_Numbers, Tag("numbers")]
    | Annotated[_Corners, Tag("corners")]
    | Annotated[_RotatedRect, Tag("rotated_rect")]
    | Annotated[Polygon, Tag("Polygon")]
    | Annotated[MultiPolygon, Tag("MultiPolygon")],
    Discriminator(
        _spelling,
        custom_error_type="box_type",
        custom_error_message="Expected a box: a list of numbers or of [x, y], or a GeoJSON Polygon or MultiPolygon",
    ),
]
# As replies write it.
WrittenBox = list[float] | Polygon | MultiPolygon
Boxes = Annotated[list[Box], FIRST_FAULT, UNLESS_READ]
ImageSize = Annotated[
    list[Annotated[float, Field(gt=0)]] | None,
    about("[width, height] in pixels. Required for `yolo`, `yolo_obb` and `label_studio`.", min_length=2, max_length=2),
]


@strict
class _Reading(TypedDict, total=False):
    angle_unit: Annotated[Literal["deg", "rad"] | None, about("Required for `cxcywha`.")]
    clockwise: Annotated[bool | None, about("For `cxcywha`. By default true: a positive angle turns +x toward +y.")]
    image_size: ImageSize


def _require_unit(schema: dict[str, Any]) -> None:
    """Tells the specification what `check_conventions` enforces."""
    without_unit = [name for name, known in FORMATS.items() if known.width == 5 and known.angle_unit is None]
    schema["if"] = {"properties": {"format": {"enum": without_unit}}}
    schema["then"] = {"required": ["angle_unit"], "properties": {"angle_unit": {"type": "string"}}}


with_convention = with_config(_STRICT | ConfigDict(json_schema_extra=_require_unit))


@with_convention
class Convention(_Reading):
    format: Annotated[FormatName, about("How to read each box. See the table of formats.")]


@strict
class SecondConvention(_Reading):
    """With a `format`, it shares only `image_size` with the first. Without one, it shares all that it leaves out."""

    format: NotRequired[Annotated[FormatName | None, about("By default that of the first convention.")]]


def _as_convention(given: Any) -> Any:
    return {"format": given} if type(given) is str else given


ConventionOrName = Annotated[
    SecondConvention, BeforeValidator(_as_convention, json_schema_input_type=SecondConvention | FormatName)
]


def box_lists(request: Request) -> Iterator[tuple[Location, Any]]:
    for name in "a", "b", "boxes":
        if request.get(name) is not None:
            yield (name,), request[name]
    if type(images := request.get("images", ())) is dict:
        yield ("images", "box"), images["box"]
        return
    for index, image in enumerate(images):
        for at, annotation in enumerate(image["annotations"]):
            yield ("images", index, "annotations", at, "boxes"), annotation["boxes"]


def box_count(request: Request) -> int:
    return sum([len(boxes) for _, boxes in box_lists(request)])


def convention_of_b(request: Request) -> Request:
    given = {name: value for name, value in (request.get("b_convention") or {}).items() if value is not None}
    return given if "format" in given else request | given


@lru_cache(maxsize=512)
def _in_radians(format: str, angle_unit: str | None, clockwise: bool | None, loc: Location) -> bool:
    """Raises if the three do not go together, which is for the library to say."""
    try:
        rotiou.find_faults([], format=format, angle_unit=angle_unit, clockwise=clockwise, image_size=(1, 1))
    except InputError as error:
        raise InputError((*loc, *error.loc), error.msg, error.type) from None
    return FORMATS[format].width == 5 and (FORMATS[format].angle_unit or angle_unit) == "rad"


def _ends_in_angle(box: Any) -> bool:
    return type(box) is tuple or (_spelling(box) == "numbers" and len(box) == 5)


def _check_radians(boxes: Any, loc: Location) -> None:
    """A detector may wind an angle far; a caller over HTTP who does has almost surely sent degrees."""
    if type(boxes) is np.ndarray:
        angles = boxes[:, 4] if boxes.shape[1:] == (5,) else np.empty(0)
    else:
        angles = np.array([box[-1] if _ends_in_angle(box) else 0 for box in boxes])
    if len(beyond := np.flatnonzero(np.abs(angles) > _MOST_RADIANS)):
        message = "This angle is beyond 4π radians; if it is in degrees, use a format or angle_unit that says so"
        raise InputError((*loc, int(beyond[0])), message, "angle_range")


def check_conventions(request: Request) -> Request:
    """The schemas' last step: each format has the unit that it needs, and the angles suit it."""
    first = second = _in_radians(request["format"], request.get("angle_unit"), request.get("clockwise"), ())
    if "b_convention" in request:
        b = convention_of_b(request)
        second = _in_radians(b["format"], b.get("angle_unit"), b.get("clockwise"), ("b_convention",))
    if first or second:
        for loc, boxes in box_lists(request):
            if second if loc == ("b",) else first:
                _check_radians(boxes, loc)
    return request

"""The table of box formats, and the check of what a caller says about its rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple, TypedDict

import numpy as np

from rotiou.errors import InputError, Location
from rotiou.geometry.kinds import Shape
from rotiou.geometry.reading import CENTRE, FOUR_CORNERS, LARGEST, PIVOT, RINGS, TOP_LEFT, TWO_CORNERS, Rule
from rotiou.inputs.arrays import Floats


class Format(NamedTuple):
    width: int  # 0 where rows differ in length.
    layout: float
    row: str
    angle_unit: str | None = None
    clockwise: bool | None = None
    whole: float | None = None  # For a relative format, the number that stands for the whole image.

    @property
    def shape(self) -> Shape:
        return "polygon" if self.layout == RINGS else "quad" if self.layout == FOUR_CORNERS else "rectangle"

    @property
    def meaning(self) -> str:
        """The row, its units and how it turns, for people."""
        text = f"{self.row} in {_LENGTH_UNITS[self.whole]}"
        if self.width != 5:
            return text
        pivot = "about (x, y)" if self.layout == PIVOT else "about the centre"
        if self.angle_unit is None:
            return f"{text}, then an angle in angle_unit {pivot}, clockwise unless clockwise is false"
        unit = "degrees" if self.angle_unit == "deg" else "radians"
        return f"{text}, then {unit} {'clockwise' if self.clockwise else 'counter-clockwise'} {pivot}"


_LENGTH_UNITS = {None: "pixels", 1.0: "fractions of the image", 100.0: "percent of the image"}
_CENTRED, _CORNERS = "cx, cy, w, h", "x1, y1, ... x4, y4"


FORMATS = {
    "cxcywha": Format(5, CENTRE, _CENTRED),
    "quad": Format(8, FOUR_CORNERS, _CORNERS),
    "xyxy": Format(4, TWO_CORNERS, "x1, y1, x2, y2"),
    "xywh": Format(4, TOP_LEFT, "left, top, w, h"),
    "cxcywh": Format(4, CENTRE, _CENTRED),
    "yolo": Format(4, CENTRE, _CENTRED, whole=1.0),
    "opencv": Format(5, CENTRE, _CENTRED, "deg", True),
    "mmrotate": Format(5, CENTRE, _CENTRED, "rad", True),
    "ultralytics": Format(5, CENTRE, _CENTRED, "rad", True),
    "detectron2": Format(5, CENTRE, _CENTRED, "deg", False),
    "torchvision": Format(5, CENTRE, _CENTRED, "deg", False),
    "cvat": Format(5, TWO_CORNERS, "xtl, ytl, xbr, ybr", "deg", True),
    "label_studio": Format(5, PIVOT, "x, y, width, height", "deg", True, whole=100.0),
    "yolo_obb": Format(8, FOUR_CORNERS, _CORNERS, whole=1.0),
    "polygon": Format(0, RINGS, "x1, y1, ... xn, yn for any n from 3,"),
    "geojson": Format(0, RINGS, "a GeoJSON Polygon or MultiPolygon, holes included,"),
}


class ConventionFields(TypedDict, total=False):
    """How to read rows. `image_size` is (width, height), or an (N, 2) array with a size for each box."""

    format: str
    angle_unit: str | None
    clockwise: bool | None
    image_size: Any


_FIELDS = frozenset(ConventionFields.__annotations__)


@dataclass(frozen=True, slots=True, eq=False)
class Convention:
    format: str
    shape: Shape
    width: int
    layout: float
    degrees: bool
    clockwise: bool
    relative: bool
    # What kernels read: the four numbers of a `Rule`, then one image size, or one for each box.
    reading: Floats

    @property
    def image_sizes(self) -> Floats:
        return self.reading[4:].reshape(-1, 2)

    def missing_size(self, loc: Location) -> InputError:
        return InputError(loc, f"The format {self.format} is relative: give image_size as [width, height]", "missing")

    def sized(self, image_size: Any, loc: Location) -> Convention:
        if image_size is None:
            if self.relative:
                raise self.missing_size(loc)
            return self
        sizes = as_image_sizes(image_size, loc)
        if not self.relative:
            return self
        reading = np.concatenate((self.reading[:4], sizes.ravel()))
        return replace(self, reading=reading)


def as_image_sizes(image_size: Any, loc: Location, single: bool = False) -> Floats:
    try:
        sizes = np.asarray(image_size)
    except ValueError:
        sizes = np.empty(0)
    if not (sizes.dtype.kind in "fiu" and 1 <= sizes.ndim <= 2 - single and sizes.shape[-1] == 2) or not np.all(
        (sizes > 0) & (sizes <= np.float64(LARGEST))
    ):
        raise InputError(loc, "Expected [width, height], both above 0")
    return sizes.astype(np.float64) if sizes.size else np.ones(2)


def resolve_format(name: Any, loc: Location = ()) -> Format:
    if name not in FORMATS:
        kind = "missing" if name is None else "value_error"
        raise InputError((*loc, "format"), f"Name the format of the boxes: one of {', '.join(FORMATS)}", kind)
    return FORMATS[name]


@lru_cache(maxsize=256, typed=True)
def _unsized(name: Any, angle_unit: Any, clockwise: Any, loc: Location) -> Convention:
    known = resolve_format(name, loc)
    if angle_unit not in (None, "deg", "rad"):
        raise InputError((*loc, "angle_unit"), "Expected deg or rad")
    if not (clockwise is None or isinstance(clockwise, bool | np.bool_)):
        raise InputError((*loc, "clockwise"), "Expected true or false")
    if name == "cxcywha" and angle_unit is None:
        raise InputError((*loc, "angle_unit"), "The format cxcywha needs angle_unit: deg or rad", "missing")
    for field, fixed, given in ("angle_unit", known.angle_unit, angle_unit), ("clockwise", known.clockwise, clockwise):
        if None not in (fixed, given) and fixed != given:
            message = f"The format {name} has {field} {str(fixed).lower()}; leave this out, or use the format cxcywha"
            raise InputError((*loc, field), message, "contradiction")
    degrees = known.width != 5 or (known.angle_unit or angle_unit) == "deg"
    turns_clockwise = known.width != 5 or all(given is None or given for given in (known.clockwise, clockwise))
    rule = Rule(known.layout, known.whole or 1.0, float(degrees), 1.0 if turns_clockwise else -1.0)
    reading = np.array((*rule, 1.0, 1.0))
    relative = known.whole is not None
    return Convention(name, known.shape, known.width, known.layout, degrees, turns_clockwise, relative, reading)


def resolve_unsized(fields: Mapping[str, Any], loc: Location = ()) -> Convention:
    """Check all but the image size."""
    if not fields.keys() <= _FIELDS:
        raise InputError((*loc, str(next(iter(fields.keys() - _FIELDS)))), "Unknown field", "extra_forbidden")
    try:
        return _unsized(fields.get("format"), fields.get("angle_unit"), fields.get("clockwise"), loc)
    except TypeError:
        raise InputError(loc, "format and angle_unit must be strings, and clockwise true or false") from None


def resolve(fields: Mapping[str, Any], loc: Location = ()) -> Convention:
    convention, image_size = resolve_unsized(fields, loc), fields.get("image_size")
    return (
        convention.sized(image_size, (*loc, "image_size"))
        if convention.relative or image_size is not None
        else convention
    )


def resolve_second(fields: Any, first: Mapping[str, Any], name: str) -> Convention:
    """A second convention. One that names a format shares only the image size; one that does not, all it leaves out."""
    if isinstance(fields, str):
        fields = {"format": fields}
    if not isinstance(fields, Mapping):
        raise InputError((name,), 'Expected the name of a format, or a convention such as {"format": "quad"}')
    given = {key: value for key, value in fields.items() if value is not None}
    return resolve({**({"image_size": first.get("image_size")} if "format" in given else first), **given}, (name,))

"""The table of box formats, and the check of what a caller says about its rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypedDict

import numpy as np

from rotiou.errors import InputError, Location
from rotiou.geometry.reading import CENTRE, FOUR_CORNERS, LARGEST, PIVOT, TOP_LEFT, TWO_CORNERS, Rule
from rotiou.inputs.arrays import Floats


class Format(NamedTuple):
    width: int
    layout: float
    angle_unit: str | None = None
    clockwise: bool | None = None
    whole: float | None = None  # For a relative format, the number that stands for the whole image.


FORMATS = {
    "cxcywha": Format(5, CENTRE),
    "quad": Format(8, FOUR_CORNERS),
    "xyxy": Format(4, TWO_CORNERS),
    "xywh": Format(4, TOP_LEFT),
    "cxcywh": Format(4, CENTRE),
    "yolo": Format(4, CENTRE, whole=1.0),
    "opencv": Format(5, CENTRE, "deg", True),
    "mmrotate": Format(5, CENTRE, "rad", True),
    "ultralytics": Format(5, CENTRE, "rad", True),
    "detectron2": Format(5, CENTRE, "deg", False),
    "torchvision": Format(5, CENTRE, "deg", False),
    "cvat": Format(5, TWO_CORNERS, "deg", True),
    "label_studio": Format(5, PIVOT, "deg", True, whole=100.0),
    "yolo_obb": Format(8, FOUR_CORNERS, whole=1.0),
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

    def sized(self, image_size: Any, loc: Location) -> "Convention":
        if image_size is None:
            if self.relative:
                raise self.missing_size(loc)
            return self
        sizes = as_image_sizes(image_size, loc)
        if not self.relative:
            return self
        reading = np.concatenate((self.reading[:4], sizes.ravel()))
        return Convention(self.format, self.width, self.layout, self.degrees, self.clockwise, True, reading)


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


@lru_cache(maxsize=256, typed=True)
def _unsized(name: Any, angle_unit: Any, clockwise: Any, loc: Location) -> Convention:
    if name not in FORMATS:
        kind = "missing" if name is None else "value_error"
        raise InputError((*loc, "format"), f"Name the format of the boxes: one of {', '.join(FORMATS)}", kind)
    known = FORMATS[name]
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
    return Convention(name, known.width, known.layout, degrees, turns_clockwise, known.whole is not None, reading)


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
    if not isinstance(fields, Mapping):
        raise InputError((name,), 'Expected a convention, such as {"format": "quad"}')
    given = {key: value for key, value in fields.items() if value is not None}
    return resolve({**({"image_size": first.get("image_size")} if "format" in given else first), **given}, (name,))

"""The kinds of shape, each as one record."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, Literal, NamedTuple

from rotiou.geometry import polygons, quads, rectangles
from rotiou.geometry.shapes import (
    POLYGON_FIELDS,
    QUAD_FIELDS,
    RECTANGLE_FIELDS,
    load_polygon,
    load_quad,
    load_rectangle,
)

Shape = Literal["rectangle", "quad", "polygon"]


class ShapeKind(NamedTuple):
    formulas: ModuleType
    """With `areas`, `shared_area`, `hull_area`, `squared_diameter` and `reach`."""
    load: Callable[[Any, int, int], Any]
    fields: int
    """The width of a prepared row."""
    cost: int
    """Of one pair's IoU, beside that of two rectangles. Polygons cost their `edge_work` on top."""
    self_contained: bool
    """Whether a row holds all of its shape, so that pairs can be scored in vector lanes and on a GPU."""


# Each can hold any shape of the kinds before it.
SHAPES: dict[Shape, ShapeKind] = {
    "rectangle": ShapeKind(rectangles, load_rectangle, RECTANGLE_FIELDS, 1, True),
    "quad": ShapeKind(quads, load_quad, QUAD_FIELDS, 3, True),
    "polygon": ShapeKind(polygons, load_polygon, POLYGON_FIELDS, 3, False),
}

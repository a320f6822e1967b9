"""Writes boxes in another format."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, Unpack, get_args

import numpy as np

from rotiou.errors import InputError
from rotiou.geometry.reading import CENTRE, PIVOT
from rotiou.inputs.arrays import Boxes, Flags, Floats
from rotiou.inputs.conventions import Convention, ConventionFields, resolve, resolve_second
from rotiou.inputs.outlines import Outlines
from rotiou.inputs.preparing import GivenRows, check_size_count, given_rows, prepare
from rotiou.reshaping.fitting import (
    corners_around,
    covers_more,
    drawn_quads,
    fitted_rectangles,
    is_changed,
    single_rings,
    write_fitted,
)
from rotiou.reshaping.forms import corners_of, outlines_of, rectangles_of, scales_of, write_corners, write_rectangles
from rotiou.runtime.budget import current_budget

AngleRange = Literal["le90", "le135", "oc"]
_KINDS = {0: "one ring", 4: "an upright rectangle", 5: "a rectangle", 8: "a quad"}


def _as_given_where_unchanged(rows: Floats, given: GivenRows, target: Convention) -> Floats:
    """Numbers that mean the same in both conventions are copied: 0.3 does not come back as 0.30000000000000004."""
    old = given.convention
    if old.layout == target.layout and np.array_equal(scales_of(old), scales_of(target)):
        # A negative size about a pivot is valid, but is written as the positive one that tools expect.
        plain = (given.rows[:, 2:4] >= 0).all(axis=1) | (old.layout != PIVOT)
        rows[plain, :4] = given.rows[plain, :4]
    if old.width == 5 and not (old.degrees or target.degrees):
        angle = given.rows[:, 4] if old.clockwise == target.clockwise else 0.0 - given.rows[:, 4]
        rows[:, 4] = np.where(np.abs(angle) <= 2 * np.pi, angle, rows[:, 4])
    return rows


def _refuse_changes(changed: Flags, target: Convention) -> None:
    if changed.any():
        kind, name = _KINDS[target.width], target.format
        message = f"This box is not {kind}, so {name} would change it; set fit to take the smallest one around it"
        raise InputError(("boxes", int(np.argmax(changed))), message, "shape_change")


def _box_as_box(given: GivenRows, target: Convention, fit: bool) -> Floats:
    if target.shape == "quad":
        return write_corners(corners_of(given), target)
    if given.convention.width <= target.width:
        return _as_given_where_unchanged(write_rectangles(rectangles_of(given), target), given, target)
    corners = corners_of(given)
    fitted = fitted_rectangles(corners, target)
    if not fit:
        _refuse_changes(is_changed(corners, fitted), target)
    return write_rectangles(fitted, target)


def _outline_as_box(given: GivenRows, target: Convention, fit: bool) -> Floats:
    polygons, corners = prepare(given, "polygon"), corners_around(given.rows, target)
    changed = covers_more(corners, polygons)
    if target.shape == "quad":
        drawn, is_quad = drawn_quads(given.rows)
        corners, changed = np.where(is_quad, drawn, corners), changed & ~is_quad
    if not fit:
        _refuse_changes(changed, target)
    return write_fitted(corners, target)


def _as_outlines(given: GivenRows, target: Convention, fit: bool) -> Outlines:
    if given.convention.shape != "polygon":
        return outlines_of(corners_of(given), target.format)
    prepare(given, "polygon")
    outlines: Outlines = given.rows
    if target.format == "geojson" or outlines.format == "polygon":
        return replace(outlines, points=outlines.points.copy(), format=target.format)
    if not fit:
        _refuse_changes(np.diff(outlines.first_ring) > 1, target)
    return single_rings(outlines)


def _bring_into_range(rows: Floats, angle_range: AngleRange, quarter: float) -> None:
    """Turn each box by whole quarters, and swap its sides at each odd one."""
    angle = rows[:, 4]
    if angle_range == "oc":
        turns, low, high = np.ceil(angle / quarter) - 1, np.nextafter(0, 1), quarter
    else:
        low = -quarter if angle_range == "le90" else -quarter / 2
        high, tall = np.nextafter(low + 2 * quarter, 0), rows[:, 2] < rows[:, 3]
        turns = 2 * np.floor((angle - tall * quarter - low) / (2 * quarter)) + tall
    rows[:, 2:4] = np.where(turns[:, None] % 2, rows[:, 3:1:-1], rows[:, 2:4])
    rows[:, 4] = np.clip(angle - turns * quarter, low, high)


def _check_options(target: Convention, fit: Any, angle_range: Any) -> None:
    if not isinstance(fit, bool | np.bool_):
        raise InputError(("fit",), "Expected true or false")
    if angle_range not in (None, *get_args(AngleRange)):
        raise InputError(("angle_range",), "Expected le90, le135 or oc")
    if angle_range and (target.width != 5 or target.layout != CENTRE):
        message = f"This needs a target with a centre, two sides and an angle, such as mmrotate, not {target.format}"
        raise InputError(("angle_range",), message)


def convert(
    boxes: Boxes,
    to: str | Mapping[str, Any],
    *,
    fit: bool = False,
    angle_range: AngleRange | None = None,
    **convention: Unpack[ConventionFields],
) -> Any:
    """The same boxes as rows of `to`, a format's name or a convention: an array, or `Outlines` for polygons.

    A box that the target cannot hold is refused, unless `fit` allows the smallest one around it. `angle_range` writes
    the long side first and the angle in [-90°, 90°) for le90 or [-45°, 135°) for le135; or in (0°, 90°] for oc.
    """
    given, target = given_rows(boxes, resolve(convention), "boxes"), resolve_second(to, convention, "to")
    _check_options(target, fit, angle_range)
    check_size_count(target, len(given.rows))
    from_outlines = given.convention.shape == "polygon"
    if target.shape == "polygon":
        current_budget().spend(values=given.rows.points.size if from_outlines else 8 * len(given.rows))
        return _as_outlines(given, target, fit)
    current_budget().spend(values=len(given.rows) * target.width)
    with np.errstate(over="ignore", divide="ignore", invalid="ignore", under="ignore"):
        rows = _outline_as_box(given, target, fit) if from_outlines else _box_as_box(given, target, fit)
    if not np.isfinite(rows).all():
        index = int(np.argmin(np.isfinite(rows).all(axis=1)))
        raise InputError(("boxes", index), "This box is too large to write against so small an image", "finite_number")
    if angle_range:
        _bring_into_range(rows, angle_range, 90.0 if target.degrees else np.pi / 2)
    return rows

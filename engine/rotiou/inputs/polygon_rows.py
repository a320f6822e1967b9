"""Prepared polygons: rows of fixed width, like those of boxes, that hold the addresses of their edges."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rotiou.cpu.blocks import prepare_outlines, room_for
from rotiou.cpu.hulls import add_hulls, hull_room
from rotiou.geometry.reading import CROSSED, TOO_TANGLED
from rotiou.geometry.shapes import POLYGON_FIELDS, UNIT, Polygon
from rotiou.inputs.arrays import Floats, Ints
from rotiou.inputs.outlines import Outlines
from rotiou.inputs.untangling import Frames, too_tangled, untangled
from rotiou.runtime.budget import current_budget

AREA = Polygon._fields.index("area")
_ANCHOR, _OFFSET, _CORNERS = slice(0, 2), slice(2, 4), slice(6, 14)


class PolygonRows(np.ndarray):
    """Keeps alive the memory that its rows point to, and so does any slice, selection or copy of it.

    Rows that are written into another array, as by `np.concatenate`, do not: join them with `interleaved`.
    """

    memory: tuple[Floats, ...] = ()

    def __array_finalize__(self, source: Any) -> None:
        self.memory = getattr(source, "memory", ())


def interleaved(parts: Sequence[Floats], positions: Sequence[Ints | slice]) -> Floats:
    """Prepared rows of one kind of shape in one array, with each part at its positions."""
    rows = np.empty_like(parts[0], shape=(sum(map(len, parts)), parts[0].shape[1]))
    for part, places in zip(parts, positions, strict=True):
        rows[places] = part
    if isinstance(rows, PolygonRows):
        rows.memory = tuple(block for part in parts for block in getattr(part, "memory", ()))
    return rows


def rows_as_drawn(outlines: Outlines, trusted: bool = False) -> PolygonRows:
    """Without repairs: an outline that needs one has the fault CROSSED."""
    budget, count = current_budget(), len(outlines)
    rows = np.zeros((count, POLYGON_FIELDS)).view(PolygonRows)
    # An upright edge is written before it is skipped, so the last shape needs one block more.
    rows.memory = (np.empty(room_for(len(outlines.points), count + 1)),)
    windings = np.empty(len(outlines.holes))
    budget.spend(prepare_outlines(outlines.arrays, trusted, budget.work, windings, rows.memory[0], rows))
    return rows


def _with_hulls(rows: PolygonRows, outlines: Outlines) -> PolygonRows:
    memory = np.empty(hull_room(len(outlines.points), len(outlines)))
    add_hulls(outlines.points, outlines.shape_starts, np.empty(outlines.points.size), memory, rows)
    rows.memory += (memory,)
    return rows


def _repair(rows: PolygonRows, outlines: Outlines, crossed: Ints) -> None:
    frames = Frames.of(outlines[crossed])
    local = frames.entered(outlines[crossed])
    if (refused := too_tangled(local)).any():
        rows[crossed[refused], UNIT] = TOO_TANGLED
        crossed, local, frames = crossed[~refused], local[~refused], frames.of_members(np.flatnonzero(~refused))
    if not len(crossed):
        return
    mended = untangled(local)
    only_lines = np.flatnonzero(np.diff(mended.first_ring) == 0)
    mended = mended.replaced(only_lines, local[only_lines])
    # Back to their size but not their place, where the points of crossing would be rounded.
    repaired = rows_as_drawn(frames._replace(origins=np.zeros_like(frames.origins)).left(mended), trusted=True)
    repaired[only_lines, AREA] = 0.0
    repaired[:, _OFFSET] += repaired[:, _ANCHOR]
    repaired[:, _ANCHOR] = frames.origins
    rows[crossed] = repaired
    rows.memory += repaired.memory


def polygon_rows(outlines: Outlines, hulls: bool) -> tuple[Floats, bool]:
    """One prepared row a shape, and whether all are valid. GIoU and DIoU need `hulls`."""
    rows = rows_as_drawn(outlines)
    units = np.asarray(rows)[:, UNIT]
    if units.min(initial=1.0) < 0:
        if (units == CROSSED).any():
            _repair(rows, outlines, np.flatnonzero(units == CROSSED))
        if units.min() < 0:
            return rows, False
    return _with_hulls(rows, outlines) if hulls else rows, True


def quads_as_polygons(quads: Floats, hulls: bool) -> Floats:
    """From valid prepared quads, whose corners are about their centres and so lose nothing far from the origin."""
    outlines = Outlines.of_rings(quads[:, _CORNERS].reshape(-1, 2).copy(), np.arange(0, 4 * len(quads) + 1, 4))
    rows = rows_as_drawn(outlines, trusted=True)
    if hulls:
        _with_hulls(rows, outlines)
    rows[:, _OFFSET] += rows[:, _ANCHOR] + quads[:, _OFFSET]
    rows[:, _ANCHOR] = quads[:, _ANCHOR]
    return rows

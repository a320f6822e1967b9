"""From the rings of polygons to their prepared rows and their blocks of edges, as `geometry.polygons` reads them."""

import math

from rotiou.cpu.intrinsics import Pointer, moved, pointer, remembered
from rotiou.cpu.sorting import sort_records
from rotiou.geometry.edges import edge_of
from rotiou.geometry.polygons import (
    BLOCK,
    BLOCK_SIZE,
    BLOCK_WORK,
    LEFT,
    POLYGON_SNAP,
    RIGHT,
    SPAN_SIZE,
    sweep,
)
from rotiou.geometry.reading import CROSSED, LARGEST, OUT_OF_RANGE, TOO_FEW_CORNERS, TOO_INTRICATE
from rotiou.geometry.scalars import Point, clamp, cross, greater, lesser, minus, unit_for
from rotiou.geometry.shapes import POLYGON_FIELDS, UNIT, Bounds, Polygon, store
from rotiou.inputs.arrays import Flags, Floats, Ints
from rotiou.runtime.compiling import helper, kernel, scalar

Rings = tuple[Floats, Ints, Flags, Ints]
"""The fields of `Outlines`: points, first_point, holes and first_ring."""

# Pairs of blocks of one outline that share a range of x. Scoring two such outlines takes a few seconds.
MOST_BLOCK_PAIRS = 2**24
# In pairs of a dense matrix.
CORNER_WORK = 3
_ROUNDING = 2.0**-50


@scalar
def room_for(points: int, shapes: int) -> int:
    """The numbers that the blocks and spans of these shapes take, and as many again as blocks for sorting."""
    return (points // BLOCK + shapes) * (BLOCK_SIZE + SPAN_SIZE + 1)


@helper
def placed(points: Floats, at: int, anchor: Point, unit: float) -> Point:
    point = pointer(points, 2 * at)
    return (point[0] - anchor[0]) * unit, (point[1] - anchor[1]) * unit


@helper
def extent(points: Floats, start: int, stop: int, anchor: Point) -> tuple[Bounds, bool]:
    """The bounds of some points about `anchor`, and whether all are in range."""
    left = top = math.inf
    right = bottom = -math.inf
    in_range = True
    for at in range(start, stop):
        x, y = placed(points, at, (0.0, 0.0), 1.0)
        left, top, right, bottom = lesser(left, x), lesser(top, y), greater(right, x), greater(bottom, y)
        in_range &= (abs(x) <= LARGEST) & (abs(y) <= LARGEST)
    return (left - anchor[0], top - anchor[1], right - anchor[0], bottom - anchor[1]), in_range


@helper
def _ring_moments(points: Floats, start: int, stop: int, unit: float) -> tuple[float, float, float]:
    """A ring's signed area, or 0 if its corners are in line to within rounding; and its moments about its start."""
    origin, p = placed(points, start, (0.0, 0.0), 1.0), (0.0, 0.0)
    area = x = y = size = 0.0
    for at in range(start + 1, stop):
        q = placed(points, at, origin, unit)
        twice = p[0] * q[1] - p[1] * q[0]
        area, x, y = area + twice, x + twice * (p[0] + q[0]), y + twice * (p[1] + q[1])
        size += abs(p[0] * q[1])
        p = q
    return (area / 2, x / 6, y / 6) if abs(area) > 4 * _ROUNDING * size else (0.0, 0.0, 0.0)


@helper
def _moments(rings: Rings, index: int, anchor: Point, unit: float, windings: Floats) -> tuple[float, float, float]:
    """A shape's area and its moments about `anchor`. Notes the sign that makes shells count up and holes down."""
    points, first_point, holes, first_ring = rings
    area = x = y = 0.0
    for ring in range(first_ring[index], first_ring[index + 1]):
        own, own_x, own_y = _ring_moments(points, first_point[ring], first_point[ring + 1], unit)
        winding, start = 1.0 if (own > 0.0) != holes[ring] else -1.0, placed(points, first_point[ring], anchor, unit)
        windings[ring - first_ring[0]] = winding
        area += winding * own
        x, y = x + winding * (own_x + own * start[0]), y + winding * (own_y + own * start[1])
    return area, x, y


@helper
def _write_edges(
    rings: Rings, index: int, anchor: Point, unit: float, centre: Point, windings: Floats, edges: Pointer
) -> int:
    """Fill blocks with all edges that are not upright, and return the number of blocks."""
    points, first_point, _, first_ring = rings
    count = 0
    for ring in range(first_ring[index], first_ring[index + 1]):
        p, winding = (
            minus(placed(points, first_point[ring + 1] - 1, anchor, unit), centre),
            windings[ring - first_ring[0]],
        )
        for at in range(first_point[ring], first_point[ring + 1]):
            q = minus(placed(points, at, anchor, unit), centre)
            store(edge_of(p, q, winding, 1.0), edges, (count >> 3) * BLOCK_SIZE + (count & 7), BLOCK)
            count += p[0] != q[0]
            p = q
    # The last block is filled with points of no weight on its last edge, which widen no span.
    block = moved(edges, (count >> 3) * BLOCK_SIZE)
    for lane in range(count & 7 or BLOCK, BLOCK):
        store((block[0], block[0], block[2 * BLOCK], 0.0, 0.0), block, lane, BLOCK)
    return (count + BLOCK - 1) >> 3


@helper
def _write_spans(edges: Pointer, blocks: int) -> tuple[int, int]:
    """Returns the most blocks over any one x, and the number of pairs of blocks that share an x."""
    spans, ends = moved(edges, blocks * BLOCK_SIZE), moved(edges, blocks * (BLOCK_SIZE + SPAN_SIZE))
    for index in range(blocks):
        block = moved(edges, index * BLOCK_SIZE)
        left = low = math.inf
        right = high = -math.inf
        for lane in range(BLOCK):
            x0, x1, y0 = block[lane], block[BLOCK + lane], block[2 * BLOCK + lane]
            y1 = y0 + block[3 * BLOCK + lane] * (x1 - x0)
            left, right = lesser(left, x0), greater(right, x1)
            low, high = lesser(low, lesser(y0, y1)), greater(high, greater(y0, y1))
        store((left, right, low, high, float(index * BLOCK_SIZE)), spans, index * SPAN_SIZE, 1)
        ends[index] = spans[index * SPAN_SIZE + RIGHT]
    sort_records(spans, blocks, SPAN_SIZE)
    sort_records(ends, blocks, 1)
    depth = pairs = ended = 0
    for index in range(blocks):
        while ended < index and ends[ended] <= spans[index * SPAN_SIZE + LEFT]:
            ended += 1
        depth, pairs = max(depth, index + 1 - ended), pairs + index + 1 - ended
    return depth, pairs


@helper
def _goes_round_once(
    points: Floats, start: int, stop: int, anchor: Point, unit: float, centre: Point, winding: float
) -> bool:
    """Whether a ring circles `centre` once and never turns back, as a convex one does. It then needs no sweep."""
    p, rounds, onward = minus(placed(points, stop - 1, anchor, unit), centre), 0, True
    for at in range(start, stop):
        q = minus(placed(points, at, anchor, unit), centre)
        onward &= (winding * cross(p, q) > _ROUNDING * abs(p[0] * q[1])) | ((p[0] == q[0]) & (p[1] == q[1]))
        rounds += (p[1] < 0.0) & (q[1] >= 0.0)
        p = q
    return onward and rounds == 1


@helper
def _has_few_corners(rings: Rings, index: int) -> bool:
    _, first_point, _, first_ring = rings
    few = first_ring[index] == first_ring[index + 1]
    for ring in range(first_ring[index], first_ring[index + 1]):
        few |= first_point[ring + 1] - first_point[ring] < 3
    return bool(few)


@kernel
def prepare_outlines(rings: Rings, trusted: bool, max_work: int, windings: Floats, memory: Floats, out: Floats) -> int:
    """Fill `out` with a row for each shape, and `memory` with their edges. Returns the work, and stops past its limit.

    The sum over edges is right only where the winding number is 0 or 1, which is so exactly when a shape shares its
    own area with itself. Unless they are `trusted`, shapes that fail this are marked CROSSED.
    """
    points, first_point, _, first_ring = rings
    used = work = 0
    for index in range(len(out)):
        row = pointer(out, index * POLYGON_FIELDS)
        if _has_few_corners(rings, index):
            row[UNIT] = TOO_FEW_CORNERS
            continue
        start, stop = first_point[first_ring[index]], first_point[first_ring[index + 1]]
        anchor = placed(points, start, (0.0, 0.0), 1.0)
        (left, top, right, bottom), in_range = extent(points, start, stop, anchor)
        if not in_range:
            row[UNIT] = OUT_OF_RANGE
            continue
        unit = unit_for(0.5 * greater(right - left, bottom - top))
        area, x, y = _moments(rings, index, anchor, unit, windings)
        x, y = (x / area / unit, y / area / unit) if area > 0.0 else ((left + right) / 2, (top + bottom) / 2)
        x, y, edges = clamp(x, left, right), clamp(y, top, bottom), pointer(memory, used)
        centre, ring = (x * unit, y * unit), first_ring[index]
        blocks = _write_edges(rings, index, anchor, unit, centre, windings, edges)
        depth, pairs = _write_spans(edges, blocks)
        used += blocks * (BLOCK_SIZE + SPAN_SIZE)
        polygon = Polygon(
            anchor[0], anchor[1], x, y, unit, 0.0, left - x, top - y, right - x, bottom - y,
            greater(area, 0.0), float(blocks), float(depth), remembered(edges), 0.0,
        )  # fmt: skip
        store(polygon, row, 0, 1)
        work += (stop - start) * CORNER_WORK
        if pairs > MOST_BLOCK_PAIRS:
            row[UNIT] = TOO_INTRICATE
        elif not trusted:
            is_one_ring, winding = area > 0.0 and first_ring[index + 1] == ring + 1, windings[ring - first_ring[0]]
            if is_one_ring and _goes_round_once(points, start, stop, anchor, unit, centre, winding):
                continue
            work += 2 * pairs * BLOCK_WORK
            if work > max_work:
                break
            noise = _ROUNDING * ((right - left) * unit) * ((bottom - top) * unit)
            if abs(sweep(edges, blocks, 1.0, edges, blocks, (0.0, 0.0)) - area) > POLYGON_SNAP * area + noise:
                row[UNIT] = CROSSED
    return work

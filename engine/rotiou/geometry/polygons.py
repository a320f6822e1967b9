"""Areas and distances for two polygons of any length, with holes and parts, in the pair's unit. For the CPU only.

A polygon's edges lie in blocks of eight that follow its outline, field by field, so that one block is one vector.
After the blocks come their spans, sorted by their left ends: only blocks that share a range of x need to meet.
All are about the polygon's centre and in its own unit.
"""

from rotiou.cpu.intrinsics import Pointer, moved, on_stack, recalled, use_whole_vectors
from rotiou.geometry import envelopes
from rotiou.geometry.edges import Edge, above, slope_of
from rotiou.geometry.scalars import Point, lesser
from rotiou.geometry.shapes import SNAP, Bounds, Polygon, displacement, pair_unit, settle
from rotiou.runtime.compiling import helper, routine

BLOCK = 8
BLOCK_SIZE = BLOCK * len(Edge._fields)
# The fields of a span: its block's bounds, and where the block starts.
LEFT, RIGHT, LOW, HIGH, START = range(5)
SPAN_SIZE = 5
# In pairs of a dense matrix of rectangles: the cost of comparing two blocks.
BLOCK_WORK = 8
# As `SNAP`, but for a sum of many more terms.
POLYGON_SNAP = 2.0**-33

hull_area, squared_diameter = envelopes.hull_area, envelopes.squared_diameter


@helper
def reach(polygon: Polygon) -> Bounds:
    """The upright bounds about the centre, in the input's own unit."""
    return polygon.left, polygon.top, polygon.right, polygon.bottom


@helper
def areas(a: Polygon, b: Polygon) -> Point:
    """Areas that differ by rounding alone, as of one outline written from two of its corners, are made equal."""
    scale_a, scale_b = pair_unit(a, b) / a.unit, pair_unit(a, b) / b.unit
    area_a, area_b = a.area * scale_a * scale_a, b.area * scale_b * scale_b
    return area_a, area_a if abs(area_a - area_b) < SNAP * area_a else area_b


@helper
def _scaled_edge(block: Pointer, lane: int, scale: float) -> Edge:
    left, right, y = block[lane], block[BLOCK + lane], block[2 * BLOCK + lane]
    return Edge(left * scale, right * scale, y * scale, block[3 * BLOCK + lane], block[4 * BLOCK + lane])


@helper
def _shifted_edge(block: Pointer, lane: int, shift: Point) -> Edge:
    """The shift rounds the ends, so the slope is taken anew: a steep edge would overshoot with its old one."""
    edge = _scaled_edge(block, lane, 1.0)
    left, right = edge.left + shift[0], edge.right + shift[0]
    slope = slope_of((left, 0.0), (right, edge.slope * (edge.right - edge.left)))
    return Edge(left, right, edge.y + shift[1], slope, edge.sign)


@helper
def _two_edges(block: Pointer, lane: int, scale: float, f: Edge) -> float:
    first, second = _scaled_edge(block, lane, scale), _scaled_edge(block, lane + 1, scale)
    return first.sign * above(first, f)[0] + second.sign * above(second, f)[0]


@helper
def _between_blocks(lower: Pointer, scale: float, upper: Pointer, shift: Point) -> float:
    """Twice the signed area where the edges of `upper` are above those of `lower`."""
    sums = on_stack(BLOCK)
    for lane in range(BLOCK):
        f = _shifted_edge(upper, lane, shift)
        # Written out, since a loop here would keep this one from vectorising.
        first_half = _two_edges(lower, 0, scale, f) + _two_edges(lower, 2, scale, f)
        sums[lane] = f.sign * (first_half + (_two_edges(lower, 4, scale, f) + _two_edges(lower, 6, scale, f)))
    total: float = ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]))
    return total


@routine
def sweep(a: Pointer, blocks_a: int, scale: float, b: Pointer, blocks_b: int, shift: Point) -> float:
    """The integral of the product of two winding numbers: of the edges `a` scaled, and of `b` shifted."""
    use_whole_vectors()
    spans_a, spans_b = moved(a, blocks_a * BLOCK_SIZE), moved(b, blocks_b * BLOCK_SIZE)
    total, next_a, next_b = 0.0, 0, 0
    while next_a < blocks_a and next_b < blocks_b:
        # The block that starts first meets those of the other shape that start before it ends.
        a_leads = spans_a[next_a * SPAN_SIZE + LEFT] * scale <= spans_b[next_b * SPAN_SIZE + LEFT] + shift[0]
        i, j, part = next_a, next_b, 0.0
        while i < blocks_a and j < blocks_b:
            p, q = moved(spans_a, i * SPAN_SIZE), moved(spans_b, j * SPAN_SIZE)
            if (q[LEFT] + shift[0] >= p[RIGHT] * scale) | (p[LEFT] * scale >= q[RIGHT] + shift[0]):
                break
            if q[HIGH] + shift[1] > p[LOW] * scale:
                part += _between_blocks(moved(a, int(p[START])), scale, moved(b, int(q[START])), shift)
            i, j = i + (not a_leads), j + a_leads
        total += part
        next_a, next_b = next_a + a_leads, next_b + (not a_leads)
    return -0.5 * total


@helper
def _bounds_meet(a: Polygon, b: Polygon) -> bool:
    (x, y), unit = displacement(a, b), pair_unit(a, b)
    meet_in_x = (a.left * unit < x + b.right * unit) & (x + b.left * unit < a.right * unit)
    return meet_in_x & (a.top * unit < y + b.bottom * unit) & (y + b.top * unit < a.bottom * unit)


@helper
def _identical(a: Polygon, b: Polygon) -> bool:
    if a.area != b.area or a.unit != b.unit or a.blocks != b.blocks or displacement(a, b) != (0.0, 0.0):
        return False
    p, q, at, size = recalled(a.edges), recalled(b.edges), 0, int(a.blocks) * BLOCK_SIZE
    while at < size and p[at] == q[at]:
        at += 1
    return at == size


@helper
def shared_area(a: Polygon, b: Polygon) -> float:
    """Worked out about the smaller shape, whose corners are then not rounded."""
    if not _bounds_meet(a, b):
        return 0.0
    if _identical(a, b):
        return a.area
    small, large = (a, b) if a.unit >= b.unit else (b, a)
    scale, shift = large.unit / small.unit, displacement(small, large)
    area = sweep(recalled(small.edges), int(small.blocks), scale, recalled(large.edges), int(large.blocks), shift)
    return settle(area, lesser(*areas(a, b)), POLYGON_SNAP)


@helper
def sweep_work(a: Polygon, b: Polygon) -> int:
    """An upper bound on the cost of `shared_area`: of two blocks that meet, one starts inside the other."""
    if not _bounds_meet(a, b):
        return 0
    return int(BLOCK_WORK * lesser(a.blocks * b.blocks, a.blocks * b.depth + b.blocks * a.depth))

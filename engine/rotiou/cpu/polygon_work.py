"""What comparing polygons costs beyond their `cost`. It depends on their edges, and is known before it is done."""

from rotiou.cpu.intrinsics import pointer, recalled
from rotiou.geometry.polygons import BLOCK_WORK, sweep_work
from rotiou.geometry.shapes import POLYGON_FIELDS, Polygon, load_polygon
from rotiou.inputs.arrays import Floats, Ints
from rotiou.runtime.compiling import helper, kernel

# In pairs of a dense matrix: for each corner of two hulls that are walked together.
_HULL_CORNER_WORK = 3
_BLOCKS = Polygon._fields.index("blocks")


@helper
def _hull_corners(polygon: Polygon) -> int:
    return int(recalled(polygon.hull)[0] + recalled(polygon.hull)[1]) if polygon.hull else 0


@helper
def edge_work(a: Floats, i: int, b: Floats, j: int) -> int:
    """For the prepared rows a[i] and b[j]. It is 0 for rectangles and quads, and visits no edge."""
    if a.shape[1] != POLYGON_FIELDS:
        return 0
    p, q = load_polygon(pointer(a, i * POLYGON_FIELDS), 0, 1), load_polygon(pointer(b, j * POLYGON_FIELDS), 0, 1)
    return sweep_work(p, q) + _HULL_CORNER_WORK * (_hull_corners(p) + _hull_corners(q))


@helper
def found_edge_work(a: Floats, i: int, b: Floats, order: Ints, found: Ints, begin: int, end: int) -> int:
    """For a[i] against the positions found[begin:end]. `order` is the tree's, or empty if `b` is in that order."""
    work = 0
    for at in range(begin, end if a.shape[1] == POLYGON_FIELDS else 0):
        work += edge_work(a, i, b, order[found[at]] if len(order) else found[at])
    return work


def rough_edge_work(rows: Floats) -> int:
    """That of comparing each row with a few like it: enough to decide on threads."""
    return 10 * BLOCK_WORK * int(rows[:, _BLOCKS].sum()) if rows.shape[1] == POLYGON_FIELDS else 0


@kernel
def total_edge_work(a: Floats, b: Floats, aligned: bool) -> int:
    """For a[i] against b[i], or else for all against all."""
    work = 0
    for i in range(len(a)):
        for j in range(i if aligned else 0, i + 1 if aligned else len(b)):
            work += edge_work(a, i, b, j)
    return work

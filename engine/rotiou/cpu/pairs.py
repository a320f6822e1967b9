"""Cells of a sparse matrix, and how they are collected piece by piece."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rotiou.inputs.arrays import Floats, Ints, offsets_of, select, stacked
from rotiou.runtime.budget import Budget
from rotiou.runtime.compiling import kernel
from rotiou.runtime.threads import in_slices

# Up to this length, a row is ordered by counting.
_SHORT_ROW = 256
# An estimate of what is to come is trusted between these multiples of what has come.
_LEAST_GROWTH, _MOST_GROWTH = 0.25, 16


class Pairs(NamedTuple):
    rows: Ints
    cols: Ints
    values: Floats


def empty_pairs(count: int) -> Pairs:
    return Pairs(np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count))


def concatenate(parts: list[Pairs]) -> Pairs:
    return stacked(parts or [empty_pairs(0)])


@kernel
def _order_short_rows(pairs: Pairs, out: Pairs) -> None:
    """Counting the lower columns vectorises, where a sort would branch."""
    rows, cols, values = pairs
    start = 0
    while start < len(rows):
        stop = start + 1
        while stop < len(rows) and rows[stop] == rows[start]:
            stop += 1
        for at in range(start, stop):
            to = start
            for other in range(start, stop):
                to += cols[other] < cols[at]
            out.rows[to], out.cols[to], out.values[to] = rows[at], cols[at], values[at]
        start = stop


def _copy(piece: Pairs, out: Pairs, order_columns: bool) -> None:
    if order_columns and (piece.rows[_SHORT_ROW:] != piece.rows[:-_SHORT_ROW]).all():
        return _order_short_rows(piece, out)
    if order_columns:
        piece = select(piece, np.argsort(piece.rows * (piece.cols.max() + 1) + piece.cols))
    out.rows[:], out.cols[:], out.values[:] = piece


def _regrown(room: Pairs, used: int, size: int) -> Pairs:
    """A table of `size` rows that starts with the first `used` of `room`."""
    larger = empty_pairs(size)
    _copy(select(room, slice(used)), select(larger, slice(used)), order_columns=False)
    return larger


def collect(pieces: Iterable[tuple[float, Pairs]], budget: Budget, order_columns: bool = False) -> Pairs:
    """The pieces in one table. Each comes with the share of the work that is done by then.

    That share predicts the whole, so the table grows early and seldom, and is large enough to get huge pages.
    """
    room, used = empty_pairs(0), 0
    for done, piece in pieces:
        total = used + len(piece.rows)
        if total > len(room.rows):
            growth = min(max(1.1 * (1 - done) / done, _LEAST_GROWTH), _MOST_GROWTH) if done < 1 else 0
            room = _regrown(room, used, total + min(int(total * growth), max(0, budget.values)))
        _copy(piece, select(room, slice(used, total)), order_columns)
        used = total
    return select(room, slice(used))


@kernel
def _count_rows(rows: Ints, counts: Ints) -> None:
    for row in rows:
        counts[row] += 1


@kernel
def _move_rows(rows: Ints, column: Ints, starts: Ints, out: Ints) -> None:
    row = to = -1
    for at in range(len(rows)):
        if rows[at] != row:
            row, to = rows[at], starts[rows[at]]
        out[to] = column[at]
        to += 1


def _moved(rows: list[Ints], column: list[Ints], starts: Ints) -> Ints:
    """The parts of a column as one, in the order of their rows. Empties `column`."""
    out = np.empty(starts[-1], np.int64)

    def move(first: int, last: int) -> None:
        for at in range(first, last):
            _move_rows(rows[at], column[at], starts, out)

    in_slices(move, len(rows), len(out))
    column.clear()
    return out


def in_row_order(parts: list[Pairs], height: int) -> Pairs:
    """From parts in which each row's cells lie together, in any order of rows.

    Empties `parts`, and lets each column go once it is moved, so that the result is never held twice.
    """
    rows, cols = [part.rows for part in parts], [part.cols for part in parts]
    values, counts = [part.values.view(np.int64) for part in parts], np.zeros(height, np.int64)
    parts.clear()
    for at in range(len(rows)):
        _count_rows(rows[at], counts)
    starts = offsets_of(counts)
    moved = _moved(rows, cols, starts), _moved(rows, values, starts).view(np.float64)
    rows.clear()
    return Pairs(np.repeat(np.arange(height), counts), *moved)

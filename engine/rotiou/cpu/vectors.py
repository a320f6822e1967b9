"""Operations on whole vectors that LLVM does not find by itself: on the nodes of a tree, and between rows and lanes."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from rotiou.cpu.intrinsics import LANES, operation
from rotiou.runtime.pointers import POINTER, access, advance, pointer_into

NODE = 16
# The children of a node that are tested at once.
HALF_NODE = 8

_DOUBLE, _INT = ir.DoubleType(), ir.IntType(64)
_PLACES_OF_BITS = b"".join(bytes(bit for bit in range(8) if byte >> bit & 1).ljust(8, b"\0") for byte in range(256))


def _everywhere(builder: Any, value: Any, lanes: int) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, _INT(0))
    return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), lanes)(None))


def _doubles(context: Any, builder: Any, start: Any, offset: Any, count: int) -> Any:
    place = access(context, builder, advance(builder, start, offset), count)
    return builder.bitcast(place, ir.VectorType(_DOUBLE, count).as_pointer())


def _row(context: Any, builder: Any, start: Any) -> Any:
    return builder.load(_doubles(context, builder, start, _INT(0), NODE), align=8)


@operation
def meeting_mask(typing: Any, node: Any, bounds: Any) -> Any:
    """A bit for each child in half a node whose bounds meet `bounds`. A node's rows are left, top, right and bottom."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        mask = _INT(0)
        for first in range(0, HALF_NODE, LANES):
            passed = []
            for row, comparison in enumerate(("<=", "<=", ">=", ">=")):
                limit = _everywhere(builder, builder.extract_value(arguments[1], (row + 2) % 4), LANES)
                own = builder.load(_doubles(context, builder, arguments[0], _INT(row * NODE + first), LANES), align=8)
                passed.append(builder.fcmp_ordered(comparison, own, limit))
            bits = builder.zext(builder.bitcast(reduce(builder.and_, passed), ir.IntType(LANES)), _INT)
            mask = builder.or_(mask, builder.shl(bits, _INT(first)))
        return mask

    return types.int64(POINTER, bounds), generate


def _extreme(name: str, neutral: float) -> Callable[..., Any]:
    def extreme(typing: Any, start: Any, mask: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            row = _row(context, builder, arguments[0])
            chosen = builder.bitcast(builder.trunc(arguments[1], ir.IntType(NODE)), ir.VectorType(ir.IntType(1), NODE))
            kind, label = ir.FunctionType(_DOUBLE, [row.type]), f"llvm.vector.reduce.{name}.v{NODE}f64"
            values = builder.select(chosen, row, row.type([neutral] * NODE))
            return builder.call(
                cgutils.get_or_insert_function(builder.module, kind, label), [values], fastmath=("nnan",)
            )

        return types.float64(POINTER, types.int64), generate

    return operation(extreme)


# Of those among NODE numbers that a mask chooses, none of which may be NaN.
least_of, greatest_of = _extreme("fmin", math.inf), _extreme("fmax", -math.inf)


@operation
def equal_mask(typing: Any, start: Any, value: Any) -> Any:
    """A bit for each of NODE numbers that is `value`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        equal = builder.fcmp_ordered(
            "==", _row(context, builder, arguments[0]), _everywhere(builder, arguments[1], NODE)
        )
        return builder.zext(builder.bitcast(equal, ir.IntType(NODE)), _INT)

    return types.int64(POINTER, types.float64), generate


@operation
def spread_bits(typing: Any, mask: Any, first: Any, out: Any, to: Any) -> Any:
    """Write `first` plus the place of each bit in a `meeting_mask`, from out[to] on. Returns where they end.

    It writes HALF_NODE numbers in any case, and so needs no branch.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        mask, first, array, to = arguments
        view = context.make_array(out)(context, builder, array)
        start = pointer_into(
            builder, builder.bitcast(view.data, _DOUBLE.as_pointer()), builder.shl(view.nitems, _INT(3))
        )
        table = context.insert_const_bytes(builder.module, _PLACES_OF_BITS, "places_of_bits")
        table = builder.bitcast(table, ir.VectorType(ir.IntType(8), HALF_NODE).as_pointer())
        places = builder.zext(builder.load(builder.gep(table, [mask]), align=1), ir.VectorType(_INT, HALF_NODE))
        places = builder.add(places, _everywhere(builder, first, HALF_NODE))
        target = builder.bitcast(_doubles(context, builder, start, to, HALF_NODE), places.type.as_pointer())
        builder.store(places, target, align=8)
        return builder.add(to, builder.ctpop(mask))

    return types.int64(types.int64, types.int64, out, types.int64), generate


def _picked(builder: Any, one: Any, other: Any, *lanes: int) -> Any:
    return builder.shuffle_vector(one, other, ir.VectorType(ir.IntType(32), len(lanes))(list(lanes)))


def _transposed(builder: Any, one: Any, other: Any) -> tuple[Any, Any]:
    return _picked(builder, one, other, 0, 4, 2, 6), _picked(builder, one, other, 1, 5, 3, 7)


@operation
def rows_to_lanes(typing: Any, rows: Any, field: Any, lanes: Any, step: Any) -> Any:
    """Copy `field` and the next, of four rows. Field f of rows[r] goes to lanes[f * step + r]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, field, lanes, step = arguments
        a, b, c, d = (
            builder.load(_doubles(context, builder, row, field, 2), align=8)
            for row in cgutils.unpack_tuple(builder, rows)
        )
        both = _transposed(builder, _picked(builder, a, c, 0, 1, 2, 3), _picked(builder, b, d, 0, 1, 2, 3))
        for own, values in zip((field, builder.add(field, _INT(1))), both, strict=True):
            builder.store(values, _doubles(context, builder, lanes, builder.mul(own, step), 4), align=8)

    return types.void(rows, types.int64, POINTER, types.int64), generate


@operation
def lanes_to_rows(typing: Any, rows: Any, field: Any, lanes: Any, step: Any) -> Any:
    """The reverse. A row that is named twice gets the lower lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, field, lanes, step = arguments
        one, other = (
            builder.load(_doubles(context, builder, lanes, builder.mul(own, step), 4), align=8)
            for own in (field, builder.add(field, _INT(1)))
        )
        both = _transposed(builder, one, other)
        for at in 3, 2, 1, 0:
            pair = _picked(builder, both[at % 2], both[at % 2], at & 2, at | 1)
            builder.store(pair, _doubles(context, builder, builder.extract_value(rows, at), field, 2), align=8)

    return types.void(rows, types.int64, POINTER, types.int64), generate

"""The few machine operations that Numba has no words for."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as numba_intrinsic

Pointer = Any
NODE = 16

_DOUBLE, _INT = ir.DoubleType(), ir.IntType(64)
_DOUBLES = types.CPointer(types.float64)


def _intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], numba_intrinsic(prefer_literal=True)(definition))


@_intrinsic
def on_stack(typing: Any, count: Any) -> Any:
    """A pointer to a constant number of doubles, aligned for vector loads."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        memory = cgutils.alloca_once(builder, _DOUBLE, size=count.literal_value)
        memory.align = 64
        return memory

    return _DOUBLES(count), generate


@_intrinsic
def pointer(typing: Any, array: Any, offset: Any) -> Any:
    """A pointer `offset` doubles into a contiguous array. It is good only while the array is still referred to."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])

    return _DOUBLES(array, types.int64), generate


@_intrinsic
def moved(typing: Any, start: Any, offset: Any) -> Any:
    """A pointer `offset` doubles past another."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.gep(arguments[0], [arguments[1]])

    return _DOUBLES(_DOUBLES, types.int64), generate


@_intrinsic
def remembered(typing: Any, start: Any) -> Any:
    """A pointer as a double, which can be a field of a prepared row. Addresses have fewer than 53 bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sitofp(builder.ptrtoint(arguments[0], _INT), _DOUBLE)

    return types.float64(_DOUBLES), generate


@_intrinsic
def recalled(typing: Any, address: Any) -> Any:
    """The pointer that was `remembered`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(builder.fptosi(arguments[0], _INT), _DOUBLE.as_pointer())

    return _DOUBLES(types.float64), generate


@_intrinsic
def call_loop(typing: Any, address: Any, a: Any, b: Any, out: Any, count: Any, flag: Any) -> Any:
    """Call a loop from `compile_loop`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        loop = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments[1:]])
        builder.call(builder.inttoptr(arguments[0], loop.as_pointer()), arguments[1:])

    return types.void(types.int64, _DOUBLES, _DOUBLES, _DOUBLES, types.int64, types.int64), generate


@_intrinsic
def meeting_mask(typing: Any, node: Any, bounds: Any) -> Any:
    """A bit for each child of a node whose bounds meet `bounds`. A node is four rows: left, top, right, bottom."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row_type = ir.VectorType(_DOUBLE, NODE)
        rows = builder.bitcast(arguments[0], row_type.as_pointer())
        mask = None
        for row, comparison in enumerate(("<=", "<=", ">=", ">=")):
            limit = builder.insert_element(row_type(None), builder.extract_value(arguments[1], (row + 2) % 4), _INT(0))
            limit = builder.shuffle_vector(limit, limit, ir.VectorType(ir.IntType(32), NODE)(None))
            passed = builder.fcmp_ordered(comparison, builder.load(builder.gep(rows, [_INT(row)]), align=8), limit)
            mask = passed if mask is None else builder.and_(mask, passed)
        return builder.zext(builder.bitcast(mask, ir.IntType(NODE)), _INT)

    return types.int64(_DOUBLES, bounds), generate


@_intrinsic
def lowest_bit(typing: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate

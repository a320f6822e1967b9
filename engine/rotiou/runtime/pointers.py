"""The pointers that kernels use. They are raw, unless NUMBA_BOUNDSCHECK=1 has Numba check the indices of arrays.

Then each pointer carries the ends of the memory that it was made from, and any use past them raises IndexError.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

CHECKED = bool(config.BOUNDSCHECK)
_INT = ir.IntType(64)
_RAW = types.CPointer(types.float64)


class _CheckedPointer(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("checked_pointer")


POINTER = _CheckedPointer() if CHECKED else _RAW


def pointer_into(builder: Any, start: Any, size: Any) -> Any:
    """To the start of `size` bytes."""
    if not CHECKED:
        return start
    low = builder.ptrtoint(start, _INT)
    return cgutils.pack_struct(builder, [start, low, builder.add(low, size)])


def advance(builder: Any, pointer: Any, offset: Any) -> Any:
    if not CHECKED:
        return builder.gep(pointer, [offset])
    return builder.insert_value(pointer, builder.gep(builder.extract_value(pointer, 0), [offset]), 0)


def access(context: Any, builder: Any, pointer: Any, count: int) -> Any:
    """The raw address, to read or write `count` doubles at."""
    if not CHECKED:
        return pointer
    raw, low, high = (builder.extract_value(pointer, field) for field in range(3))
    first = builder.ptrtoint(raw, _INT)
    before, past = (
        builder.icmp_signed("<", first, low),
        builder.icmp_signed(">", first, builder.sub(high, _INT(8 * count))),
    )
    with cgutils.if_unlikely(builder, builder.or_(before, past)):
        context.call_conv.return_user_exc(builder, IndexError, ("pointer is out of bounds",))
    return raw


def to_integer(builder: Any, pointer: Any) -> Any:
    """A checked pointer is too wide for one, so it is put in memory that is never freed."""
    if CHECKED:
        malloc = cgutils.get_or_insert_function(builder.module, ir.FunctionType(cgutils.voidptr_t, [_INT]), "malloc")
        place = builder.bitcast(builder.call(malloc, [_INT(24)]), pointer.type.as_pointer())
        builder.store(pointer, place)
        pointer = place
    return builder.ptrtoint(pointer, _INT)


def from_integer(context: Any, builder: Any, address: Any) -> Any:
    kind = context.get_value_type(POINTER)
    return builder.load(builder.inttoptr(address, kind.as_pointer())) if CHECKED else builder.inttoptr(address, kind)


def _teach_numba() -> None:
    class Model(models.StructModel):  # type: ignore[misc]
        def __init__(self, manager: Any, kind: Any) -> None:
            super().__init__(manager, kind, [("raw", _RAW), ("low", types.int64), ("high", types.int64)])

    def cell_of(typing: Any, pointer: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return access(context, builder, advance(builder, *arguments), 1)

        return _RAW(pointer, types.int64), generate

    cell = intrinsic(cell_of)

    def read(pointer, index):  # type: ignore[no-untyped-def]
        return cell(pointer, index)[0]

    def write(pointer, index, value):  # type: ignore[no-untyped-def]
        cell(pointer, index)[0] = value

    register_model(_CheckedPointer)(Model)
    overload(operator.getitem)(lambda pointer, index: read if pointer == POINTER else None)
    overload(operator.setitem)(lambda pointer, index, value: write if pointer == POINTER else None)


if CHECKED:
    _teach_numba()

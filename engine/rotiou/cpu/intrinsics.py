"""The few machine operations that Numba has no words for."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic as numba_intrinsic

from rotiou.runtime.linking import add_attribute
from rotiou.runtime.pointers import POINTER, access, advance, from_integer, pointer_into, to_integer

Pointer = Any
# The numbers in one vector.
LANES = 8 if "+avx512f" in get_host_cpu_features() else 4
# The numbers in one line of the cache.
LINE = 8
# The bytes of text that are compared or copied at once.
BLOCK = 32

_DOUBLE, _INT, _BYTES = ir.DoubleType(), ir.IntType(64), ir.VectorType(ir.IntType(8), BLOCK)


def operation(definition: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], numba_intrinsic(prefer_literal=True)(definition))


@operation
def use_whole_vectors(typing: Any) -> Any:
    """For the function that calls it. On Intel's processors, LLVM would use only half of an AVX-512 vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        add_attribute(builder.function, "prefer-vector-width", 64 * LANES)

    return types.void(), generate


@operation
def on_stack(typing: Any, count: Any) -> Any:
    """A pointer to a constant number of doubles, aligned for vector loads."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        memory = cgutils.alloca_once(builder, _DOUBLE, size=count.literal_value)
        memory.align = 64
        return pointer_into(builder, memory, _INT(8 * count.literal_value))

    return POINTER(count), generate


@operation
def pointer(typing: Any, array: Any, offset: Any) -> Any:
    """A pointer `offset` doubles into a contiguous array. It is good only while the array is still referred to."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        return advance(builder, pointer_into(builder, view.data, builder.mul(view.nitems, view.itemsize)), arguments[1])

    return (POINTER(array, types.int64), generate) if array.layout == "C" else None


@operation
def moved(typing: Any, start: Any, offset: Any) -> Any:
    """A pointer `offset` doubles past another."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return advance(builder, *arguments)

    return POINTER(POINTER, types.int64), generate


@operation
def to_next_line(typing: Any, array: Any) -> Any:
    """The count of doubles before the first that starts a line of the cache. A vector across two lines is slow."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.ptrtoint(context.make_array(array)(context, builder, arguments[0]).data, _INT)
        return builder.and_(builder.lshr(builder.neg(address), _INT(3)), _INT(LINE - 1))

    return types.int64(array), generate


@operation
def remembered(typing: Any, start: Any) -> Any:
    """A pointer as a double, which can be a field of a prepared row. Addresses have fewer than 53 bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sitofp(to_integer(builder, arguments[0]), _DOUBLE)

    return types.float64(POINTER), generate


@operation
def recalled(typing: Any, address: Any) -> Any:
    """The pointer that was `remembered`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return from_integer(context, builder, builder.fptosi(arguments[0], _INT))

    return POINTER(types.float64), generate


@operation
def prefetch(typing: Any, place: Any) -> Any:
    """Start to bring a line of memory into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        address = builder.bitcast(access(context, builder, arguments[0], 1), cgutils.voidptr_t)
        # For reading, into every level, as data.
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(fetch, [address, word(0), word(3), word(1)])

    return types.void(POINTER), generate


@operation
def call_loop(typing: Any, address: Any, a: Any, b: Any, out: Any, count: Any, flag: Any) -> Any:
    """Call a loop from `compile_loop`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        loop = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments[1:]])
        builder.call(builder.inttoptr(arguments[0], loop.as_pointer()), arguments[1:])

    return types.void(types.int64, POINTER, POINTER, POINTER, types.int64, types.int64), generate


def _block(context: Any, builder: Any, kind: Any, text: Any, at: Any) -> Any:
    view = context.make_array(kind)(context, builder, text)
    start = advance(builder, pointer_into(builder, view.data, view.nitems), at)
    return builder.bitcast(access(context, builder, start, BLOCK // 8), _BYTES.as_pointer())


@operation
def equal_bytes(typing: Any, text: Any, at: Any, byte: Any) -> Any:
    """A bit for each of text[at : at + BLOCK] that is `byte`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = builder.load(_block(context, builder, text, *arguments[:2]), align=1)
        equal = builder.icmp_unsigned("==", block, _BYTES([byte.literal_value] * BLOCK))
        return builder.zext(builder.bitcast(equal, ir.IntType(BLOCK)), _INT)

    return types.int64(text, types.int64, byte), generate


@operation
def copy_block(typing: Any, source: Any, at: Any, target: Any, to: Any) -> Any:
    """Copy source[at : at + BLOCK]. For a few bytes, that is far quicker than a loop over just those."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        block = builder.load(_block(context, builder, source, *arguments[:2]), align=1)
        builder.store(block, _block(context, builder, target, *arguments[2:]), align=1)

    return types.void(source, types.int64, target, types.int64), generate


@operation
def lowest_bit(typing: Any, mask: Any) -> Any:
    """64 if no bit is set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


@operation
def bit_count(typing: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate

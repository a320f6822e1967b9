"""How functions are compiled. All of Numba's options are chosen here.

There is no fastmath: fused or reordered arithmetic would make a pair's last bit depend on its place in a batch.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core.ccallback import CFunc
from numba.extending import register_jitable

from rotiou.runtime.cache import with_cache
from rotiou.runtime.pointers import POINTER

Function = TypeVar("Function", bound=Callable[..., Any])

_LOOP_ARGUMENTS = (POINTER, POINTER, POINTER, types.int64, types.int64)
_INNER: dict[str, Any] = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def scalar(function: Function) -> Function:
    """A function that allocates nothing. It stays plain Python, and is inlined into CPU and CUDA kernels alike."""
    return cast(Function, register_jitable(forceinline=True)(function))


def helper(function: Function) -> Function:
    """A step of CPU kernels. It allocates nothing, so the arrays that it is given need no reference counts."""
    return cast(Function, numba.njit(_nrt=False, forceinline=True, **_INNER)(function))


def routine(function: Function) -> Function:
    """A helper that is too long, or called from too many places, to be inlined at each."""
    return cast(Function, numba.njit(_nrt=False, **_INNER)(function))


def stage(function: Function) -> Function:
    """A step of CPU kernels that may allocate. It is cached as part of the kernels that call it."""
    return cast(Function, numba.njit(**_INNER)(function))


def kernel(function: Function) -> Function:
    """A cached CPU entry point that releases the GIL. Callers pass one set of types, so it compiles once."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    return cast(Function, with_cache(dispatcher, function))


def compile_loop(function: Callable[..., None], name: str, cached: bool = True) -> Any:
    """Compile `function(a, b, out, count, flag)` over raw pointers.

    Kernels call a loop by its `.address`, so each loop and each kernel compiles once, not once for each pairing.
    """
    function.__qualname__ = name
    loop = CFunc(function, (_LOOP_ARGUMENTS, types.void), {}, {"error_model": "numpy", "_nrt": False})
    if cached:
        with_cache(loop, function)
    loop.compile()
    return loop

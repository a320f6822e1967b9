"""How functions are compiled. All of Numba's options are chosen here.

There is no fastmath: fused or reordered arithmetic would make a pair's last bit depend on its place in a batch.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba import types
from numba.core.ccallback import CFunc
from numba.core.registry import CPUDispatcher
from numba.extending import register_jitable

from rotiou.runtime.cache import with_cache
from rotiou.runtime.linking import Entry, Step
from rotiou.runtime.pointers import POINTER

_LOOP_ARGUMENTS = (POINTER, POINTER, POINTER, types.int64, types.int64)


def _compiled[Function: Callable[..., Any]](function: Function, pipeline: Any, **options: Any) -> Function:
    """Numba would compile a function again for each constant that a kernel passes it, which LLVM folds anyway."""
    dispatcher = numba.njit(error_model="numpy", no_cfunc_wrapper=True, pipeline_class=pipeline, **options)(function)
    template_for = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, keywords: template_for(list(map(_plain, arguments)), keywords)
    return cast(Function, dispatcher)


def _plain(kind: Any) -> Any:
    if type(kind) in (types.Tuple, types.UniTuple):
        return types.Tuple(list(map(_plain, kind)))
    return types.unliteral(kind) if isinstance(kind, types.IntegerLiteral | types.BooleanLiteral) else kind


def scalar[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that allocates nothing. It stays plain Python, and is inlined into CPU and CUDA kernels alike."""
    return cast(Function, register_jitable(forceinline=True)(function))


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """A step of CPU kernels. It allocates nothing, so the arrays that it is given need no reference counts."""
    return _compiled(function, Step, no_cpython_wrapper=True, _nrt=False, forceinline=True)


def routine[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper that is too long, or called from too many places, to be inlined at each."""
    return _compiled(function, Step, no_cpython_wrapper=True, _nrt=False)


def stage[Function: Callable[..., Any]](function: Function) -> Function:
    """A step of CPU kernels that may allocate. It is cached as part of the kernels that call it."""
    return _compiled(function, Step, no_cpython_wrapper=True)


def _entry[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Other kernels see a stage in its place, so that it is optimised only as a part of them."""
    dispatcher: Any = _compiled(function, Entry, **options)
    dispatcher.__class__, dispatcher.as_stage = _Kernel, stage(function)
    return cast(Function, with_cache(dispatcher, function))


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    @property
    def _numba_type_(self) -> Any:
        return self.as_stage._numba_type_


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A cached CPU entry point that releases the GIL. Callers pass one set of types, so it compiles once."""
    return _entry(function, nogil=True)


def kernel_with_gil[Function: Callable[..., Any]](function: Function) -> Function:
    """The same, for one that reads Python's objects."""
    return _entry(function)


def compile_loop(function: Callable[..., None], name: str, cached: bool = True) -> Any:
    """Compile `function(a, b, out, count, flag)` over raw pointers.

    Kernels call a loop by its `.address`, so each loop and each kernel compiles once, not once for each pairing.
    """
    function.__qualname__ = name
    loop = CFunc(function, (_LOOP_ARGUMENTS, types.void), {}, {"error_model": "numpy", "_nrt": False}, Entry)
    if cached:
        with_cache(loop, function)
    loop.compile()
    return loop

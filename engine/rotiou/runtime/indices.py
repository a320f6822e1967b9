"""In kernels, only a constant index may be negative. Any other counts from the start, as in C.

Numba would test the sign of every index, which takes three more instructions for each and keeps loops from being
vectorised. NUMBA_BOUNDSCHECK=1 refuses a negative one.
"""

from typing import Any

from numba import types
from numba.core import ir
from numba.core.compiler_machinery import FunctionPass, register_pass


@register_pass(mutates_CFG=False, analysis_only=False)
class UnsignedIndices(FunctionPass):  # type: ignore[misc]
    _name = "rotiou_unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for use, signature in list(state.calltypes.items()):
            is_item = isinstance(use, ir.SetItem) or (isinstance(use, ir.Expr) and use.op == "getitem")
            if is_item and isinstance(signature.args[0], types.Array) and state.typemap[use.index.name] == types.int64:
                del state.calltypes[use]
                state.calltypes[use] = signature.replace(args=(signature.args[0], types.uint64, *signature.args[2:]))
        return True

"""Compiles the inner steps of kernels only as far as linking needs.

Numba optimises every function, its own included, makes machine code for it, and then does both again for each caller
that it is linked into. For what only kernels call, all but the last time is wasted.
"""

from functools import partial
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import NopythonRewrites, NopythonTypeInference
from numba.core.untyped_passes import InlineClosureLikes

from rotiou.runtime.collector import collector_paused
from rotiou.runtime.indices import UnsignedIndices


def add_attribute(function: Any, name: str, value: object) -> None:
    """llvmlite's own `add` takes only the attributes that it knows."""
    set.add(function.attributes, f'"{name}"="{value}"')


class _EntryLibrary(JITCodeLibrary):  # type: ignore[misc]
    def add_ir_module(self, module: Any) -> None:
        # Microcode against Downfall makes a gather ten times as slow on many of Intel's processors.
        if module.triple.startswith("x86_64"):
            features = ",".join(filter(None, (self._codegen._tm_features, "+prefer-no-gather", "+prefer-no-scatter")))
            for function in module.functions:
                add_attribute(function, "target-features", features)
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        # Numba would set up its passes for each declaration too.
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def serialize_using_object_code(self) -> Any:
        """Numba would also keep the source of the code, to link it elsewhere. To call it takes only the names."""
        names = (function.name for function in self._final_module.functions if not function.is_declaration)
        outline = llvm.parse_assembly("".join(f'define void @"{name}"() {{ unreachable }}' for name in names))
        return self.name, "object", (self._get_compiled_object(), outline.as_bitcode())


class _StepLibrary(_EntryLibrary):
    # Numba would write the function's environment into its machine code.
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def add_ir_module(self, module: Any) -> None:
        if module.name != "cfunc_wrapper":
            super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class Step(Compiler):  # type: ignore[misc]
    """For what only kernels call."""

    def define_pipelines(self) -> Any:
        # Numba compiles a callee again for each set of its caller's options, even those that do not pass on to it.
        seen = ConfigStack().top()
        seen.release_gil, seen.no_cpython_wrapper, seen.no_cfunc_wrapper, seen.no_compile = False, True, False, False
        seen.forceinline = not seen.nrt
        (passes,) = super().define_pipelines()
        # Kernels have no closures, and no arithmetic on whole arrays that would gain from being fused.
        passes.passes = [one for one in passes.passes if one[0] not in (InlineClosureLikes, NopythonRewrites)]
        passes.add_pass_after(UnsignedIndices, NopythonTypeInference)
        passes.finalize()
        return [passes]


class Entry(Step):
    """For what Python calls, or a kernel by its address. All that is compiled on the way is only linked into it."""

    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = _EntryLibrary(codegen, function.__qualname__)
        self.state.library.enable_object_caching()
        # Numba holds its compiler's lock, so no other program's function is compiled meanwhile.
        codegen.create_library = partial(_StepLibrary, codegen)
        try:
            with collector_paused():
                return super().compile_extra(function)
        finally:
            del codegen.create_library

"""Compiling the functions that only kernels call no further than a kernel needs.

numba optimises each function together with all that it calls, and makes machine code of the lot.
Under a kernel eight calls deep, that is done eight times over, and takes most of a minute. Nothing
runs that machine code, since a kernel links in its callees' LLVM and optimises it again. So here a
callee stops at LLVM.
"""

from typing import Any

from numba.core import codegen, compiler, cpu


class _NoEnvironments:
    """numba gives a function's Python objects to its machine code, of which there is none."""

    def __init__(self, real: Any) -> None:
        self._real = real

    def set_env(self, name: str, environment: object) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


class _ForLinking(codegen.JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        return _NoEnvironments(self._codegen)

    def add_ir_module(self, module: Any) -> None:
        # Left to itself, LLVM would copy a subroutine into each of its callers, for little gain.
        for function in module.functions:
            if not function.is_declaration and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        super().add_ir_module(module)  # type: ignore[no-untyped-call]

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()  # type: ignore[no-untyped-call]
        return 0

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _CalleeCompiler(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _ForLinking(self.state.targetctx.codegen(), function.__qualname__)  # type: ignore[no-untyped-call]
        return super().compile_extra(function)  # type: ignore[no-untyped-call]


def _is_numba_as_known() -> bool:
    """Whether the parts of numba that are replaced above are there, and are used as expected."""
    replaced = "_optimize_final_module", "_finalize_final_module", "_ensure_finalized", "codegen"
    used = {"codegen", "set_env", "get_pointer_to_function"}
    has_all = all(hasattr(codegen.JITCodeLibrary, name) for name in replaced)
    return has_all and used <= set(cpu.CPUContext.get_executable.__code__.co_names)


CALLEE_COMPILER = _CalleeCompiler if _is_numba_as_known() else compiler.Compiler
"""A `pipeline_class` for `numba.njit`."""

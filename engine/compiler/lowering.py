"""Python to LLVM, by numba, and no further.

Left alone, numba optimises each function together with all that it calls, and makes machine code of
the lot. Under a kernel eight calls deep, that is done eight times over. Here numba is given
libraries that only keep what they are handed. Nothing that it compiles can then run in this
process, which must be a worker.
"""

# mypy: allow-untyped-calls

from collections.abc import Iterable
from typing import Any

import numba
from numba.core import codegen, types
from numba.core.registry import cpu_target

from stepframe.engine.compiler import bundles, lanes, machine  # noqa: F401 (they define bodies)
from stepframe.engine.compiler.types import OPTIONS, numba_signature
from stepframe.engine.jit.functions import Kernel


class Library(codegen.JITCodeLibrary):
    """The LLVM of one function, and the libraries of those that it calls."""

    def __init__(self, owner: Any, name: str) -> None:
        super().__init__(owner, name)
        self.sources: list[str] = []
        self.callees: list[Any] = []

    def add_ir_module(self, module: Any) -> None:
        # Left to itself, LLVM would copy a subroutine into each of its callers, for little gain.
        for function in module.functions:
            is_ours = "stepframe" in function.name and not function.is_declaration
            if is_ours and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        self.sources.append(str(module))

    def add_linking_library(self, library: Any) -> None:
        self.callees.append(library)

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


def take_over_numba() -> None:
    generator = cpu_target.target_context.codegen()
    generator._library_class = Library
    generator.set_env = lambda name, environment: None
    _remember_types_of_calls(cpu_target.typing_context)


def _remember_types_of_calls(context: Any) -> None:
    """numba tries every overload of `+` afresh for each sum, in each round of its inference."""
    resolve, known = context.resolve_function_type, {}

    def remembered(function: Any, given: Any, named: Any) -> Any:
        if named or not isinstance(function, types.Function):
            return resolve(function, given, named)
        key = function, *given
        if key not in known:
            known[key] = resolve(function, given, named)
        return known[key]

    context.resolve_function_type = remembered


def lower(kernel: Kernel) -> Any:
    """numba's result, whose `library` is a `Library`."""
    options = {**OPTIONS, "no_cpython_wrapper": True}
    dispatcher = numba.njit(numba_signature(kernel.signature()), **options)(kernel.function)
    (result,) = dispatcher.overloads.values()
    return result


def sources_of(libraries: Iterable[Any]) -> list[str]:
    """Of these and of all that they call, once each."""
    found: dict[Library, None] = {}
    waiting = list(libraries)
    while waiting:
        library = waiting.pop()
        # The rest hold numba's runtime, which kernels do without.
        if isinstance(library, Library) and library not in found:
            found[library] = None
            waiting += library.callees
    return [source for library in found for source in library.sources]

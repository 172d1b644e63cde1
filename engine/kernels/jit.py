"""How a function becomes a kernel, or part of one. engine/jit runs them, and engine/compiler
compiles them.

There is no fast-math, so results match between CPUs. Kernels run without numba's runtime, so they
cannot allocate, and pay for no reference counting in their loops.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from stepframe.engine.jit.functions import Callee, Instruction, Kernel

F = TypeVar("F", bound=Callable[..., Any])

KERNELS: list[Kernel] = []
"""Those of the modules that have been imported."""


def kernel(function: F) -> F:
    """A function that Python calls, with arguments by position.

    It is compiled for its annotations (engine/jit/signatures.py), and refuses anything else.
    """
    KERNELS.append(made := Kernel(function))
    return cast(F, made.entry)


def helper(function: F) -> F:
    """A function that only kernels call. It is inlined into them."""
    return cast(F, Callee(function, inline=True))


def subroutine(function: F) -> F:
    """A larger function that only kernels call. It is compiled once, and is not inlined."""
    return cast(F, Callee(function, inline=False))


def instruction(function: F) -> F:
    """Declares a function that only kernels call, and whose body is in engine/compiler."""
    return cast(F, Instruction(function.__name__))

"""What machine code is made for: a system, a level of CPU, and a version of Python.

Code is made for one of a few levels, never for the very CPU, so it runs on every machine of that
level. Without fast-math, all levels give the same bits.
"""

import os
import sys
from functools import cache
from typing import NamedTuple

from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

from stepframe.engine.errors import BadValueError

X86_LEVELS = {
    "x86-64": ("SSE2",),
    "x86-64-v2": ("SSE3", "SSSE3", "SSE41", "SSE42", "POPCNT"),
    "x86-64-v3": ("AVX", "AVX2", "F16C", "FMA3", "BMI", "BMI2", "LZCNT", "MOVBE"),
    "x86-64-v4": ("AVX512F", "AVX512CD", "AVX512BW", "AVX512DQ", "AVX512VL"),
}
"""What each adds to the one before, in numpy's words."""
OTHER = "generic"
"""The one level of every other architecture."""
CPU_VARIABLE = "STEPFRAME_CPU"
"""A lower level than the processor's own, to see how a game does on it."""
WORKER_VARIABLE = "STEPFRAME_COMPILING_FOR"
"""Set for a worker, which runs no kernel and so may be given any level."""


class Target(NamedTuple):
    cpu: str
    """As LLVM names it."""

    @property
    def is_x86(self) -> bool:
        return self.cpu in X86_LEVELS

    @property
    def lanes(self) -> int:
        return 16 if self.cpu == "x86-64-v4" else 8

    @property
    def name(self) -> str:
        machine = self.cpu if self.is_x86 else _machine()
        python = f"{sys.implementation.cache_tag}{getattr(sys, 'abiflags', '')}"
        return f"{sys.platform}-{machine}-{python}"


@cache
def usable() -> tuple[Target, ...]:
    """The targets whose code this machine can run, best first."""
    levels = _levels_of_this_cpu()
    if asked := os.environ.get(CPU_VARIABLE):
        if asked not in levels:
            raise BadValueError(
                f"{CPU_VARIABLE} is {asked!r}. Unset it, or choose a level that this processor "
                f"has: {', '.join(levels)}."
            )
        levels = levels[: levels.index(asked) + 1]
    return tuple(Target(level) for level in reversed(levels))


def compiled_for() -> Target:
    """The target of whatever is compiled in this process."""
    return Target(os.environ.get(WORKER_VARIABLE) or _levels_of_this_cpu()[-1])


def _levels_of_this_cpu() -> list[str]:
    if not __cpu_features__.get("SSE2") or sys.maxsize < 2**32:
        return [OTHER]
    levels = []
    for level, features in X86_LEVELS.items():
        # Before 2.4, numpy does not ask about a few that every CPU with AVX2 has.
        if not all(__cpu_features__.get(feature, True) for feature in features):
            break
        levels.append(level)
    return levels


def _machine() -> str:
    import platform

    return platform.machine().lower()

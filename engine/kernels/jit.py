"""How kernels are compiled: on first use, cached on disk, and with no fast-math.

Without fast-math, results match between CPU targets. Kernels run without numba's runtime, so they
cannot allocate, and pay for no reference counting in their loops.
"""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.core import event, types

from stepframe.engine.kernels.linking import CALLEE_COMPILER

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_CALLEE_OPTIONS = {"no_cpython_wrapper": True, "pipeline_class": CALLEE_COMPILER, **_OPTIONS}
KERNELS: list[Any] = []


def helper(function: F) -> F:
    """A function that only kernels call. It is inlined into them."""
    return cast(F, numba.njit(forceinline=True, **_CALLEE_OPTIONS)(function))


def subroutine(function: F) -> F:
    """A larger function that only kernels call. It is compiled once, and is not inlined."""
    compiled: Any = numba.njit(**_CALLEE_OPTIONS)(function)
    resolve = compiled.get_call_template

    # numba would compile it again for each constant and each width of integer that it is given.
    def resolve_widened(given: Any, named: Any) -> Any:
        return resolve(tuple(map(_widened, given)), named)

    compiled.get_call_template = resolve_widened
    return cast(F, compiled)


def _widened(kind: Any) -> Any:
    return types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind)  # type: ignore[no-untyped-call]


def kernel(function: F) -> F:
    """A function that Python calls, always with the same dtypes and with contiguous arrays."""
    # numba notices edits to the kernel's own file only. It names cache files after the function.
    function.__qualname__ += f"_{_digest_of_imports(function.__module__)}"
    try:
        compiled = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # No cache folder can be written.
        compiled = numba.njit(**_OPTIONS)(function)
    KERNELS.append(compiled)
    return cast(F, compiled)


@cache
def _digest_of_imports(name: str) -> str:
    """A digest of the files that a module takes helpers or constants from.

    Those are in its own package, or in this one.
    """
    packages = name.rpartition(".")[0], __package__
    found, waiting = {name}, [name]
    while waiting:
        for value in vars(sys.modules[waiting.pop()]).values():
            is_module = isinstance(value, ModuleType)
            home = str(getattr(value, "__name__" if is_module else "__module__", ""))
            if home.rpartition(".")[0] in packages and home in sys.modules and home not in found:
                found.add(home)
                waiting.append(home)
    paths = [Path(getattr(sys.modules[each], "__file__", "")) for each in sorted(found - {name})]
    sources = b"".join(path.read_bytes() for path in paths if path.is_file())
    return hashlib.sha256(sources).hexdigest()[:8]


class _Announcer(event.Listener):
    """Explains the pause, once. numba sends this event only when its cache has missed."""

    said = False

    def on_start(self, event: Any) -> None:
        if not self.said and sys.stderr and event.data["dispatcher"] in KERNELS:
            self.said = True
            print("stepframe: compiling kernels; later runs reuse them.", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())  # type: ignore[no-untyped-call]

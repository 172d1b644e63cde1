"""A kernel as a plain numba function, which is compiled here and now. It relies on little."""

from collections.abc import Callable
from typing import Any

import numba

from stepframe.engine.compiler import bundles, lanes, machine  # noqa: F401 (they define bodies)
from stepframe.engine.compiler.types import OPTIONS, numba_signature
from stepframe.engine.jit.cache import digest_of_sources
from stepframe.engine.jit.signatures import Kind, Signature, TupleKind


def compiled(name: str, function: Callable[..., Any], signature: Signature) -> Callable[..., Any]:
    # numba names its cache after the function, and would miss an edit to a helper's file.
    function.__qualname__ = f"{function.__name__}_{digest_of_sources()}"
    typed = numba_signature(signature)
    try:
        dispatcher = numba.njit(typed, cache=True, **OPTIONS)(function)
    except RuntimeError:  # No cache folder can be written.
        dispatcher = numba.njit(typed, **OPTIONS)(function)
    (run,) = (result.entry_point for result in dispatcher.overloads.values())

    def checked(*arguments: Any) -> Any:
        signature.check(name, arguments)
        return run(*map(_as_declared, signature.kinds, arguments))

    return checked


def _as_declared(kind: Kind, value: Any) -> Any:
    if not isinstance(kind, TupleKind):
        return value
    parts = map(_as_declared, kind.parts, value)
    return tuple(parts) if kind.named is None else kind.named(*parts)

"""What numba is told about a kernel's signature, and about the functions that kernels call."""

# mypy: allow-untyped-calls, allow-untyped-decorators

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba.core import types
from numba.core.extending import intrinsic, typeof_impl
from numba.core.registry import cpu_target

from stepframe.engine.jit.functions import Callee, Instruction
from stepframe.engine.jit.signatures import ArrayKind, Kind, Signature, TupleKind

OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SCALARS: dict[Any, Any] = {int: types.int64, float: types.float64, bool: types.boolean}
_BODIES: dict[Instruction, Any] = {}


def numba_signature(signature: Signature) -> Any:
    result = types.none if signature.result is None else numba_type(signature.result)
    return result(*map(numba_type, signature.kinds))


def numba_type(kind: Kind) -> Any:
    if isinstance(kind, ArrayKind):
        element = numba.from_dtype(kind.dtype)
        return types.Array(element, kind.dimensions, "C", readonly=not kind.writable)
    if isinstance(kind, TupleKind):
        return types.BaseTuple.from_types(list(map(numba_type, kind.parts)), kind.named)
    return _SCALARS[kind]


def body_of(declared: Any) -> Callable[[Callable[..., Any]], None]:
    """Decorates the numba intrinsic that stands for an `@instruction`."""

    def define(typer: Callable[..., Any]) -> None:
        _BODIES[declared] = intrinsic_type(typer)

    return define


def intrinsic_type(typer: Callable[..., Any]) -> Any:
    made = intrinsic(prefer_literal=False)(typer)
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(made)


@typeof_impl.register(Instruction)
def _type_of_instruction(instruction: Instruction, _: Any) -> Any:
    return _BODIES[instruction]


@typeof_impl.register(Callee)
def _type_of_callee(callee: Callee, _: Any) -> Any:
    return numba.typeof(_dispatcher_of(callee))


@cache
def _dispatcher_of(callee: Callee) -> Any:
    options = {**OPTIONS, "no_cpython_wrapper": True, "forceinline": callee.inline}
    dispatcher: Any = numba.njit(**options)(callee.py_func)
    resolve = dispatcher.get_call_template

    simplify = types.unliteral if callee.inline else _widened

    # numba would compile it again for each constant, and each width of integer, that it is given.
    def resolve_simplified(given: Any, named: Any) -> Any:
        return resolve(tuple(map(simplify, given)), named)

    dispatcher.get_call_template = resolve_simplified
    return dispatcher


def _widened(kind: Any) -> Any:
    return types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind)

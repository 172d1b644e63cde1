"""What may be a system."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

import esper

from stepframe.engine.errors import BadTypeError, describe

SystemLike = Callable[[Any], object] | esper.Processor


def check_system(system: Any, where: str) -> None:
    name = getattr(system, "__name__", type(system).__name__)
    if isinstance(system, type):
        raise BadTypeError(f"{where} got the class {name}. Pass an instance: {name}().")
    if isinstance(system, esper.Processor):
        return
    if not callable(system):
        raise BadTypeError(
            f"{where} got {describe(system)}. A system is a function of the world, named without "
            "parentheses, or an esper.Processor."
        )
    if inspect.isgeneratorfunction(system) or inspect.iscoroutinefunction(system):
        raise BadTypeError(f"{where} got {name}, which would never run. Drop its yield or async.")
    try:
        inspect.signature(system).bind(None)
    except TypeError:
        raise BadTypeError(
            f"{where} got {name}, which must take one argument: the world."
        ) from None
    except ValueError:  # A built-in with no signature.
        pass


def check_systems(systems: Iterable[SystemLike], where: str) -> tuple[SystemLike, ...]:
    if not isinstance(systems, Iterable) or isinstance(systems, (set, frozenset, str)):
        raise BadTypeError(f"{where} must be a list of systems, in order, not {describe(systems)}.")
    listed = tuple(systems)
    for system in listed:
        check_system(system, where)
    return listed

"""What may be a system."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import esper

from stepframe.engine import checks
from stepframe.engine.errors import BadTypeError, describe
from stepframe.engine.introspection import signature_of
from stepframe.engine.world.blueprint import Slot
from stepframe.engine.world.world import World

System = Callable[[World], object] | esper.Processor
"""A function of the world, or a processor, whose `process` gets `dt`, or `frame_dt` in `frame`."""
F = TypeVar("F", bound=Callable[..., Any])


def name_of_system(system: System) -> str:
    return getattr(system, "__qualname__", type(system).__qualname__)


def slot_for(system: System, prefix: str = "") -> Slot:
    wants_dt = isinstance(system, esper.Processor) and takes_dt(system)
    return Slot(system, prefix + name_of_system(system), wants_dt)


def takes_dt(processor: esper.Processor) -> bool:
    """esper passes on whatever `esper.process` is given, which in many games is nothing."""
    return _accepts(processor.process, 1)


def _accepts(function: Callable[..., object], count: int) -> bool:
    try:
        signature_of(function).bind(*[None] * count)
    except TypeError:
        return False
    except ValueError:  # A built-in with no signature.
        pass
    return True


def check_function(function: F, where: str, *arguments: str) -> F:
    """`arguments` say in words what it is going to be given."""
    if not callable(function) or not _accepts(function, len(arguments)):
        raise BadTypeError(
            f"{where} must be callable with {' and '.join(arguments) or 'no arguments'}, and "
            f"{describe(function)} is not."
        )
    if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
        raise BadTypeError(
            f"{where} would never run. Drop its yield or async; a launch may use @contextmanager."
        )
    return function


def check_system(system: Any, where: str) -> None:
    name = getattr(system, "__name__", type(system).__name__)
    if isinstance(system, type):
        raise BadTypeError(f"{where} got the class {name}. Pass an instance: {name}().")
    if isinstance(system, esper.Processor):
        if not takes_dt(system) and not _accepts(system.process, 0):
            raise BadTypeError(f"{where} got {name}, whose process must take dt, or nothing.")
        return
    if name == "Scheduled":
        raise BadTypeError(f"{where} got a Scheduled, which is only for a Feature's lists.")
    if not callable(system):
        raise BadTypeError(
            f"{where} got {describe(system)}. A system is a function of the world, named without "
            "parentheses, or an esper.Processor."
        )
    if inspect.isgeneratorfunction(system) or inspect.iscoroutinefunction(system):
        raise BadTypeError(f"{where} got {name}, which would never run. Drop its yield or async.")
    if not _accepts(system, 1):
        raise BadTypeError(f"{where} got {name}, which must take one argument: the world.")


def check_systems(systems: Iterable[System], where: str) -> tuple[System, ...]:
    if not checks.is_iterable(systems) or isinstance(systems, (set, frozenset, str)):
        raise BadTypeError(f"{where} must be a list of systems, in order, not {describe(systems)}.")
    listed = tuple(systems)
    for system in listed:
        check_system(system, where)
    return listed

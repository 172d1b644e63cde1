"""Systems: what may be one, and one world's turn-taking state for each."""

import copy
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


class Turn:
    """A system in one world."""

    def __init__(self, system: SystemLike, copies: dict[int, Any] | None = None) -> None:
        self.name: str = getattr(system, "__qualname__", type(system).__qualname__)
        self.is_processor = isinstance(system, esper.Processor)
        try:
            self.system: Any = copy.deepcopy(system, copies) if self.is_processor else system
        except (TypeError, copy.Error) as error:
            raise BadTypeError(
                f"Each world needs its own copy of the processor {self.name}, but it cannot be "
                f"copied ({error}). Keep files, sockets and the like outside its attributes."
            ) from error
        self.cursor = 0
        """The number of the first event that it has not been offered."""

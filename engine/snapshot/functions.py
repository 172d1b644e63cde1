"""Which of a game's functions a save can hold. It holds only the name of one that is in `types`."""

from types import FunctionType
from typing import Any

from stepframe.engine.errors import BadTypeError, describe
from stepframe.engine.introspection import signature_of


def has_lasting_name(function: FunctionType) -> bool:
    """Whether its name says all about it. A decorator's wrapper passes for what it wraps."""
    is_closure = "<locals>" in function.__qualname__ and bool(function.__closure__)
    return function.__name__ != "<lambda>" and not is_closure


def takes_the_world(function: FunctionType) -> bool:
    """Whether it is a method of `World`, or its first parameter is named for the world."""
    first = next(iter(signature_of(function).parameters), "")
    is_method = function.__qualname__ == f"World.{function.__name__}"
    return is_method or first.lstrip("_") == "world"


def check_nameable(function: Any, what: str) -> FunctionType:
    """A function that another process can find again by its name."""
    if isinstance(function, FunctionType) and has_lasting_name(function):
        return function
    if isinstance(function, FunctionType):
        variables = ", ".join(function.__code__.co_freevars)
        is_lambda = function.__name__ == "<lambda>"
        given = "a lambda" if is_lambda else f"{function.__name__}, a closure over {variables}"
    elif callable(function):
        given = describe(function)
    else:
        raise BadTypeError(
            f"{what} must be a function, named without parentheses, not {describe(function)}."
        )
    raise BadTypeError(
        f"{what} is {given}, which a save could not name. Write a def at the top of a module, and "
        "pass it what it needs: sf.Call(open_door, door) calls open_door(world, door)."
    )

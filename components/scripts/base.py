"""What every step of a script is, and the checks that steps share."""

import enum
from typing import Any, SupportsIndex

from stepframe.engine import checks
from stepframe.engine.errors import BadTypeError, describe
from stepframe.engine.snapshot.copies import ExactValue

LONGEST = 1e9
"""In seconds or in steps."""
_OWN_STEP = "For a step of your own, write a function that returns steps, such as an sf.Call."


class ScriptEntity(enum.Enum):
    """The type of `SELF`."""

    SELF = enum.auto()

    def __repr__(self) -> str:
        return "sf.SELF"


SELF = ScriptEntity.SELF
"""In a step, it stands for the entity whose script is running that step."""

Target = SupportsIndex | ScriptEntity


class Step(ExactValue):
    """One thing that a `Script` does. It is immutable, so any number of scripts can share it.

    It is only for annotations. For a step of your own, write a function that returns other steps.
    """

    _lanes = 0
    """How many sequences of steps are inside it."""
    _size = 1
    """How many steps it is written with, with itself."""
    _work = 1
    """The most steps that it runs in one go."""
    _depth = 0
    """How many levels of steps are inside it."""
    _is_instant = False

    def __init__(self) -> None:
        raise BadTypeError(f"sf.Step is only the type of all steps. {_OWN_STEP}")

    def __init_subclass__(cls) -> None:
        if not cls.__module__.startswith("stepframe."):
            raise BadTypeError(f"A script could not run a {cls.__name__}. {_OWN_STEP}")

    def _check_needs(self, others: dict[type, Any]) -> None:
        """A world calls this when it is given one as a component, where it would never run."""
        name = type(self).__name__
        raise BadTypeError(f"A {name} is a step, not a component. Write sf.Script(sf.{name}(...)).")


Steps = Step | tuple["Steps", ...] | list[Any]


def in_turn(given: Any, what: str) -> tuple[Step, ...]:
    """A step, or tuples and lists of them to any depth, as one flat tuple."""
    if isinstance(given, Step):
        return (given,)
    if isinstance(given, (tuple, list)):
        return tuple(step for each in given for step in in_turn(each, what))
    if isinstance(given, type) and issubclass(given, Step):
        hint = f"Write {given.__name__}(...)."
    else:
        hint = "Put a function in sf.Call(...), an event in sf.Emit(...), seconds in sf.Wait(...)."
    raise BadTypeError(f"{what} takes steps, or lists of steps, not {describe(given)}. {hint}")


def target(given: Any, what: str) -> int | ScriptEntity:
    """An entity, or `SELF`."""
    if isinstance(given, ScriptEntity):
        return given
    if given is None:
        raise BadTypeError(f"{what} is None. Give an entity, or sf.SELF for the script's own.")
    return checks.integer(checks.entity_id(given), what, 1, 2**62)

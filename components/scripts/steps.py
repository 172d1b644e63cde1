"""The steps of a script that wait, that act at once, and that hold other steps."""

import dataclasses
import inspect
from collections.abc import Callable
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any, Self, SupportsIndex, final

import numpy as np
from numpy.typing import ArrayLike

from stepframe.components.animator import ClipLike
from stepframe.components.bodies import vectors_for
from stepframe.components.scripts.base import LONGEST, SELF, Step, Steps, Target, in_turn, target
from stepframe.engine import checks
from stepframe.engine.assets.clip import Clip
from stepframe.engine.errors import BadTypeError, BadValueError, describe, suggest
from stepframe.engine.introspection import signature_of
from stepframe.engine.snapshot.copies import sealed
from stepframe.engine.snapshot.functions import check_nameable
from stepframe.engine.snapshot.patches import Renames

_MOST = 100_000
"""Steps in one script, and steps that one may run with no time passing."""
_DEEPEST = 32
"""Levels of nesting. Saves recurse, a dozen calls to a level."""


@final
class Wait(Step):
    """Lets `steps`, or `seconds` rounded up to steps, go by. As for a `Timer`, one at least."""

    seconds: float | None
    steps: int | None

    def __init__(self, seconds: float | None = None, *, steps: int | None = None) -> None:
        if (seconds is None) == (steps is None):
            raise BadTypeError("A Wait takes seconds or steps, as in Wait(1.5) or Wait(steps=90).")
        if steps is None:
            self._freeze(seconds=checks.number(seconds, "Wait's seconds", 0, LONGEST), steps=None)
        else:
            self._freeze(seconds=None, steps=checks.integer(steps, "Wait's steps", 1, LONGEST))


class _Calling(Step):
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    keywords: tuple[tuple[str, Any], ...]

    def __init__(
        self, function: Callable[..., object], /, *arguments: Any, **keywords: Any
    ) -> None:
        name = type(self).__name__
        checked = check_nameable(function, f"{name}'s function")
        _check_call(name, checked, len(arguments), tuple(keywords), checked.__code__)
        self._freeze(
            function=function,
            arguments=sealed(arguments, f"An argument of {name}"),
            keywords=sealed(tuple(keywords.items()), f"An argument of {name}"),
        )

    @classmethod
    def _from_saved(cls, arguments: dict[str, Any]) -> Self:
        keywords = dict(arguments.get("keywords", ()))
        return cls(arguments["function"], *arguments["arguments"], **keywords)


@lru_cache(maxsize=256)
def _check_call(
    step: str, function: FunctionType, count: int, keywords: tuple[str, ...], _: CodeType
) -> None:
    """The code is part of the cache's key, since `--watch` changes a function in place."""
    name = function.__qualname__
    if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
        raise BadTypeError(f"{step} got {name}, which would never run. Drop its yield or async.")
    try:
        signature_of(function).bind(*[None] * (1 + count), **dict.fromkeys(keywords))
    except TypeError as error:
        more = count + len(keywords)
        raise BadTypeError(
            f"{step} would give {name} the world and {more} more arguments, which it does not "
            f"take ({error})."
        ) from None


@final
class Call(_Calling):
    """Calls `function(world, *arguments, **keywords)`, with new copies of those each time.

    For saves, list the function in the game's `types`.
    """

    _is_instant = True


@final
class WaitUntil(_Calling):
    """Waits until `function(world, ...)` is true. It asks as `Call` does, from the next step on.

    For saves, list the function in the game's `types`.
    """


@final
class WaitFor(Step):
    """Waits for an event of a type, whose fields equal any that are given."""

    kind: type
    fields: tuple[tuple[str, Any], ...]

    def __init__(self, kind: type, /, **fields: Any) -> None:
        if not isinstance(kind, type):
            raise BadTypeError(
                f"WaitFor takes a class of events, not {describe(kind)}. Write "
                "WaitFor(sf.Arrived, entity=hero), or WaitUntil for a function."
            )
        is_dataclass = dataclasses.is_dataclass(kind)
        names = [each.name for each in dataclasses.fields(kind)] if is_dataclass else []
        names = names or list(getattr(kind, "_fields", ()))
        for name in fields:
            if (is_dataclass or names) and name not in names and not hasattr(kind, name):
                raise BadTypeError(f"{kind.__name__} has no field {name!r}. {suggest(name, names)}")
        self._freeze(kind=kind, fields=sealed(tuple(sorted(fields.items())), "A field of WaitFor"))

    @classmethod
    def _renamed(cls, arguments: dict[str, Any], renames: Renames) -> dict[str, Any]:
        fields = renames.fields(arguments["kind"], dict(arguments["fields"]))
        return arguments | {"fields": fields}

    @classmethod
    def _from_saved(cls, arguments: dict[str, Any]) -> Self:
        return cls(arguments["kind"], **dict(arguments["fields"]))


@final
class Emit(Step):
    """Emits a new copy of an event."""

    event: Any
    _is_instant = True

    def __init__(self, event: object) -> None:
        if isinstance(event, type):
            raise BadTypeError(f"An event is an instance, not a class. Write {event.__name__}().")
        self._freeze(event=sealed(event, "Emit's event"))


@final
class WalkTo(Step):
    """Sends an entity's `NavAgent` to a point, or to where another entity is as the step begins.

    It ends when the agent is no longer walking: it has arrived, is stopped, or finds no way.
    """

    entity: Any
    goal: Any

    def __init__(self, entity: Target, goal: ArrayLike | Target) -> None:
        place: Any = goal
        if goal is SELF or isinstance(goal, (int, np.integer, str)):
            place = target(goal, "WalkTo's goal")
        else:
            place = tuple(vectors_for(np.zeros(3), place, "WalkTo's goal").tolist())
        self._freeze(entity=target(entity, "WalkTo's entity"), goal=place)


@final
class PlayClip(Step):
    """Plays a clip on an entity's `Animator`, and waits until it ends or another takes its layer.

    A clip that loops is not waited for, nor is any with `wait=False`. The rest is as for `play`.
    """

    entity: Any
    clip: ClipLike
    wait: bool
    loop: bool
    fade: float
    speed: float
    layer: int
    mask: Any
    weight: float
    root_motion: Any
    fade_out: float | None

    def __init__(
        self,
        entity: Target,
        clip: ClipLike,
        *,
        wait: bool = True,
        loop: bool = False,
        fade: float = 0,
        speed: float = 1,
        layer: int = 0,
        mask: Any = None,
        weight: float = 1,
        root_motion: bool | str | SupportsIndex = False,
        fade_out: float | None = None,
    ) -> None:
        is_named = isinstance(clip, (Clip, str))
        if fade_out is not None:
            fade_out = checks.number(fade_out, "PlayClip's fade_out", 0)
            if loop:
                raise BadValueError("A PlayClip that loops has no end for fade_out. Leave one out.")
        self._freeze(
            entity=target(entity, "PlayClip's entity"),
            clip=clip if is_named else checks.integer(clip, "PlayClip's clip, if it is no name,"),
            wait=checks.flag(wait, "PlayClip's wait"),
            loop=checks.flag(loop, "PlayClip's loop"),
            fade=checks.number(fade, "PlayClip's fade", 0),
            speed=checks.number(speed, "PlayClip's speed"),
            layer=checks.integer(layer, "PlayClip's layer", 0, 2**31),
            mask=sealed(tuple(mask) if isinstance(mask, list) else mask, "PlayClip's mask"),
            weight=checks.number(weight, "PlayClip's weight", 0, 1),
            root_motion=sealed(root_motion, "PlayClip's root_motion"),
            fade_out=fade_out,
        )
        self.__dict__["_is_instant"] = self.loop or not self.wait


class Holder(Step):
    """A step that holds sequences of others."""

    _sequences: tuple[tuple[Step, ...], ...]

    def _hold(self, sequences: tuple[tuple[Step, ...], ...], rounds: int, is_instant: bool) -> None:
        """`rounds` is how often it may run them with no time passing."""
        inside = [step for sequence in sequences for step in sequence]
        self.__dict__.update(
            _sequences=sequences,
            _lanes=len(sequences) + sum([step._lanes for step in inside]),
            _size=1 + sum([step._size for step in inside]),
            _work=1 + rounds * sum([step._work for step in inside]),
            _depth=1 + max([step._depth for step in inside], default=0),
            _is_instant=is_instant,
        )
        if self._depth > _DEEPEST:
            raise BadValueError(
                f"Steps can be nested {_DEEPEST} deep. One Together takes any number of branches, "
                "as in Together(*tweens)."
            )
        if max(self._size, self._work) > _MOST:
            raise BadValueError(
                f"A script can have {_MOST:,} steps, and run that many with no time passing. Use "
                "a Repeat with a Wait in it, or a loop inside one Call."
            )


def are_instant(steps: tuple[Step, ...]) -> bool:
    return all(step._is_instant for step in steps)


@final
class Together(Holder):
    """Runs branches side by side. Each is a step, or a list of steps that run in turn.

    It ends when all have. With `race` it ends when one has, and cancels the others.
    """

    branches: tuple[tuple[Step, ...], ...]
    race: bool

    def __init__(self, *branches: Steps, race: bool = False) -> None:
        own = tuple(in_turn(branch, "Together") for branch in branches)
        self._freeze(branches=own, race=checks.flag(race, "Together's race"))
        self._hold(own, 1, (any if race and own else all)(map(are_instant, own)))

    @classmethod
    def _from_saved(cls, arguments: dict[str, Any]) -> Self:
        return cls(*arguments["branches"], race=arguments["race"])


@final
class Repeat(Holder):
    """Runs steps in turn, some `times` or else for ever.

    If it is for ever and none of them takes time, each round first waits for one step.
    """

    steps: tuple[Step, ...]
    times: int | None

    def __init__(self, *steps: Steps, times: int | None = None) -> None:
        own = in_turn(steps, "Repeat")
        if times is None:
            self._freeze(steps=own, times=None)
            self._hold(((Wait(steps=1), *own) if are_instant(own) else own,), 1, False)
            return
        count = checks.integer(times, "Repeat's times", 0, LONGEST)
        self._freeze(steps=own, times=count)
        # An empty round is still counted, so it must weigh something.
        body = own or (Together(),)
        self._hold((body,), count if are_instant(body) else 1, not count or are_instant(body))

    @classmethod
    def _from_saved(cls, arguments: dict[str, Any]) -> Self:
        return cls(*arguments["steps"], times=arguments["times"])

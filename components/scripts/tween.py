"""`Tween`: the step that moves a field to a value over time."""

from typing import Any, final

import numpy as np

from stepframe.components.scripts.base import LONGEST, Step, Target, target
from stepframe.components.scripts.tweened import Tweened, limits_of, tweened
from stepframe.engine import checks
from stepframe.engine.errors import BadTypeError, BadValueError, describe, suggest
from stepframe.engine.kernels import scripts as k
from stepframe.engine.kernels.eases import EASES
from stepframe.engine.maths.color import linear_rgba
from stepframe.engine.snapshot.patches import Renames


@final
class Tween(Step):
    """Moves a field from where it is as the step begins to exactly `to`, in `seconds`.

    `kind` is the class of a component of `entity`, or, with None for that, of a resource. `field`
    may go on to an axis or an attribute, as "position.y" does. With `relative`, `to` is added to
    the start, or for a rotation follows it.
    """

    entity: Any
    kind: type
    field: str
    to: Any
    seconds: float
    ease: str
    relative: bool
    _tweened: Tweened

    def __init__(
        self,
        entity: Target | None,
        kind: type,
        field: str,
        to: Any,
        seconds: float,
        ease: str = "smooth",
        *,
        relative: bool = False,
    ) -> None:
        checks.instance(kind, type, "Tween's kind, a class such as sf.Transform,")
        what = tweened(kind, checks.instance(field, str, "Tween's field"))
        if checks.instance(ease, str, "Tween's ease") not in EASES:
            raise BadValueError(f"There is no ease {ease!r}. {suggest(ease, EASES, len(EASES))}")
        if entity is None and what.field is not None:
            raise BadTypeError(f"A Tween of {what.label} needs an entity, or sf.SELF, not None.")
        is_relative = checks.flag(relative, "Tween's relative")
        self._freeze(
            entity=None if entity is None else target(entity, "Tween's entity"),
            kind=kind,
            field=field,
            to=_checked_end(what, to, is_relative),
            seconds=checks.number(seconds, "Tween's seconds", 0, LONGEST),
            ease=ease,
            relative=is_relative,
        )
        self.__dict__["_tweened"] = what

    @classmethod
    def _renamed(cls, arguments: dict[str, Any], renames: Renames) -> dict[str, Any]:
        name, dot, rest = arguments["field"].partition(".")
        (name,) = renames.fields(arguments["kind"], {name: None})
        return arguments | {"field": name + dot + rest}


def _checked_end(what: Tweened, to: Any, is_relative: bool) -> Any:
    """A number or a tuple of them. A colour's name stays if the field's width is not known."""
    label, field = f"The end of a Tween of {what.label}", what.field
    if field is None:
        check = getattr(what.kind, "_checks", {}).get(what.path[0])
        if check and len(what.path) == 1 and not is_relative:
            to = check(to, what.label)
        if isinstance(to, str) and not is_relative:
            linear_rgba(to, label)
            return to
        return _numbers(to, label)
    if what.axis is not None:
        low, high = (-np.inf, np.inf) if is_relative else limits_of(field)[what.axis]
        return checks.number(to, label, low, high)
    if is_relative and what.writes != k.ROTATIONS:
        amounts = checks.numbers(to, label, field.kinds)
        if amounts.shape not in ((), field.shape):
            raise BadValueError(f"{label} must have shape {field.shape}, not {amounts.shape}.")
        return _numbers(np.broadcast_to(amounts, field.shape), label)
    end = _numbers(field.convert(to), label)
    if what.writes == k.ROTATIONS and not any(end):
        raise BadValueError(f"{label} is all zeros, which is no rotation. Give an sf.Quat.")
    if what.writes == k.LONGS:
        checks.integer(end, label, *limits_of(field)[0])
    return end


def _numbers(value: Any, label: str) -> Any:
    array = checks.numbers(value, label)
    if array.ndim > 1 or not 1 <= array.size <= 4:
        raise BadValueError(
            f"{label} must be a number, or up to four, not {describe(value)}. Of a longer list, "
            "tween one at a time, as 'weights.5' does."
        )
    parts = array.ravel().tolist()
    for part in parts:
        checks.number(part, label, -1e38, 1e38)
    return tuple(parts) if array.ndim else parts[0]

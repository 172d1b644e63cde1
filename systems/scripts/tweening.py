"""The tweens that no kernel can write: of plain and shared components, resources and the HUD.

The kernels still count and ease them, and settle which of two writes a field.
"""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from stepframe.components.scripts.tween import Tween
from stepframe.components.scripts.tweened import (
    ALL_AXES,
    Tweened,
    declared_whole,
    read,
    shaped_like,
    written,
)
from stepframe.engine.errors import BadTypeError, BadValueError, describe, warn
from stepframe.engine.kernels import scripts as k
from stepframe.engine.maths.color import linear_rgba
from stepframe.engine.maths.vectors import Quat
from stepframe.engine.world.world import World

_SEQUENCES = tuple, list, np.ndarray
_PLAIN = frozenset({float, int})
_OUT_OF_RANGE = ValueError, OverflowError
"""The second is from an array of small integers."""
_HALVINGS = 20
"""They find a limit to a millionth of the way."""


def warn_of_lack(world: World, step: Tween, entity: int) -> None:
    name = step.kind.__name__
    lack = f"{world.describe(entity)} has no {name}" if entity else f"there is no resource {name}"
    fix = "Add one first." if entity else "Set one first, or give an entity in place of None."
    warn(f"A Tween of {step._tweened.label} does nothing, since {lack}. {fix}")


def begin(world: World, step: Tween, entity: int, lane: Any) -> None:
    """Note in `lane` where the tween starts."""
    holder, what = _holder(world, step, entity), step._tweened
    if holder is None:
        if not entity or world.exists(entity):
            warn_of_lack(world, step, entity)
        return
    present = read(holder, what.path)
    start, end = _parts(present, step), _parts(step.to, step)
    if len(start) != len(end) and not (isinstance(step.to, str) and len(start) == 3):
        raise BadValueError(
            f"A Tween cannot take {what.label} from {describe(present)} to {describe(step.to)}. "
            "Give as many numbers as it has."
        )
    lane[k.START : k.START + len(start)] = [
        number if math.isfinite(number) else last for number, last in zip(start, end, strict=False)
    ]
    has_no_axis = what.axis is not None and not _ends_in_an_axis(what, holder, present)
    lane[k.AXES], lane[k.NO_AXIS] = ALL_AXES if has_no_axis else what.axes, has_no_axis


def _ends_in_an_axis(what: Tweened, holder: Any, present: Any) -> bool:
    """Not if its last name is an attribute or a key, or picks one of several vectors."""
    outer, name = read(holder, what.path[:-1]), what.path[-1]
    names = getattr(outer, "_fields", ())
    is_its_place = name not in names or names.index(name) == what.axis
    return isinstance(outer, _SEQUENCES) and is_its_place and _is_number(present)


def write(world: World, step: Tween, entity: int, lane: list[float], share: float | None) -> None:
    """`share` is how far it has got, or None at its end."""
    holder, path = _holder(world, step, entity), step._tweened.path
    if holder is None:
        return
    try:
        changed = written(holder, path, _value(step, holder, lane, share))
    except _OUT_OF_RANGE:
        if not step.relative and (share is None or 0 <= share <= 1):
            raise
        changed = _written_to_the_limit(step, holder, lane, 1.0 if share is None else share)
    if changed is not holder and entity:
        world.add(entity, changed)
    elif changed is not holder:
        world.set_resource(changed)


def _written_to_the_limit(step: Tween, holder: Any, lane: list[float], refused: float) -> Any:
    """As far towards a share as the field allows. Only its own check knows, so this bisects."""
    path = step._tweened.path
    is_past_the_end = refused > 1 and not step.relative
    changed = written(holder, path, _value(step, holder, lane, None if is_past_the_end else 0.0))
    allowed = float(is_past_the_end)
    for _ in range(_HALVINGS):
        share = (allowed + refused) / 2
        try:
            changed, allowed = written(holder, path, _value(step, holder, lane, share)), share
        except _OUT_OF_RANGE:
            refused = share
    return changed


def _holder(world: World, step: Tween, entity: int) -> Any:
    if entity:
        return world.get(entity, step.kind) if world.has(entity, step.kind) else None
    return world.resource(step.kind) if world.has_resource(step.kind) else None


def _parts(value: Any, step: Tween) -> list[Any]:
    if type(value) is float or type(value) is int:
        return [value]
    if type(value) is tuple and 1 <= len(value) <= 4 and _PLAIN.issuperset(map(type, value)):
        return list(value)
    if isinstance(value, str):
        with suppress(BadValueError):
            return list(linear_rgba(value, step._tweened.label))
    parts = value.tolist() if isinstance(value, (np.ndarray, np.number)) else value
    parts = list(parts) if isinstance(parts, _SEQUENCES) else [parts]
    if 1 <= len(parts) <= 4 and all(_is_number(part) for part in parts):
        return parts
    raise BadTypeError(
        f"{step._tweened.label} is {describe(value)}, but a Tween starts from a colour, a "
        "number, or up to four. Give the field such a value first."
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, (float, int, np.number)) and not isinstance(value, bool)


def _value(step: Tween, holder: Any, lane: list[float], share: float | None) -> Any:
    what = step._tweened
    present = read(holder, what.path)
    parts, end = _parts(present, step), _parts(step.to, step)
    start = lane[k.START : k.START + len(parts)]
    if isinstance(present, Quat):
        last = Quat(*end) @ Quat(*start) if step.relative else Quat(*end)
        return last if share is None else Quat(*start).slerp(last, share)
    is_whole = _is_whole(step, holder, present, [*parts, *end])
    axes = int(lane[k.AXES]) >> (0 if lane[k.NO_AXIS] else what.axis or 0)
    for axis, (first, to) in enumerate(zip(start, end, strict=False)):
        if axes >> axis & 1:
            goal = first + to if step.relative else to
            number = goal if share is None else first + (goal - first) * share
            parts[axis] = _rounded(number) if is_whole else float(number)
    return shaped_like(present, parts) if isinstance(present, (*_SEQUENCES, str)) else parts[0]


def _rounded(number: float) -> int:
    return number if isinstance(number, int) else math.floor(number + 0.5)


def _is_whole(step: Tween, holder: Any, present: Any, numbers: list[Any]) -> bool:
    """By the field's dtype or annotation, or else if it holds integers and is to end on some."""
    if isinstance(present, (np.ndarray, np.number)):
        return bool(present.dtype.kind in "iu")
    path = step._tweened.path
    if len(path) > 1 and type(read(holder, path[:-1])) in (tuple, list, dict):
        path = path[:-1]  # The annotation is of the whole container.
    owner: type = type(read(holder, path[:-1]))
    declared = declared_whole(owner, path[-1])
    return all(type(number) is int for number in numbers) if declared is None else declared

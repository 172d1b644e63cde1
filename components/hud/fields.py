"""Checks for the fields of HUD components. Each returns the value in its plain form."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from stepframe.engine import checks
from stepframe.engine.assets.texture import Texture
from stepframe.engine.errors import BadTypeError, BadValueError, describe
from stepframe.engine.maths.color import linear_rgba
from stepframe.engine.text.font import Font

Check = Callable[[Any, str], Any]
Pair = tuple[float, float]
Region = tuple[float, float, float, float]

ANCHORS: dict[Any, Pair] = {
    f"{row}_{column}".strip("_") or "center": (x / 2, y / 2)
    for y, row in enumerate(("top", "", "bottom"))
    for x, column in enumerate(("left", "", "right"))
}
_FAR = 1e6  # Points. Beyond this, float32 no longer holds whole pixels for long.
_NUMBERS = frozenset({float, int, np.float32, np.float64})


def optional(check: Check) -> Check:
    return lambda value, what: None if value is None else check(value, what)


def one_of(*options: str) -> Check:
    return lambda value, what: checks.choice(value, what, options)


def instance_of(kind: type) -> Check:
    return lambda value, what: checks.instance(value, kind, what)


def several(kind: type) -> Check:
    def check(values: Any, what: str) -> tuple[Any, ...]:
        if not isinstance(values, (tuple, list)):
            raise BadTypeError(f"{what} must be a list of {kind.__name__}, not {describe(values)}.")
        return tuple(checks.instance(each, kind, f"Each of {what}") for each in values)

    return check


def at_least(low: int) -> Check:
    return lambda value, what: checks.integer(value, what, low, 2**31 - 1)


def entity(value: Any, what: str) -> int:
    return checks.integer(checks.entity_id(value), what, 0, 2**62)


def length(value: Any, what: str) -> float:
    return checks.number(value, what, 0, _FAR)


def positive(value: Any, what: str) -> float:
    return checks.number(value, what, 0.01, _FAR)


def coordinate(value: Any, what: str) -> float:
    return checks.number(value, what, -_FAR, _FAR)


def parts(value: Any, what: str, names: str, check: Check) -> tuple[Any, ...]:
    sized = hasattr(value, "__len__") and not isinstance(value, str)
    if not sized or len(value) != names.count(",") + 1:
        raise BadTypeError(f"{what} must be ({names}), not {describe(value)}.")
    return tuple(check(each, f"Each part of {what}") for each in value)


def pair(value: Any, what: str) -> tuple[float, ...]:
    # Hundreds of offsets may be assigned in a frame, and `parts` costs five times as much.
    if type(value) is tuple and len(value) == 2:
        x, y = value
        if type(x) in _NUMBERS and type(y) in _NUMBERS and abs(x) < _FAR and abs(y) < _FAR:
            return float(x), float(y)
    return parts(value, what, "x, y", coordinate)


def anchor(value: Any, what: str) -> Any:
    return checks.choice(value, what, ANCHORS) if isinstance(value, str) else pair(value, what)


def extent(value: Any, what: str) -> float | str | None:
    if not isinstance(value, str):
        return None if value is None else length(value, what)
    if not re.fullmatch(r"\d{1,4}(\.\d+)?%", value):
        raise BadValueError(f"{what} must be points, None or a share such as '50%', not {value!r}.")
    return value


def padding(value: Any, what: str) -> tuple[float, ...]:
    return parts(value if hasattr(value, "__len__") else (value, value), what, "x, y", length)


def color(value: Any, what: str) -> Any:
    return linear_rgba(value, what, 1)


def fonts(value: Any, what: str) -> Any:
    if isinstance(value, str):
        raise BadTypeError(f"{what} must be a Font, not a name. Pass sf.load_font({value!r}).")
    if isinstance(value, (tuple, list)):
        return several(Font)(value, what)
    return checks.instance(value, Font, what)


def region(value: Any, what: str) -> Any:
    return None if value is None else parts(value, what, "x, y, w, h", length)


def region_in(texture: Texture, given: Region | None, what: str) -> Region:
    """The area of a texture that is meant, which is all of it for None."""
    width, height = texture.image.size
    x, y, across, down = given or (0, 0, width, height)
    if min(across, down) < 1 or x + across > width or y + down > height:
        raise BadValueError(
            f"{what} is ({x:g}, {y:g}, {across:g}, {down:g}), which is not an area "
            f"of its {width} x {height} texture. Give x, y, width and height in pixels."
        )
    return x, y, across, down

"""Colours. Names and hex strings are sRGB; tuples of numbers are linear."""

from collections.abc import Sequence
from decimal import Context
from functools import lru_cache

import numpy as np
from PIL import ImageColor

from stepframe.engine import checks
from stepframe.engine.arrays import Array
from stepframe.engine.errors import BadValueError, describe

ColorLike = str | Sequence[float] | Array
Rgba = tuple[float, float, float, float]


@lru_cache(maxsize=256)
def srgb_to_linear(value: float) -> float:
    """With the same bits on every machine. Unlike `portable.pow`, `decimal` needs no kernel, and
    games name their colours as they are imported.
    """
    if value <= 0.04045:
        return value / 12.92
    digits = Context(prec=25, traps=[])
    base, power = map(digits.create_decimal_from_float, ((value + 0.055) / 1.055, 2.4))
    return float(digits.power(base, power))


def linear_rgba(color: ColorLike, what: str, most: float = np.inf) -> Rgba:
    """`color` as linear red, green, blue and alpha, the first three no greater than `most`."""
    if isinstance(color, str):
        try:
            return _parse(color)
        except ValueError:
            raise BadValueError(
                f"{what} is {color!r}, which is no colour. Use a CSS name such as 'gold', "
                "a hex string such as '#ffd700', or linear (r, g, b)."
            ) from None
    array = checks.numbers(color, what)
    if array.shape not in ((3,), (4,)):
        raise BadValueError(f"{what} must be a name, or 3 or 4 numbers, not {describe(color)}.")
    red, green, blue, alpha = (*map(float, array.tolist()), 1.0)[:4]
    if not (all(0 <= part <= min(most, 1e30) for part in (red, green, blue)) and 0 <= alpha <= 1):
        raise BadValueError(
            f"{what} is {describe(color)}, but the parts of a colour run from 0 to 1. "
            "For sRGB bytes, write a hex string such as '#ff8000'."
        )
    return red, green, blue, alpha


@lru_cache(maxsize=1024)
def _parse(text: str) -> Rgba:
    red, green, blue, alpha = (min(part / 255, 1) for part in (*ImageColor.getrgb(text), 255)[:4])
    return srgb_to_linear(red), srgb_to_linear(green), srgb_to_linear(blue), float(alpha)

"""Reading physics components in bulk, and checking what was written through views of them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from stepframe.engine.arrays import Floats, Ints
from stepframe.engine.collision.limits import LARGEST
from stepframe.engine.errors import BadValueError, describe
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.world.world import World


class _Layout(NamedTuple):
    """Of a table that has some fields side by side."""

    spans: list[int | slice]
    """By field, its columns."""
    low: Floats
    high: Floats
    """By column, the limits of its values."""


def gather(world: World, kind: type[ColumnComponent], names: tuple[str, ...], rows: Ints) -> Floats:
    """The fields `names` side by side, for each of `rows`."""
    named = world.storage.columns(kind)
    spans, low, _ = _layout(kind, names)
    table = np.empty((len(rows), len(low)), np.float32)
    for name, span in zip(names, spans, strict=True):
        table[:, span] = named[name].take(rows, axis=0)
    return table


def check(
    world: World, kind: type[ColumnComponent], names: tuple[str, ...], rows: Ints, table: Floats
) -> Floats:
    """Return a table from `gather`, or raise if a value is outside its field's limits."""
    spans, low, high = _layout(kind, names)
    good = (low <= table) & (table <= high)
    if good.all():
        return table
    index, column = np.argwhere(~good)[0]
    fields = zip(names, spans, strict=True)
    name, span = next((name, span) for name, span in fields if not good[index, span].all())
    raise BadValueError(
        f"The {kind.__name__}.{name} of {world.describe(world.storage.entities[rows[index]])} is "
        f"{describe(table[index, span].tolist())}. Give finite numbers from {low[column]:g} to "
        f"{high[column]:g}, and look for a division by zero in the system that sets it."
    )


def checked(
    world: World, kind: type[ColumnComponent], names: tuple[str, ...], rows: Ints
) -> Floats:
    return check(world, kind, names, rows, gather(world, kind, names, rows))


def limits(kind: type[ColumnComponent], names: tuple[str, ...]) -> Floats:
    """The least values of some fields, and then the greatest."""
    return np.array(_layout(kind, names)[1:])


@cache
def _layout(kind: type[ColumnComponent], names: tuple[str, ...]) -> _Layout:
    spans: list[int | slice] = []
    limits: list[tuple[float, float]] = []
    for field in (getattr(kind, name) for name in names):
        width = field.shape[0] if field.shape else 1
        spans.append(slice(len(limits), len(limits) + width) if field.shape else len(limits))
        bounded = getattr(field, "low", None) is not None
        limits += [(field.low, field.high) if bounded else (-LARGEST, LARGEST)] * width
    low, high = np.array(limits, np.float32).T
    return _Layout(spans, low, high)

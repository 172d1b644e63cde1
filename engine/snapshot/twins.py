"""Finding the living asset that a loaded one is a copy of, since a mesh equals only itself."""

from collections.abc import Callable
from typing import Any

import numpy as np

from stepframe.engine.assets.model import Model
from stepframe.engine.snapshot.assets import may_change, parameters_of, saved_arguments
from stepframe.engine.value import living_assets


class Twins:
    """For one load. No living asset stands for two of the save's."""

    def __init__(self) -> None:
        self._living: dict[object, list[Any]] | None = None

    def take(self, make: Callable[[], Any]) -> Any:
        """What `make` makes, unless an asset with the same content was there before the load."""
        if self._living is None:
            self._living = {}
            # A stock shape comes first, since `Mesh.cube()` gives it and not an older copy.
            oldest_first = (each for _, each in living_assets())
            for each in sorted(oldest_first, key=lambda asset: "_is_stock" not in vars(asset)):
                self._living.setdefault(_glimpse(each), []).append(each)
        copy = make()
        alike = self._living.get(_glimpse(copy), [])
        for index, each in enumerate(alike):
            if _is_same(each, copy):
                return alike.pop(index)
        return copy


def _glimpse(asset: Any) -> object:
    """Equal for twins, and seldom for others: the size and a few numbers of its first array."""
    kind: type = type(asset)
    for name in parameters_of(kind):
        if isinstance(array := asset.__dict__.get(name), np.ndarray):
            return kind, array.shape, *array.flat[:: array.size // 16 + 1].tolist()
    return kind


def _is_same(living: Any, copy: Any) -> bool:
    wanted = saved_arguments(copy)
    if isinstance(copy, Model):  # Its meshes have found their twins already.
        return saved_arguments(living) == wanted
    return not may_change(living) and all(
        np.array_equal(getattr(living, name, NotImplemented), value)
        for name, value in wanted.items()
    )

"""Which `Tint` each item takes: its own, or that of its nearest ancestor that has one."""

from typing import NamedTuple

from stepframe.components.renderable import Tint
from stepframe.engine.arrays import Floats, Ints
from stepframe.systems.render.inherited import Inherited
from stepframe.systems.render.scene import Scene


class TintArrays(NamedTuple):
    rows: Ints
    """By item: the row whose `Tint` it takes, or 0."""
    color: Floats
    """By row, as is `alpha`."""
    alpha: Floats


class Tints:
    def __init__(self) -> None:
        self._tinted = Inherited(Tint)
        self._arrays: TintArrays | None = None

    def arrays(self, scene: Scene) -> TintArrays | None:
        """None if nothing is tinted."""
        if self._tinted.follow(scene):
            self._arrays = None
            if len(self._tinted.owners):
                columns = scene.store.columns(Tint)
                self._arrays = TintArrays(self._tinted.owners, columns["color"], columns["alpha"])
        return self._arrays

"""Components that decide who sees an entity. Both reach its descendants too."""

from typing import SupportsIndex

from stepframe.engine import checks
from stepframe.engine.storage.interned import SharedComponent


class Layers(SharedComponent):
    """A 32-bit mask. Cameras and lights reach entities whose mask shares a bit with theirs.

    An entity without one takes its nearest ancestor's, or else is on layer 0 alone.
    """

    mask: int

    def __init__(self, mask: SupportsIndex) -> None:
        self._freeze(mask=checks.layer_mask(mask, "Layers.mask"))

    @staticmethod
    def of(*layers: SupportsIndex) -> "Layers":
        """The mask with these layers, each from 0 to 31."""
        return Layers(sum({1 << checks.integer(layer, "A layer", 0, 31) for layer in layers}))

    def __index__(self) -> int:
        return self.mask

    def __or__(self, other: SupportsIndex) -> "Layers":
        return Layers(self.mask | checks.layer_mask(other))

    def __and__(self, other: SupportsIndex) -> "Layers":
        return Layers(self.mask & checks.layer_mask(other))

    def __invert__(self) -> "Layers":
        return Layers(self.mask ^ checks.ALL_LAYERS)

    __ror__, __rand__ = __or__, __and__


class Hidden(SharedComponent):
    """Hides the entity, its descendants and their lights. Cameras go on seeing."""

    def __init__(self) -> None:
        self._freeze()

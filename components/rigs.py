"""Rigs that place a camera from render poses. Planning resolves them; none writes a Transform."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, SupportsIndex

from numpy.typing import ArrayLike

from stepframe.components.checked import Checked
from stepframe.engine import checks
from stepframe.engine.maths.vectors import Vec3
from stepframe.engine.world.entities import entity_id


@dataclass(init=False, eq=False)
class Follow(Checked):
    """Keeps a camera at a world-space offset from the target's render pose, looking at it.

    It is resolved when a frame is planned, and writes no Transform.
    """

    target: int
    offset: Vec3

    _checks: ClassVar[dict[str, Callable[[Any, str], Any]]] = {
        "target": lambda value, _: entity_id(value),
        "offset": lambda value, what: checks.finite_floats(value, what, 3).view(Vec3),
    }

    def __init__(self, target: SupportsIndex, offset: ArrayLike) -> None:
        self._assign("target", target)
        self._assign("offset", offset)

"""`NavDoor` and `NavLink`: what a level tells a navigation mesh beside its colliders."""

from typing import Any, final

from numpy.typing import ArrayLike

from stepframe.components.bodies import FiniteField
from stepframe.components.transform import Transform
from stepframe.engine.errors import BadValueError
from stepframe.engine.maths.vectors import Vec3
from stepframe.engine.storage.component import Bool, ColumnComponent


@final
class NavDoor(ColumnComponent):
    """Makes the colliders of an entity and its descendants a door, whatever their body.

    A bake leaves them out, and marks the ground where they then are. Paths cross that ground while
    the door is open, or once it is despawned. The game moves the colliders out of the way.
    """

    open: Bool = False

    def __init__(self, open: bool = False) -> None:
        super().__init__(open=open)


@final
class NavLink(ColumnComponent):
    """A way that is not walked, such as a jump: from its entity's place to the world point `to`.

    A bake reads both ends. Paths stop using the link once it is despawned.
    """

    to: Vec3 = FiniteField((0, 0, 0))  # type: ignore[assignment]
    both_ways: Bool = True

    def __init__(self, to: ArrayLike, *, both_ways: bool = True) -> None:
        super().__init__(to=to, both_ways=both_ways)

    def _check_needs(self, others: dict[type, Any]) -> None:
        if Transform not in others:
            raise BadValueError("A NavLink starts at its entity's Transform. Add one first.")


TYPES = NavDoor, NavLink

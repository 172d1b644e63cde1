"""`Outlined`: a line around what the camera sees of an entity."""

from stepframe.engine import checks
from stepframe.engine.maths.color import ColorLike, Rgba, linear_rgba
from stepframe.engine.storage.interned import SharedComponent

WIDEST = 32


class Outlined(SharedComponent):
    """A line `width` pixels wide around the entity's meshes and sprites, and its descendants'.

    It goes around what shows of them, or with `through_walls` around all of them. Its colour is
    shown exactly. Entities whose `Outlined` are equal share one line where they overlap.
    """

    color: Rgba
    width: float
    through_walls: bool

    def __init__(
        self, color: ColorLike = "white", width: float = 2, *, through_walls: bool = False
    ) -> None:
        self._freeze(
            color=linear_rgba(color, "Outlined.color", most=1),
            width=checks.number(width, "Outlined.width", 0, WIDEST),
            through_walls=checks.flag(through_walls, "Outlined.through_walls"),
        )

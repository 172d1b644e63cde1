"""`NavAgent`: something that finds its own way, and the events that tell how that went."""

from dataclasses import dataclass
from typing import Any, final

import numpy as np
from numpy.typing import ArrayLike

from stepframe.components.bodies import FiniteField, need_transform, vectors_for
from stepframe.engine import checks
from stepframe.engine.collision.limits import LARGEST, TOP_SPEED
from stepframe.engine.errors import BadValueError, describe
from stepframe.engine.maths.vectors import Vec3
from stepframe.engine.navigation.crowd_route import ROUTE, WIDEST
from stepframe.engine.navigation.statuses import IDLE, STATUSES, WALKING
from stepframe.engine.storage.component import Bool, ColumnComponent, Float, Int
from stepframe.engine.storage.fields import ArrayField, FloatField, check_writable


@dataclass(frozen=True)
class Arrived:
    """A `NavAgent` has reached its goal, or is as near as those who stand there allow."""

    entity: int


@dataclass(frozen=True)
class Unreachable:
    """There is no way to a `NavAgent`'s goal. It stands, and tries again if a door opens."""

    entity: int


@final
class NavAgent(ColumnComponent):
    """Walks over the world's `NavMesh` resource, and keeps out of the way of others.

    It steers its entity's `Character`, or else its `Transform`, whose origin is at its feet.
    Points and velocities are in world space. The methods also work on a batch.
    """

    speed: Float = FloatField(3.0, 0, TOP_SPEED)
    """The most metres a second."""
    radius: Float = FloatField(0.0, 0, WIDEST)
    """Of the room that it takes among others. 0 is its `Character`'s, or else the mesh's."""
    stop_distance: Float = FloatField(0.0, 0, LARGEST)
    """It has arrived when no more than this is left to walk."""
    turn_speed: Float = FloatField(0.0, 0, LARGEST)
    """Radians a second at which it turns to face where it goes. At 0 it is never turned."""
    model_front: Bool = False
    """Whether it turns its +Z to the front, as a glTF character needs, and not its -Z."""
    avoids: Bool = True
    """Whether it steers round others and gives way to them. They avoid it either way."""
    goal: Vec3 = FiniteField((0, 0, 0))  # type: ignore[assignment]
    """As given to the latest `go_to`."""
    velocity: Vec3 = FiniteField((0, 0, 0))  # type: ignore[assignment]
    """What it asked for in the latest step."""
    link: Int = 0
    """The entity of the `NavLink` that it is crossing, or 0."""
    _status: Any = ArrayField(np.uint8)
    _is_ordered: Bool = False
    """Whether `go_to` has been called since the latest step."""
    _route: Any = ArrayField(np.int64, ROUTE.itemsize // 8)
    """The bytes of a `ROUTE` record."""

    def __init__(
        self,
        speed: float = 3,
        *,
        radius: float = 0,
        stop_distance: float = 0,
        turn_speed: float = 0,
        model_front: bool = False,
        avoids: bool = True,
    ) -> None:
        super().__init__(
            speed=speed,
            radius=radius,
            stop_distance=stop_distance,
            turn_speed=turn_speed,
            model_front=model_front,
            avoids=avoids,
        )

    @property
    def status(self) -> Any:
        """One of "idle", "walking", "arrived" and "unreachable". On a batch, an array of them."""
        names = np.take(STATUSES, self._status, mode="clip")
        if not names.ndim:
            return str(names)
        names.flags.writeable = False
        return names

    def go_to(self, point: ArrayLike, *, where: ArrayLike = True) -> None:
        """Walk to a point. To chase something, call it in every step.

        A batch takes one point or one for each, and `where` may pick some of its rows.
        """
        check_writable(self)
        goal = self.goal
        points = vectors_for(goal, point, "NavAgent.go_to's point") + 0.0
        if where is True:
            goal[...] = points
            self._status, self._is_ordered = WALKING, True
            return
        picked = self._picked(where, "NavAgent.go_to's where")
        np.copyto(goal, points, where=picked[..., None])
        self._status = np.where(picked, WALKING, self._status)
        self._is_ordered = picked | self._is_ordered

    def stop(self, *, where: ArrayLike = True) -> None:
        """Give up the goal, and be idle. One that is crossing a link lands first."""
        check_writable(self)
        self._status = np.where(self._picked(where, "NavAgent.stop's where"), IDLE, self._status)

    def _picked(self, where: ArrayLike, what: str) -> Any:
        picked, shape = checks.numbers(where, what, "b"), np.shape(self._status)
        if picked.shape not in ((), shape):
            each = f", or {shape[0]} of them for one each" if shape else ""
            raise BadValueError(f"{what} must be True or False{each}, not {describe(where)}.")
        return picked

    def _check_needs(self, others: dict[type, Any]) -> None:
        need_transform(NavAgent, others)

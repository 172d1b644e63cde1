"""Joints. Each sits on an entity with a `RigidBody`, and ties that to `other`, or to the world.

A joint takes the two as they stand in the first step that it is in. It lets go if `other` is
despawned. Two bodies that are joined do not collide with each other.
"""

import math
from typing import Any, SupportsIndex, final

import numpy as np
from numpy.typing import ArrayLike

from stepframe.components.bodies import FiniteField, RigidBody
from stepframe.engine.arrays import Array
from stepframe.engine.checks import entity_id
from stepframe.engine.collision.limits import LARGEST, SMALLEST
from stepframe.engine.errors import BadValueError
from stepframe.engine.maths.vectors import Vec3
from stepframe.engine.storage.component import ColumnComponent, Float, Int
from stepframe.engine.storage.fields import ArrayField, FloatField

_HALF_TURN = float(np.float32(math.pi))


class _AxisField(FiniteField):
    def parse(self, value: Any) -> Array:
        axes = super().parse(value)
        if (np.abs(axes).max(axis=-1) < SMALLEST).any():
            raise BadValueError(f"{self.label} is (0, 0, 0). Give it a direction.")
        return axes


class Joint(ColumnComponent):
    other: Int = 0
    """An entity, or 0 for the world. One with no body stands for the world too."""
    anchor: Vec3 = FiniteField((0, 0, 0))  # type: ignore[assignment]
    """The point that stays put, in this entity's space."""
    _bound: Any = ArrayField(np.int64, 2)
    """The entity and the other body for which `_rest` was taken."""
    _rest: Any = ArrayField(np.float64, 7)
    """This body's position and rotation, seen from the other."""

    def __init__(self, other: SupportsIndex | None = None, **fields: Any) -> None:
        super().__init__(other=0 if other is None else entity_id(other), **fields)

    def _check_needs(self, others: dict[type, Any]) -> None:
        if RigidBody not in others:
            raise BadValueError(f"A {type(self).__name__} holds a RigidBody. Add one first.")

    def _check_loaded(self) -> None:
        is_turn = abs(math.hypot(*self._rest[3:]) - 1) < 1e-3
        if self._bound.any() and not (is_turn and np.abs(self._rest).max() <= 4 * LARGEST):
            raise BadValueError(f"A {type(self).__name__}'s pose is not one. Use another copy.")


@final
class FixedJoint(Joint):
    """Holds this body still relative to `other`, or, with None, to the world."""

    def __init__(self, other: SupportsIndex | None = None) -> None:
        super().__init__(other)


@final
class BallJoint(Joint):
    """Lets this body turn freely about `anchor`, which is pinned to `other` or to the world."""

    def __init__(
        self, other: SupportsIndex | None = None, *, anchor: ArrayLike = (0, 0, 0)
    ) -> None:
        super().__init__(other, anchor=anchor)


@final
class HingeJoint(Joint):
    """Lets this body turn only about `axis` through `anchor`, relative to `other` or the world.

    Both are in this entity's space. Angles count from how it stood at first, counter-clockwise,
    and from -pi to pi there is no limit. The motor drives it at `motor_speed` radians a second,
    with at most `motor_torque`.
    """

    axis: Vec3 = _AxisField((0, 1, 0))  # type: ignore[assignment]
    min_angle: Float = FloatField(-math.pi, -_HALF_TURN, _HALF_TURN)
    max_angle: Float = FloatField(math.pi, -_HALF_TURN, _HALF_TURN)
    motor_speed: Float = FloatField(0.0, -LARGEST, LARGEST)
    motor_torque: Float = FloatField(0.0, 0, LARGEST)

    def __init__(
        self,
        other: SupportsIndex | None = None,
        *,
        anchor: ArrayLike = (0, 0, 0),
        axis: ArrayLike = (0, 1, 0),
        min_angle: float = -math.pi,
        max_angle: float = math.pi,
        motor_speed: float = 0,
        motor_torque: float = 0,
    ) -> None:
        super().__init__(
            other,
            anchor=anchor,
            axis=axis,
            min_angle=min_angle,
            max_angle=max_angle,
            motor_speed=motor_speed,
            motor_torque=motor_torque,
        )
        if self.min_angle > self.max_angle:
            raise BadValueError("HingeJoint.min_angle is above its max_angle. Swap them.")

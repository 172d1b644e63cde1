"""`Transform`: where an entity is, in its parent's space."""

from typing import Any, final

import numpy as np
from numpy.typing import ArrayLike

from stepframe.engine.errors import BadTypeError, BadValueError
from stepframe.engine.maths.matrices import as_matrix, decompose
from stepframe.engine.maths.vectors import (
    Quat,
    Vec3,
    aim,
    as_rows,
    batch_shape,
    turn,
    turn_arguments,
)
from stepframe.engine.storage.fields import check_writable
from stepframe.engine.storage.pose_columns import LocalPose

_UNSET: Any = object()


@final
class Transform(LocalPose, fronts=LocalPose):
    """Position, rotation and scale, in the parent's space. Its methods also work on a batch.

    `scale` is three numbers or one for all axes. A rotation is normalised when it is used.
    """

    position: Vec3
    rotation: Quat
    scale: Vec3

    def __init__(
        self, position: ArrayLike = _UNSET, rotation: ArrayLike = _UNSET, scale: ArrayLike = _UNSET
    ) -> None:
        self._family, self._entity = None, 0
        self._at = [
            field.default if value is _UNSET else field.own(value)
            for field, value in zip(self._fields, (position, rotation, scale), strict=True)
        ]

    def __init_subclass__(cls, **_: Any) -> None:
        raise BadTypeError(
            f"{cls.__name__} cannot extend Transform, since components are found by exact type. "
            "Put its fields in a component of their own."
        )

    @staticmethod
    def from_matrix(matrix: ArrayLike) -> "Transform":
        """The Transform nearest to an affine (4, 4) matrix. Shear is lost."""
        return Transform(*decompose(as_matrix(matrix, "A Transform's matrix")))

    def rotate(self, axis: ArrayLike, angle: ArrayLike) -> None:
        """Turn by `angle` radians about an axis of the parent's space, where it stands."""
        check_writable(self)
        rotation = np.asarray(self.rotation)
        axes, angles, given = turn_arguments(axis, angle, "rotate")
        self._check_fits("rotate", given, rotation.shape[:-1])
        turn(axes, angles, rotation)

    def look_at(
        self, target: ArrayLike, up: ArrayLike = (0, 1, 0), *, model_front: bool = False
    ) -> None:
        """Point `forward` at a point of the parent's space. At its own position, do nothing.

        That suits a camera or a light. A glTF character faces +Z, and would turn its back: give
        it `model_front=True`.
        """
        check_writable(self)
        position, rotation = np.asarray(self.position), np.asarray(self.rotation)
        point, upward = as_rows(target, 3, "look_at's target"), as_rows(up, 3, "look_at's up")
        given = batch_shape("look_at", point.shape[:-1], upward.shape[:-1])
        self._check_fits("look_at", given, position.shape[:-1])
        aim(position, point, upward, rotation, model_front)

    @property
    def forward(self) -> Vec3:
        """Its -Z, in the parent's space. A glTF character faces the other way: `-forward`."""
        return self.rotation @ (0, 0, -1)

    @property
    def right(self) -> Vec3:
        """Its +X, in the parent's space."""
        return self.rotation @ (1, 0, 0)

    @property
    def up(self) -> Vec3:
        """Its +Y, in the parent's space."""
        return self.rotation @ (0, 1, 0)

    @staticmethod
    def _check_fits(method: str, given: tuple[int, ...], own: tuple[int, ...]) -> None:
        if given not in ((), (1,), own):
            count = own[0] if own else 1
            raise BadValueError(
                f"Transform.{method} got {given[0]} values for {count} transforms. "
                "Give one, or one for each."
            )

"""`Character`: something that walks."""

import math
from typing import Any, SupportsIndex, final

import numpy as np
from numpy.typing import ArrayLike

from stepframe.components.bodies import FiniteField, RigidBody, need_transform, vectors_for
from stepframe.components.colliders import Collider
from stepframe.engine import checks
from stepframe.engine.collision.limits import LARGEST
from stepframe.engine.errors import BadValueError, describe
from stepframe.engine.maths.vectors import Vec3
from stepframe.engine.storage.component import Bool, ColumnComponent, Float, Int
from stepframe.engine.storage.fields import ArrayField, FloatField, MaskField, check_writable


@final
class Character(ColumnComponent):
    """An upright capsule with its origin at its feet. It falls by itself, climbs steps and slopes,
    rides what it stands on, pushes dynamic bodies and sets off triggers.

    Its size is in metres, whatever its scale. The methods also work on a batch.
    """

    height: Float = FloatField(1.8, 0.04, 1000)
    radius: Float = FloatField(0.3, 0.0199, 500)
    step_height: Float = FloatField(0.3, 0, 1000)
    """The highest step that it walks up, and down without falling."""
    max_slope: Float = FloatField(math.pi / 4, 0, 1.5)
    """Radians. It slides down anything steeper."""
    push_force: Float = FloatField(400.0, 0, LARGEST)
    """The most newtons with which it pushes a dynamic body."""
    gravity_scale: Float = FloatField(1.0, 0, LARGEST)
    layers: Any = MaskField(1)
    layer_mask: Any = MaskField(checks.ALL_LAYERS)
    velocity: Vec3 = FiniteField((0, 0, 0))  # type: ignore[assignment]
    """How it moved over its ground in the latest step. Set `y` to launch it or to end a fall."""
    grounded: Bool = False
    ground: Int = 0
    """The entity of the collider that it stands on, or 0."""
    _walk: Any = ArrayField(np.float32, 3)
    _jump: Float = 0.0
    _ground_pose: Any = ArrayField(np.float32, 7)
    _drift: Any = ArrayField(np.float32, 3)
    _feet: Any = ArrayField(np.float32, 3)
    """Where the latest step left it. If it is elsewhere at the next, it has been teleported."""

    def __init__(
        self,
        height: float = 1.8,
        radius: float = 0.3,
        *,
        step_height: float = 0.3,
        max_slope: float = math.pi / 4,
        push_force: float = 400,
        gravity_scale: float = 1,
        layers: SupportsIndex = 1,
        layer_mask: SupportsIndex = checks.ALL_LAYERS,
    ) -> None:
        super().__init__(
            height=height,
            radius=radius,
            step_height=step_height,
            max_slope=max_slope,
            push_force=push_force,
            gravity_scale=gravity_scale,
            layers=layers,
            layer_mask=layer_mask,
        )
        if self.height < 2 * self.radius:
            raise BadValueError(
                f"A Character's height, {self.height:g}, is less than twice its radius, "
                f"{self.radius:g}. The height comes first."
            )

    def move(self, velocity: ArrayLike) -> None:
        """Walk at this world velocity for the next step. `y` counts only if it has no gravity."""
        check_writable(self)
        walk = self._walk
        # Adding 0 turns -0.0 into 0.0. A character at rest is passed over, and would keep the sign
        # on a machine that ran the step once, but not on one that ran it again after a restore.
        walk[...] = vectors_for(walk, velocity, "Character.move's velocity") + 0.0

    def jump(self, height: ArrayLike, *, in_air: bool = False) -> None:
        """Leave the ground in the next step, fast enough to rise `height` metres.

        Unless `in_air` is true, it does nothing while the character is not grounded. A batch takes
        one height, or one for each, where 0 is no jump.
        """
        check_writable(self)
        what = "Character.jump's height"
        metres = checks.numbers(height, what)
        if metres.shape not in ((), np.shape(self._jump)):
            each = f", or {len(self._jump)} for one each" if np.ndim(self._jump) else ""
            raise BadValueError(f"{what} must be one number{each}, not {describe(height)}.")
        for extreme in (metres.min(initial=0), metres.max(initial=0)):
            checks.number(extreme, what, 0, LARGEST)
        able = self.grounded | checks.flag(in_air, "Character.jump's in_air")
        self._jump = np.where(able, metres, self._jump)

    def _check_needs(self, others: dict[type, Any]) -> None:
        need_transform(Character, others)

    def _check_beside(self, others: dict[type, Any]) -> None:
        for kind in (RigidBody, Collider):
            if kind in others:
                raise BadValueError(
                    f"A Character is its own body and collider. Put the {kind.__name__} on a child."
                )

"""Adjustments to a pose, which are made after clips and physics and taken back as a step begins."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Self, SupportsIndex, final

import numpy as np
from numpy.typing import ArrayLike

from stepframe.components.bodies import FiniteField, need_transform
from stepframe.components.joint_fields import (
    DirectionField,
    EntityField,
    JointField,
    JointLike,
    JointsField,
    LegsField,
    PointField,
    TurnField,
)
from stepframe.engine import checks
from stepframe.engine.errors import BadValueError
from stepframe.engine.maths.vectors import Quat, Vec3
from stepframe.engine.posing.sizes import FIRST_LEG, LEG_STATE, LONGEST_CHAIN, MOST_LEGS
from stepframe.engine.storage.component import ColumnComponent, Float, Int
from stepframe.engine.storage.fields import ArrayField, FloatField, MaskField, ScaleField

_LONGEST_EASE = 1e6


@final
class JointOffset(ColumnComponent):
    """Adds to the pose of the joint that it is on, once, however many steps pass.

    `rotation` is about the joint's own axes, and `position` is in its parent's space. With a
    `space`, such as the character's root, both are in that entity's.
    """

    position: Vec3 = Vec3(0, 0, 0)
    rotation: Quat = Quat()
    scale: Vec3 = ScaleField((1, 1, 1))  # type: ignore[assignment]
    space: Int = EntityField(0)

    def __init__(
        self,
        position: ArrayLike = (0, 0, 0),
        rotation: ArrayLike = (0, 0, 0, 1),
        scale: ArrayLike = 1,
        *,
        space: SupportsIndex | None = None,
    ) -> None:
        super().__init__(position=position, rotation=rotation, scale=scale, space=space)

    def _check_needs(self, others: dict[type, Any]) -> None:
        need_transform(JointOffset, others)


class _Eased(ColumnComponent):
    weight: Float = FloatField(1.0, 0, 1)
    ease_time: Float = FloatField(0.3, 0, _LONGEST_EASE)
    """The seconds that a change takes. With 0 it is at once."""
    _blend: Float = 0.0
    """How far it has faded in."""

    def __init__(self, **fields: Any) -> None:
        super().__init__(**fields)

    def __copy__(self) -> Self:
        """The copy starts afresh, on the joints of whichever entity it is given to."""
        other = super().__copy__()
        for field in self._fields:
            if field.name.startswith("_"):
                other._at[field.index] = field.default
        return other


class _Aimed(_Eased):
    target: Int = EntityField(0)
    """An entity, or 0 for none. It takes None too."""
    offset: Vec3 = FiniteField((0, 0, 0))  # type: ignore[assignment]
    """Metres from the target, along its own axes."""
    point: Any = PointField(None)
    """The goal in world space, while there is no target. None, for no point, reads as infinite."""

    def __init__(self, **fields: Any) -> None:
        super().__init__(**fields)


@final
class LookAt(_Aimed):
    """Turns a character's head towards a target or a point, as far as the limits allow.

    It goes on the character. `joints` names the head, or a chain that ends with it, such as
    `["spine", "neck", "head"]`. With nothing to look at, the head eases back to its clip.
    """

    joints: Any = JointsField()
    max_yaw: Float = FloatField(1.2, 0, math.pi + 1e-6)
    """Radians to either side. With pi, it turns all the way round."""
    min_pitch: Float = FloatField(-0.7, -math.pi / 2 - 1e-6, math.pi / 2 + 1e-6)
    max_pitch: Float = FloatField(0.7, -math.pi / 2 - 1e-6, math.pi / 2 + 1e-6)
    front: Any = DirectionField(None)
    """The way that the model faces at rest. None means +Z if it is from a file, and else -Z."""
    _found: Any = ArrayField(np.int64, LONGEST_CHAIN)
    _axes: Any = ArrayField(np.float32, 3, 3)
    _gaze: Any = ArrayField(np.float32, 3)
    """The world direction that it looks in."""
    _rates: Any = ArrayField(np.float32, 2)
    """Of its yaw and its pitch."""
    _sway: Any = ArrayField(np.float32, 3)
    """How far the chain's turn moved the head in the latest step."""

    def __init__(
        self,
        joints: JointLike | Iterable[JointLike],
        target: SupportsIndex | None = None,
        *,
        offset: ArrayLike = (0, 0, 0),
        point: ArrayLike | None = None,
        weight: float = 1,
        ease_time: float = 0.3,
        max_yaw: float = 1.2,
        min_pitch: float = -0.7,
        max_pitch: float = 0.7,
        front: ArrayLike | None = None,
    ) -> None:
        super().__init__(
            joints=joints,
            target=target,
            offset=offset,
            point=point,
            weight=weight,
            ease_time=ease_time,
            max_yaw=max_yaw,
            min_pitch=min_pitch,
            max_pitch=max_pitch,
            front=front,
        )
        if self.min_pitch > self.max_pitch:
            raise BadValueError("LookAt.min_pitch is above max_pitch. Swap them.")


@final
class Reach(_Aimed):
    """Brings the joint that it is on, such as a hand, to a target or a point, by bending two bones.

    They start at the joint's grandparent and its parent, unless `upper` and `lower` are given. The
    middle joint points at the entity `pole`, or without one, bends the way that the clip has it.
    The joint turns with its bone, unless it is given a `rotation`.
    """

    rotation: Any = TurnField(None)
    """The joint's, in the target's axes or else the world's. None, for none, reads as zeros."""
    pole: Int = EntityField(0)
    upper: Int = EntityField(0, rebinds=True)
    lower: Int = EntityField(0, rebinds=True)
    _found: Any = ArrayField(np.int64, 1)
    """The upper joint, once `_bend` has been worked out."""
    _bend: Any = ArrayField(np.float32, 3)
    """In the upper joint's space: the way that the limb bends when the clip has it straight."""
    _held: Int = 0
    """The target of the latest step."""
    _goal: Any = ArrayField(np.float32, 3)
    """That step's, in the space of the upper joint's parent."""
    _lag: Any = ArrayField(np.float32, 2, 3)
    """What is left of the way from an earlier target, and its rate."""
    _grips: Any = ArrayField(np.float32, 2, 4)
    """The joint's own rotation for `rotation`: in the latest step, and for the earlier target."""
    _regrip: Float = 0.0
    """How far it has turned from the earlier target's rotation to this one's."""

    def __init__(
        self,
        target: SupportsIndex | None = None,
        *,
        offset: ArrayLike = (0, 0, 0),
        point: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        pole: SupportsIndex | None = None,
        weight: float = 1,
        ease_time: float = 0.3,
        upper: SupportsIndex | None = None,
        lower: SupportsIndex | None = None,
    ) -> None:
        super().__init__(
            target=target,
            offset=offset,
            point=point,
            rotation=rotation,
            pole=pole,
            weight=weight,
            ease_time=ease_time,
            upper=upper,
            lower=lower,
        )


@final
class Feet(_Eased):
    """Puts a character's feet on stairs and slopes, and lowers its hips so that they get there.

    It goes on the entity that the clips stand on: a `Character`, a child of one, or any other. Each
    of `legs` is the name of an ankle joint, or else the three names of a thigh, a shin and a foot.
    """

    legs: Any = LegsField()
    hips: Any = JointField(None)
    """The joint that lowers the body. None means the nearest one above all the legs."""
    ground_range: Float = FloatField(0.0, 0, 1000)
    """Metres above and below the character in which ground counts. 0 means a guess."""
    foot_length: Float = FloatField(0.0, 0, 1000)
    """Metres from the ankle to the tip of the foot. 0 means 0.22 of a leg's length."""
    max_slope: Float = FloatField(0.9, 0, 1.5)
    """Radians. A foot does not stand on anything steeper."""
    layer_mask: Any = MaskField(checks.ALL_LAYERS)
    """The layers to stand on. Left at all, they are those that its `Character` collides with."""
    front: Any = DirectionField(None)
    """As for `LookAt`."""
    _found: Any = ArrayField(np.int64, FIRST_LEG + 3 * MOST_LEGS)
    _axes: Any = ArrayField(np.float32, MOST_LEGS, 2, 3)
    _legs: Any = ArrayField(np.float32, MOST_LEGS, LEG_STATE, 3)
    _hips: Any = ArrayField(np.float32, 3)
    _slope: Float = 0.0
    """Of a body with more than two legs."""
    _origin: Any = ArrayField(np.float32, 3)
    """Where in the world it stood in the latest step."""
    _floor: Int = 0
    """The collider that it stood on."""
    _anchor: Any = ArrayField(np.float32, 3)
    """`_origin`, in the floor's space."""

    def __init__(
        self,
        legs: Iterable[JointLike | Sequence[JointLike]],
        *,
        hips: JointLike | None = None,
        weight: float = 1,
        ease_time: float = 0.3,
        ground_range: float = 0,
        foot_length: float = 0,
        max_slope: float = 0.9,
        layer_mask: SupportsIndex = checks.ALL_LAYERS,
        front: ArrayLike | None = None,
    ) -> None:
        super().__init__(
            legs=legs,
            hips=hips,
            weight=weight,
            ease_time=ease_time,
            ground_range=ground_range,
            foot_length=foot_length,
            max_slope=max_slope,
            layer_mask=layer_mask,
            front=front,
        )

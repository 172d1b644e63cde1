"""Fields that name joints and targets.

A component keeps the entities that its names stand for in `_found`. That is cleared when one of the
names changes, and the next step looks for them again.
"""

from typing import Any, SupportsIndex

import numpy as np

from stepframe.components.bodies import FiniteField
from stepframe.engine import checks
from stepframe.engine.arrays import Array
from stepframe.engine.errors import BadTypeError, BadValueError, describe
from stepframe.engine.maths.vectors import Vec3
from stepframe.engine.posing.sizes import LONGEST_CHAIN, MOST_LEGS
from stepframe.engine.storage.fields import REQUIRED, IntField, RotationField, VectorField
from stepframe.engine.storage.pooled import SharedField
from stepframe.engine.value import Value

JointLike = str | SupportsIndex
"""A joint's name, or its entity."""


def _forget_joints(component: Any) -> None:
    component._found[...] = 0


class EntityField(IntField):
    """An entity, or 0. It also takes None."""

    def __init__(self, default: Any = REQUIRED, *, rebinds: bool = False) -> None:
        super().__init__(default)
        self.rebinds = rebinds

    def parse(self, value: Any) -> Array:
        if isinstance(value, str):
            raise BadTypeError(
                f"{self.label} is an entity, not {describe(value)}. To look up a name, use "
                "world.find or ModelInstance.find."
            )
        is_point = isinstance(value, Vec3) or (isinstance(value, tuple) and len(value) == 3)
        if is_point and self.name == "target":
            raise BadTypeError(f"{self.label} is an entity. Give {describe(value)} as `point`.")
        return super().parse(0 if value is None else value)

    def assign(self, component: Any, value: Any) -> None:
        super().assign(component, value)
        if self.rebinds:
            _forget_joints(component)


class PointField(VectorField):
    """A point, or None, which is kept as infinity."""

    def parse(self, value: Any) -> Array:
        return super().parse(np.full(3, np.inf) if value is None else value)


class TurnField(RotationField):
    """A rotation, or None, which is kept as zeros."""

    def parse(self, value: Any) -> Array:
        return super().parse((0, 0, 0, 0) if value is None else value)


class DirectionField(FiniteField):
    """A direction of a model, or None, which is kept as zero."""

    def parse(self, value: Any) -> Array:
        array = super().parse((0, 0, 0) if value is None else value)
        if (~array[..., ::2].any(axis=-1) & (array[..., 1] != 0)).any():
            raise BadValueError(f"{self.label} is straight up or down. Give a level direction.")
        return array

    def assign(self, component: Any, value: Any) -> None:
        super().assign(component, value)
        _forget_joints(component)


class JointNames(Value):
    """What a column's pool holds for the fields below."""

    value: Any

    def __init__(self, value: Any) -> None:
        self._freeze(value=value)

    def __repr__(self) -> str:
        return repr(self.value)


class _NamesField(SharedField):
    def __init__(self, default: Any = REQUIRED) -> None:
        super().__init__(JointNames, default)

    def convert(self, value: Any, count: int | None = None) -> Any:
        return JointNames(self._checked(value.value if isinstance(value, JointNames) else value))

    def __get__(self, component: Any, owner: object = None) -> Any:
        return self if component is None else self.value_of(component).value

    def assign(self, component: Any, value: Any) -> None:
        super().assign(component, value)
        _forget_joints(component)

    def _checked(self, value: Any) -> Any:
        raise NotImplementedError

    def _joint(self, value: Any) -> str | int:
        if isinstance(value, str):
            return str(value)
        return checks.integer(value, f"A joint of {self.label}, unless it is a name,", 1)

    def _several(self, value: Any, most: int) -> list[Any]:
        listed = [value] if _is_one(value) else list(value)
        if not 1 <= len(listed) <= most:
            raise BadValueError(f"{self.label} has {len(listed)} entries. Give from 1 to {most}.")
        return listed


def _is_one(value: Any) -> bool:
    return isinstance(value, str) or not checks.is_iterable(value)


class JointField(_NamesField):
    """A joint. If its default is None, it may be that too."""

    def _checked(self, value: Any) -> Any:
        return None if value is None and self.default is not REQUIRED else self._joint(value)


class JointsField(_NamesField):
    """A tuple of joints. It also takes a single one."""

    def _checked(self, value: Any) -> Any:
        return tuple(map(self._joint, self._several(value, LONGEST_CHAIN)))


class LegsField(_NamesField):
    """A tuple of (thigh, shin, foot). A foot alone is kept as (None, None, foot)."""

    def _checked(self, value: Any) -> Any:
        return tuple(map(self._leg, self._several(value, MOST_LEGS)))

    def _leg(self, value: Any) -> Any:
        joints = (None, None, value) if _is_one(value) else tuple(value)
        if len(joints) != 3:
            raise BadValueError(
                f"A leg of {self.label} is {describe(value)}. Give its foot alone, or its thigh, "
                "shin and foot."
            )
        if joints[0] is None and joints[1] is None:
            return None, None, self._joint(joints[2])
        return tuple(map(self._joint, joints))

"""`RigidBody` and `Gravity`, and the kinds of field that physics components share."""

from typing import Any, Literal, final

import numpy as np
from numpy.typing import ArrayLike

from stepframe.components.effect_fields import index_among
from stepframe.components.transform import Transform
from stepframe.engine import checks
from stepframe.engine.arrays import Array
from stepframe.engine.collision.limits import LARGEST, SMALLEST
from stepframe.engine.errors import BadValueError, describe
from stepframe.engine.maths.vectors import Vec3
from stepframe.engine.physics.shapes import Triple
from stepframe.engine.storage.component import Bool, ColumnComponent, Float
from stepframe.engine.storage.fields import (
    ArrayField,
    Family,
    Field,
    FloatField,
    VectorField,
    check_writable,
)
from stepframe.engine.value import Value

KINDS = "dynamic", "kinematic", "fixed"
_ZERO = (0, 0, 0)

FORCE, IMPULSE = range(2)
"""The first index of `RigidBody._pushes`."""
_CENTRAL, _TORQUE, _AT_POINTS, _MOMENT = range(4)
"""Its second index: the four vectors of a `simulation.Push`."""


def bounded(array: Array, what: str) -> Array:
    """`array`, if physics can work with every number in it."""
    if not np.abs(array).max(initial=0) <= LARGEST:
        raise BadValueError(
            f"{what} is {describe(array.tolist())}. Give finite numbers, none beyond {LARGEST:g}."
        )
    return array


def triple(value: ArrayLike, what: str) -> Triple:
    x, y, z = bounded(checks.finite_floats(value, what, 3), what).tolist()
    return x + 0.0, y + 0.0, z + 0.0  # Equal values must print alike, and -0.0 does not.


class FiniteField(VectorField):
    def parse(self, value: Any) -> Array:
        return super().parse(bounded(checks.numbers(value, self.label), self.label))


class _KindField(Field):
    """Reads as a name on one entity, and as a read-only array of names on a batch."""

    dtype = np.uint8

    def parse(self, value: Any) -> Array:
        names = np.asarray(value, object)
        numbers = [KINDS.index(checks.choice(name, self.label, KINDS)) for name in names.flat]
        return np.reshape(numbers, names.shape)

    def own(self, value: Any) -> Any:
        return checks.choice(value, self.label, KINDS)

    own_saved = own

    def read(self, family: Family, at: Any) -> Any:
        names = np.take(KINDS, family.arrays[self.index][at])
        if type(at) is not slice:
            return str(names)
        names.flags.writeable = False
        return names

    def write(self, family: Family, at: Any, value: Any) -> None:
        super().write(family, at, index_among(KINDS, value, self.label))


def vectors_for(own: Array, value: ArrayLike, what: str) -> Array:
    """`value` as one finite vector, or, where `own` is a batch of vectors, as one for each."""
    array = checks.numbers(value, what)
    if array.shape == (3,):  # Python checks three numbers sooner than numpy does.
        x, y, z = array.tolist()
        if abs(x) <= LARGEST and abs(y) <= LARGEST and abs(z) <= LARGEST:
            return array.astype(np.float64)
    if array.shape not in ((3,), own.shape):
        each = f", or of shape {own.shape} for one each" if own.ndim > 1 else ""
        raise BadValueError(f"{what} must be (x, y, z){each}, not {describe(value)}.")
    return bounded(array.astype(np.float64), what)


def need_transform(kind: type, others: dict[type, Any]) -> None:
    if Transform not in others:
        raise BadValueError(f"A {kind.__name__} moves its entity's Transform. Add one first.")


@final
class RigidBody(ColumnComponent):
    """Makes an entity move as a solid thing, with its own `Collider` and its descendants'.

    A `"dynamic"` body falls and is pushed. A `"kinematic"` one goes where its Transform is put,
    or by its velocities, and nothing stops it. A `"fixed"` one stays. Vectors are in world
    space, and the methods also work on a batch.
    """

    kind: Any = _KindField("dynamic")
    mass: Float = FloatField(1.0, SMALLEST / 2, LARGEST)
    """Kilograms, spread evenly through its colliders."""
    velocity: Vec3 = FiniteField(_ZERO)  # type: ignore[assignment]
    angular_velocity: Vec3 = FiniteField(_ZERO)  # type: ignore[assignment]
    """Radians a second about each axis."""
    gravity_scale: Float = FloatField(1.0, -LARGEST, LARGEST)
    damping: Float = FloatField(0.0, 0, LARGEST)
    """The rate at which velocity decays, per second."""
    angular_damping: Float = FloatField(0.05, 0, LARGEST)
    lock_rotation: Bool = False
    """Whether contacts and pushes never turn it."""
    ccd: Bool = False
    """Whether to sweep it against moving bodies too, so that it cannot pass through one."""
    can_sleep: Bool = True
    sleeping: Bool = False
    """A dynamic body that comes to rest sleeps until something disturbs it."""
    _pushed: Bool = False
    _pushes: Any = ArrayField(np.float64, 2, 4, 3)
    """The sums of the forces and of the impulses that wait for the next step."""

    def __init__(
        self,
        kind: Literal["dynamic", "kinematic", "fixed"] = "dynamic",
        *,
        mass: float = 1,
        velocity: ArrayLike = _ZERO,
        angular_velocity: ArrayLike = _ZERO,
        gravity_scale: float = 1,
        damping: float = 0,
        angular_damping: float = 0.05,
        lock_rotation: bool = False,
        ccd: bool = False,
        can_sleep: bool = True,
        sleeping: bool = False,
    ) -> None:
        super().__init__(
            kind=kind,
            mass=mass,
            velocity=velocity,
            angular_velocity=angular_velocity,
            gravity_scale=gravity_scale,
            damping=damping,
            angular_damping=angular_damping,
            lock_rotation=lock_rotation,
            ccd=ccd,
            can_sleep=can_sleep,
            sleeping=sleeping,
        )

    def apply_force(self, force: ArrayLike, at: ArrayLike | None = None) -> None:
        """Push with newtons for the next step, at a point of the world or else at its centre."""
        self._push(FORCE, force, at, "A force")

    def apply_impulse(self, impulse: ArrayLike, at: ArrayLike | None = None) -> None:
        """Add momentum as the next step begins, at a point of the world or else at its centre."""
        self._push(IMPULSE, impulse, at, "An impulse")

    def apply_torque(self, torque: ArrayLike) -> None:
        """Turn with newton metres about each axis, for the next step."""
        check_writable(self)
        self._pushes[..., FORCE, _TORQUE, :] += vectors_for(self.velocity, torque, "A torque")
        self._pushed = True

    def apply_angular_impulse(self, impulse: ArrayLike) -> None:
        """Add angular momentum as the next step begins."""
        check_writable(self)
        vector = vectors_for(self.velocity, impulse, "An angular impulse")
        self._pushes[..., IMPULSE, _TORQUE, :] += vector
        self._pushed = True

    def _push(self, sort: int, push: ArrayLike, at: ArrayLike | None, what: str) -> None:
        check_writable(self)
        vector = vectors_for(self.velocity, push, what)
        if at is None:
            self._pushes[..., sort, _CENTRAL, :] += vector
        else:
            point = vectors_for(self.velocity, at, f"{what}'s point")
            self._pushes[..., sort, _AT_POINTS, :] += vector
            self._pushes[..., sort, _MOMENT, :] += np.cross(point, vector)
        self._pushed = True

    def _check_needs(self, others: dict[type, Any]) -> None:
        need_transform(RigidBody, others)

    def _check_loaded(self) -> None:
        """A step checks the other fields, since a game can write those through views."""
        # A moment is a point times a push, and pushes add up.
        if not np.abs(self._pushes).max() <= LARGEST**3:
            raise BadValueError("A RigidBody's pushes are out of range. Use another copy.")


class Gravity(Value):
    """A resource: `world.set_resource(sf.Gravity((0, -1.6, 0)))`. Without it, 9.81 down."""

    acceleration: Triple

    def __init__(self, acceleration: ArrayLike = (0, -9.81, 0)) -> None:
        self._freeze(acceleration=triple(acceleration, "Gravity.acceleration"))

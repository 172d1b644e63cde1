"""`Vec3` and `Quat`: float32 arrays with named parts, for one value or for a batch."""

import math
from operator import add, sub
from typing import TYPE_CHECKING, Any, ClassVar, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from stepframe.engine import checks
from stepframe.engine.arrays import Array, Doubles, Floats
from stepframe.engine.errors import BadTypeError, BadValueError, describe
from stepframe.engine.kernels.rotations import (
    NO_AXIS,
    TOO_FAR,
    aim_rotations,
    compose_rotations,
    rotate_vectors,
    turn_rotations,
)
from stepframe.engine.maths import directions, portable

_ZERO = "(0, 0, 0, 0) is not a rotation. Quat.identity() is (0, 0, 0, 1)."
_NUMBERS = frozenset({float, int})


def as_rows(value: Any, width: int, what: str) -> Floats:
    """`value` as a plain float32 array of shape (width,) or (n, width). May share its memory."""
    if width == 4 and not isinstance(value, (np.ndarray, tuple, list)) and hasattr(value, "w"):
        value = value.x, value.y, value.z, value.w  # PyGLM iterates over a quaternion as wxyz.
    array = checks.numbers(value, what)
    if array.ndim not in (1, 2) or array.shape[-1] != width:
        wanted = "(x, y, z)" if width == 3 else "a quaternion (x, y, z, w)"
        got = describe(value) if array.ndim < 2 else f"an array of shape {array.shape}"
        raise BadValueError(f"{what} must be {wanted}, or a row of that for each, not {got}.")
    return array.astype(np.float32, copy=False)


def batch_shape(what: str, *shapes: tuple[int, ...]) -> tuple[int, ...]:
    """() or (n,): how many results some arguments give together."""
    if len(shapes[0]) < 2 and shapes.count(shapes[0]) == len(shapes):
        return shapes[0]
    lengths = {shape for shape in shapes if shape not in ((), (1,))}
    if len(lengths) > 1 or any(len(shape) > 1 for shape in lengths):
        raise BadValueError(f"{what} got batches of shapes {shapes}. Give one value or n values.")
    return lengths.pop() if lengths else max(shapes)


class _Part:
    """One part of a vector: a float for one vector, a view of a column for a batch."""

    def __init__(self, index: int) -> None:
        self.index = index

    def __get__(self, vector: Any, owner: object = None) -> Any:
        if vector is None:
            return self
        if vector.ndim == 1:
            return vector.item(self.index)
        return vector.view(np.ndarray)[..., self.index]

    def __set__(self, vector: Any, value: ArrayLike) -> None:
        try:
            if value is None or type(value) is str:  # numpy would make NaN or a number of them.
                raise TypeError
            vector[self.index if vector.ndim == 1 else (..., self.index)] = value
        except (TypeError, ValueError):
            name = f"{type(vector).__name__}.{'xyzw'[self.index]}"
            if not vector.flags.writeable:
                raise BadValueError(f"{name} is read-only here. Write to a .copy().") from None
            shape = checks.numbers(value, name).shape
            raise BadValueError(
                f"{name} takes a number or an array of shape {vector.shape[:-1]}, not {shape}."
            ) from None


class _Vector(np.ndarray[Any, np.dtype[np.float32]]):
    __slots__ = ()
    _width: ClassVar[int]
    x = _Part(0)
    y = _Part(1)
    z = _Part(2)

    @classmethod
    def _of(cls, parts: tuple[Any, ...]) -> Self:
        name = cls.__name__
        if len(parts) == 1:
            return as_rows(parts[0], cls._width, f"{name}'s one argument").copy().view(cls)
        if len(parts) != cls._width:
            raise BadTypeError(f"{name} takes {cls._width} parts or one array, not {len(parts)}.")
        if _NUMBERS.issuperset(map(type, parts)):
            return np.array(parts, np.float32).view(cls)
        columns = [checks.numbers(part, f"Each part of a {name}") for part in parts]
        out = np.empty((*batch_shape(name, *(c.shape for c in columns)), cls._width), np.float32)
        for index, column in enumerate(columns):
            out[..., index] = column
        return out.view(cls)

    def __array_wrap__(self, array: Array, context: Any = None, return_scalar: bool = False) -> Any:
        """A result that is no longer vectors, such as a sum or a comparison, is a plain array."""
        if array is self:
            return array
        if array.ndim and array.shape[-1] == self._width and array.dtype.kind == "f":
            return array.astype(np.float32, copy=False).view(type(self))
        plain = array.view(np.ndarray)
        return plain[()] if return_scalar else plain

    if TYPE_CHECKING:
        # A field of this type reads as the type and accepts any array-like value.
        def __get__(self, component: object, owner: object = None) -> Self: ...
        def __set__(self, component: object, value: ArrayLike) -> None: ...
        def __add__(self, other: ArrayLike) -> Self: ...  # type: ignore[override]
        def __sub__(self, other: ArrayLike) -> Self: ...  # type: ignore[override]
        def __rmul__(self, other: ArrayLike) -> Self: ...  # type: ignore[override]
        def __truediv__(self, other: ArrayLike) -> Self: ...  # type: ignore[override]
        def __iadd__(self, other: ArrayLike) -> Self: ...  # type: ignore[override]
        def __isub__(self, other: ArrayLike) -> Self: ...  # type: ignore[override]


def _stepper(general: Any, sign: float) -> Any:
    """`+=` or `-=`. For one vector Python is twice as fast as numpy, and rounds the same."""

    def step(vector: Any, other: Any) -> Any:
        if type(other) is Vec3 and vector.shape == other.shape == (3,):
            parts, (x, y, z) = vector.data, other.tolist()
            try:
                parts[0] += sign * x
            except TypeError:  # It is read-only, or not of floats.
                return general(vector, other)
            parts[1] += sign * y
            parts[2] += sign * z
            return vector
        return general(vector, other)

    return step


class Vec3(_Vector):
    """`Vec3(x, y, z)` or `Vec3(array)`: one vector of shape (3,), or a batch of shape (n, 3)."""

    __slots__ = ()
    _width = 3

    def __new__(cls, *parts: ArrayLike) -> Self:
        return cls._of(parts or (0, 0, 0))

    def length(self) -> Any:
        """The length: a number, or one for each row."""
        if self.shape == (3,):
            x, y, z = self.tolist()
            return math.sqrt(x * x + y * y + z * z)
        x, y, z = np.asarray(self).T
        return np.sqrt(x * x + y * y + z * z).T

    def normalized(self) -> "Vec3":
        """The same direction with length one. A zero vector stays zero."""
        length = self.length()
        divisor = length or 1 if self.ndim == 1 else np.where(length > 0, length, 1)[..., None]
        unit: Vec3 = (np.asarray(self) / divisor).view(Vec3)
        return unit

    def dot(self, other: Any, out: Any = None) -> Any:
        """With a `Vec3`, the dot product: a number, or one for each row. Otherwise as in numpy."""
        if type(other) is not Vec3 or out is not None or not _are_rows(self, other):
            return super().dot(other, out)
        batch_shape("dot", self.shape[:-1], other.shape[:-1])
        x, y, z = (np.asarray(self) * np.asarray(other)).astype(np.float64).T
        return (x + y + z).astype(np.float32)

    def cross(self, other: ArrayLike) -> "Vec3":
        """The cross product, which is at right angles to both: X cross Y is Z."""
        return _vec3(directions.cross(*_pair("cross", self, other)))

    def lerp(self, other: ArrayLike, t: ArrayLike) -> "Vec3":
        """The point `t` of the way to `other`. Below 0 or above 1 it lies beyond an end."""
        start, end = _pair("lerp", self, other)
        share = _one_each("lerp's t", t, start, end)
        return _vec3(start * (1 - share) + end * share)

    def distance_to(self, other: ArrayLike) -> Any:
        """How far away a point is: a number, or one for each row."""
        if type(other) is Vec3 and self.shape == other.shape == (3,):
            x, y, z = map(sub, other.tolist(), self.tolist())
            return math.sqrt(x * x + y * y + z * z)
        start, end = _pair("distance_to", self, other)
        return _plain(directions.length(end - start))

    def angle_to(self, other: ArrayLike) -> Any:
        """The angle between two directions, from 0 to pi. With a zero vector it is 0."""
        a, b = _pair("angle_to", self, other)
        sine = directions.length(directions.cross(a, b))
        cosine = directions.dot_product(a, b) + 0.0  # -0.0 would give pi.
        return _plain(portable.atan2(sine, cosine))

    def move_toward(self, target: ArrayLike, distance: ArrayLike) -> "Vec3":
        """The point that is `distance` nearer to `target`. It stops exactly there."""
        start, end = _pair("move_toward", self, target)
        step = _one_each("move_toward's distance", distance, start, end)
        left = directions.length(end - start)[..., None]
        moved = start + (end - start) * (np.minimum(step, left) / np.where(left > 0, left, 1))
        return _vec3(np.where(step >= left, end, moved))

    # numpy would hand these products to BLAS, whose last bits depend on the processor.
    def __matmul__(self, other: Any) -> Any:
        return self._product(self, other)

    def __rmatmul__(self, other: Any) -> Any:
        return self._product(other, self)

    def _product(self, left: Any, right: Any) -> Any:
        product = portable.matmul(left, right)
        return self.__array_wrap__(product) if product.ndim else product

    if TYPE_CHECKING:

        def __mul__(self, other: ArrayLike) -> Self: ...  # type: ignore[override]
        def __imul__(self, other: ArrayLike) -> Self: ...  # type: ignore[override]
    else:
        __iadd__, __isub__ = _stepper(np.ndarray.__iadd__, 1.0), _stepper(np.ndarray.__isub__, -1.0)


class Quat(_Vector):
    """`Quat(x, y, z, w)` or `Quat(array)`: one rotation, or a batch.

    `q @ r` is the rotation `r` followed by `q`, and `q @ v` rotates vectors.
    """

    __slots__ = ()
    _width = 4
    w = _Part(3)

    def __new__(cls, *parts: ArrayLike) -> Self:
        return cls._of(parts or (0, 0, 0, 1))

    @staticmethod
    def identity() -> "Quat":
        """No rotation."""
        return Quat()

    @staticmethod
    def from_axis_angle(axis: ArrayLike, angle: ArrayLike) -> "Quat":
        """`angle` radians counter-clockwise about `axis`. Either may be a batch."""
        axes, angles, shape = turn_arguments(axis, angle, "from_axis_angle")
        out = np.zeros((*shape, 4), np.float32)
        out[..., 3] = 1
        turn(axes, angles, out)
        return out.view(Quat)

    @staticmethod
    def from_euler(x: ArrayLike = 0, y: ArrayLike = 0, z: ArrayLike = 0) -> "Quat":
        """Roll `z` about Z, then pitch `x` about X, then yaw `y` about Y, all on fixed axes."""
        if (
            isinstance(x, (float, int))
            and isinstance(y, (float, int))
            and isinstance(z, (float, int))
        ):
            (sx, cx), (sy, cy), (sz, cz) = map(_of_half_angle, (x, y, z))
            return Quat(
                sx * cy * cz + cx * sy * sz, cx * sy * cz - sx * cy * sz,
                cx * cy * sz - sx * sy * cz, cx * cy * cz + sx * sy * sz,
            )  # fmt: skip
        about = Quat.from_axis_angle
        return about((0, 1, 0), y) @ about((1, 0, 0), x) @ about((0, 0, 1), z)

    @staticmethod
    def from_to(start: ArrayLike, end: ArrayLike) -> "Quat":
        """The shortest turn from one direction to another. With a zero vector it is no turn.

        Between opposites it is half a turn about the axis nearest to +Y, so a walker stays upright.
        """
        return Quat(directions.turn_between(*_pair("from_to", start, end)))

    @staticmethod
    def facing(
        direction: ArrayLike, up: ArrayLike = (0, 1, 0), *, model_front: bool = False
    ) -> "Quat":
        """The rotation that points -Z along `direction`, with +Y towards `up`.

        A glTF character faces +Z, so give it `model_front=True`. A zero direction is no turn.
        """
        along, upward = as_rows(direction, 3, "facing's direction"), as_rows(up, 3, "facing's up")
        out = np.zeros((*batch_shape("facing", along.shape[:-1], upward.shape[:-1]), 4), np.float32)
        out[..., 3] = 1
        aim(np.zeros_like(out[..., :3]), along, upward, out, model_front)
        return out.view(Quat)

    def angle_to(self, other: ArrayLike) -> Any:
        """The angle of the shortest turn to another rotation, from 0 to pi."""
        end = as_rows(other, 4, "The other rotation")
        if self.shape == end.shape == (4,):
            return _angle_one(self.tolist(), end.tolist())
        a, b = _unit(self), _unit(end)
        batch_shape("angle_to", a.shape[:-1], b.shape[:-1])
        apart, together = (np.sqrt(np.square(each).sum(axis=-1)) for each in (a - b, a + b))
        return _plain(4 * portable.atan2(np.minimum(apart, together), np.maximum(apart, together)))

    def rotate_toward(self, other: ArrayLike, angle: ArrayLike) -> "Quat":
        """The rotation that is `angle` radians nearer to `other`. It stops there."""
        end = as_rows(other, 4, "The other rotation")
        if self.shape == end.shape == (4,) and type(angle) is float:
            return self.slerp(end, min(angle / max(self.angle_to(end), 1e-12), 1.0))
        step = _one_each("rotate_toward's angle", angle, self, end)[..., 0]
        left = self.angle_to(end)
        share = np.minimum(step / np.maximum(left, 1e-12), 1)
        return self.slerp(end, _plain(share))

    def inverse(self) -> "Quat":
        """The rotation that undoes this one."""
        return Quat(_unit(self) * (-1, -1, -1, 1))

    def slerp(self, other: ArrayLike, t: ArrayLike) -> "Quat":
        """The rotation `t` of the way to `other`, along the short arc."""
        end = as_rows(other, 4, "The other rotation")
        if self.shape == end.shape == (4,) and type(t) is float and 0 <= t <= 1:
            return Quat(*_slerp_one(self.tolist(), end.tolist(), t))
        a, b = _unit(self), _unit(end)
        share = checks.numbers(t, "t")[..., None]
        batch_shape("slerp", a.shape[:-1], b.shape[:-1], share.shape[:-1])
        cosine = np.sum(a * b, axis=-1, keepdims=True)
        angle = portable.acos(np.minimum(np.abs(cosine), 1))
        # sin(t * angle) / sin(angle), up to a common factor. At angle 0 that is t.
        u, v = (np.where(angle > 0, portable.sin(x * angle), x) for x in (1 - share, share))
        return Quat(_unit(a * u + b * np.where(cosine < 0, -v, v)))

    @overload  # type: ignore[override]
    def __matmul__(self, other: "Quat") -> "Quat": ...
    @overload
    def __matmul__(self, other: ArrayLike) -> Vec3: ...
    def __matmul__(self, other: Any) -> "Quat | Vec3":
        if self.shape[-1:] != (4,):  # A slice, such as q[:3], is only numbers.
            return portable.matmul(self, other)  # type: ignore[no-any-return]
        width = 4 if checks.numbers(other, "What a Quat rotates").shape[-1:] == (4,) else 3
        right = as_rows(other, width, "What a Quat rotates")
        out = np.empty((*batch_shape("@", self.shape[:-1], right.shape[:-1]), width), np.float32)
        rows = kernel_rows(self), kernel_rows(right, width), out.reshape(-1, width)
        if width == 4:
            compose_rotations(*rows)
            return out.view(Quat)
        if not rotate_vectors(*rows):
            raise BadValueError(_ZERO)
        return out.view(Vec3)

    def __imatmul__(self, other: "Quat") -> "Quat":  # type: ignore[override, misc]
        self[...] = self @ Quat(other)
        return self

    def _refuse_product(self, other: Any) -> None:
        if self.shape[-1:] == (4,) and np.shape(other)[-1:] in ((3,), (4,)):
            raise BadTypeError("`*` does not compose or apply rotations. Write q @ r, or q @ v.")

    def __mul__(self, other: Any) -> Any:
        self._refuse_product(other)
        return super().__mul__(other)

    def __imul__(self, other: Any) -> Any:
        self._refuse_product(other)
        return super().__imul__(other)


def kernel_rows(array: Array, width: int = 4) -> Floats:
    """The one array type that the rotation kernels are compiled for."""
    rows = np.ascontiguousarray(array, np.float32).reshape(-1, width)
    return rows if rows.flags.writeable and rows.flags.aligned else rows.copy()


def aim(positions: Array, targets: Array, ups: Array, rotations: Array, model_front: bool) -> None:
    """Point `rotations` at `targets`, in place. There is a position for each rotation."""
    if checks.flag(model_front, "model_front"):  # To look back from the target points +Z at it.
        positions, targets = np.broadcast_to(targets, positions.shape), positions
    points = kernel_rows(positions, 3), kernel_rows(targets, 3), kernel_rows(ups, 3)
    aim_rotations(*points, rotations.reshape(-1, 4))


def _are_rows(*vectors: Array) -> bool:
    """A slice of a `Vec3`, such as `v[:2]`, is only numbers."""
    return all(each.ndim in (1, 2) and each.shape[-1] == 3 for each in vectors)


def _pair(call: str, first: ArrayLike, second: ArrayLike) -> tuple[Doubles, Doubles]:
    """Two vectors, or batches that fit each other, as plain float64."""
    a, b = as_rows(first, 3, f"{call}'s first vector"), as_rows(second, 3, f"{call}'s other vector")
    if a.ndim == b.ndim == 2:
        batch_shape(call, a.shape[:-1], b.shape[:-1])
    return a.astype(np.float64), b.astype(np.float64)


def _one_each(what: str, given: ArrayLike, *vectors: Array) -> Array:
    """A number, or one for each row of `vectors`, as a column."""
    numbers = checks.numbers(given, what)
    batch_shape(what, numbers.shape, *(each.shape[:-1] for each in vectors))
    return numbers.astype(np.float64)[..., None]


def _vec3(array: Array) -> Vec3:
    return array.astype(np.float32).view(Vec3)


def _plain(numbers: Any) -> Any:
    """One number as a float."""
    return numbers if getattr(numbers, "ndim", 0) else float(numbers)


def turn_arguments(axis: ArrayLike, angle: ArrayLike, what: str) -> tuple[Floats, Array, Any]:
    """Axes and angles for `turn`, and the shape of the batch that they make."""
    axes, angles = as_rows(axis, 3, "axis"), checks.numbers(angle, "angle")
    return kernel_rows(axes, 3), angles, batch_shape(what, axes.shape[:-1], angles.shape)


def turn(axes: Floats, angles: Array, rotations: Array) -> None:
    """In place, or not at all. There is one axis or one for each, and likewise for angles."""
    if not rotations.size:
        return
    rows = rotations.reshape(-1, 4)
    fault = turn_rotations(axes, kernel_rows(angles, 1), rows)
    if fault == TOO_FAR:
        with np.errstate(invalid="ignore"):
            angles = np.remainder(angles, 4 * np.pi, dtype=np.float64)
        fault = turn_rotations(axes, kernel_rows(angles, 1), rows)
    if fault == NO_AXIS:
        raise BadValueError("A rotation's axis is (0, 0, 0). Give it a direction.")


def _of_half_angle(angle: float) -> tuple[float, float]:
    """The sine and the cosine."""
    half = angle / 2
    return (portable.sin(half), portable.cos(half)) if half else (half, 1.0)


def _unit(quaternions: Array) -> Array:
    plain = np.asarray(quaternions, np.float64)
    length = np.sqrt(np.square(plain).sum(axis=-1))[..., None]
    if not length.all():
        raise BadValueError(_ZERO)
    unit: Array = plain / length
    return unit


def _slerp_one(start: list[float], end: list[float], t: float) -> list[float]:
    """`Quat.slerp` for one pair, at which Python is ten times as fast as numpy."""
    a, b = _unit_one(start), _unit_one(end)
    cosine = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
    u, v = 1 - t, t
    if abs(cosine) < 1:
        angle = portable.acos(abs(cosine))
        u, v = portable.sin(u * angle), portable.sin(v * angle)
    if cosine < 0:
        v = -v
    return _unit_one([one * u + other * v for one, other in zip(a, b, strict=True)])


def _angle_one(start: list[float], end: list[float]) -> Any:
    """`Quat.angle_to` for one pair."""
    a, b = _unit_one(start), _unit_one(end)
    apart, together = _length_one(*map(sub, a, b)), _length_one(*map(add, a, b))
    return 4 * portable.atan2(min(apart, together), max(apart, together))


def _length_one(x: float, y: float, z: float, w: float) -> float:
    return math.sqrt(x * x + y * y + z * z + w * w)


def _unit_one(quaternion: list[float]) -> list[float]:
    x, y, z, w = quaternion
    length = _length_one(x, y, z, w)
    if not length:
        raise BadValueError(_ZERO)
    return [x / length, y / length, z / length, w / length]

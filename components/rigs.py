"""Rigs that place a camera from render poses. Planning resolves them; none writes a Transform."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, SupportsIndex

from numpy.typing import ArrayLike

from stepframe.components.checked import Checked, LiveVector
from stepframe.engine import checks
from stepframe.engine.checks import entity_id
from stepframe.engine.errors import BadValueError
from stepframe.engine.input.keys import key_name
from stepframe.engine.maths import portable
from stepframe.engine.maths.vectors import Vec3

Checks = dict[str, Callable[[Any, str], Any]]

_STEEPEST = math.pi / 2


def _pitch(value: Any, what: str) -> float:
    return checks.number(value, f"{what}, in radians,", -_STEEPEST, _STEEPEST)


@dataclass(init=False, eq=False)
class Rig(Checked):
    target: int
    offset: Vec3

    _checks: ClassVar[Checks] = {
        "target": lambda value, _: entity_id(value),
        "offset": lambda value, what: checks.finite_floats(value, what, 3).view(Vec3),
    }

    def __init__(self, target: SupportsIndex, offset: ArrayLike) -> None:
        self._assign("target", target)
        self._assign("offset", offset)

    def _check_beside(self, others: dict[type, Any]) -> None:
        rigs = sorted(kind.__name__ for kind in others if issubclass(kind, Rig))
        if len(rigs) > 1:
            raise BadValueError(
                f"A camera has one rig, not {' and '.join(rigs)}. Remove one first."
            )


Rig.offset = LiveVector("offset")  # type: ignore[assignment]  # Or dataclass would see a default.


@dataclass(init=False, eq=False)
class Follow(Rig):
    """Keeps a camera at a world-space offset from the target's render pose, looking at it.

    It is resolved when a frame is planned, and writes no Transform.
    """


def _action(value: Any, what: str) -> str | None:
    return None if value is None else checks.instance(value, str, f"{what}, an action's name,")


class _Steered:
    """The fields that `Look` has gained since 0.1.0.

    An instance stores one only once it is set, so that older games keep their checksums.
    """

    action: str | None = None
    """An action with a direction, such as a stick, that turns the rig as the mouse does."""
    turn_speed: float = 2.5
    """Radians of yaw in a second, with `action` at its furthest. Pitch changes half as fast."""


@dataclass(init=False, eq=False)
class Look(Rig, _Steered):
    """A rig that the mouse and an action turn, as each step begins."""

    yaw: float
    """Radians to the left of -Z."""
    pitch: float
    """Radians above level."""
    min_pitch: float
    max_pitch: float
    sensitivity: float
    """Radians for each unit that the mouse moves. 0 ignores the mouse."""
    invert_y: bool
    drag: str | None
    """A key or button that must be held for the mouse to count."""
    _change: tuple[float, ...] = field(repr=False)
    """What the game's systems added to `_pose()` in the latest step, which frames interpolate."""
    _began: tuple[float, ...] = field(repr=False)
    """`_pose()` before the game's systems ran. Empty between steps."""

    _checks: ClassVar[Checks] = Rig._checks | {
        "yaw": checks.number,
        "pitch": checks.number,
        "min_pitch": _pitch,
        "max_pitch": _pitch,
        "sensitivity": lambda value, what: checks.number(value, what, 0, 1),
        "invert_y": checks.flag,
        "drag": lambda value, _: None if value is None else key_name(value),
        "action": _action,
        "turn_speed": lambda value, what: checks.number(value, what, 0, 1e3),
        "_change": lambda value, _: tuple(value),
        "_began": lambda value, _: tuple(value),
    }

    def __init__(self, target: SupportsIndex, offset: ArrayLike, **fields: Any) -> None:
        super().__init__(target, offset)
        for name, value in {**fields, "_change": (), "_began": ()}.items():
            self._assign(name, value)
            if hasattr(type(self), name) and getattr(self, name) == getattr(type(self), name):
                del self.__dict__[name]  # A newer field, left at its default.
        if self.min_pitch > self.max_pitch:
            raise BadValueError(f"{type(self).__name__}.min_pitch is above max_pitch. Swap them.")

    @property
    def forward(self) -> Vec3:
        """The unit vector that it looks along."""
        level = portable.cos(self.pitch)
        sine, cosine = portable.sin(self.yaw), portable.cos(self.yaw)
        return Vec3(-sine * level, portable.sin(self.pitch), -cosine * level)

    def heading(self, stick: ArrayLike = (0, 1)) -> Vec3:
        """The level world vector for (right, ahead) as the camera sees it, such as an `axis2`."""
        right, ahead = checks.finite_floats(stick, "A heading's (right, ahead)", 2).tolist()
        sine, cosine = portable.sin(self.yaw), portable.cos(self.yaw)
        return Vec3(right * cosine - ahead * sine, 0, -right * sine - ahead * cosine)

    def _pose(self) -> tuple[float, float, float]:
        """Yaw, pitch, and the distance back from the pivot."""
        return self.yaw, self.pitch, 0.0


@dataclass(init=False, eq=False)
class FirstPerson(Look):
    """Puts a camera at a world-space `offset` from the target's render pose. The mouse turns it."""

    def __init__(
        self,
        target: SupportsIndex,
        offset: ArrayLike = (0, 1.6, 0),
        *,
        yaw: float = 0,
        pitch: float = 0,
        min_pitch: float = -1.55,
        max_pitch: float = 1.55,
        sensitivity: float = 0.003,
        invert_y: bool = False,
        drag: str | None = None,
        action: str | None = None,
        turn_speed: float = 2.5,
    ) -> None:
        super().__init__(
            target,
            offset,
            yaw=yaw,
            pitch=pitch,
            min_pitch=min_pitch,
            max_pitch=max_pitch,
            sensitivity=sensitivity,
            invert_y=invert_y,
            drag=drag,
            action=action,
            turn_speed=turn_speed,
        )


def _seconds(value: Any, what: str) -> float:
    return checks.number(value, what, 0, 1e6)


def _easing(value: Any, what: str) -> tuple[Any, ...]:
    """It may come from a file."""
    lengths = [len(part) if isinstance(part, tuple) else 0 for part in value]
    numbers = [each for part in value for each in (part if isinstance(part, tuple) else [part])]
    if lengths not in ([], [0, 3, 3, 3, 0, 0]) or not all(type(n) in (int, float) for n in numbers):
        raise BadValueError(f"{what} is damaged. Use another copy of the save.")
    return tuple(value)


class _Softened:
    """The fields that `Orbit` has gained since 0.1.0. They are stored as those of `_Steered`."""

    ease_time: float = 0.0
    """Seconds in which the pivot catches up with its target."""
    wall_ease_time: float | None = None
    """Seconds in which the camera moves back out from a wall. None means `ease_time`."""
    keep_out: float = 0.5
    """Metres round the pivot into which no wall pushes the camera. 0 lets it into the target."""
    _easing: tuple[Any, ...] = ()
    """Laid out in `systems.rigs.easing`."""


@dataclass(init=False, eq=False)
class Orbit(Look, _Softened):
    """Keeps a camera `distance` from a pivot, looking at it. The mouse swings it round.

    The pivot is at a world-space `offset` from the target's render pose. The camera comes closer
    to keep `clearance` from the fixed and kinematic colliders on the layers `walls`. Where that
    would put it inside the target, it rises over the target, or under a low ceiling steps ahead.
    """

    distance: float
    walls: int
    clearance: float

    _checks: ClassVar[Checks] = Look._checks | {
        "distance": lambda value, what: checks.number(value, what, 0, 1e9),
        "walls": checks.layer_mask,
        "clearance": lambda value, what: checks.number(value, what, 1e-3, 1e3),
        "ease_time": _seconds,
        "wall_ease_time": lambda value, what: None if value is None else _seconds(value, what),
        "keep_out": lambda value, what: checks.number(value, what, 0, 1e6),
        "_easing": _easing,
    }

    def __init__(
        self,
        target: SupportsIndex,
        distance: float = 5,
        *,
        offset: ArrayLike = (0, 0, 0),
        yaw: float = 0,
        pitch: float = -0.4,
        min_pitch: float = -1.5,
        max_pitch: float = 1.0,
        sensitivity: float = 0.003,
        invert_y: bool = False,
        drag: str | None = None,
        walls: SupportsIndex = checks.ALL_LAYERS,
        clearance: float = 0.2,
        action: str | None = None,
        turn_speed: float = 2.5,
        ease_time: float = 0,
        wall_ease_time: float | None = None,
        keep_out: float = 0.5,
    ) -> None:
        super().__init__(
            target,
            offset,
            yaw=yaw,
            pitch=pitch,
            min_pitch=min_pitch,
            max_pitch=max_pitch,
            sensitivity=sensitivity,
            invert_y=invert_y,
            drag=drag,
            action=action,
            turn_speed=turn_speed,
            distance=distance,
            walls=walls,
            clearance=clearance,
            ease_time=ease_time,
            wall_ease_time=wall_ease_time,
            keep_out=keep_out,
        )

    def _pose(self) -> tuple[float, float, float]:
        return self.yaw, self.pitch, self.distance

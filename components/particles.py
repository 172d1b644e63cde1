"""`Emitter`: a source of particles, which holds the particles too."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stepframe.components import effect_fields as kinds
from stepframe.engine import checks
from stepframe.engine.arrays import Floats, Longs
from stepframe.engine.assets.texture import Texture
from stepframe.engine.errors import BadTypeError, BadValueError
from stepframe.engine.kernels.particles import AGE, POSITION, UNBORN, VELOCITY, WIDTH
from stepframe.engine.maths.color import ColorLike
from stepframe.engine.maths.vectors import as_rows
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.fields import BoolField, FloatField, extremes
from stepframe.engine.storage.pooled import RaggedField
from stepframe.engine.storage.remembered import own_remembered

MAX_PARTICLES = 500_000
"""In one emitter."""


class Emitter(ColumnComponent):
    """Emits `rate` particles a second for `duration`, and `burst` more in the next step.

    They start within `radius` of the entity, and fly within `spread` radians of `direction`, which
    is in its space. `lifetime` and `speed` are a number or a range. `size` and `color` are one
    value, or several that are evenly spaced over a life. `local` particles move with the entity.
    With `despawn`, the entity ends when it has no particles and none to come.
    """

    rate: Any = kinds.DoubleField(0.0, 0, kinds.LARGE)
    burst: Any = kinds.CountField(0, MAX_PARTICLES)
    duration: Any = kinds.LimitField()
    """The seconds for which `rate` has still to run."""
    lifetime: Any = kinds.PairField(1, 0)
    speed: Any = kinds.PairField(1)
    direction: Any = kinds.FiniteVectorField((0, 1, 0))
    spread: Any = FloatField(math.pi, 0, math.pi + 1e-6)
    radius: Any = FloatField(0.0, 0, kinds.LARGE)
    gravity: Any = kinds.FiniteVectorField((0, 0, 0))
    drag: Any = FloatField(0.0, 0, kinds.LARGE)
    size: Any = kinds.CurveField(0.1)
    color: Any = kinds.GradientField(("white", (1, 1, 1, 0)))
    texture: Any = kinds.OptionalField(Texture, None)
    additive: Any = BoolField(False)
    local: Any = BoolField(False)
    despawn: Any = BoolField(False)
    order: Any = kinds.CountField(0, 2**31 - 1, -(2**31))
    limit: Any = kinds.CountField(MAX_PARTICLES, MAX_PARTICLES)
    seed: Any = kinds.CountField(None)
    """-1 until a step has drawn one from `world.rng`."""
    _alive: Any = kinds.CountField(0)
    _kept: Any = kinds.CountField(0)
    """Also counts those that died during the latest step, which frames may still show, and those
    that `burst_at` has asked for."""
    _born: Any = kinds.CountField(0)
    _owed: Any = kinds.DoubleField(0.0)
    _particles: Any = RaggedField(np.float32, ())

    def __init__(
        self,
        *,
        rate: float = 0,
        burst: int = 0,
        duration: float | None = None,
        lifetime: float | tuple[float, float] = 1,
        speed: float | tuple[float, float] = 1,
        direction: ArrayLike = (0, 1, 0),
        spread: float = math.pi,
        radius: float = 0,
        gravity: ArrayLike = (0, 0, 0),
        drag: float = 0,
        size: float | Sequence[float] = 0.1,
        color: ColorLike | Sequence[ColorLike] = ("white", (1, 1, 1, 0)),
        texture: Texture | None = None,
        additive: bool = False,
        local: bool = False,
        despawn: bool = False,
        order: int = 0,
        limit: int = MAX_PARTICLES,
        seed: int | None = None,
    ) -> None:
        self._fill(
            rate=rate,
            burst=burst,
            duration=duration,
            lifetime=lifetime,
            speed=speed,
            direction=direction,
            spread=spread,
            radius=radius,
            gravity=gravity,
            drag=drag,
            size=size,
            color=color,
            texture=texture,
            additive=additive,
            local=local,
            despawn=despawn,
            order=order,
            limit=limit,
            seed=seed,
        )

    def _fill(self, **given: Any) -> None:
        """As `ColumnComponent.__init__`, for games that make an emitter for each hit."""
        if type(self) is not Emitter:  # A subclass may have fields that lack a default.
            ColumnComponent.__init__(self, **given)
            return
        self._family, self._entity = None, 0
        self._at = own_remembered(self._fields, given)

    def burst_at(
        self, points: ArrayLike, count: ArrayLike = 1, *, directions: ArrayLike | None = None
    ) -> None:
        """In the next step, emit `count` particles at each of (n, 3) `points`, or at one point.

        `count` and `directions`, which stand in for `direction`, are one for all or one for each.
        Points and directions are in world space, or for `local` particles in the entity's.
        """
        if type(self._at) is slice:
            raise BadTypeError("burst_at is for one Emitter, not a batch. Use world.get.")
        sites, counts = _sites(points, count, self.direction if directions is None else directions)
        kept = self._kept
        room_left = max(min(self.limit, MAX_PARTICLES) - kept, 0)
        if counts.sum() > room_left:
            counts = np.diff(np.minimum(counts.cumsum(), room_left), prepend=0)
        unborn, particles = sites.repeat(counts, axis=0).ravel(), self._particles
        start, stop = kept * WIDTH, kept * WIDTH + len(unborn)
        if stop > len(particles):
            room = min((kept + kept // 2) * WIDTH + len(unborn), MAX_PARTICLES * WIDTH)
            larger = np.zeros(room, np.float32)
            larger[:start] = particles[:start]
            self._particles = larger
            particles = self._particles
        particles[start:stop] = unborn
        self._kept = stop // WIDTH

    @property
    def count(self) -> Any:
        """How many of its particles are alive at the end of the latest step."""
        return self._alive + 0  # For a batch, a copy.

    def _check_loaded(self) -> None:
        """Kernels find their way through the pools by these."""
        room, spare = divmod(len(self._particles), WIDTH)
        fits = not spare and 0 <= self._alive <= self._kept <= room
        if not (fits and abs(self._owed) < 1 and self.size.size and self.color.size):
            raise BadValueError("An Emitter's counts do not fit its particles. Use another copy.")


def _sites(points: ArrayLike, count: ArrayLike, directions: ArrayLike) -> tuple[Floats, Longs]:
    """For each point, an unborn particle and how many of it there are to be."""
    places = _vectors(points, "burst_at's points").reshape(-1, 3)
    aims = _vectors(directions, "burst_at's directions")
    counts = checks.numbers(count, "burst_at's count", "iu")
    for name, shape in (("directions", aims.shape[:-1]), ("count", counts.shape)):
        if shape not in ((), (len(places),)):
            raise BadValueError(
                f"burst_at has {len(places)} points, which its {name} must match. "
                "Give one for all, or one for each."
            )
    for extreme in extremes(counts):
        checks.integer(extreme, "burst_at's count", 0, MAX_PARTICLES)
    sites = np.zeros((len(places), WIDTH), np.float32)
    sites[:, POSITION : POSITION + 3] = places
    sites[:, VELOCITY : VELOCITY + 3] = aims
    sites[:, AGE] = UNBORN
    return sites, np.full(len(places), counts, np.int64)


def _vectors(given: ArrayLike, what: str) -> Floats:
    """(3,) or (n, 3)."""
    array = checks.numbers(given, what)
    if array.shape == (0,):
        return np.zeros((0, 3), np.float32)
    return as_rows(kinds.within(array, f"Each part of {what}", -kinds.LARGE), 3, what)

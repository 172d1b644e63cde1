"""`RayFan`: a sensor that measures the way to colliders, as a lidar does."""

import math
from collections.abc import Iterable
from dataclasses import fields
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from stepframe.engine import checks
from stepframe.engine.arrays import Floats
from stepframe.engine.collision.casting import ALL_GOOD
from stepframe.engine.collision.fans import cast_fans
from stepframe.engine.collision.limits import LARGEST
from stepframe.engine.errors import BadValueError, describe
from stepframe.engine.maths import portable
from stepframe.engine.world.world import World
from stepframe.learning import mounts
from stepframe.systems.physics.arguments import Filter
from stepframe.systems.physics.queries import Hits
from stepframe.systems.physics.searching import Search

Entities = SupportsIndex | Iterable[SupportsIndex]


class RayFan:
    """`count` rays, spread over `angle` radians about an entity's Y, from its left to its right.

    The fan is centred on -Z. A whole circle begins at -Z and goes round to the right. `pitch` tilts
    the rays up, and several pitches give a fan each. `offset` is in metres along the entity's axes.
    Rays pass through the entity's own collider, and those of the body that carries it.
    """

    def __init__(
        self,
        count: int = 16,
        angle: float = math.tau,
        distance: float = 10,
        *,
        pitch: ArrayLike = 0,
        offset: ArrayLike = (0, 0, 0),
        layer_mask: SupportsIndex = checks.ALL_LAYERS,
        triggers: bool = False,
    ) -> None:
        turns = _turns(checks.integer(count, "count", 1), _radians(angle, "angle", 0, math.tau))
        listed = checks.numbers(pitch, "pitch").ravel().tolist()
        if not listed:
            raise BadValueError("pitch is empty. Give one angle, or a list of them.")
        pitches = np.array(
            [[_radians(each, "pitch", -math.pi / 2, math.pi / 2)] for each in listed]
        )
        level = portable.cos(pitches)
        parts = level * portable.sin(turns), portable.sin(pitches), -level * portable.cos(turns)
        self._fan = np.stack(np.broadcast_arrays(*parts), -1, dtype=np.float32).reshape(-1, 3)
        self._distance = checks.number(distance, "distance", 0, LARGEST, above=True)
        self._offset = checks.finite_floats(offset, "offset", 3)
        self._filter = Filter((), checks.layer_mask(layer_mask), checks.flag(triggers, "triggers"))

    @property
    def directions(self) -> Floats:
        """(rays, 3): the unit direction of each ray, in its entity's space."""
        return self._fan.copy()

    def cast(self, world: World, entities: Entities) -> Hits:
        """What the rays of each entity meet, as (entities, rays), or as (rays,) for one entity."""
        rays, _ = self._cast(world, entities, keeps_rays=True)
        return Hits(**{field.name: rays[field.name].copy() for field in fields(Hits)})

    def fractions(self, world: World, entities: Entities) -> Floats:
        """How far each ray gets, as a share of `distance`: 1 for a miss."""
        return self._cast(world, entities, keeps_rays=False)[1]

    def _cast(
        self, world: World, entities: Entities, *, keeps_rays: bool
    ) -> tuple[dict[str, Any], Floats]:
        """The fields of the rays, which last until the world's next cast, and their shares."""
        frames, bodies = mounts.place(world, entities, self._offset)
        shares = np.empty((len(frames), len(self._fan)), np.float32)
        wanted = shares[0] if mounts.is_one_entity(entities) else shares
        search = world.cached(Search).begin(world, self._filter)
        rays = search.rays(wanted.shape if keeps_rays else shares.shape[1:])
        scene = search.scene.address
        bad = cast_fans(scene, frames, bodies, self._fan, self._distance, keeps_rays, shares)
        if bad != ALL_GOOD:
            raise BadValueError(
                f"The sensor on {world.describe(bodies[bad])} is more than {LARGEST:g} m from the "
                "origin. Mend its Transform."
            )
        return rays, wanted


def _radians(value: Any, what: str, low: float, high: float) -> float:
    if not low - 1e-6 <= checks.number(value, what) <= high + 1e-6:
        raise BadValueError(
            f"{what} is {describe(value)}, but it is in radians, from {low:.3g} to {high:.3g}. "
            "Use math.radians."
        )
    return float(value)


def _turns(count: int, angle: float) -> Any:
    """Radians to the right of -Z. The two ends of a whole circle would be one ray."""
    if angle > math.tau - 1e-6:
        return np.arange(count) * (math.tau / count)
    return (np.arange(count) - (count - 1) / 2) * (angle / max(count - 1, 1))

"""`RayFan`: a sensor that measures the way to colliders, as a lidar does."""

import math
from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from stepframe.engine import checks
from stepframe.engine.arrays import Floats
from stepframe.engine.collision.limits import LARGEST
from stepframe.engine.errors import BadValueError, describe
from stepframe.engine.kernels.sensors import spread_rays
from stepframe.engine.maths import portable
from stepframe.engine.world.world import World
from stepframe.learning import mounts
from stepframe.systems.physics.queries import Hits, cast_rays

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
        mask = checks.layer_mask(layer_mask)
        self._options: dict[str, Any] = {} if mask == checks.ALL_LAYERS else {"layer_mask": mask}
        self._options["triggers"] = checks.flag(triggers, "triggers")

    @property
    def directions(self) -> Floats:
        """(rays, 3): the unit direction of each ray, in its entity's space."""
        return self._fan.copy()

    def cast(self, world: World, entities: Entities) -> Hits:
        """What the rays of each entity meet, as (entities, rays), or as (rays,) for one entity."""
        frames, bodies = mounts.place(world, entities, self._offset)
        origins = np.empty((len(frames), len(self._fan), 3))
        directions = np.empty_like(origins)
        spread_rays(frames, self._fan, origins, directions)
        if mounts.is_one_entity(entities):
            rays, sources = (origins[0], directions[0]), bodies.item()
        else:
            rays, sources = (origins, directions), bodies[:, None]
        return cast_rays(world, *rays, self._distance, sources=sources, **self._options)

    def distances(self, world: World, entities: Entities) -> Floats:
        """How far each ray gets, as a share of `distance`: 1 for a miss."""
        shares = self.cast(world, entities).distance / self._distance
        return np.minimum(shares, 1.0).astype(np.float32)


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

"""Filling in the rays of sensors, for `casting.cast`."""

from stepframe.engine.arrays import Floats2, Longs
from stepframe.engine.collision import parts
from stepframe.engine.kernels.jit import kernel
from stepframe.engine.kernels.sensors import BACKWARD, ORIGIN, RIGHT, UP


@kernel
def aim_fans(scene: int, frames: Floats2, sources: Longs, fan: Floats2, length: float) -> None:
    """Take a fan of (rays, 3) directions from each frame to the world. `rays` has room for all."""
    for sensor in range(len(frames)):
        for number in range(len(fan)):
            ray = parts.rays(scene)[sensor * len(fan) + number]
            ray.length, ray.source = length, sources[sensor]
            for axis in range(3):
                ray.origin[axis] = frames[sensor, ORIGIN + axis]
                ray.way[axis] = (
                    fan[number, 0] * frames[sensor, RIGHT + axis]
                    + fan[number, 1] * frames[sensor, UP + axis]
                    + fan[number, 2] * frames[sensor, BACKWARD + axis]
                )

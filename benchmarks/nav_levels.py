"""A level 100 m square for the benchmarks of navigation: two storeys of rooms, with stairs."""

import random

import stepframe as sf

ROOM = 10.0
"""Metres from the middle of a wall to the middle of the next."""
STOREY = 3.0
_WALL, _DOORWAY, _LINTEL = 0.3, 1.4, 2.2
_STEPS = 15


def spawn_level(world: sf.World, rooms: int = 10, seed: int = 0) -> None:
    """`rooms` x `rooms` on each storey, around the origin, with floors at 0 and at STOREY.

    The middle of each room is clear and can be reached from every other: see `middle_of`.
    """
    chance = random.Random(seed)
    for storey in range(2):
        for i in range(rooms):
            for j in range(rooms):
                x, y, z = middle_of(i, j, storey, rooms)
                has_stairs = i % 3 == 1 and j % 3 == 1
                _floor(world, x, y, z, has_well=has_stairs and storey == 1)
                if not has_stairs:
                    _furnish(world, x, y, z, chance)
                elif storey == 0:
                    _stairs(world, x, z)
        for line in range(rooms + 1):
            for room in range(rooms):
                for turned in (False, True):
                    doorway = chance.uniform(-3, 3) if 0 < line < rooms else None
                    across, along = (line - rooms / 2) * ROOM, (room + 0.5 - rooms / 2) * ROOM
                    _wall(world, across, storey * STOREY, along, doorway, turned)


def middle_of(i: int, j: int, storey: int = 0, rooms: int = 10) -> tuple[float, float, float]:
    return (i + 0.5 - rooms / 2) * ROOM, storey * STOREY, (j + 0.5 - rooms / 2) * ROOM


def _block(world: sf.World, low: tuple[float, ...], high: tuple[float, ...]) -> None:
    middle = [(a + b) / 2 for a, b in zip(low, high, strict=True)]
    size = [b - a for a, b in zip(low, high, strict=True)]
    world.spawn(sf.Transform(position=middle), sf.Collider.box(size))


def _floor(world: sf.World, x: float, y: float, z: float, has_well: bool) -> None:
    half = ROOM / 2
    pieces = [(-half, -half, half, half)]
    if has_well:
        pieces = [(-half, -half, 1.5, half), (3.5, -half, half, half)]
        pieces += [(1.5, -half, 3.5, -2.25), (1.5, 2.25, 3.5, half)]
    for left, near, right, far in pieces:
        _block(world, (x + left, y - 0.2, z + near), (x + right, y, z + far))


def _stairs(world: sf.World, x: float, z: float) -> None:
    for step in range(_STEPS):
        near, top = z - 2.25 + 0.3 * step, (step + 1) * STOREY / _STEPS
        _block(world, (x + 1.5, 0, near), (x + 3.5, top, near + 0.3))


def _wall(
    world: sf.World, across: float, y: float, along: float, doorway: float | None, turned: bool
) -> None:
    half = ROOM / 2
    pieces = [(-half, half, 0.0)]
    if doorway is not None:
        start, stop = doorway - _DOORWAY / 2, doorway + _DOORWAY / 2
        pieces = [(-half, start, 0.0), (start, stop, _LINTEL), (stop, half, 0.0)]
    for start, stop, bottom in pieces:
        low = across - _WALL / 2, y + bottom, along + start
        high = across + _WALL / 2, y + STOREY - 0.2, along + stop
        _block(world, low[::-1] if turned else low, high[::-1] if turned else high)


def _furnish(world: sf.World, x: float, y: float, z: float, chance: random.Random) -> None:
    """A pillar or a crate in each quarter of a room."""
    for left, near in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        at = x + left * chance.uniform(1.8, 3), z + near * chance.uniform(1.8, 3)
        turn = sf.Quat.from_axis_angle((0, 1, 0), chance.uniform(0, 3))
        size = chance.choice([(0.5, STOREY - 0.2, 0.5), (1, 1, 1), (1.4, 0.8, 0.7)])
        pose = sf.Transform(position=(at[0], y + size[1] / 2, at[1]), rotation=turn)
        world.spawn(pose, sf.Collider.box(size))

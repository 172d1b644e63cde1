"""The task's numbers, and its random rooms. The benchmarks' other engines use them too."""

import numpy as np

CELLS, CELL = 4, 4.0
"""A room is four cells by four, of this many metres each."""
HALF = CELLS * CELL / 2
CRATES = 12
CRATE = (2.0, 1.5, 2.0)
FLOOR = (0, -0.5, 0), (2 * HALF, 1, 2 * HALF)
WALLS = [
    *(((x, 0.75, 0), (0.4, 1.5, 2 * HALF + 0.8)) for x in (-HALF - 0.2, HALF + 0.2)),
    *(((0, 0.75, z), (2 * HALF, 1.5, 0.4)) for z in (-HALF - 0.2, HALF + 0.2)),
]
"""The middle and the size of each, as `FLOOR` has."""

SPEED = 5.0
RAYS, SIGHT, EYE = 16, 5.0, 0.9
NEAR_ENOUGH = 0.7
SECONDS = 8
"""To reach the goal in."""


def reward_for(gain, has_arrived, has_crashed):
    """Of one step, for one agent or for arrays. `gain` is the metres that it came nearer."""
    return 0.1 * gain + 1.0 * has_arrived - 0.5 * has_crashed


def draw_rooms(rng, count):
    """For each room: the middles of its crates, (count, CRATES, 3), its start and its goal.

    Crates stand in random cells, with at least 1.4 m between them. The start is in a free cell,
    and the goal in the free cell that is furthest from it.
    """
    cells = np.argsort(rng.random((count, CELLS * CELLS)), axis=1, kind="stable")
    spots = np.zeros((count, CELLS * CELLS, 3))
    spots[..., 0], spots[..., 2] = cells % CELLS, cells // CELLS
    spots[..., ::2] = (spots[..., ::2] + 0.5) * CELL - HALF
    shifts = rng.uniform(-1, 1, spots.shape) * (1, 0, 1)
    crates = spots[:, :CRATES] + 0.3 * shifts[:, :CRATES] + (0, CRATE[1] / 2, 0)
    free = spots[:, CRATES:] + 1.4 * shifts[:, CRATES:]
    furthest = np.square(free - free[:, :1]).sum(axis=2).argmax(axis=1)
    return crates, free[:, 0], free[np.arange(count), furthest]

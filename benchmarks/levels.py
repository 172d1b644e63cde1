"""The levels and the moves of the step's workloads, as plain numbers for every engine."""

import numpy as np

REACH = 50
"""Metres, of a ray in the field."""
SIGHT = 10
"""Metres, of an agent's ray."""
FLOOR = (0, -0.5, 0)


def field(count):
    """The middles and sizes of a floor, and of 2 m boxes in the air over it: 1,000 a hectare."""
    half = 50 * (count / 1000) ** 0.5
    middles = np.random.default_rng(1).uniform((-half, 0, -half), (half, 6, half), (count, 3))
    return np.vstack([FLOOR, middles]), np.vstack([(2 * half, 1, 2 * half), middles * 0 + 2])


def rays(count):
    """Origins above the field's middle hectare, and unit directions, most of them downwards."""
    rng = np.random.default_rng(2)
    directions = rng.normal((0, -0.5, 0), 1, (count, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return rng.uniform((-50, 8, -50), (50, 12, 50), (count, 3)), directions


def room():
    """The middles and sizes of a 24 m floor, four walls and twenty crates."""
    crates = np.random.default_rng(3).uniform((-8, 1, -8), (8, 1, 8), (20, 3))
    walls = [(12, 1, 0), (-12, 1, 0), (0, 1, 12), (0, 1, -12)]
    sizes = [(24, 1, 24), *[(1, 2, 24)] * 2, *[(24, 2, 1)] * 2, *[(1.5, 2, 1.5)] * 20]
    return np.vstack([FLOOR, walls, crates]), np.array(sizes, float)


def level_ways(angles):
    return np.stack([np.cos(angles), np.zeros_like(angles), np.sin(angles)], axis=-1)


def fans(count):
    """For each step of a cycle, an agent's unit rays. It walks along the first."""
    turns = np.linspace(0, 2 * np.pi, 314, endpoint=False)
    return level_ways(turns[:, None] + np.linspace(0, 2 * np.pi, count, endpoint=False))


def walks(count):
    """For each step of a cycle, the velocities of characters that walk in circles at 4 m/s."""
    turns = np.linspace(0, 2 * np.pi, 210, endpoint=False)
    return 4 * level_ways(turns[:, None] + np.arange(count))


def altitude(x, z):
    return 4 * np.sin(0.06 * x) * np.cos(0.05 * z) + 1.5 * np.sin(0.17 * x + 0.13 * z)


def terrain():
    """The points and the 32,768 triangles of hills that are 200 m across."""
    z, x = np.mgrid[-100:100:129j, -100:100:129j]
    first = np.arange(129 * 129).reshape(129, 129)[:-1, :-1].reshape(-1, 1)
    triangles = (first + np.array([0, 129, 1, 1, 129, 130])).reshape(-1, 3)
    return np.stack([x, altitude(x, z), z], axis=-1).reshape(-1, 3), triangles


def spots(count, above=0.3):
    """On a grid over those hills."""
    side = int(np.ceil(count**0.5))
    x, z = (np.array(np.divmod(np.arange(count), side)) + 0.5) * (160 / side) - 80
    return np.stack([x, altitude(x, z) + above, z], axis=1)

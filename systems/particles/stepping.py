"""The built-in system that steps every `Emitter`, and reading their particles."""

from typing import Any, SupportsIndex

import numpy as np

from stepframe.components.particles import Emitter
from stepframe.engine import checks
from stepframe.engine.arrays import Array, Floats, Longs, grown
from stepframe.engine.errors import BadValueError, StateError
from stepframe.engine.kernels.particles import (
    NOTICE_NEEDED,
    NOTICE_ROW,
    SPAN_LENGTH,
    WIDTH,
    Emitters,
    Looks,
    step_emitters,
    write_particles,
)
from stepframe.engine.storage.reserve import MAX_ROWS
from stepframe.engine.world.world import World


class EmitterColumns:
    """A world's emitters as the kernels take them. Columns never move, so this is made once."""

    def __init__(self, world: World) -> None:
        columns = world.storage.columns(Emitter)
        named: dict[str, Array] = {name.lstrip("_"): each for name, each in columns.items()}
        named |= {
            "spans": named["particles"],
            "size_spans": named["size"],
            "color_spans": named["color"],
            "particles": pool_of(world, "_particles").array.reshape(-1, WIDTH),
            "sizes": pool_of(world, "size").array.ravel(),
            "colors": pool_of(world, "color").array.ravel(),
        }
        self.named = named
        self.emitters = Emitters(*(named[name] for name in Emitters._fields))
        self.looks = Looks(*(named[name] for name in Looks._fields))
        self.notices: Longs = np.zeros((0, 2), np.int64)
        self.composer = world.storage.new_composer()


def pool_of(world: World, field: str) -> Any:
    return world.storage.pool(Emitter, field)


def step_particles(world: World) -> None:
    store = world.storage
    rows = store.rows(Emitter)
    columns = world.cached(EmitterColumns)
    notices = columns.notices = grown(columns.notices, len(rows))
    arguments = store.tree, store.poses, store.history, columns.emitters, rows
    # The kernel cannot allocate. It asks for what emitters lack, and is then called again.
    while (count := step_emitters(*arguments, world.time.dt, notices)) < 0:
        _provide(world, notices[:-count])
    if count:
        world.despawn_many(store.entities[notices[:count, NOTICE_ROW]])


def _provide(world: World, notices: Longs) -> None:
    """Give each emitter that has a notice a seed, and room for the particles that it needs."""
    named = world.cached(EmitterColumns).named
    rows, needed = notices[:, NOTICE_ROW], notices[:, NOTICE_NEEDED]
    unseeded = rows[named["seed"][rows] < 0]
    if len(unseeded):
        named["seed"][unseeded] = world.rng.integers(2**63, size=len(unseeded))
    rooms = named["spans"][rows, SPAN_LENGTH] // WIDTH
    wanted = _room_wanted(named, rows, rooms, world.time.dt)
    used = pool_of(world, "_particles").used // WIDTH
    for row, need, room, want in zip(
        *np.array([rows, needed, rooms, wanted]).tolist(), strict=True
    ):
        if 0 < need <= room:
            continue
        free = MAX_ROWS // WIDTH - used + room
        if need > free:
            raise StateError(
                f"The Emitter on {world.describe(world.storage.entities[row])} needs room for "
                f"{need:,} particles, but a world has room for {MAX_ROWS // WIDTH:,} in all, and "
                f"others have all but {free:,} of that. Lower its rate, lifetime or limit."
            )
        given = min(max(need, want), free) if need else 0
        world.storage.resize(Emitter, "_particles", row, given * WIDTH)
        used += given - room


def _room_wanted(named: dict[str, Array], rows: Longs, rooms: Array, dt: float) -> Longs:
    """A stream needs a little more each step until its first particles die: take that at once."""
    # A view can write any number. `fmin` and `fmax` pass over a NaN.
    with np.errstate(all="ignore"):
        lifetime = named["lifetime"][rows].mean(axis=1).astype(np.float64)
        seconds = np.fmin(np.fmin(4, named["duration"][rows]), lifetime * 1.05 + 2 * dt)
        expected = np.fmax(1.5 * rooms, named["rate"][rows] * seconds)
    wanted: Longs = np.minimum(expected, named["limit"][rows].clip(0, MAX_ROWS)).astype(np.int64)
    return wanted


def shown_alpha(world: World, alpha: float) -> float:
    """The alpha to draw particles at. While frozen it is 1, or they would repeat a step."""
    return 1.0 if world.frozen else alpha


def read_particles(
    world: World, entity: SupportsIndex, out: Floats | None = None, *, alpha: float = 1.0
) -> Floats:
    """An emitter's particles as a frame at `alpha` shows them, oldest first.

    Each row is a world position, a size and a linear RGBA colour. With `out`, a float32 array of
    shape (n, 8), the result is a slice of that.
    """
    kept = world.get(entity, Emitter)._kept
    blend = shown_alpha(world, checks.alpha(alpha))
    if out is None:
        out = np.empty((kept, 8), np.float32)
    checks.instance(out, np.ndarray, "out")
    if out.dtype != np.float32 or out.shape[1:] != (8,) or not out.flags.carray or len(out) < kept:
        raise BadValueError(
            f"out must be a writable, contiguous float32 array of shape (n, 8) with n of at least "
            f"{kept}, not a {out.dtype} array of shape {out.shape}."
        )
    columns = world.cached(EmitterColumns)
    row = world.storage.row(entity)
    columns.composer.begin(world.storage.history, blend)
    columns.composer.compose(np.array([row], np.int32))
    matrices = columns.composer.arrays.matrices
    return out[: write_particles(columns.looks, row, matrices, blend, world.time.dt, out)]

"""Our workloads that draw nothing: small worlds, Python loops, snapshots and loading."""

import time

import common
from scenes import Drift, Spin, cube, drift, spawn_swarm, spin

import stepframe as sf


def small_game(n):
    def setup(world):
        for _ in range(n):
            world.spawn(sf.Transform(), cube(), Drift(velocity=(1, 0, 0)))

    return sf.Game(setup, fixed=[drift])


def travelled(world):
    """How far along x the entities are, at least and at most."""
    along = [float(transform.position.x) for _, transform in world.query(sf.Transform)]
    return {"least": min(along), "most": max(along), "entities": len(along)}


def start(n):
    game, latest = small_game(n), [None]

    def frame():
        latest[0] = game.start()
        latest[0].step()

    return frame, lambda _: travelled(latest[0])


def step(n):
    world = small_game(n).start()
    return world.step, lambda _: travelled(world)


def looping(n, system):
    """A whole step is timed, with `system` as the game's only one."""
    world = sf.Game(fixed=[system]).start()
    world.spawn_many(n, sf.Transform(), cube())
    return world.step, lambda _: travelled(world)


def loop_x(n):
    def move(world):
        d = world.time.dt
        for _, transform in world.query(sf.Transform):
            transform.position.x += d

    return looping(n, move)


def loop_vector(n):
    def move(world):
        v = sf.Vec3(world.time.dt, 0, 0)
        for _, transform in world.query(sf.Transform):
            transform.position += v

    return looping(n, move)


def rolling_back(world):
    """Time a snapshot and a restore, but not the step between them."""
    before, stepped = world.checksum(), set()

    def frame():
        began = time.perf_counter()
        snapshot = world.snapshot()
        taken = time.perf_counter()
        world.step()
        if not stepped:
            stepped.add(world.checksum())
        resumed = time.perf_counter()
        world.restore(snapshot)
        return taken - began + time.perf_counter() - resumed

    return frame, lambda _: {"changed": stepped != {before}, "restored": world.checksum() == before}


def rollback(n):
    return rolling_back(sf.Game(lambda w: spawn_swarm(w, n, cube()), fixed=[drift, spin]).start())


def rollback_churn(n):
    """The step between also despawns a hundredth of the entities, and spawns as many."""
    look, steps = cube(), common.turnover(n, n // 100)

    def replace(world):
        for i, position in next(steps):
            world.despawn(cubes[i])
            motion = Drift(velocity=(1, 0, 0)), Spin(axis=(0, 1, 0), rate=1)
            world.spawn(sf.Transform(position), *motion, look)

    world = sf.Game(fixed=[drift, spin, replace]).start()
    cubes = spawn_swarm(world, n, look)
    return rolling_back(world)


def load(_):
    """Nothing keeps the model, so each call reads the file."""
    path, counts = common.model_path("Knight.glb"), {}

    def frame():
        world, knight = sf.Game().start(), sf.load_model(path)
        sf.spawn_model(world, knight)
        counts.update(clips=len(knight.clips), meshes=world.count(sf.Renderable))

    return frame, lambda _: counts

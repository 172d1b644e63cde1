"""What games do in a step: casts, characters, snapshots and rollback. Nothing is drawn."""

import hashlib
import itertools
import pickle
import time
import tracemalloc
from dataclasses import dataclass, field

import common
import levels
import numpy as np

import stepframe as sf


@dataclass
class Stats:
    health: int = 100
    name: str = "slime"
    items: list = field(default_factory=lambda: ["key"])


def world_of(middles, sizes):
    world = sf.Game().start()
    for middle, size in zip(middles.tolist(), sizes.tolist(), strict=True):
        world.spawn(sf.Transform(middle), sf.Collider.box(size))
    world.step()
    return world


def large_field(count):
    middles, sizes = levels.field(count)
    world = world_of(middles[:1], sizes[:1])
    world.spawn_many(count, sf.Transform.many(position=middles[1:]), sf.Collider.box(2))
    world.step()
    return world


def rays(n):
    world, (origins, directions) = world_of(*levels.field(1000)), levels.rays(n)

    def frame():
        return sf.cast_rays(world, origins, directions, levels.REACH)

    return frame, lambda _: {"mean": float(np.minimum(frame().distance, levels.REACH).mean())}


def ray_by_ray(n, boxes=1000):
    world = large_field(boxes)
    paths = list(zip(*(each.tolist() for each in levels.rays(n)), strict=True))

    def frame():
        return [sf.cast_ray(world, origin, way, levels.REACH) for origin, way in paths]

    return frame, lambda _: {"hits": sum(hit is not None for hit in frame())}


def casts_among(n):
    return ray_by_ray(200, n)


def step_among(n):
    """A character walks, so that physics has something to do."""
    world, ways = large_field(n), itertools.cycle(levels.walks(1)[:, 0].tolist())
    hero = world.get(world.spawn(sf.Transform((0, 8, 0)), sf.Character()), sf.Character)

    def frame():
        hero.move(next(ways))
        world.step()

    return frame, lambda _: {"colliders": world.count(sf.Collider)}


def spawn_among(n):
    """A collider comes and one goes, and a step takes that in."""
    world, box = large_field(n), sf.Collider.box(2)
    latest = [world.spawn(sf.Transform(), box)]

    def frame():
        latest.append(world.spawn(sf.Transform((0, 3, 0)), box))
        world.despawn(latest.pop(0))
        world.step()

    return frame, lambda _: {"colliders": world.count(sf.Collider)}


def on_hills(n, *, walking):
    velocities = levels.walks(n)

    def walk(world):
        for (batch,) in world.columns(sf.Character):
            batch.move(velocities[world.time.tick % len(velocities)])

    world = sf.Game(fixed=[walk] if walking else []).start()
    world.spawn(sf.Collider.mesh(sf.Mesh(*levels.terrain())))
    world.spawn_many(n, sf.Transform.many(position=levels.spots(n)), sf.Character())
    world.step(30)
    return world


def share_grounded(world):
    return {"grounded": float(next(world.columns(sf.Character))[0].grounded.mean())}


def characters(n):
    world = on_hills(n, walking=True)
    return world.step, lambda _: share_grounded(world)


def standing(n):
    world = on_hills(n, walking=False)
    return world.step, lambda _: share_grounded(world)


def agent(n):
    """It walks, and then looks along `n` rays."""
    world, fans = world_of(*levels.room()), itertools.cycle(levels.fans(n))
    hero = world.spawn(sf.Transform((0, 0, 10)), sf.Character())
    character, pose = world.get(hero, sf.Character), world.get(hero, sf.Transform)
    eye = np.array([0, 0.9, 0])

    def frame():
        fan = next(fans)
        character.move(5 * fan[0])
        world.step()
        hits = sf.cast_rays(world, pose.position + eye, fan, levels.SIGHT, ignore=hero)
        return np.minimum(hits.distance, levels.SIGHT)

    return frame, lambda _: {"mean": float(frame().mean())}


def capturing(n, method):
    world = sf.Game().start()
    stats = [world.get(world.spawn(sf.Transform(), Stats()), Stats) for _ in range(n)]
    turns = itertools.cycle(stats)

    def frame():
        next(turns).health -= 1
        method(world)

    return frame, lambda _: {"objects": world.count(Stats)}


def snapshot(n):
    return capturing(n, sf.World.snapshot)


def checksum(n):
    return capturing(n, sf.World.checksum)


def snapshot_pickle(n):
    stats = [Stats() for _ in range(n)]
    return lambda: pickle.dumps(stats), lambda _: {"objects": len(stats)}


def checksum_pickle(n):
    stats = [Stats() for _ in range(n)]
    return lambda: hashlib.md5(pickle.dumps(stats)).digest(), lambda _: {"objects": len(stats)}


def roll_back(world, steps):
    """As netcode does: restore, and then step again, with a snapshot after each step."""
    start = world.snapshot()

    def frame():
        world.restore(start)
        for _ in range(steps):
            world.step()
            world.snapshot()

    return frame, lambda _: {"entities": world.count()}


def brawl(n):
    """`n` steps of 8 characters, 50 bodies that never sleep and 200 dataclasses, on the hills."""
    world = on_hills(8, walking=True)
    crates = sf.Transform.many(position=levels.spots(50, above=1.3))
    world.spawn_many(50, crates, sf.Collider.box(), sf.RigidBody(can_sleep=False))
    for _ in range(200):
        world.spawn(sf.Transform(), Stats())
    world.step(60)
    return roll_back(world, n)


def chunks(n):
    """A snapshot of `n` meshes of 2,048 triangles, each drawn and a collider, and a ball on one."""
    world, rng = sf.Game().start(), np.random.default_rng(1)
    for number in range(n):
        ground = sf.Collider.heightfield(rng.uniform(0, 0.2, (33, 33)), 16)
        place = sf.Transform((16 * (number % 10), 0, 16 * (number // 10)))
        world.spawn(place, ground, sf.Renderable(ground.source, sf.Material()))
    world.spawn(sf.Transform((0, 1, 0)), sf.Collider.sphere(), sf.RigidBody(can_sleep=False))
    world.step(30)

    def frame():
        world.step()
        began = time.perf_counter()
        world.snapshot()
        return time.perf_counter() - began

    def finish(_):
        world.step()
        tracemalloc.start()
        kept = world.snapshot()
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return {"bytes": size, "kept": kept is not None}

    return frame, finish


if __name__ == "__main__":
    casts = rays, ray_by_ray, casts_among, step_among, spawn_among, characters, standing, agent
    states = snapshot, checksum, snapshot_pickle, checksum_pickle, brawl, chunks
    common.main(common.by_name(*casts, *states))

"""Our workloads on many things at once, and the same work for esper alone and for scipy."""

import itertools
import time
from collections import deque

import common
import esper
import numpy as np
from scenes import cube, staged
from scipy.spatial import cKDTree

import stepframe as sf

WAVES = 16
BURST = 12
"""Particles in each."""
SPARKS = {"lifetime": (0.2, 0.4), "speed": (2, 8), "drag": 3, "size": (0.3, 0), "additive": True}
SMOKE = {"lifetime": (0.2, 0.4), "speed": 2, "size": (0.3, 1), "color": ("gray", (0, 0, 0, 0))}


class Health(sf.ColumnComponent):
    points: sf.Float = 100


def waves(n):
    """Each step, `n` are spawned and the oldest `n` despawned."""
    world, look, places = sf.Game().start(), cube(), common.swarm(n)[0]
    living = deque(world.spawn_many(n, sf.Transform(), look) for _ in range(WAVES))

    def frame():
        living.append(world.spawn_many(n, sf.Transform.many(position=places), look))
        world.despawn_many(living.popleft())
        world.step()

    return frame, lambda _: {"entities": world.count(sf.Transform)}


def waves_esper(n):
    look, places = object(), common.swarm(n)[0]

    def spawn():
        return [esper.create_entity(place, look) for place in places.tolist()]

    def frame():
        living.append(spawn())
        for entity in living.popleft():
            esper.delete_entity(entity, immediate=True)

    esper.clear_database()
    living = deque(spawn() for _ in range(WAVES))
    return frame, lambda _: {"entities": len(esper.get_component(list))}


def one_among(n):
    """One spawn, one despawn and a step, among `n` that stand still."""
    world, look = sf.Game().start(), cube()
    living = deque(world.spawn_many(n, sf.Transform(), look).tolist())

    def frame():
        living.append(world.spawn(sf.Transform(), look))
        world.despawn(living.popleft())
        world.step()

    return frame, lambda _: {"entities": world.count(sf.Transform)}


def hits(n):
    """Each of `n` entities reads where a random other is, and takes a point from it."""
    world = sf.Game().start()
    entities = world.spawn_many(n, sf.Transform(), Health())
    targets = np.random.default_rng(1).choice(entities, n)

    def frame():
        living = targets[world.exists_many(targets)]
        world.gather(living, sf.Transform)
        world.scatter(living, Health, add=True, points=-1)

    return frame, lambda _: {"entities": world.count(Health)}


def knights(n):
    """Only the spawn is timed: `spawn_model` for one, and `spawn_models` for more."""
    world, knight = sf.Game().start(), sf.load_model(common.model_path("Knight.glb"))
    living, places = deque(), common.swarm(n)[0]

    def frame():
        began = time.perf_counter()
        if n == 1:
            roots = [sf.spawn_model(world, knight, sf.Transform(places[0]))]
        else:
            roots = sf.spawn_models(world, knight, n, sf.Transform.many(position=places))
        spent = time.perf_counter() - began
        living.append(roots)
        if len(living) > 4:
            world.despawn_many(living.popleft())
        world.step()
        return spent

    return frame, lambda _: {"models": world.count(sf.ModelInstance)}


def impacts(n):
    """For ever, a step's worth of places and directions."""
    rng = np.random.default_rng(1)
    return ((rng.uniform(-40, 40, (n, 3)), rng.normal(size=(n, 3))) for _ in itertools.count())


def bursts(n, looks=(SPARKS,)):
    """A one-shot emitter for each of `n` bursts a step."""
    steps = impacts(n)

    def hit(world):
        for place, direction, look in zip(*next(steps), itertools.cycle(looks)):
            emitter = sf.Emitter(burst=BURST, direction=direction, spread=1, despawn=True, **look)
            world.spawn(sf.Transform(place), emitter)

    return staged(lambda world: None, [hit])


def bursts_mixed(n):
    """Sparks and smoke in turn, which cannot share a draw call."""
    return bursts(n, (SPARKS, SMOKE))


def bursts_at(n):
    """The same as `bursts`, from one emitter."""
    steps = impacts(n)

    def hit(world):
        places, directions = next(steps)
        world.get(1, sf.Emitter).burst_at(places, BURST, directions=directions)

    return staged(lambda world: world.spawn(sf.Emitter(spread=1, **SPARKS)), [hit])


def armies(n):
    """Two of `n` units each, on hills. They overlap by a third, so most are far from any enemy."""
    rng = np.random.default_rng(1)
    ours, theirs = rng.uniform(0, 60, (2, n, 3)).astype(np.float32)
    theirs[:, 0] += 40
    for army in (ours, theirs):
        army[:, 1] = 4 * np.sin(army[:, 0] * 0.06) * np.cos(army[:, 2] * 0.05)
    return ours, theirs


def nearest(n, search=sf.nearest):
    """Each of `n` units finds its nearest enemy."""
    ours, theirs = armies(n // 2)

    def frame():
        return search(ours, theirs)[0], search(theirs, ours)[0]

    return frame, lambda _: {"sum_of_indices": int(np.sum(frame()))}


def nearest_scipy(n):
    return nearest(n, lambda points, others: quick_tree(others).query(points)[::-1])


def pairs(n, search=sf.pairs_within):
    """Those among `n` units that are within a metre of each other."""
    units = np.concatenate(armies(n // 2))
    return lambda: search(units, 1), lambda _: {"pairs": len(search(units, 1))}


def pairs_scipy(n):
    """Its pairs come in no order, which spares it a sort."""
    return pairs(n, lambda points, far: quick_tree(points).query_pairs(far, output_type="ndarray"))


def quick_tree(points):
    """Balancing takes longer than it saves, for a tree that is searched once."""
    return cKDTree(points, balanced_tree=False)


if __name__ == "__main__":
    entities = waves, waves_esper, one_among, hits, knights
    searches = nearest, nearest_scipy, pairs, pairs_scipy
    common.main(common.by_name(*entities, bursts, bursts_mixed, bursts_at, *searches))

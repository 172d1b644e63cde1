"""Worlds with agents in them, and a record of where those went."""

from collections import Counter

import numpy as np

import stepframe as sf

RADIUS = 0.3


def rooms(door=1.0, size=12.0, thickness=0.3):
    """Two square rooms along X, with a doorway at the origin: a mesh, and the boxes of the level.

    The mesh is shrunk by RADIUS, as a bake's is.
    """
    jamb, wall = door / 2 - RADIUS, thickness / 2 + RADIUS
    xs, zs = (-size, -wall, wall, size), (-size / 2, -jamb, jamb, size / 2)
    corners = [4 * z + x for z in range(3) for x in range(3) if x != 1 or z == 1]
    mesh = sf.NavMesh(
        [(x, 0, z) for z in zs for x in xs], [(at, at + 4, at + 5, at + 1) for at in corners]
    )
    boxes = [((0, -0.5, 0), (2 * size + 2, 1, size + 2))]
    boxes += [((0, 1, way * (door + size) / 2), (thickness, 2, size)) for way in (-1, 1)]
    return mesh, boxes


def field(size=30.0):
    """An open square about the origin."""
    half = size / 2
    corners = [(-half, 0, -half), (-half, 0, half), (half, 0, half), (half, 0, -half)]
    return sf.NavMesh(corners, [(0, 1, 2, 3)]), [((0, -0.5, 0), (size + 2, 1, size + 2))]


def furnish(world, mesh, boxes=()):
    for centre, size in boxes:
        world.spawn(sf.Transform(centre), sf.Collider.box(size))
    if mesh is not None:
        world.set_resource(mesh)


def world_of(mesh, boxes=(), **options):
    return sf.Game(lambda world: furnish(world, mesh, boxes), **options).start()


def send(world, start, goal, character=False, **options):
    """Spawn an agent, with a goal unless that is None."""
    agent = sf.NavAgent(**options)
    if goal is not None:
        agent.go_to(goal)
    return world.spawn(sf.Transform(start), agent, *([sf.Character()] if character else []))


def scattered(rng, count, low, high, apart=0.8):
    """Points on the ground between two (x, z), no two nearer than `apart`."""
    points = np.empty((0, 2))
    while len(points) < count:
        point = rng.uniform(low, high)
        if np.linalg.norm(points - point, axis=1).min(initial=apart) >= apart:
            points = np.vstack([points, point])
    return np.insert(points, 1, 0, axis=1)


def through_the_door(seed, count, door, both_ways, character, **options):
    """A world whose agents are to change rooms, with those agents and their goals."""
    rng, world = np.random.default_rng(seed), world_of(*rooms(door), **options)
    starts = scattered(rng, count, (-11, -5.5), (-1.5, 5.5))
    goals = scattered(rng, count, (2.5, -5.5), (11.5, 5.5))
    if both_ways:
        starts[1::2, 0] *= -1
        goals[1::2, 0] *= -1
    agents = [send(world, *each, character) for each in zip(starts, goals, strict=True)]
    return world, agents, goals


def is_anyone_walking(world):
    return any("walking" in agents.status for (agents,) in world.columns(sf.NavAgent))


class Walk:
    """Steps a world for so long, or with `until_done` till no agent walks."""

    def __init__(self, world, entities, seconds, until_done=True):
        self.arrivals, self.refusals = Counter(), Counter()
        self.dt, entities = world.time.dt, np.array(entities)
        tracks = [world.world_position(entities)]
        for _ in range(round(seconds / self.dt)):
            world.step()
            tracks.append(world.world_position(entities))
            self.arrivals.update(event.entity for event in world.events(sf.Arrived))
            self.refusals.update(event.entity for event in world.events(sf.Unreachable))
            if until_done and not is_anyone_walking(world):
                break
        self.tracks = np.array(tracks, float)
        """(steps + 1, entities, 3)."""
        self.end, self.seconds = self.tracks[-1], (len(tracks) - 1) * self.dt
        self.velocities = np.diff(self.tracks, axis=0) / self.dt
        self.speeds = np.linalg.norm(self.velocities, axis=2)
        self.lengths = self.speeds.sum(axis=0) * self.dt

    def closest(self, every=1):
        """The least distance between any two, seen from above."""
        first, second = np.triu_indices(self.tracks.shape[1], 1)
        flat = self.tracks[::every, :, 0] + 1j * self.tracks[::every, :, 2]
        return abs(flat[:, first] - flat[:, second]).min()

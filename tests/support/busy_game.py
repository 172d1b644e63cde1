"""A game that has some of every kind of simulation state, and changes all of it."""

import enum
from collections import deque
from dataclasses import dataclass, field

import esper
import numpy as np

import stepframe as sf
from support.kinds import Health, Note, Tag, Velocity
from support.scenes import flat, quad


class Mood(enum.Enum):
    CALM = 1
    CROSS = 2


@dataclass
class Score:
    points: int = 0
    mood: Mood = Mood.CALM
    seen: set = field(default_factory=set)
    last: deque = field(default_factory=lambda: deque(maxlen=3))


@dataclass(frozen=True)
class Hit:
    entity: int


class Counter(esper.Processor):
    def __init__(self):
        self.hits = 0

    def process(self, dt):
        self.hits += len(sf.World.current().events(Hit))


WAVE = sf.Clip(
    "wave",
    [
        sf.Channel("hand", "position", [0, 1], [(0, 0, 0), (0, 2, 0)]),
        sf.Channel("hand", "weights", [0, 1], [[0], [1]]),
    ],
    events=[(0.5, "top")],
)
BLOB = flat("red", quad(morph_positions=[[(1, 0, 0)] * 4]))
CUBE = sf.Renderable(sf.Mesh.cube(), sf.Material("gold"))


def setup(world):
    world.set_resource(Score())
    world.spawn(sf.Transform((0, 0, 9)), sf.Camera(), sf.DirectionalLight(), name="eye")
    body = world.spawn(sf.Transform(), sf.Animator(), sf.Layers.of(0, 2), name="body")
    hand = world.spawn(sf.Transform(), BLOB, sf.Morph([0]), parent=body, name="hand")
    skinned = flat("blue", quad(joints=[[0]] * 4, weights=[[1]] * 4))
    world.spawn(skinned, sf.Skin([hand], [np.eye(4)]), parent=body)
    world.get(body, sf.Animator).play(WAVE)


def churn(world):
    rng, score = world.rng, world.resource(Score)
    for _ in range(rng.integers(4)):
        lifetime = sf.Timer(steps=int(rng.integers(5, 60)), despawn=True)
        speed = Velocity(linear=rng.integers(-4, 5, 3))
        world.spawn(sf.Transform(), speed, Health(), CUBE, lifetime, Note([world.time.tick]))
    for entity, note, _ in world.query(Note, Health):
        if rng.random() < 0.05:
            note.value.append(entity)
            world.remove(entity, Tag) if world.has(entity, Tag) else world.add(entity, Tag())
            world.emit(Hit(entity))
            score.seen.add(f"entity {entity}")
            score.last.append(entity)
    # Each row takes its own number, so the order of rows and of batches matters.
    for transform, velocity, health in world.columns(sf.Transform, Velocity, Health):
        transform.position += velocity.linear * 0.25
        health.points += rng.integers(3, size=len(health.entities))
    score.points += world.input.pressed("fire") + 10 * world.input.held("fire")
    if world.time.tick % 25 == 0:
        score.mood = Mood.CROSS if score.mood is Mood.CALM else Mood.CALM
        world.get(world.find("body"), sf.Animator).play(WAVE, fade=0.25)


game = sf.Game(
    setup,
    fixed=[Counter()],
    states=[sf.State("playing", fixed=[churn]), sf.State("paused", frozen=True)],
    actions={"fire": ["space"]},
    types=[Health, Hit, Mood, Note, Score, Tag, Velocity],
    hz=64,
)

"""Finding which colliders touch, and emitting the events of the pairs that have changed."""

from collections.abc import Callable

import numpy as np

from stepframe.components.colliders import (
    ContactBegan,
    ContactEnded,
    Touches,
    TriggerEntered,
    TriggerExited,
)
from stepframe.engine.arrays import Longs
from stepframe.engine.collision import bodies, touching
from stepframe.engine.collision.parts import CONTACTS, PAIR_WIDTH, TRIGGER
from stepframe.engine.physics.scene import Scene
from stepframe.engine.physics.shapes import Triple
from stepframe.engine.world.world import World

Describe = Callable[[int, int], tuple[Triple, Triple, float]]
"""Gives the point, normal and impulse of a contact that rapier has begun."""
_SEEKERS = bodies.HAS_WALKERS | bodies.HAS_TRIGGERS


class Look:
    """The pairs that a step finds. As `world.cached(Look)`, it keeps its arrays between steps."""

    def __init__(self, world: World) -> None:
        self._scene: Scene | None = None
        self._pairs: object = None
        """The `Touches.pairs` of which the scene has a copy."""
        self._news = np.zeros((16, PAIR_WIDTH), np.int64)
        self._merged = np.zeros((3, 16, PAIR_WIDTH), np.int64)
        self._known = self._count = 0
        """How many pairs the scene has, and how many rows of `_news` are in use."""
        self._is_restarted = True

    def begin(self, scene: Scene, touches: Touches, needs: int) -> None:
        if touches.pairs is not self._pairs or scene is not self._scene:
            scene.arrays["pairs"] = touches.table().astype(np.int64)
            scene.state["looked"] = -1
            self._known = len(scene.arrays["pairs"])
        self._scene, self._pairs = scene, None  # Until `report`, in case the step is cut short.
        self._touches, self._count, self._is_restarted = touches, 0, True
        if needs & _SEEKERS:
            self._count = touching.find_touches(scene.address, self._news)
            if self._count > len(self._news):
                self._news = np.zeros((2 * self._count, PAIR_WIDTH), np.int64)
                touching.find_touches(scene.address, self._news)

    def add(self, changes: list[int], is_restarted: bool) -> None:
        """Take in what `Simulation.step` gave."""
        self._is_restarted = is_restarted
        if changes:
            start, self._count = self._count, self._count + len(changes) // PAIR_WIDTH
            if self._count > len(self._news):
                self._news = np.resize(self._news, (2 * self._count, PAIR_WIDTH))
            self._news[start : self._count].reshape(-1)[:] = changes

    def report(self, world: World, describe: Describe | None = None) -> None:
        """Emit all that ended, then all that began, each by ascending pair."""
        scene, touches = self._scene, self._touches
        assert scene is not None
        most = self._known + self._count
        if most > self._merged.shape[1]:
            self._merged = np.zeros((3, 2 * most, PAIR_WIDTH), np.int64)
        merged = self._merged
        kept, ended, began, is_same = touching.merge_touches(
            scene.address, self._news, self._count, self._is_restarted, merged
        )
        if is_same and type(touches.pairs) is bytes:
            self._pairs = touches.pairs
            return
        # Before any event, so that a step that is cut short repeats none.
        scene.arrays["pairs"] = merged[0, :kept].copy()
        self._known = kept
        self._pairs = touches.pairs = merged[0, :kept].astype("<i8", copy=False).tobytes()
        for a, b, trigger, _ in merged[1, :ended].tolist():
            world.emit(TriggerExited(trigger, a + b - trigger) if trigger else ContactEnded(a, b))
        if began:
            _emit_began(world, scene, merged[2, :began], describe)


def look(world: World, scene: Scene, needs: int) -> Look:
    """Find the touches of characters and triggers, before anything moves."""
    if not world.storage.holds(Touches):
        world.set_resource(Touches())
    found = world.cached(Look)
    found.begin(scene, world.resource(Touches), needs)
    return found


def _emit_began(world: World, scene: Scene, began: Longs, describe: Describe | None) -> None:
    contacts = np.zeros((len(began), 2, 3))
    if not (began[:, TRIGGER] | began[:, CONTACTS]).all():
        touching.describe_contacts(scene.address, began, contacts)
    emit = world.emit
    for index, (a, b, trigger, is_rapiers) in enumerate(began.tolist()):
        if trigger:
            emit(TriggerEntered(trigger, a + b - trigger))
        elif is_rapiers and describe:
            emit(ContactBegan(a, b, *describe(a, b)))
        else:
            point, normal = contacts[index].tolist()
            emit(ContactBegan(a, b, tuple(point), tuple(normal), 0.0))

"""Component types for tests of the world."""

from dataclasses import dataclass

import stepframe as sf


class Velocity(sf.ColumnComponent):
    linear: sf.Vec3 = sf.Vec3(0, 0, 0)


class Health(sf.ColumnComponent):
    points: sf.Int = 3
    armour: sf.Float = 0.5
    alive: sf.Bool = True


@dataclass
class Note:
    value: object = None


class Tag:
    pass


def running(system, **options):
    """A world that has run `system` for one step."""
    world = sf.Game(fixed=[system], **options).start()
    world.step()
    return world


def position(world, entity):
    return world.get(entity, sf.Transform).position

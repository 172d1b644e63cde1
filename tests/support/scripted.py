"""What the tests of scripts share."""

from dataclasses import dataclass, field

import stepframe as sf


@dataclass
class Notes:
    """A resource: each call of `note`, with its tick."""

    made: list = field(default_factory=list)


@dataclass(frozen=True)
class Poked:
    entity: int = 0
    how: str = "gently"


def note(world, what):
    if not world.has_resource(Notes):
        world.set_resource(Notes())
    world.resource(Notes).made.append((world.time.tick, what))


def noting(what):
    return sf.Call(note, what)


def notes(world):
    return world.resource(Notes).made if world.has_resource(Notes) else []


def slide(to, steps, entity=sf.SELF, field="position.x"):
    """A linear tween of a Transform, for so many steps at 60 Hz."""
    return sf.Tween(entity, sf.Transform, field, to, steps / 60, "linear")


def x_of(world, entity):
    return float(world.get(entity, sf.Transform).position.x)


def status(world, entity):
    return world.get(entity, sf.Script).status

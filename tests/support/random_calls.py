"""Random calls over the whole public API, with good arguments and bad ones.

`CALLS` maps a name to a function of a `Chance`. It returns the call to make, ready to run, so that
whatever a test notes between the two is the state just before the one call that may be refused.
"""

import copy
import dataclasses
import enum
import math
import operator
from functools import partial
from typing import NamedTuple

import esper
import numpy as np

import stepframe as sf
from support.kinds import Health, Note, Tag, Velocity
from support.scenes import quad
from support.sounds import tone


class Kit(enum.Flag):
    ROPE, LAMP = 1, 2


class Spot(NamedTuple):
    x: int
    y: int


TYPES = [Health, Kit, Note, Spot, Tag, Velocity, sf.World.has]
TEXTURE, SOUND = sf.Texture(np.full((4, 4, 4), 200, np.uint8)), tone()
MESHES = [
    sf.Mesh.cube(),
    quad(morph_positions=[[(1, 0, 0)] * 4]),
    quad(joints=[[1]] * 4, weights=[[1]] * 4),
]
CLIPS = [
    sf.Clip("rise", [sf.Channel(None, "position", [0, 1], [(0, 0, 0), (0, 1, 0)])]),
    sf.Clip("swell", [sf.Channel("a", "scale", [0, 0.1], [(1, 1, 1), (2, 2, 2)])]),
    sf.Clip("wait", [], duration=0.05, events=[(0.02, "now")]),
]
TAME = [0, 1, 2, 0.5, 0.25]
WILD = [-5, 1e20, -1e20, 2**62, math.nan, math.inf]
WRONG = [None, "x", (), (1, 2), [[1], [2, 3]], Tag, {}, -1, math.nan, (0, math.inf, 0), 2**70]
NAMES = ["a", "b", "c"]
WATCHER = sf.Watcher()

MAKERS = {
    sf.AmbientLight: lambda c: sf.AmbientLight(),
    sf.Animator: lambda c: sf.Animator(CLIPS[: c.below(3)]),
    sf.BallJoint: lambda c: sf.BallJoint(c.entity_or_none(), anchor=c.point()),
    sf.Bar: lambda c: sf.Bar(),
    sf.Button: lambda c: sf.Button(focused=c.coin()),
    sf.Camera: lambda c: sf.Camera(),
    sf.Character: lambda c: sf.Character(),
    sf.Checkbox: lambda c: sf.Checkbox(c.coin()),
    sf.Choice: lambda c: sf.Choice(NAMES, focused=c.coin()),
    sf.Collider: lambda c: c.pick([sf.Collider.box, sf.Collider.sphere])(trigger=c.coin(0.2)),
    sf.DirectionalLight: lambda c: sf.DirectionalLight(shadows=c.coin()),
    sf.DrawDistance: lambda c: sf.DrawDistance(1 + c.below(9)),
    sf.Emitter: lambda c: sf.Emitter(rate=99, burst=3, size=[1] * (1 + c.below(3)), limit=200),
    sf.Feet: lambda c: sf.Feet([(c.entity(), c.entity(), c.entity())]),
    sf.FirstPerson: lambda c: sf.FirstPerson(c.entity()),
    sf.FixedJoint: lambda c: sf.FixedJoint(c.entity_or_none()),
    sf.Fog: lambda c: sf.Fog(),
    sf.Follow: lambda c: sf.Follow(c.entity(), (0, 2, 2)),
    sf.Hidden: lambda c: sf.Hidden(),
    sf.HingeJoint: lambda c: sf.HingeJoint(c.entity_or_none(), motor_speed=1, motor_torque=2),
    sf.Hud: lambda c: sf.Hud("center"),
    sf.HudImage: lambda c: sf.HudImage(TEXTURE),
    sf.ItemSlot: lambda c: sf.ItemSlot("a", focused=c.coin()),
    sf.JointOffset: lambda c: sf.JointOffset(c.point(), space=c.entity_or_none()),
    sf.Layers: lambda c: sf.Layers(c.below(4)),
    sf.LevelsOfDetail: lambda c: sf.LevelsOfDetail(c.pick([None, [(3, sf.Mesh.cube())]])),
    sf.Listener: lambda c: sf.Listener(),
    sf.ForKey: lambda c: sf.ForKey("jump"),
    sf.ForSetting: lambda c: sf.ForSetting(c.pick(["volume", "fullscreen"])),
    sf.ForPlayer: lambda c: sf.ForPlayer(c.pick([0, 1])),
    sf.LocalMenu: lambda c: sf.LocalMenu(),
    sf.LookAt: lambda c: sf.LookAt(c.entity(), c.entity_or_none()),
    sf.Morph: lambda c: sf.Morph([0.5] * (1 + c.below(2))),
    sf.NavAgent: lambda c: sf.NavAgent(),
    sf.NavDoor: lambda c: sf.NavDoor(open=c.coin()),
    sf.NavLink: lambda c: sf.NavLink(c.point()),
    sf.Orbit: lambda c: sf.Orbit(c.entity(), ease_time=c.pick(TAME)),
    sf.Outlined: lambda c: sf.Outlined(through_walls=c.coin()),
    sf.Panel: lambda c: sf.Panel(),
    sf.Pin: lambda c: sf.Pin(c.entity_or_none()),
    sf.PointLight: lambda c: sf.PointLight(range=3),
    sf.Reach: lambda c: sf.Reach(point=c.point()),
    sf.Renderable: lambda c: sf.Renderable(c.pick(MESHES), sf.Material("gold")),
    sf.RigidBody: lambda c: sf.RigidBody(c.pick(["dynamic", "dynamic", "kinematic", "fixed"])),
    sf.RootMotion: lambda c: sf.RootMotion("a"),
    sf.Script: lambda c: sf.Script(_steps(c), despawn=c.coin(0.2)),
    sf.Scroll: lambda c: sf.Scroll(),
    sf.Skin: lambda c: sf.Skin([c.entity()] * (n := 1 + c.below(2)), [np.eye(4)] * n),
    sf.Sky: lambda c: sf.Sky(),
    sf.Slider: lambda c: sf.Slider(focused=c.coin()),
    sf.SoundSource: lambda c: sf.SoundSource(SOUND, loop=True),
    sf.SpotLight: lambda c: sf.SpotLight(),
    sf.Sprite: lambda c: sf.Sprite(sf.SpriteSheet(TEXTURE, 2, 2)),
    sf.Text: lambda c: sf.Text("hi"),
    sf.TextField: lambda c: sf.TextField("hi", focused=c.coin()),
    sf.Theme: lambda c: sf.Theme(radius=c.below(2)),
    sf.Timer: lambda c: sf.Timer(steps=1 + c.below(9), repeat=c.coin(), despawn=c.coin(0.2)),
    sf.Tint: lambda c: sf.Tint("red"),
    sf.Tooltip: lambda c: sf.Tooltip("hi"),
    sf.Transform: lambda c: sf.Transform(c.point()),
    Health: lambda c: Health(points=c.below(9)),
    Note: lambda c: Note(c.pick([Kit.ROPE | Kit.LAMP, Spot(1, 2), {1: [2]}, sf.Vec3(1, 2, 3)])),
    Tag: lambda c: Tag(),
    Velocity: lambda c: Velocity(linear=c.point()),
}
KINDS = list(MAKERS)
COLUMN_KINDS = [kind for kind in KINDS if issubclass(kind, sf.ColumnComponent)]
# Physics has the most rules, so it gets more than its share.
BODIES = [
    (sf.Transform, sf.RigidBody, sf.Collider),
    (sf.Transform, sf.RigidBody, sf.Collider, sf.HingeJoint),
    (sf.Transform, sf.RigidBody, sf.BallJoint, sf.FixedJoint),
    (sf.Transform, sf.Character),
    (sf.Transform, sf.Character, sf.NavAgent),
    (sf.Transform, sf.NavAgent, sf.Script),
    (sf.Transform, sf.Animator),
    (sf.Transform, sf.Renderable, sf.Tint),
    (),
    (),
]


def _steps(c):
    steps = [
        sf.Wait(steps=1 + c.below(3)),
        sf.Tween(c.entity(), sf.Transform, "position", c.point(), 0.1, "back_out"),
        sf.Tween(sf.SELF, sf.Tint, "alpha", 0, 0.05),
        sf.WaitFor(Tag),
        sf.WaitUntil(sf.World.has, sf.SELF, Tag),
        sf.WalkTo(sf.SELF, c.point()),
        sf.Emit(Spot(1, 2)),
    ]
    first, second, third = (c.pick(steps) for _ in range(3))
    return sf.Repeat(first, sf.Together(second, third, race=c.coin()), times=c.pick([None, 2]))


def fields_of(kind):
    if issubclass(kind, sf.ColumnComponent):
        names = [field.name for field in kind._fields]
    else:
        names = [f.name for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    return [name for name in names if not name.startswith("_")]


class Chance:
    """Choices about one world. They depend on its state and on `rng` alone."""

    def __init__(self, world, rng, model):
        self.world, self.rng, self.model = world, rng, model

    def below(self, count):
        return int(self.rng.integers(count))

    def coin(self, odds=0.5):
        return bool(self.rng.random() < odds)

    def pick(self, options):
        return options[self.below(len(options))]

    def point(self):
        return self.rng.uniform(-2, 2, 3)

    def number(self):
        return self.pick(WILD if self.coin() else TAME)

    def or_wrong(self, value):
        return self.pick(WRONG) if self.coin(0.08) else value

    def entity(self, *having):
        """Now and then, or if there is none, one that is dead or was never spawned."""
        living = [entity for entity, *_ in self.world.query(*having)]
        return self.pick(living) if living and self.coin(0.95) else 1 + self.below(300)

    def entity_or_none(self):
        return self.entity() if self.coin() else None

    def parent(self):
        return self.entity() if self.coin(0.2) else None

    def new(self):
        return MAKERS[self.pick(KINDS)](self)

    def several(self):
        kinds = [*self.pick(BODIES), *(self.pick(KINDS) for _ in range(self.below(3)))]
        return [MAKERS[kind](self) for kind in kinds]

    def held(self, kinds=KINDS):
        """An entity with one of `kinds`, and that kind."""
        kind = self.pick([kind for kind in kinds if self.world.count(kind)] or kinds)
        return self.entity(kind), kind

    def component(self, kinds):
        """An entity's, a batch, or a loose one."""
        entity, kind = self.held(kinds)
        if not self.world.has(entity, kind):
            return MAKERS[kind](self)
        if kind in COLUMN_KINDS and self.coin():
            return self.pick(list(self.world.columns(kind)))[0]
        return self.world.get(entity, kind)

    def field(self):
        component = self.component([kind for kind in KINDS if fields_of(kind)])
        return component, self.pick(fields_of(type(component)))


def _assign(c):
    component, name = c.field()
    value = c.pick([c.number(), c.point(), c.coin(), c.below(3), c.pick(WRONG), "red"])
    return partial(setattr, component, name, value)


def _live_array(component, name):
    value = getattr(component, name)
    return value if isinstance(value, np.ndarray) and value.flags.writeable else None


def _change_in_place(c):
    """As `component.field -= amount` does it."""
    (component, name), amount = c.field(), c.number()

    def change():
        view = _live_array(component, name)
        if view is not None and view.dtype.kind in "fi":
            view = operator.isub(view, np.array(amount).astype(view.dtype))
            setattr(component, name, view)

    return change


def _write_through_a_view(c):
    (component, name), value, place = c.field(), c.number(), c.below(99)

    def write():
        view = _live_array(component, name)
        if view is not None and view.size and view.dtype.kind in "fiub":
            view[np.unravel_index(place % view.size, view.shape)] = np.array(value).astype(
                view.dtype
            )

    return write


def _method(kind, choose):
    def prepare(c):
        name, arguments, options = c.pick(choose(c))
        return partial(getattr(c.component([kind]), name), *map(c.or_wrong, arguments), **options)

    return prepare


def _pass_on(c):
    """What was taken off one entity, or copied from it, goes to another or into a note."""
    entity, kind = c.held()
    if not c.world.has(entity, kind):
        return partial(c.world.remove, entity, kind)
    taken = c.world.remove(entity, kind) if c.coin() else copy.copy(c.world.get(entity, kind))
    return partial(c.world.add, c.entity(), Note(taken) if c.coin(0.3) else taken)


def _spawn_many(c):
    count = c.below(4)
    places = sf.Transform.many(position=c.or_wrong(c.rng.uniform(-2, 2, (count, 3))))
    parts = [places if type(each) is sf.Transform else each for each in c.several()]
    return partial(c.world.spawn_many, c.or_wrong(count), *parts, parent=c.parent())


def _in_bulk(c):
    world, kind = c.world, c.held(COLUMN_KINDS)[1]
    entities = c.or_wrong([c.entity(kind) for _ in range(c.below(4))])
    value = c.pick([c.number(), c.point(), c.coin(), c.below(3), c.pick(WRONG)])
    field = {c.pick(fields_of(kind)): value}
    doomed = c.or_wrong([c.entity(), *range(0, 300, c.pick([23, 150]))])
    return c.pick(
        [
            partial(world.gather, entities, c.or_wrong(kind)),
            partial(world.scatter, entities, kind, **field),
            partial(world.scatter, entities, kind, add=True, **field),
            partial(world.exists_many, entities),
            partial(world.despawn_many, doomed),
            partial(sf.spawn_models, world, c.model, c.below(3), c.new(), parent=c.parent()),
        ]
    )


def _through_esper(c):
    entity, kind = c.held()
    calls = [partial(esper.create_entity, *c.several())]
    if c.world.has(entity, kind):
        calls += [partial(esper.add_component, entity, c.new())] * 2
        calls += [
            partial(esper.remove_component, entity, kind),
            partial(esper.delete_entity, entity),
        ]
    call = c.pick(calls)

    def in_context():
        with c.world.activate():
            call()
        c.world.count()  # esper's changes are taken up, or refused, by the world's next call.

    in_context.uses_an_id = call.func is esper.create_entity
    return in_context


def _feed_input(c):
    keys = c.world.input
    return c.pick([
        partial(keys.press, c.or_wrong(c.pick(["w", "enter", "mouse_left", "pad_a"]))),
        partial(keys.move_mouse, c.or_wrong(3), 4),
        partial(keys.move_stick, "left", c.or_wrong(0.5), 0),
        partial(keys.type_text, c.or_wrong("é")),
        keys.release_all,
    ])  # fmt: skip


def _notes(world):
    return []


def _ask(c):
    world, entity, wrong = c.world, c.or_wrong(c.entity()), c.or_wrong
    return c.pick([
        *(partial(call, entity) for call in (world.parent, world.children, world.world_matrix)),
        *(partial(call, entity) for call in (world.exists, world.name, world.describe)),
        *(partial(call, entity) for call in (world.world_position, world.world_rotation)),
        partial(world.extras, entity),
        partial(world.components, entity),
        partial(world.has_resource, wrong(Note)),
        partial(world.native, wrong(Tag)),
        partial(world.cached, wrong(_notes)),
        partial(c.pick([world.watch, world.unwatch]), wrong(WATCHER)),
        partial(world.find, wrong(c.pick(NAMES))),
        partial(world.resource, wrong(Note)),
        partial(world.events, wrong(object)),
        partial(sf.cast_ray, world, wrong(c.point()), wrong((0, -1, 0))),
        partial(sf.cast_rays, world, wrong([c.point(), c.point()]), (0, -1, 0), ignore_each=entity),
        partial(sf.has_room, world, c.entity(sf.Character), wrong(2)),
        partial(sf.overlapping, world, wrong(sf.Collider.sphere(2)), c.point()),
        partial(sf.touching, world, entity),
        partial(sf.read_particles, world, c.entity(sf.Emitter)),
        partial(sf.play_sound, world, wrong(SOUND), at=c.entity_or_none()),
    ])  # fmt: skip


CALLS = {
    "spawn": lambda c: partial(
        c.world.spawn, *c.several(), parent=c.parent(), name=c.or_wrong(c.pick(NAMES))
    ),
    "spawn_many": _spawn_many,
    "in bulk": _in_bulk,
    "burst": _method(sf.Emitter, lambda c: [("burst_at", [[c.point()] * 2, c.below(4)], {})]),
    "spawn_model": lambda c: partial(sf.spawn_model, c.world, c.model, c.new(), parent=c.parent()),
    "despawn": lambda c: partial(c.world.despawn, c.or_wrong(c.entity())),
    "add": lambda c: partial(c.world.add, c.or_wrong(c.entity()), c.new()),
    "remove": lambda c: partial(c.world.remove, *c.held()),
    "pass on": _pass_on,
    "set_parent": lambda c: partial(
        c.world.set_parent, c.entity(), c.entity_or_none(), keep_world=c.coin()
    ),
    "set a world pose": lambda c: c.pick(
        [
            partial(c.world.set_world_position, c.entity(), c.or_wrong(c.point())),
            partial(c.world.set_world_rotation, c.entity(), c.or_wrong(sf.Quat.from_euler(1))),
        ]
    ),
    "disown": lambda c: partial(c.world.disown, c.entity()),
    "assign": _assign,
    "change in place": _change_in_place,
    "write through a view": _write_through_a_view,
    "esper": _through_esper,
    "emit": lambda c: partial(c.world.emit, c.pick([Tag, Tag(), Spot(1, 2), "word"])),
    "set_resource": lambda c: partial(
        c.world.set_resource, c.pick([Note, Note(c.point()), sf.Gravity(c.point())])
    ),
    "remove_resource": lambda c: partial(c.world.remove_resource, c.pick([Note, sf.Gravity, 1])),
    "set_state": lambda c: partial(c.world.set_state, c.or_wrong("play")),
    "push_state": lambda c: partial(c.world.push_state, c.pick(["play", "pause", "lost"])),
    "pop_state": lambda c: c.world.pop_state,
    "poses": lambda c: partial(
        c.pick([c.world.poses.track, c.world.poses.untrack, c.world.poses.snap]), c.entity()
    ),
    "input": _feed_input,
    "ask": _ask,
    "animate": _method(
        sf.Animator,
        lambda c: [
            ("play", [c.pick([*CLIPS, 0])], {"fade": c.pick(TAME), "layer": c.below(2)}),
            ("play", [0], {"loop": False, "speed": c.number(), "root_motion": c.coin()}),
            ("play", [c.pick(CLIPS)], {"fade": c.pick([1e-320, 1e300]), "time": c.number()}),
            ("blend", [{0: CLIPS[0], 1: CLIPS[2]}], {"mask": c.pick([None, "a"])}),
            ("stop", [], {"fade": c.number()}),
        ],
    ),
    "push": _method(
        sf.RigidBody,
        lambda c: [
            ("apply_force", [c.point(), c.point()], {}),
            ("apply_impulse", [c.point()], {}),
            ("apply_torque", [c.point()], {}),
            ("apply_angular_impulse", [c.point()], {}),
        ],
    ),
    "walk": _method(sf.Character, lambda c: [("move", [c.point()], {}), ("jump", [1], {})]),
    "go": _method(sf.NavAgent, lambda c: [("go_to", [c.point()], {})] * 3 + [("stop", [], {})]),
    "cut": _method(sf.Script, lambda c: [("skip", [], {}), ("cancel", [], {})]),
    "turn": _method(
        sf.Transform, lambda c: [("rotate", [c.point(), 1], {}), ("look_at", [c.point()], {})]
    ),
    "flip": _method(sf.Sprite, lambda c: [("play", [range(c.below(6))], {"fps": c.number()})]),
}
_OFTEN = {"spawn": 4, "despawn": 4, "add": 3, "remove": 3, "pass on": 2, "animate": 2}
_OFTEN |= {"assign": 3, "change in place": 3, "write through a view": 4}
_WEIGHTED = [name for name in CALLS for _ in range(_OFTEN.get(name, 1))]


def random_call(world, rng, model):
    """Its name, and the call."""
    chance = Chance(world, rng, model)
    name = chance.pick(_WEIGHTED)
    return name, CALLS[name](chance)

"""What a tween writes."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

import stepframe as sf
from stepframe.engine.kernels.eases import EASES
from support.scripted import notes, noting, slide, status, x_of


class Stats(sf.ColumnComponent):
    speed: sf.Float = 1
    gold: sf.Int = 0
    alive: sf.Bool = True


class Reach(NamedTuple):
    near: float = 0
    far: float = 2


@dataclass
class Hero:
    health: float = 100
    gold: int = 0
    cell: tuple[int, int] = (0, 0)
    aim: sf.Vec3 = field(default_factory=lambda: sf.Vec3(1, 2, 3))
    turn: sf.Quat = field(default_factory=lambda: sf.Quat(0, 0, 0, 1))
    reach: Reach = field(default_factory=Reach)
    paint: str = "black"
    target: float | None = None
    skills: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Wind:
    force: float = 2


class Bare:
    def __init__(self):
        self.count, self.share = 0, 0


def bounce(t):
    for until, middle, top in ((1, 0, 0), (2, 1.5, 0.75), (2.5, 2.25, 0.9375), (3, 2.625, 63 / 64)):
        if t < until / 2.75:
            return 7.5625 * (t - middle / 2.75) ** 2 + top


SLOW_STARTS = {
    **{name: lambda t, n=n: t**n for n, name in enumerate(["quad", "cubic", "quart", "quint"], 2)},
    "sine": lambda t: 1 - math.cos(t * math.pi / 2),
    "expo": lambda t: 2 ** (10 * t - 10),
    "circ": lambda t: 1 - math.sqrt(1 - t * t),
    "back": lambda t: 2.70158 * t**3 - 1.70158 * t**2,
    "elastic": lambda t: -(2 ** (10 * t - 10)) * math.sin((10 * t - 10.75) * 2 * math.pi / 3),
    "bounce": lambda t: 1 - bounce(1 - t),
}


def formula(ease, t):
    family, _, ends = ease.partition("_")
    if not ends:
        return t if ease == "linear" else 3 * t**2 - 2 * t**3
    slow = SLOW_STARTS[family]
    if ends == "in_out":
        return slow(2 * t) / 2 if t < 0.5 else 1 - slow(2 - 2 * t) / 2
    return slow(t) if ends == "in" else 1 - slow(1 - t)


def test_each_ease_follows_its_formula_and_ends_exactly(world):
    steps = [sf.Tween(sf.SELF, Stats, "speed", 2.1, 1, ease) for ease in EASES]
    entities = [world.spawn(Stats(speed=1.1), sf.Script(step)) for step in steps]
    # The usual exponential eases jump by 1/1024 as they start. Ours are scaled not to.
    slack = [1e-3 if ease.startswith(("expo", "elastic")) else 1e-6 for ease in EASES]

    for tick in range(1, 61):
        world.step()
        speeds = world.gather(entities, Stats)[0].speed
        assert (abs(speeds - [1.1 + formula(ease, tick / 60) for ease in EASES]) <= slack).all()

    assert len(EASES) == 32
    assert (speeds == np.float32(2.1)).all()


CUBE = sf.Mesh.cube()
FIELDS = {
    "a vector": (sf.Transform, "position", (2, 4, 6), (1, 2, 3), (2, 4, 6)),
    "one number for a scale": (sf.Transform, "scale", 3, (2, 2, 2), (3, 3, 3)),
    "an axis": (sf.Transform, "scale.y", 3, (1, 2, 1), (1, 3, 1)),
    "an integer column": (Stats, "gold", 7, 4, 7),
    "a float64 column": (lambda: sf.Timer(9), "seconds", 10.1, 9.55, 10.1),
    "a colour column": (sf.Tint, "color", "red", (1, 0.5, 0.5), (1, 0, 0)),
    "a colour's part": (sf.Tint, "color.g", 0, (1, 0.5, 1), (1, 0, 1)),
    "a column with a rule": (sf.NavAgent, "goal", (1, 0, 0), (0.5, 0, 0), (1, 0, 0)),
    "a weight": (lambda: sf.Morph([0] * 6), "weights.5", 1, [0] * 5 + [0.5], [0] * 5 + [1]),
    "a float that holds an int": (Hero, "health", 1, 50.5, 1.0),
    "an int": (Hero, "gold", 7, 4, 7),
    "a tuple of ints": (Hero, "cell", (3, 8), (2, 4), (3, 8)),
    "a plain vector's axis": (Hero, "aim.z", 4, (1, 2, 3.5), (1, 2, 4)),
    "inside a named tuple": (Hero, "reach.far", 3, (0, 2.5), (0, 3)),
    "a plain colour": (Hero, "paint", "white", (0.5, 0.5, 0.5, 1), (1, 1, 1, 1)),
    "a frozen dataclass": (Wind, "force", 0.1, 1.05, 0.1),
    "no annotation, and integers": (Bare, "count", 7, 4, 7),
    "no annotation, and a float": (Bare, "share", 1.0, 0.5, 1.0),
    "a camera": (sf.Camera, "exposure", 2, 1.5, 2.0),
    "a shared component": (lambda: sf.Outlined(width=2), "width", 5, 3.5, 5.0),
    "the HUD's offset": (sf.Hud, "offset", (3, 5), (1.5, 2.5), (3, 5)),
    "the HUD's colour": (sf.Text, "color", "#ff000000", (1, 0.5, 0.5, 0.5), (1, 0, 0, 0)),
    "the HUD's alpha": (sf.Text, "color.a", 0, (1, 1, 1, 0.5), (1, 1, 1, 0)),
    "one side of a size": (lambda: sf.Hud(size=(8, 9)), "size.x", 0, (4, 9), (0, 9)),
}


@pytest.mark.parametrize(("make", "path", "to", "halfway", "end"), FIELDS.values(), ids=FIELDS)
def test_any_numeric_field_is_halfway_at_half_time_and_then_ends(
    world, make, path, to, halfway, end
):
    component = make()
    kind, name = type(component), path.partition(".")[0]
    entity = world.spawn(*{sf.Transform: sf.Transform(), kind: component}.values())
    world.spawn(sf.Script(sf.Tween(entity, kind, path, to, 0.1)))

    world.step(3)
    np.testing.assert_allclose(getattr(world.get(entity, kind), name), halfway, atol=1e-6)
    world.step(3)

    found = getattr(world.get(entity, kind), name)
    assert np.array_equal(found, end)
    assert np.ndim(end) or type(found) is type(end)


def test_a_tween_goes_through_immutable_values_and_leaves_other_entities_theirs(world):
    look = sf.Renderable(CUBE, sf.Material("white"))
    other = world.spawn(sf.Transform(), look)
    step = sf.Tween(sf.SELF, sf.Renderable, "material.color", "red", 0.1)
    entity = world.spawn(sf.Transform(), look, sf.Script(step))

    world.step(6)

    assert tuple(world.get(entity, sf.Renderable).material.color) == (1, 0, 0, 1)
    assert world.get(other, sf.Renderable) is look


@pytest.mark.parametrize(
    ("resource", "path", "to"), [(Hero(), "gold", 9), (sf.Gravity(), "acceleration", (0, 1, 0))]
)
def test_a_resource_is_tweened_with_none_for_the_entity(world, resource, path, to):
    world.set_resource(resource)
    world.spawn(sf.Script(sf.Tween(None, type(resource), path, to, 0.1)))

    world.step(6)

    assert getattr(world.resource(type(resource)), path) == to


@pytest.mark.parametrize(("kind", "name"), [(sf.Transform, "rotation"), (Hero, "turn")])
@pytest.mark.parametrize("relative", [False, True])
def test_a_rotation_turns_evenly_the_short_way(world, kind, name, relative):
    chance = np.random.default_rng(2)
    starts, ends = (Rotation.from_quat(chance.normal(size=(12, 4))) for _ in range(2))
    entities = []
    for start, end in zip(starts.as_quat(), ends.as_quat(), strict=True):
        step = sf.Tween(sf.SELF, kind, name, end, 4 / 60, "linear", relative=relative)
        entities.append(world.spawn(kind(**{name: sf.Quat(*start)}), sf.Script(step)))

    for share in (0.25, 0.5, 0.75, 1):
        world.step()
        for entity, start, end in zip(entities, starts, ends, strict=True):
            way = Slerp([0, 1], Rotation.concatenate([start, end * start if relative else end]))
            found = np.asarray(getattr(world.get(entity, kind), name))
            assert (Rotation.from_quat(found).inv() * way(share)).magnitude() < 1e-5
            assert abs(np.linalg.norm(found) - 1) < 1e-6
    assert relative or np.array_equal(found, np.float32(ends[-1].as_quat()))


def test_a_turn_to_where_it_faces_already_stays_there(world):
    step = sf.Tween(sf.SELF, sf.Transform, "rotation", (0, 0, 0, -1), 1)
    entity = world.spawn(sf.Transform(), sf.Script(step))

    world.step(30)

    assert world.get(entity, sf.Transform).rotation.tolist() == [0, 0, 0, 1]


def test_a_tween_starts_from_the_value_as_it_begins_and_leaves_other_axes_to_the_game(world):
    entity = world.spawn(sf.Transform(), sf.Script(sf.Wait(steps=2), slide(10, 4)))
    world.step(2)
    world.get(entity, sf.Transform).position = 2, 0, 0
    world.step()
    world.get(entity, sf.Transform).position.y = 5

    world.step()

    assert world.get(entity, sf.Transform).position.tolist() == [6, 5, 0]


def test_a_tweened_pose_reaches_what_is_drawn_and_cast_at(world):
    box = world.spawn(sf.Transform(), sf.Collider.box((1, 1, 1)))
    world.step(5)
    assert sf.cast_ray(world, (4, 5, 0), (0, -1, 0), 9) is None
    world.spawn(sf.Script(slide(4, 3, box)))

    world.step(3)

    assert sf.cast_ray(world, (4, 5, 0), (0, -1, 0), 9).entity == box


@pytest.mark.parametrize("ease", ["back_in_out", "elastic_in", "elastic_out"])
@pytest.mark.parametrize(("kind", "name"), [(sf.Tint, "alpha"), (sf.Hud, "opacity")])
def test_an_overshoot_stays_in_the_fields_range(world, kind, name, ease):
    entity = world.spawn(kind(), sf.Script(sf.Tween(sf.SELF, kind, name, 0, 0.5, ease)))

    for tick in range(1, 31):
        world.step()
        wanted = min(max(1 - formula(ease, tick / 30), 0), 1)
        assert getattr(world.get(entity, kind), name) == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize(("kind", "name"), [(sf.Tint, "alpha"), (sf.Hud, "opacity")])
@pytest.mark.parametrize(("to", "relative"), [(0.05, False), (-2, True)])
def test_a_tween_that_would_leave_its_range_stands_at_the_limit(world, kind, name, to, relative):
    tween = sf.Tween(sf.SELF, kind, name, to, 0.2, "back_out", relative=relative)
    entity = world.spawn(kind(), sf.Script(tween))

    for tick in range(1, 13):
        world.step()
        wanted = 1 + (to if relative else to - 1) * formula("back_out", tick / 12)
        assert getattr(world.get(entity, kind), name) == pytest.approx(max(wanted, 0), abs=1e-4)
    assert status(world, entity) == "finished"


def test_a_dicts_key_may_be_an_integer_and_small_integers_do_not_overflow(world):
    entity = world.spawn(Hero(skills={1: 0.0, 2: 0.0}, cell=np.array([200, 9], np.uint8)))
    by_key = sf.Tween(entity, Hero, "skills.1", 3, 0.1)
    world.spawn(
        sf.Script(sf.Together(by_key, sf.Tween(entity, Hero, "cell.0", 255, 0.1, "back_out")))
    )

    world.step(6)

    hero = world.get(entity, Hero)
    assert (hero.skills, hero.cell.tolist()) == ({1: 3, 2: 0}, [255, 9])


@pytest.mark.parametrize(("kind", "name"), [(sf.Transform, "position"), (Hero, "aim")])
@pytest.mark.parametrize("newer_is_first", [False, True])
def test_a_newer_tween_takes_over_its_axes_for_good(world, kind, name, newer_is_first):
    entity = world.spawn(kind(**{name: sf.Vec3(0, 0, 0)}))
    older = sf.Tween(entity, kind, name, (10, 10, 0), 10 / 60, "linear"), noting("older")
    newer = sf.Wait(steps=4), sf.Tween(entity, kind, f"{name}.x", 0, 2 / 60, "linear")
    for steps in (newer, older) if newer_is_first else (older, newer):
        world.spawn(sf.Script(steps))

    world.step(5)
    assert getattr(world.get(entity, kind), name).tolist() == [2, 5, 0]
    world.step(5)

    assert getattr(world.get(entity, kind), name).tolist() == [0, 10, 0]
    assert notes(world) == [(10, "older")]


@pytest.mark.parametrize(("kind", "name"), [(sf.Transform, "position"), (Hero, "aim")])
@pytest.mark.parametrize("way", ["skipped", "frozen"])
def test_a_tween_takes_over_also_in_a_skip_and_from_a_frozen_script(kind, name, way):
    world = sf.Game(states=[sf.State("play"), sf.State("menu", frozen=True)]).start()
    entity, other = (world.spawn(kind(**{name: sf.Vec3(0, 0, 0)})) for _ in range(2))
    for each in (entity, other):
        world.spawn(sf.Script(sf.Tween(each, kind, name, (10, 10, 0), 10 / 60)))
    world.step(4)
    newer = sf.Script(sf.Tween(entity, kind, f"{name}.x", -1, 2 / 60), freezes=False)
    world.spawn(newer)

    newer.skip() if way == "skipped" else world.push_state("menu")
    world.step(2)
    world.set_state("play")
    world.step(6)

    assert getattr(world.get(entity, kind), name).tolist() == [-1, 10, 0]
    assert getattr(world.get(other, kind), name).tolist() == [10, 10, 0]


@dataclass
class Ring:
    x: float = 0
    r: float = 0
    a: tuple = (0.0, 0.0)


class Polar(NamedTuple):
    a: float = 0
    w: float = 0


@dataclass
class Drawing:
    ring: Ring = field(default_factory=Ring)
    polar: Polar = field(default_factory=Polar)
    points: list = field(default_factory=lambda: [(0.0, 0.0), (0.0, 0.0)])


def test_a_name_that_only_looks_like_an_axis_is_a_field_of_its_own(world):
    entity = world.spawn(Drawing())
    ends = {"ring.x": 1, "ring.r": 2, "ring.a": (3, 4), "polar.a": 5, "polar.w": 6}
    ends["points.1"] = 7, 8
    tweens = [sf.Tween(entity, Drawing, path, to, 0.1) for path, to in ends.items()]
    newer = sf.Wait(steps=1), sf.Tween(entity, Drawing, "points.1.y", 9, 0)
    world.spawn(sf.Script(sf.Together(*tweens, newer)))

    world.step(6)

    assert world.get(entity, Drawing) == Drawing(Ring(1, 2, (3, 4)), Polar(5, 6), [(0, 0), (7, 9)])


def test_of_two_tweens_that_begin_together_the_later_wins(world):
    entity = world.spawn(sf.Transform(), sf.Script(sf.Together(slide(9, 6), slide(-2, 2))))

    world.step(6)

    assert x_of(world, entity) == -2


@pytest.mark.parametrize(("kind", "name"), [(Stats, "speed"), (Hero, "health")])
@pytest.mark.parametrize("is_despawned", [False, True])
def test_a_tween_whose_target_goes_harms_nothing_and_keeps_time(world, kind, name, is_despawned):
    target = world.spawn(kind())
    world.spawn(sf.Script(sf.Tween(target, kind, name, 50, 0.1), noting("end")))
    world.step(2)
    world.despawn(target) if is_despawned else world.remove(target, kind)
    world.step()
    heir = world.spawn(kind())

    world.step(5)

    assert getattr(world.get(heir, kind), name) == getattr(kind(), name)
    assert notes(world) == [(6, "end")]


def test_a_tween_follows_its_target_to_another_row(world):
    target = world.spawn(sf.Transform())
    world.spawn(sf.Script(slide(4, 4, target)))
    world.step()
    world.add(target, Stats())
    others = world.spawn_many(300, sf.Transform())

    world.step(3)

    assert x_of(world, target) == 4
    assert not world.gather(others, sf.Transform)[0].position.any()


@pytest.mark.parametrize(
    ("entity", "kind", "name"),
    [(sf.SELF, Stats, "speed"), (sf.SELF, Hero, "gold"), (None, Hero, "gold")],
)
def test_a_target_that_lacks_the_component_from_the_start_gets_a_warning(world, entity, kind, name):
    owner = world.spawn(sf.Script(sf.Tween(entity, kind, name, 5, 0.1)))

    with pytest.warns(sf.StepframeWarning, match=f"{kind.__name__}.{name} does nothing") as heard:
        world.step(6)

    assert (len(heard), status(world, owner)) == (1, "finished")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((1, sf.Transform, "postion", 1, 1), "Did you mean 'position'"),
        ((1, Hero, "helth", 1, 1), "Did you mean 'health'"),
        ((1, sf.Outlined, "widht", 1, 1), "Did you mean 'width'"),
        ((1, sf.Transform, "position.w", 1, 1), "no axis 'w'"),
        ((1, Stats, "speed.x", 1, 1), "no axis 'x'"),
        ((1, sf.Transform, "rotation.y", 1, 1), "no angle"),
        ((1, sf.Transform, "rotation", (0, 0, 0, 0), 1), "no rotation"),
        ((1, Stats, "speed", 1, 1, "quad_inn"), "Did you mean 'quad_in'"),
        ((1, Stats, "alive", False, 1), "no quantity"),
        ((1, Stats, "gold", 2.5, 1), "integers"),
        ((1, Stats, "speed", math.nan, 1), "finite"),
        ((1, Stats, "speed", 1, -1), "seconds"),
        ((1, sf.Transform, "position", (1, 2), 1), "Transform.position"),
        ((1, sf.Tint, "alpha", 2, 1), "at most 1"),
        ((1, sf.Tint, "color.r", -1, 1), "at least 0"),
        ((1, sf.Hud, "opacity", 2, 1), "at most 1"),
        ((1, sf.Text, "color", "reed", 1), "no colour"),
        ((1, sf.Morph, "weights", [1] * 5, 1), "one at a time"),
        ((1, Stats(), "speed", 1, 1), "a class such as"),
        ((1, Hero, "reach.__class__.far", 1, 1), "private"),
        ((None, Stats, "speed", 1, 1), "sf.SELF"),
        (("door", Stats, "speed", 1, 1), "world.find"),
    ],
)
def test_a_tween_that_could_not_work_is_refused_as_it_is_made(arguments, message):
    with pytest.raises(sf.Error, match=message):
        sf.Tween(*arguments)


@pytest.mark.parametrize(
    ("kind", "path", "to", "message"),
    [
        (Bare, "cont", 1, "Did you mean 'count'"),
        (Hero, "reach.fra", 1, "Did you mean 'far'"),
        (Hero, "target", 1, "Hero.target is None"),
        (Hero, "aim", 1, "as many numbers"),
        (sf.Hud, "anchor", (0, 1), "Hud.anchor is 'top_left', but"),
    ],
)
def test_what_only_the_component_can_show_fails_the_script_as_it_begins(
    world, kind, path, to, message
):
    steps = sf.Together(sf.Tween(sf.SELF, kind, path, to, 1), slide(5, 5))
    entity = world.spawn(kind(), sf.Transform(), sf.Script(steps))

    with pytest.raises(sf.Error, match=message):
        world.step()
    world.step()

    assert (status(world, entity), x_of(world, entity)) == ("failed", 0)


def test_a_number_in_a_dict_is_tweened_in_place(world):
    stats = {"speed": 2.0, "keys": 1, "aim": (0.0, 0.0)}
    steps = [sf.Tween(sf.SELF, Hero, f"skills.{it}", 4, 1, "linear") for it in ("keys", "aim.y")]
    world.spawn(Hero(skills=stats), sf.Script(sf.Together(*steps)))

    world.step(30)

    assert stats == {"speed": 2, "keys": 2.5, "aim": (0, 2)}

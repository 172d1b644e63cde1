"""A level that Blender has exported. `blender_level.py` says what is in it."""

import gc
import shutil
import weakref
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import stepframe as sf
from stepframe import testing
from support.blender import needs_blender, run_blender

SAMPLES = Path(__file__).parents[2] / "engine" / "assets" / "samples"
LEVEL = SAMPLES / "level.glb"


@dataclass
class Door:
    key: str
    locked: bool = False


@dataclass
class Switch:
    target: int


class Start:
    pass


class Health(sf.ColumnComponent):
    points: sf.Int = 1


PROPERTIES = {"Door": Door, "Switch": Switch, "Start": Start, "health": Health}
TYPES = list(PROPERTIES.values())


def spawn(world, *components, path=LEVEL):
    model = sf.load_model(path)
    return sf.spawn_level(world, model, *components, properties=PROPERTIES, ignore=["addon_*"])


def setup(world):
    spawn(world)
    start = sf.Transform(world.world_position(world.find("Start")))
    world.spawn(start, sf.Character(), name="hero")


def walk(world):
    world.get(world.find("hero"), sf.Character).move((0, 0, -6))
    for event in world.events(sf.TriggerEntered):
        if world.has(event.trigger, Switch):
            world.despawn(world.get(event.trigger, Switch).target)


GAME = sf.Game(setup, fixed=[walk], types=TYPES)


@pytest.fixture
def world():
    return GAME.start()


def hit(world, origin, direction, **options):
    found = sf.cast_ray(world, origin, direction, **options)
    return found and (world.name(found.entity), round(found.distance, 3))


def test_the_properties_of_objects_meshes_materials_bones_and_the_scene_are_read():
    model = sf.load_model(LEVEL)
    nodes = {node.name: node for node in model.nodes}
    link = {"name": "Door", "type": "Object"}
    notes = {"flag": 1, "path": [1, 2, 3], "deep": {"tags": ["a", "b"]}, "link": link}

    assert nodes["Door"].extras == {"collider": "box", "Door": {"key": "gold", "locked": 1}}
    assert nodes["Sign"].extras == {"_notes": notes, "addon_setting": 4}
    assert nodes["Crate"].data_extras == {"health": 3}
    assert nodes["Bone"].extras == {"_weak_spot": 1}
    assert nodes["Handle"].extras == {}
    assert [p.material_extras for p in nodes["Floor"].primitives] == [{}, {"footsteps": "soft"}]
    assert model.extras == {"music": "cave.ogg"}


def test_properties_become_components_and_an_object_overrides_its_mesh(world):
    door = world.find("Door")

    assert world.get(door, Door) == Door("gold", True)
    assert world.get(door, Door).locked is True
    assert world.get(world.find("Plate"), Switch).target == door
    assert world.get(world.find("Crate"), Health).points == 3
    assert world.get(world.find("Crate-rigid"), Health).points == 5
    assert world.extras(door)["Door"]["key"] == "gold"
    assert world.get(world.find("Sun"), sf.DirectionalLight).intensity == 3


def test_each_instance_of_a_collection_links_within_itself_and_is_solid(world):
    for gate, x in (("Gate", 3), ("Gate.001", 5)):
        lever, post = (world.find(name, under=world.find(gate)) for name in ("Lever", "Post"))

        assert world.get(lever, Switch).target == post
        assert sf.cast_ray(world, (x, 9, 0), (0, -1, 0)).entity == post


def test_colliders_are_where_blender_shows_the_meshes(world):
    assert hit(world, (8, 5, 8), (0, -1, 0)) == ("Floor", 5)
    assert hit(world, (8, -5, 8), (0, 1, 0)) == ("Floor", 4)  # The other material.
    assert hit(world, (4, 2, 0), (0, 0, -1)) == ("Wall-col", 3.75)
    assert hit(world, (-4, 1, -1), (0, 0, -1)) == ("Wall-col.001", 2.75)
    assert hit(world, (0.9, 2.1, 0), (0, 0, -1)) == ("Door", 3.9)
    assert hit(world, (7, 1, 8), (1, 0, 0)) == ("Fence-colonly", 2)
    assert hit(world, (0, 9, -1), (0, -1, 0), triggers=True) == ("Plate", 7)
    assert hit(world, (0, 1, 3), (0, 0, -1), triggers=True, ignore=world.find("hero"))[1] == 3.5
    assert hit(world, (6, 9, 6), (0, -1, 0), triggers=True) == ("Aura", 7)


def test_triggers_and_collision_meshes_are_not_drawn(world):
    for name in ("Fence-colonly", "Exit-trigger"):
        assert not world.has(world.find(name), sf.Renderable)
        assert world.children(world.find(name)) == []
    assert world.has(world.find("Handle"), sf.Renderable)


def test_bodies_fall_to_the_floor_and_a_mirrored_one_too(world):
    world.step(90)

    places = world.world_position([world.find("Crate"), world.find("Crate-rigid")])
    assert np.allclose(places, [(-4, 0.4, 0), (-6, 0.4, 0)], atol=0.02)
    assert world.get(world.find("Crate"), sf.RigidBody).mass == 5


def test_a_hero_walks_from_the_start_over_the_plate_through_the_door_to_the_exit(world):
    nose = world.world_rotation(world.find("Start")) @ (0, 0, 1)
    entered = []
    for _ in range(120):
        world.step()
        entered += [world.name(event.trigger) for event in world.events(sf.TriggerEntered)]

    assert np.allclose(nose, (0, 0, -1), atol=1e-6)
    assert entered == ["Plate", "Exit-trigger"]


def test_a_level_follows_its_roots_transform():
    world = sf.Game().start()
    spawn(world, sf.Transform((100, 0, 0), sf.Quat.from_euler(y=np.pi), scale=2))

    assert hit(world, (92, 4, 0), (0, 0, 1)) == ("Wall-col", 7.5)


def test_a_level_repeats_through_rollbacks_and_in_a_match():
    testing.assert_deterministic(GAME, steps=40)
    match = testing.Match(sf.Game(setup, fixed=[walk], types=TYPES, players=3), 2)
    match.advance(0.3)
    match.join()
    match.advance(0.7)
    match.settle()

    assert len({peer.world.checksum() for peer in match.peers}) == 1
    assert [peer.world.count(Door) for peer in match.peers] == [0, 0, 0]


def test_a_save_plays_on_alike_even_when_the_level_is_spawned_again(tmp_path):
    def play_on(world):
        before = world.checksum()
        spawn(world, sf.Transform((50, 0, 0)), path=copy)
        world.step(40)
        return before, world.checksum(), world.extras(world.find("Crate"))["RigidBody.mass"]

    copy = shutil.copy(LEVEL, tmp_path)
    world = sf.Game(types=TYPES).start()
    model = weakref.ref(world.get(spawn(world, path=copy), sf.ModelInstance).model)
    world.step(20)
    world.save(tmp_path / "game.save")
    wanted = play_on(world)
    del world
    gc.collect()
    assert model() is None  # So the load shares nothing with it, as in another process.

    assert play_on(sf.Game(types=TYPES).load(tmp_path / "game.save")) == wanted


def test_a_preloaded_level_is_spawned_by_a_state(offscreen):
    def wait(world):
        if sf.preload_status(world).done:
            world.set_state("play")

    loading = sf.State("loading", enter=lambda world: sf.preload(world, LEVEL), fixed=[wait])
    world = sf.Game(states=[loading, sf.State("play", enter=spawn)]).start()
    world.step(10)
    above = sf.Transform((0, 30, 0), sf.Quat.facing((0, -1, 0)))
    world.spawn(above, sf.Camera(orthographic_height=20))
    renderer = offscreen((40, 40))
    renderer.draw(world)

    for red, green, blue in renderer.read()[[4, 20], [20, 38], :3].tolist():  # The exit, the fence.
        assert green > red + 30 and green > blue + 30  # noqa: PT018
    assert world.count(Door) == 1
    world.set_state("loading")
    with pytest.raises(KeyError):
        world.find("Door")


@needs_blender
def test_a_fresh_export_gives_the_same_level_and_one_without_properties_a_warning(tmp_path):
    fresh, plain = tmp_path / "level.glb", tmp_path / "plain.glb"
    run_blender(SAMPLES / "blender_level.py", fresh, plain)
    worlds = [sf.Game().start() for _ in range(3)]

    spawn(worlds[0])
    spawn(worlds[1], path=fresh)
    with pytest.warns(sf.StepframeWarning, match="tick Include > Custom Properties"):
        spawn(worlds[2], path=plain)

    assert worlds[1].checksum() == worlds[0].checksum()
    assert worlds[2].has(worlds[2].find("Wall-col.001"), sf.Collider)

"""Far more of everything than a game has. benchmarks/soak.py runs the churn for longer."""

import gc
import sys
import weakref

import numpy as np
import pytest

import stepframe as sf
from support.kinds import Health, Velocity
from support.scenes import QUAD, RED, at, drawn, flat, front_camera, skinned_quad


def test_a_million_entities_move_and_the_few_in_view_are_drawn(renderer):
    def move(world):
        for transform, velocity in world.columns(sf.Transform, Velocity):
            transform.position += velocity.linear

    world = sf.Game(front_camera, fixed=[move]).start()
    places = sf.Transform.many(position=sf.Vec3(-10 * np.arange(1_000_000), 0, 0))
    made = world.spawn_many(1_000_000, places, Velocity(linear=(5, 0, 0)), flat("red"))
    world.step(2)

    assert at(drawn(renderer, world), 0, 0) == RED
    assert renderer.stats.instances == 1
    assert world.get(made[-1], sf.Transform).position.x == -9_999_980
    with pytest.raises(sf.Error, match="2,097,152 entities at most"):
        world.spawn_many(1_100_000)


def test_five_thousand_lights_light_the_view_and_the_rest_are_counted(world, renderer):
    front_camera(world)
    world.spawn(sf.Transform(), sf.Renderable(QUAD, sf.Material(roughness=1)))
    places = sf.Transform.many(position=sf.Vec3(np.arange(5000)[::-1] * 3, 0, 1))
    world.spawn_many(5000, places, sf.PointLight("red", 20, range=2))

    assert at(drawn(renderer, world), 0, 0) == RED
    assert renderer.stats.lights_dropped == 5000 - sf.MAX_PUNCTUAL_LIGHTS


def test_a_thousand_worlds_are_made_and_freed():
    stores = []
    for seed in range(1000):
        world = sf.Game(lambda world: world.spawn(sf.Transform(), Health())).start(seed)
        world.step()
        stores.append(weakref.ref(world._store))

    assert sum(store() is not None for store in stores) <= 2


def test_churn_leaves_memory_rows_and_gl_objects_flat(world, renderer, rng):
    front_camera(world)
    world.spawn(sf.DirectionalLight())
    renderer.size = 8, 8

    def run(frames):
        for _ in range(frames):
            paint = sf.Material(rng.random(3), texture=sf.Texture(np.zeros((2, 2), np.uint8)))
            root = skinned_quad(world, material=paint)[0]
            world.add(root, sf.Timer(steps=5, despawn=True))
            world.spawn(sf.PointLight(), sf.Morph([1]), parent=root, name=f"{world.time.tick}")
            world.advance(1 / 60)
            renderer.draw(world)
        gc.collect()
        return np.array([sys.getallocatedblocks(), renderer.stats.gl_objects, world._store.top])

    blocks, objects, rows = np.diff([run(200) for _ in range(4)], axis=0).T

    assert blocks.min() < 100  # A leak shows in every stretch. A cache that fills does not.
    assert not objects.any()
    assert not rows.any()


def test_a_frame_of_many_draw_calls_sets_off_no_garbage_collection(world, renderer):
    front_camera(world)
    for shade in np.linspace(0, 1, 300).tolist():
        world.spawn(sf.Renderable(QUAD, sf.Material((shade, 0, 0), unlit=True)))
    renderer.size = 8, 8
    renderer.draw(world)
    before = gc.get_stats()[0]["collections"]

    for _ in range(20):
        renderer.draw(world)

    assert renderer.stats.draw_calls == 300
    assert gc.isenabled()
    assert gc.get_stats()[0]["collections"] - before <= 2

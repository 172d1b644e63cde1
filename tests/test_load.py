"""Far more of everything than a game has. benchmarks/soak.py runs the churn for longer."""

import gc
import weakref

import numpy as np
import pytest

import stepframe as sf
from support import churn, memory
from support.kinds import Health, Velocity
from support.scenes import QUAD, RED, at, drawn, flat, front_camera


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
        stores.append(weakref.ref(world._entities.store))

    assert sum(store() is not None for store in stores) <= 2


ALLOWED = {"Python and numpy bytes": 6_000, "heap bytes": 400_000, "GL objects": 0}
"""For a whole run. numpy and malloc keep some freed blocks to use again, which accounts for up
to 2.5 KB of the first and 140 KB of the second."""


def test_churn_leaves_memory_and_gl_objects_flat(offscreen):
    churn.run(churn.game.start(), offscreen(), 10)  # Compiling is slow while it is traced.
    with memory.tracing(), sf.Renderer.offscreen((64, 36)) as renderer:
        gauges = {
            "Python and numpy bytes": memory.traced_bytes,
            "GL objects": lambda: renderer.stats.gl_objects,
        }
        # Other drivers, Mesa's null one among them, may grow by themselves.
        if memory.CAN_READ_HEAP and "llvmpipe" in renderer.ctx.info["GL_RENDERER"]:
            gauges["heap bytes"] = memory.heap_bytes
        world, readings = churn.game.start(), []
        # The run more than doubles in length, so an array that grows by doubling has to show.
        for _ in range(4):
            churn.run(world, renderer, 100)
            readings.append(memory.read(gauges))

    assert memory.excess(readings, ALLOWED) == {}


@pytest.mark.parametrize(
    "held", [(0, 7, 7, 7), (0, 0, 0, 7), (0, 7, 0, 0)], ids=["at first", "at last", "for a while"]
)
def test_the_gauge_sees_seven_kilobytes_whenever_they_are_held(held):
    readings = []
    with memory.tracing():
        for kilobytes in held:
            leak = np.zeros(1000 * kilobytes, np.uint8)
            readings.append(memory.read({"Python and numpy bytes": memory.traced_bytes}))
            del leak

    assert memory.excess(readings, ALLOWED).keys() == {"Python and numpy bytes"}


def test_the_gauge_reads_no_growth_from_tuples_that_were_freed_before_it_began():
    held = [(each, each, each) for each in range(1000)]
    held.clear()
    readings = []
    with memory.tracing():
        for _ in range(2):
            held = [(each, each, each) for each in range(200)]
            readings.append(memory.read({"Python and numpy bytes": memory.traced_bytes}))

    assert memory.excess(readings, ALLOWED) == {}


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

"""Blended particles are drawn far to near, and emitters out of view are not drawn."""

import numpy as np
import pytest

import stepframe as sf
from stepframe.engine.render import quads
from support.pictures import looking
from support.scenes import BLUE, RED, at, drawn, front_camera

SOLID = sf.Texture([[255]])


def plan(world):
    return sf.FramePlanner().plan(world, (64, 64), alpha=1)


def drawn_from(frame):
    """The instances of each draw call, in order."""
    batches = [data for op, data in frame.commands if op is sf.RenderOp.RENDER_GEOMETRY]
    return [frame.instances["matrix"][each.first :][: each.length, :, 3] for each in batches]


def test_each_camera_sees_the_nearer_particle_on_top_whichever_is_older(world, renderer):
    for x, side in ((0, 1), (0.5, -1)):
        half = sf.Viewport((x, 0, 0.5, 1))
        world.spawn(looking((0, 0, 9 * side), (0, 0, 0)), sf.Camera(viewport=half))
    colors = ["blue", "blue", "red", "red"]
    puffs = sf.Emitter(speed=0, size=2, color=colors, texture=SOLID)
    emitter = world.get(world.spawn(sf.Transform(), puffs), sf.Emitter)
    for z, steps in ((1, 45), (-1, 2)):
        emitter.burst_at([(0, 0, z)])
        world.step(steps)

    picture = drawn(renderer, world)

    assert (at(picture, -2, 0), at(picture, 2, 0)) == (RED, BLUE)


@pytest.mark.parametrize("counts", [[5], [3000], [2, 47, 48, 49, 700, 2500]])
def test_each_blended_emitters_particles_are_in_order_of_depth(world, counts):
    eye = np.array([30, 20, 10])
    world.spawn(looking(eye, (0, 0, 0)), sf.Camera())
    emitters = [
        world.spawn(sf.Transform(eye * (place - 9) / 9), sf.Emitter(burst=count, radius=1))
        for place, count in enumerate(counts)
    ]
    world.step(3)

    found = np.concatenate(drawn_from(plan(world)))

    own = [sf.read_particles(world, each)[:, :3] for each in emitters]
    expected = np.concatenate([points[np.argsort(points @ eye)] for points in own])
    np.testing.assert_allclose(found @ eye, expected @ eye, atol=2e-3)
    assert sorted(found.tolist()) == sorted(expected.tolist())


@pytest.mark.parametrize("count", [9, 200])
def test_particles_at_one_depth_keep_the_newest_on_top(world, rng, count):
    front_camera(world)
    entity = world.spawn(sf.Transform(), sf.Emitter(speed=0))
    points = np.column_stack([rng.uniform(-3, 3, (count, 2)), rng.integers(0, 3, count)])
    world.get(entity, sf.Emitter).burst_at(points)
    world.step()

    (found,) = drawn_from(plan(world))

    assert np.array_equal(found, np.float32(points[np.argsort(points[:, 2], kind="stable")]))


@pytest.mark.parametrize("additive", [False, True])
@pytest.mark.parametrize("count", [3, 3000])
def test_an_emitter_is_drawn_only_while_a_particle_is_in_view(world, additive, count):
    front_camera(world)
    entity = world.spawn(sf.Transform((20, 0, 0)), sf.Emitter(burst=count, additive=additive))
    world.step(2)
    assert len(plan(world).instances) == 0

    world.get(entity, sf.Emitter).burst_at([(0, 0, 0)])
    world.step()

    assert len(plan(world).instances) == count + 1


def test_two_cameras_share_the_instances_of_an_additive_emitter(world):
    for x in (0, 0.5):
        front_camera(world, viewport=sf.Viewport((x, 0, 0.5, 1)))
    world.spawn(sf.Transform(), sf.Emitter(burst=50, additive=True))
    world.step()

    frame = plan(world)

    assert (len(frame.instances), [len(each) for each in drawn_from(frame)]) == (50, [50, 50])


@pytest.mark.parametrize("height", [8, None])
def test_culling_emitters_changes_no_pixel(world, renderer, rng, monkeypatch, height):
    front_camera(world, orthographic_height=height)
    for place in rng.uniform(-14, 14, (150, 3)):
        looks = {"size": (0, rng.uniform(0, 9)), "color": (*rng.uniform(size=3), 0.3)}
        options = {"burst": rng.integers(1, 40), "local": place[0] > 0, "texture": SOLID}
        world.spawn(sf.Transform(place), sf.Emitter(**looks, **options))
    world.step(20)

    culled, instances = drawn(renderer, world, alpha=0.5), renderer.stats.instances
    monkeypatch.setattr(quads, "_PLANES_BEFORE_FAR", 0)

    assert np.array_equal(culled, drawn(renderer, world, alpha=0.5))
    assert 0 < instances < renderer.stats.instances / 2

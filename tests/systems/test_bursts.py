import numpy as np
import pytest

import stepframe as sf
from stepframe.systems.particles import drawing
from support.scenes import QUAD, drawn, front_camera

SOLID = sf.Texture([[255]])
POINTS = np.array([(1, 2, 3), (-4, 0, 0)])


def places(world, entity, alpha=1.0):
    return sf.read_particles(world, entity, alpha=alpha)[:, :3]


def test_bursts_start_at_their_points_in_the_next_step_wherever_the_emitter_is(world):
    pose = sf.Transform((9, 9, 9), sf.Quat.from_euler(x=1), 3)
    entity = world.spawn(pose, sf.Emitter(speed=60, spread=0))
    emitter = world.get(entity, sf.Emitter)

    emitter.burst_at(POINTS, [2, 1], directions=[(5, 0, 0), (0, 0, -1)])
    emitter.burst_at((0, 0, 0))
    assert (emitter.count, len(places(world, entity))) == (0, 0)
    world.step()

    assert places(world, entity, 0).tolist() == [[1, 2, 3], [1, 2, 3], [-4, 0, 0], [0, 0, 0]]
    expected = [(2, 2, 3), (2, 2, 3), (-4, 0, -1), (0, 1, 0)]
    np.testing.assert_allclose(places(world, entity), expected, atol=1e-5)
    assert emitter.count == 4


def test_a_burst_at_a_point_is_the_burst_of_an_emitter_that_stands_there(world):
    options = {"speed": (1, 3), "lifetime": (0.05, 0.3), "radius": 1, "rate": 500, "seed": 5}
    usual = world.spawn(sf.Transform(POINTS[0]), sf.Emitter(**options))
    placed = world.spawn(sf.Transform(POINTS[0]), sf.Emitter(**options))

    for step in range(30):
        world.get(usual, sf.Emitter).burst = step
        world.get(placed, sf.Emitter).burst_at(POINTS[0], step)
        world.step()
        ours, expected = (sf.read_particles(world, each) for each in (placed, usual))
        np.testing.assert_allclose(ours, expected, atol=1e-5)


def test_local_bursts_are_in_the_entitys_space(world):
    emitter = sf.Emitter(speed=0, local=True, despawn=True, lifetime=0.1)
    emitter.burst_at(POINTS)
    entity = world.spawn(sf.Transform((0, 10, 0)), emitter)

    world.step()
    assert places(world, entity).tolist() == (POINTS + np.array([0, 10, 0])).tolist()
    world.step(6)
    assert not world.exists(entity)


def test_bursts_obey_the_limit(world):
    entity = world.spawn(sf.Emitter(speed=0, limit=5, burst=9))
    for count in (3, 500_000):
        world.get(entity, sf.Emitter).burst_at(POINTS, count)
    world.step()

    assert places(world, entity)[:, 0].tolist() == [1, 1, 1, -4, -4]


def test_bursts_that_wait_survive_a_save_and_a_rollback(tmp_path):
    world = sf.Game().start()
    entity = world.spawn(sf.Emitter(rate=100))
    world.step(9)
    world.get(entity, sf.Emitter).burst_at(POINTS, 20)
    world.save(tmp_path / "a")
    snapshot, loaded = world.snapshot(), sf.Game().load(tmp_path / "a")
    world.step(3)
    expected = world.checksum()

    world.restore(snapshot)
    for each in (world, loaded):
        each.step(3)
        assert (each.checksum(), each.get(entity, sf.Emitter).count) == (expected, 60)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"points": [(0, np.nan, 0)]}, "points must be a finite"),
        ({"points": [(0, 0)]}, r"points must be \(x, y, z\)"),
        ({"count": -1}, "count must be"),
        ({"count": 1.5}, "count must hold integers"),
        ({"count": [1, 2, 3]}, "count must match"),
        ({"directions": np.ones((3, 3))}, "directions must match"),
        ({"directions": (np.inf, 0, 0)}, "directions must be a finite"),
    ],
)
def test_a_bad_burst_is_named_and_changes_nothing(world, arguments, words):
    emitter = world.get(world.spawn(sf.Emitter()), sf.Emitter)
    before = world.checksum()

    emitter.burst_at([])
    with pytest.raises(sf.Error, match=words):
        emitter.burst_at(**{"points": POINTS} | arguments)

    assert world.checksum() == before


def test_an_emitter_does_not_depend_on_those_made_before_it():
    colors = ["red", "blue"]
    for _ in range(2):
        emitter = sf.Emitter(burst=1, speed=(1, 2), gravity=(0.0, 0, 0), color=colors)
        assert emitter.speed.tolist() == [1, 2]
        emitter.speed[0] = 7
    colors[0] = "lime"

    assert sf.Emitter(color=colors).color[0].tolist() == [0, 1, 0, 1]
    assert np.signbit(sf.Emitter(gravity=(-0.0, 0, 0)).gravity.x)
    for equal in (True, 1.0):
        with pytest.raises(sf.Error, match="burst"):
            sf.Emitter(burst=equal)


def scatter_emitters(world, rng, count, looks, spread=4):
    for _ in range(count):
        color = (*rng.uniform(0, 0.5, 3), 0.6)
        options = {"burst": 3, "radius": 0.1, "size": 0.4, "color": color}
        emitter = sf.Emitter(**options | looks[rng.integers(len(looks))])
        world.spawn(sf.Transform(rng.uniform(-spread, spread, 3)), emitter)
    world.step()


@pytest.mark.parametrize(
    ("looks", "most"),
    [
        ([{}], 1),
        ([{"additive": True}, {"additive": True, "texture": SOLID}], 2),
        ([{"order": 1}, {"order": -1}], 2),
        ([{}, {"additive": True}], 12),
    ],
)
def test_emitters_that_look_alike_share_draw_calls(world, renderer, rng, looks, most):
    front_camera(world)
    scatter_emitters(world, rng, 200, looks)

    drawn(renderer, world)

    assert len(looks) <= renderer.stats.draw_calls <= most
    assert renderer.stats.instances == 600


@pytest.mark.parametrize(
    "lens",
    [
        {},
        {"orthographic_height": None},
        {"layer_mask": 1},
        {"passes": [sf.Pass(mirror=((0, 0, -5), (0, 0, 1)))]},
    ],
)
def test_sharing_draw_calls_changes_no_pixel(world, renderer, rng, monkeypatch, lens):
    front_camera(world, **lens)
    glass = sf.Renderable(QUAD, sf.Material((0, 1, 0, 0.5), unlit=True, alpha_mode="blend"))
    for place in rng.uniform(-2, 2, (3, 3)):
        world.spawn(sf.Transform(place), glass)
        world.spawn(sf.Transform(-place), sf.Sprite(SOLID, size=3, color=(1, 0, 0, 0.5)))
    looks = [{}, {"texture": SOLID}, {"texture": SOLID, "size": 1}, {"additive": True}]
    scatter_emitters(world, rng, 150, [*looks, {"order": 1}], spread=3)
    for entity, _ in list(world.query(sf.Emitter))[::9]:
        world.add(entity, sf.Layers.of(1))

    shared = drawn(renderer, world).astype(int)
    calls = renderer.stats.draw_calls
    monkeypatch.setattr(drawing, "_LARGE", 0)
    apart = drawn(renderer, world)

    assert calls < renderer.stats.draw_calls or "passes" in lens
    assert apart[..., :3].any(axis=2).mean() > 0.05
    assert np.abs(shared - apart).max() <= 3  # Sums of light round by their order.

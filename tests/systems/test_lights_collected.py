import math
import tracemalloc

import numpy as np
import pytest

import stepframe as sf
from support.kinds import position
from support.scenes import QUAD, at, drawn, front_camera

FLOATS = sf.LIGHT_UNIFORMS.itemsize // 4
DOWN = sf.Quat.from_euler(-math.pi / 2)


def packed(lights, fill=np.nan, eye=(1, 2, 3)):
    staging = np.full(FLOATS + 12, fill, np.float32)
    sf.write_light_uniforms(staging, 8, lights, *eye)
    return staging


def block_of(staging):
    return staging[8 : 8 + FLOATS].view(sf.LIGHT_UNIFORMS)[0]


def test_each_kind_gets_the_parameters_in_the_table(world):
    world.spawn(sf.AmbientLight((1, 0, 0), 0.25))
    world.spawn(sf.AmbientLight((1, 1, 0), 0.5))
    world.spawn(sf.Transform(rotation=DOWN, scale=5), sf.DirectionalLight((1, 1, 0.5), 2))
    world.spawn(sf.Transform((1, 2, 3)), sf.PointLight((0, 1, 0), 4, range=9))
    world.spawn(sf.Transform(rotation=DOWN), sf.SpotLight(inner=0.2, outer=0.5))
    world.spawn(sf.Transform(), sf.SpotLight(inner=0.5, outer=0.5))
    world.spawn(sf.Transform(), sf.DirectionalLight())

    block = block_of(packed(sf.collect_scene_lights(world)))

    expected = {
        "ambient": (0.75, 0.5, 0, 0),
        "sun_direction": (0, -1, 0, 0),
        "sun_color": (2, 2, 1, 0),
        "eye": (1, 2, 3, 0),
        "counts": (4, 0, 0, 0),
    }
    for name, value in expected.items():
        np.testing.assert_allclose(block[name], value, atol=1e-6, err_msg=name)
    ramp = 1 / (math.cos(0.2) - math.cos(0.5))
    params = [(9, 0, 0, 0), (0, math.cos(0.5), ramp, 1), (0, math.cos(0.5), 1e6, 1), (0, 0, 0, 2)]
    np.testing.assert_allclose(block["punctual_params"][:4], params, rtol=1e-5)
    assert block["punctual_position"][0].tolist() == [1, 2, 3, 0]
    assert block["punctual_color"][0].tolist() == [0, 4, 0, 0]
    np.testing.assert_allclose(block["punctual_direction"][1], (0, -1, 0, 0), atol=1e-6)


def test_the_block_begins_as_documented():
    names = "ambient", "sun_direction", "sun_color", "eye", "counts"
    names += tuple(f"punctual_{name}" for name in ("position", "color", "direction", "params"))

    assert sf.LIGHT_UNIFORMS.names[:9] == names
    offsets = [sf.LIGHT_UNIFORMS.fields[name][1] for name in names]
    assert offsets == [0, 16, 32, 48, 64, 80, 2128, 4176, 6224]


def test_the_packer_writes_every_float_of_its_block_and_no_other(world):
    world.spawn(sf.Transform(), sf.PointLight())
    lights = sf.collect_scene_lights(world)

    over_nan, over_sevens = packed(lights), packed(lights, 7)

    assert block_of(over_nan).tobytes() == block_of(over_sevens).tobytes()
    assert over_sevens[:8].tolist() + over_sevens[-4:].tolist() == [7] * 12


def test_the_packer_restrides_every_entry_whatever_the_count(rng):
    lights = sf.SceneLights()
    for name in ("position", "color", "direction", "params"):
        array = getattr(lights, f"punctual_{name}")
        array[:] = rng.random(array.shape)

    block = block_of(packed(lights))

    for name in ("punctual_position", "punctual_color", "punctual_direction"):
        assert np.array_equal(block[name], np.pad(getattr(lights, name), ((0, 0), (0, 1))))
    assert np.array_equal(block["punctual_params"], lights.punctual_params)


def test_the_packer_allocates_no_array_data():
    lights, staging = sf.SceneLights(), np.zeros(FLOATS, np.float32)
    sf.write_light_uniforms(staging, 0, lights, 0, 0, 0)

    tracemalloc.start()
    sf.write_light_uniforms(staging, 0, lights, 0, 0, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < lights.punctual_position.nbytes


@pytest.mark.parametrize(
    ("staging", "base"),
    [(np.zeros(FLOATS, "f4"), 1), (np.zeros(FLOATS, "f4"), -4), (np.zeros(FLOATS), 0), ([0.0], 0)],
)
def test_staging_that_cannot_hold_the_block_is_refused(staging, base):
    with pytest.raises(sf.Error, match=r"staging|float_base"):
        sf.write_light_uniforms(staging, base, sf.SceneLights(), 0, 0, 0)


def test_a_refill_zeroes_the_tails_and_leaves_out_hidden_and_mismatched_lights(world):
    parents = [world.spawn() for _ in range(3)]
    for index, parent in enumerate(parents):
        world.spawn(
            sf.Transform((index + 1, 0, 0)), sf.PointLight(layer_mask=1 << index), parent=parent
        )
    lights = sf.collect_scene_lights(world)
    world.add(parents[0], sf.Hidden())

    assert sf.collect_scene_lights(world, lights, layer_mask=0b101) is lights
    assert (lights.count, lights.punctual_position[0, 0]) == (1, 3)
    assert not lights.punctual_position[1:].any()
    assert not lights.punctual_color[1:].any()


def test_of_five_thousand_lights_the_nearest_are_kept_and_the_rest_counted(world, rng):
    xs = rng.permutation(5000) + 1
    world.spawn_many(5000, sf.Transform.many(position=sf.Vec3(xs, 0, 0)), sf.PointLight())

    lights = sf.collect_scene_lights(world, eye=(5001, 0, 0))

    assert (lights.count, lights.dropped) == (128, 5000 - 128)
    assert sorted(lights.punctual_position[:, 0]) == list(range(5000 - 127, 5001))


def test_lights_stand_at_their_render_poses():
    world = sf.Game(fixed=[lambda world: position(world, 1).fill(4)]).start()
    world.spawn(sf.Transform((1, 0, 0)), sf.PointLight(), parent=world.spawn(sf.Transform()))

    world.step()

    assert sf.collect_scene_lights(world, alpha=0.25).punctual_position[0].tolist() == [2, 1, 1]


def test_corrupting_the_packers_output_changes_the_pixels(world, renderer, monkeypatch):
    front_camera(world)
    world.spawn(sf.Transform(), sf.DirectionalLight())
    world.spawn(sf.Transform(), sf.Renderable(QUAD, sf.Material("white", roughness=1)))
    assert min(at(drawn(renderer, world), 0, 0)) > 240
    plan = renderer.planner.plan

    def corrupted(*arguments, **options):
        frame = plan(*arguments, **options)
        block = frame.uniforms[frame.views[0].lights_at // 4 :][:FLOATS]
        expected = packed(sf.collect_scene_lights(world), eye=(0, 0, 10))[8:-4]
        assert block.tobytes() == expected.tobytes()
        block.view(sf.LIGHT_UNIFORMS)["sun_color"][0, 1:3] = 0
        return frame

    monkeypatch.setattr(renderer.planner, "plan", corrupted)
    assert at(drawn(renderer, world), 0, 0)[1:] == (0, 0)

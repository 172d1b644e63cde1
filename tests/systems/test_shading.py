"""Pixels against values worked out from glTF's formulas."""

import numpy as np
import pytest

import stepframe as sf
from support.needs import real_models
from support.pictures import linear, looking, put, shows
from support.scenes import BLACK, BLUE, GREEN, RED, WHITE, at, drawn, front_camera, quad, srgb

UP = np.array([0.0, 0, 1])
ALONG = (np.arange(64) + 0.5) / 8 - 4
POINTS = np.stack([*np.meshgrid(ALONG, -ALONG), np.zeros((64, 64))], axis=-1)
"""What each pixel of a `front_camera` sees of the plane z = 0."""


def unit(v):
    return v / np.linalg.norm(v, axis=-1, keepdims=True)


def gltf(color, metallic, roughness, light, normal=UP, eye=UP):
    """Appendix B of the glTF 2.0 specification, times the cosine."""
    half = unit(light + eye)
    nl, nv, nh, vh = (
        np.sum(a * b, axis=-1, keepdims=True)
        for a, b in ((normal, light), (normal, eye), (normal, half), (eye, half))
    )
    a2 = roughness**4
    distribution = a2 / (np.pi * (nh**2 * (a2 - 1) + 1) ** 2)
    visibility = (
        1 / (abs(nl) + np.sqrt(a2 + (1 - a2) * nl**2)) / (nv + np.sqrt(a2 + (1 - a2) * nv**2))
    )
    specular, color, edge = distribution * visibility, np.array(color), (1 - vh) ** 5
    fresnel = 0.04 + 0.96 * edge
    dielectric = (1 - fresnel) * color / np.pi + fresnel * specular
    metal = specular * (color + (1 - color) * edge)
    return (dielectric * (1 - metallic) + metal * metallic) * np.maximum(nl, 0)


def lamp(position, reach=None):
    offset = np.array(position) - POINTS
    distance = np.linalg.norm(offset, axis=-1, keepdims=True)
    return unit(offset), (np.clip(1 - (distance / reach) ** 4, 0, 1) if reach else 1) / distance**2


@pytest.mark.parametrize(("metallic", "roughness"), [(0, 1), (0, 0.3), (1, 0.4), (0.5, 0.7)])
@pytest.mark.parametrize("reach", [None, 3.5])
def test_a_point_light_falls_off_and_reflects_as_gltf_says(
    world, renderer, metallic, roughness, reach
):
    front_camera(world)
    color = (0.8, 0.5, 0.2)
    put(world, sf.Material(color, metallic=metallic, roughness=roughness), size=8)
    world.spawn(sf.Transform((1, 0.5, 2)), sf.PointLight(intensity=6, range=reach))
    to_light, share = lamp((1, 0.5, 2), reach)
    assert shows(
        drawn(renderer, world)[..., :3], 6 * share * gltf(color, metallic, roughness, to_light)
    )


def test_a_spot_light_fades_between_its_cones(world, renderer):
    front_camera(world)
    put(world, sf.Material(roughness=1), size=8)
    world.spawn(sf.Transform((0, 0, 4)), sf.SpotLight(intensity=40, inner=0.3, outer=0.6))
    to_light, share = lamp((0, 0, 4))
    cone = np.clip((to_light[..., 2:] - np.cos(0.6)) / (np.cos(0.3) - np.cos(0.6)), 0, 1) ** 2
    assert shows(
        drawn(renderer, world)[..., :3], 40 * share * cone * gltf((1, 1, 1), 0, 1, to_light)
    )


@pytest.mark.parametrize("height", [8, None])
def test_binning_many_lights_by_screen_cell_loses_none(world, renderer, rng, height):
    front_camera(world, orthographic_height=height, fov_y=2 * np.arctan(0.4))
    put(world, sf.Material(roughness=1), size=8)
    places = np.vstack([rng.uniform((-5, -5, 0.4), (5, 5, 1), (126, 3)), (3, 0, 10), (0, 2, 12)])
    reaches, powers = np.r_[rng.uniform(1, 2, 126), 12, 15], np.r_[[0.15] * 126, 30, 30]
    world.spawn_many(
        128, sf.Transform.many(position=places), sf.PointLight.many(range=reaches, intensity=powers)
    )
    eye, total = UP if height else unit((0, 0, 10) - POINTS), 0
    for place, reach, power in zip(places, reaches, powers, strict=True):
        to_light, share = lamp(place, reach)
        total += power * share * gltf((1, 1, 1), 0, 1, to_light, eye=eye)
    assert shows(drawn(renderer, world)[..., :3], total)


def test_two_suns_add_and_normals_survive_uneven_scale(world, renderer):
    front_camera(world)
    put(world, sf.Material(), size=(4, 2, 1), mesh=quad(normals=[(1, 1, 1)] * 4))
    total = 0
    for source in ((0, 1, 1), (1, 0, 2)):
        world.spawn(looking(source, (0, 0, 0)), sf.DirectionalLight(intensity=1))
        total += gltf((1, 1, 1), 0, 0.5, unit(np.array(source)), unit(np.array([0.25, 0.5, 1])))
    assert shows(at(drawn(renderer, world), 0, 0), total)


@pytest.mark.parametrize("light", ["ambient", "sky"])
def test_white_spheres_vanish_in_a_white_furnace(world, renderer, light):
    front_camera(world, viewport=sf.Viewport(clear_color=(0.5, 0.5, 0.5)), exposure=0.5)
    world.spawn(
        sf.AmbientLight() if light == "ambient" else sf.Sky(sf.Panorama(np.ones((8, 16, 3))))
    )
    for x, roughness in zip((-3, -1, 1, 3), (0, 0.3, 0.6, 1), strict=True):
        for y, metallic in ((-2, 0), (2, 1)):
            put(
                world,
                sf.Material(metallic=metallic, roughness=roughness),
                x,
                y,
                mesh=sf.Mesh.sphere(),
            )
    assert shows(drawn(renderer, world)[..., :3], 0.5)
    assert renderer.stats.instances == 8


def test_ambient_light_of_one_shows_a_colour_as_it_is(world, renderer):
    front_camera(world)
    world.spawn(sf.AmbientLight())
    put(world, sf.Material(), -1)
    put(world, sf.Material("#ff8040"), 1)
    picture = drawn(renderer, world)
    assert (at(picture, -1, 0), at(picture, 1, 0)) == (WHITE, (255, 128, 64))


def test_each_of_the_five_maps_does_its_part(world, renderer):
    front_camera(world)
    world.spawn(looking((1, 2, 3), (0, 0, 0)), sf.DirectionalLight(intensity=1.5))
    world.spawn(sf.AmbientLight(intensity=0.2))
    color, emission, bump = (200, 150, 100), (60, 0, 90), (170, 200, 230)
    material = sf.Material(
        (1, 0.5, 1), metallic=0.8, roughness=0.9, emissive=(1, 1, 0.5), emissive_strength=2,
        normal_scale=0.5, occlusion_strength=0.75, texture=sf.Texture([[color]]),
        metallic_roughness_texture=sf.Texture([[(9, 153, 102)]]),
        normal_texture=sf.Texture([[bump]]), occlusion_texture=sf.Texture([[(51, 9, 9)]]),
        emissive_texture=sf.Texture([[emission]]),
    )  # fmt: skip
    put(world, material)
    base, normal = linear(color) * (1, 0.5, 1), unit((np.array(bump) / 127.5 - 1) * (0.5, 0.5, 1))
    direct = 1.5 * gltf(base, 0.8 * 0.4, 0.9 * 0.6, unit(np.array([1, 2, 3])), normal)
    expected = direct + 0.2 * base * (1 + 0.75 * (0.2 - 1)) + linear(emission) * (2, 2, 1)
    assert shows(at(drawn(renderer, world), 0, 0), expected)


def test_mipmaps_average_in_linear_light_and_anisotropy_keeps_the_other_axis(world, renderer):
    front_camera(world)
    checks = sf.Texture(np.indices((256, 256)).sum(axis=0) % 2 * 255)
    put(world, sf.Material(unlit=True, texture=checks), 0, 3)
    stripes = np.tile(np.arange(64) // 4 % 2 * 255, (64, 1))
    for y, anisotropy in ((0, 1), (-2, 16)):
        texture = sf.Texture(stripes, anisotropy=anisotropy)
        put(world, sf.Material(unlit=True, texture=texture), 0, y, size=(8, 1, 1))
    picture = drawn(renderer, world)
    assert shows(at(picture, 0, 3), 0.5, within=2)
    assert np.ptp(picture[32, :, 0]) < 10
    assert np.ptp(picture[48, :, 0]) > 150 or renderer.ctx.max_anisotropy < 16


def test_tone_maps_follow_their_published_curves(world, renderer):
    camera = world.get(front_camera(world, exposure=2), sf.Camera)
    world.spawn(sf.AmbientLight(intensity=0))
    for x, light in ((-2, 0.15), (2, 1.0)):
        put(world, sf.Material(emissive=(light,) * 3), x)
    v = np.array([0.3, 2.0]) / 0.6
    aces = (v * (v + 0.0245786) - 0.000090537) / (v * (0.983729 * v + 0.432951) + 0.238081)
    curves = {"none": (0.3, 1), "neutral": (0.26, 1 - 0.24**2 / (1.96 - 0.52)), "aces": aces}
    for camera.tonemap, expected in curves.items():
        picture = drawn(renderer, world)
        assert shows([at(picture, x, 0)[1] for x in (-2, 2)], expected)


def test_agx_follows_its_published_curve_and_keeps_dim_stone_grey(world, renderer):
    def sigmoid(light):
        """Sobotka's own, which the shader only approximates: it is 0.5 at middle grey."""
        x = np.log2(light / 0.18) / 16.5
        scale, power = (69.8627891, 3.25) if x > 0 else (59.507875, 3)
        return 0.5 + 2 * x / (1 + scale * abs(x) ** power) ** (1 / power)

    front_camera(world, tonemap="agx")
    world.spawn(sf.AmbientLight(intensity=0))
    greys = dict(zip(range(-3, 3), (0.01, 0.05, 0.18, 1, 4, 14), strict=True))
    for x, light in greys.items():
        put(world, sf.Material(emissive="white", emissive_strength=light), x, size=1)
    put(world, sf.Material(emissive="#292d3d"), 0, 2, size=1)
    put(world, sf.Material(emissive="blue", emissive_strength=100), 0, -2, size=1)

    picture = drawn(renderer, world)

    for x, light in greys.items():
        assert shows(at(picture, x, 0), sigmoid(light) ** 2.2, within=2.5)
    assert at(picture, 0, 2) == pytest.approx((41, 45, 61), abs=8)
    assert min(at(picture, 0, -2)) > 200  # A bright enough light of any colour turns white.


def test_fog_thickens_with_distance_for_the_cameras_on_its_mask(world, renderer):
    camera = world.get(front_camera(world), sf.Camera)
    world.spawn(sf.AmbientLight())
    fog = world.spawn(sf.Fog("blue", 0.1, start=5, layer_mask=2))
    put(world, sf.Material("red"), -2, z=7)
    put(world, sf.Material("red"), 0, z=-5)
    put(world, sf.Material("red", unlit=True, fog=True), 2, z=-5)
    picture = drawn(renderer, world)
    assert at(picture, -2, 0) == RED
    assert shows([at(picture, 0, 0), at(picture, 2, 0)], (np.exp(-1), 0, 1 - np.exp(-1)))
    camera.layer_mask = 1
    assert at(drawn(renderer, world), 0, 0) == RED
    camera.layer_mask = 3
    world.add(fog, sf.Hidden())
    assert at(drawn(renderer, world), 0, 0) == RED


def compass():
    """Red towards -Z, green towards +X, blue towards +Z, black towards -X, and white above."""
    pixels = np.roll(np.repeat([BLUE, BLACK, RED, GREEN], 32, axis=0), -16, axis=0) / 255
    return sf.Panorama(np.concatenate([np.ones((16, 128, 3)), np.tile(pixels, (48, 1, 1))]))


@pytest.mark.parametrize(
    ("target", "rotation", "seen"),
    [
        ((0, 0, -1), 0, RED),
        ((1, 0, 0), 0, GREEN),
        ((0, 1, 0), 0, WHITE),
        ((0, 0, -1), np.pi / 2, GREEN),
    ],
)
def test_the_sky_shows_its_panorama_the_right_way_round(world, renderer, target, rotation, seen):
    world.spawn(looking((0, 0, 0), target), sf.Camera(tonemap="none"))
    world.spawn(sf.Sky(compass(), rotation=rotation))
    assert at(drawn(renderer, world), 0, 0) == seen


def test_smooth_metal_mirrors_the_sky_and_a_later_layer_does_not_paint_over(world, renderer):
    front_camera(world)
    front_camera(world, layer_mask=2, order=1)
    world.spawn(sf.Sky(compass()))
    put(world, sf.Material(metallic=1, roughness=0), size=6, mesh=sf.Mesh.sphere(segments=64))
    picture = drawn(renderer, world)
    assert [at(picture, *p) for p in ((0, 0), (2.1, 0), (-2.1, 0), (0, 2.1))] == [
        BLUE,
        GREEN,
        BLACK,
        WHITE,
    ]


def test_the_built_in_sky_lights_metal_and_has_no_bands(world, offscreen):
    world.spawn(looking((0, 0, 3), (0, 0.5, 0)), sf.Camera())
    world.spawn(sf.Sky())
    put(world, sf.Material(metallic=1, roughness=0.4), size=1, mesh=sf.Mesh.sphere())
    picture = drawn(offscreen((128, 128)), world)
    assert picture[..., :3].min() > 90
    assert np.abs(np.diff(picture[:40, 44:84, 0].mean(axis=1), 2)).max() < 0.6


def test_blurs_match_a_sum_over_the_sphere(rng):
    pixels = rng.uniform(size=(64, 128, 3)) ** 8
    down, turn = np.meshgrid(
        (np.arange(64) + 0.5) * np.pi / 64, np.arange(128) * np.pi / 64, indexing="ij"
    )
    ways = np.stack([np.sin(down) * np.cos(turn), np.cos(down), np.sin(down) * np.sin(turn)], -1)
    for level, row, column in ((0, 30, 5), (3, 2, 127), (6, 50, 64)):
        normal, a2 = ways[row, column], ((level + 1) / 7) ** 4
        nh = (ways + normal) @ normal / np.maximum(np.linalg.norm(ways + normal, axis=-1), 1e-9)
        weights = np.maximum(ways @ normal, 0) * np.sin(down) / (nh**2 * (a2 - 1) + 1) ** 2
        expected = np.tensordot(weights, pixels, 2) / weights.sum()
        assert sf.Panorama(pixels)._levels[level, row, column] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("path", real_models("*.hdr"))
def test_a_real_sky_lights_a_matte_floor_with_its_irradiance(world, renderer, path):
    panorama = sf.load_panorama(path)
    world.spawn(looking((0, 5, 0), (0, 0, 0)), sf.Camera(tonemap="none", exposure=0.25))
    world.spawn(sf.Sky(panorama))
    put(world, sf.Material(roughness=1), mesh=sf.Mesh.plane())
    down = (np.arange(len(panorama.pixels)) + 0.5) * np.pi / len(panorama.pixels)
    weights = np.maximum(np.cos(down), 0) * np.sin(down)
    expected = weights @ panorama.pixels.mean(axis=1) / weights.sum()
    assert at(drawn(renderer, world), 0, 0) == pytest.approx(srgb(0.25 * expected), abs=3)


def test_with_no_sky_metal_mirrors_a_share_of_the_sun_that_reaches_it(world, renderer):
    camera = world.get(front_camera(world), sf.Camera)
    world.spawn(looking((0, 0, -1), (0, 0, 0)), sf.DirectionalLight(layer_mask=1))  # From behind.
    mirror = sf.Material(metallic=1, roughness=0)
    put(world, mirror, -2)
    put(world, sf.Material(roughness=0), 0)
    world.add(put(world, mirror, 2), sf.Layers(2))
    # Level, it is halfway from 0.12 to 0.6, and the neutral map takes 0.04 off.
    for camera.tonemap, level in (("neutral", 0.32), ("none", 0)):
        picture = drawn(renderer, world)
        assert shows(at(picture, -2, 0), level)
        assert at(picture, 0, 0) == at(picture, 2, 0) == BLACK

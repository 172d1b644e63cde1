"""Edges of clear texels, cut-outs at a distance, the walls of glass, and what transforms reach."""

import math

import numpy as np
import pytest

import stepframe as sf
from support.pictures import linear, looking, put, shows
from support.scenes import BLUE, CORNERS, GREEN, RED, WHITE, at, drawn, front_camera, quad

ACROSS = np.arange(64) - 31.5
DISC = np.where(np.hypot(ACROSS, ACROSS[:, None])[..., None] < 24, 255, np.zeros(4, np.uint8))
"""White, on clear black."""
ON_WHITE = sf.Viewport(clear_color="white")


def as_mesh(mode):
    def show(world, texture, size):
        put(world, sf.Material(texture=texture, unlit=True, alpha_mode=mode), size=size)

    return show


def as_glow(world, texture, size):
    glow = {"emissive": "white", "emissive_texture": texture}
    put(world, sf.Material(texture=texture, alpha_mode="blend", **glow), size=size)
    world.spawn(sf.AmbientLight(intensity=0))


def as_sprite(world, texture, size):
    world.spawn(sf.Transform(), sf.Sprite(texture, size=size))


def as_particle(world, texture, size):
    look = {"size": size, "color": "white", "texture": texture}
    world.spawn(sf.Transform(), sf.Emitter(burst=1, speed=0, **look))
    world.step()


def as_hud_image(world, texture, size):
    world.spawn(sf.Hud(size=(f"{12.5 * size}%",) * 2), sf.HudImage(texture))


WAYS = [as_mesh("blend"), as_mesh("mask"), as_glow, as_sprite, as_particle, as_hud_image]


@pytest.mark.parametrize("size", [1.3, 21])
@pytest.mark.parametrize("show", WAYS)
def test_a_white_disc_on_clear_black_has_no_fringe_over_white(world, renderer, show, size):
    camera = front_camera(world)
    show(world, sf.Texture(DISC if size < 8 else DISC[::8, ::8]), min(size, 7.7))
    assert drawn(renderer, world)[..., :3].max() == 255

    world.get(camera, sf.Camera).viewport = ON_WHITE

    assert drawn(renderer, world)[..., :3].min() == 255


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("show", [as_mesh("blend"), as_sprite, as_particle, as_hud_image])
def test_a_shrunken_image_shows_the_mean_of_colour_times_alpha(world, renderer, rng, show, dynamic):
    front_camera(world)
    pixels = rng.integers(0, 256, (256, 256, 4))
    pixels[..., 0] = 255 - pixels[..., 3]  # Where it is clear, it is red.
    show(world, sf.Texture(pixels, dynamic=dynamic), 8)

    light = linear(pixels[..., :3]) * pixels[..., 3:] / 255

    expected = light.reshape(64, 4, 64, 4, 3).mean(axis=(1, 3))
    assert shows(drawn(renderer, world)[..., :3], expected, within=3)


SETS_ALPHA = sf.Shader("void fragment(inout Surface s) { s.alpha = 1.0; }")


@pytest.mark.parametrize(
    "options",
    [{}, {"alpha_mode": "mask", "alpha_cutoff": 0}, {"alpha_mode": "blend", "shader": SETS_ALPHA}],
)
def test_clear_texels_keep_their_colour_for_a_material_that_shows_them(world, renderer, options):
    front_camera(world)
    texture = sf.Texture([[(0, 255, 0, 0)]])
    put(world, sf.Material(texture=texture, unlit=True, **options))
    as_sprite(world, texture, 8)

    assert at(drawn(renderer, world), 0, 0) == GREEN


@pytest.mark.parametrize("show", [as_sprite, as_hud_image])
def test_what_a_camera_drew_on_a_clear_texture_is_multiplied_by_alpha_once(world, renderer, show):
    front_camera(world, layer_mask=1)
    feed, tinted = sf.Texture.target((8, 8)), sf.Viewport(clear_color=(0, 0, 0.5, 0.5))
    front_camera(world, target=feed, viewport=tinted, layer_mask=2)
    half_red = sf.Material((1, 0, 0, 0.5), unlit=True, alpha_mode="blend")
    put(world, half_red, 0, 0, 0, sf.Layers.of(1), size=9)
    show(world, feed, 8)

    assert shows(at(drawn(renderer, world), 0, 0), (0.5, 0, 0.125), within=2)


def cut_out(alpha, **options):
    pixels = np.full((*alpha.shape, 4), 255, np.uint8)
    pixels[..., 3] = alpha
    return sf.Material(texture=sf.Texture(pixels), unlit=True, alpha_mode="mask", **options)


def cover(picture):
    return (picture[..., 0] > 0).mean()


def quarter_solid(pattern):
    rows, columns = np.indices((512, 512))
    chance = np.random.default_rng(1).random((512, 512))
    solid = {
        "specks": chance < 0.25,
        "blots": chance[rows // 4, columns // 4] < 0.25,
        "wires": columns % 4 == 0,
        "dots": (rows % 8 < 4) & (columns % 8 < 4),
    }
    return 255 * solid[pattern]


@pytest.mark.parametrize("size", [8, 11.3, 16, 27])
@pytest.mark.parametrize("pattern", ["specks", "blots", "wires", "dots"])
def test_a_quarter_solid_mask_covers_a_quarter_however_small(world, renderer, pattern, size):
    front_camera(world)
    put(world, cut_out(quarter_solid(pattern)), size=size)

    assert cover(drawn(renderer, world)) == pytest.approx(0.25, abs=0.035)


@pytest.mark.parametrize(("cutoff", "tint"), [(0.2, 1), (0.9, 1), (0.4, 0.5)])
def test_a_soft_mask_covers_the_share_of_its_texels_that_pass(world, renderer, rng, cutoff, tint):
    front_camera(world)
    material = cut_out(rng.integers(0, 256, (512, 512)), alpha_cutoff=cutoff)
    put(world, material, 0, 0, 0, sf.Tint(alpha=tint), size=8)

    assert cover(drawn(renderer, world)) == pytest.approx(1 - cutoff / tint, abs=0.03)


def test_a_shrunken_cut_outs_outline_stays_clean(world, renderer):
    front_camera(world)
    across = (np.arange(512) - 255.5) / 8
    put(world, cut_out(255 * (np.hypot(across, across[:, None]) < 25)), size=8)

    solid = drawn(renderer, world)[..., 0] > 0

    past_the_edge = np.hypot(ACROSS, ACROSS[:, None]) - 25
    assert solid[past_the_edge < -0.1].all()
    assert not solid[past_the_edge > 0.1].any()


def test_a_fine_cut_out_casts_its_share_of_shadow(world, renderer):
    front_camera(world, layer_mask=3)
    sun = sf.DirectionalLight(intensity=2, shadows=True)
    world.spawn(looking((1, 0, 1), (0, 0, 0)), sun)
    put(world, sf.Material(roughness=1), size=8)
    lit = linear(drawn(renderer, world)[16:48, 16:48, 0]).mean()
    net = cut_out(quarter_solid("specks"))
    put(world, net.replace(texture=net.texture.replace(scale=(32, 32))), 8, 0, 8, size=8)

    shaded = linear(drawn(renderer, world)[16:48, 16:48, 0]).mean()

    assert shaded / lit == pytest.approx(0.75, abs=0.05)


def two_colour_box():
    """Its +Z wall is red and its -Z wall is blue."""
    cube = sf.Mesh.cube()
    colors = np.maximum(cube.normals[:, [2, 0, 2]] * (1, 0, -1), 0)
    return sf.Mesh(cube.positions, cube.indices, normals=cube.normals, colors=colors)


GLASS = sf.Material((1, 1, 1, 0.5), unlit=True, alpha_mode="blend", double_sided=True)


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize(("side", "color"), [(1, (0.5, 0, 0.25)), (-1, (0.25, 0, 0.5))])
def test_the_near_wall_of_glass_is_on_top_from_either_side(world, renderer, side, color, mirror):
    world.spawn(looking((0, 0, 5 * side), (0, 0, 0)), sf.Camera())
    put(world, GLASS, mesh=two_colour_box(), size=(2 * mirror, 2, 2))

    assert shows(at(drawn(renderer, world), 0, 0), color, within=2)


@pytest.mark.parametrize("has_4_5", [True, False])
def test_boxes_in_one_draw_call_go_wall_by_wall(world, renderer, monkeypatch, has_4_5):
    gl = renderer._backend.device.gl
    monkeypatch.setattr(gl, "has_4_5", gl.has_4_5 and has_4_5)
    front_camera(world)
    box = two_colour_box()
    for z, tint in ((3, 0.5), (0, 1)):
        put(world, GLASS, 0, 0, z, sf.Tint((tint,) * 3), mesh=box)

    picture = drawn(renderer, world)

    assert shows(at(picture, 0, 0), (0.5 / 2 + 1 / 8, 0, 0.5 / 4 + 1 / 16), within=2)
    assert (renderer.stats.draw_calls, renderer.stats.instances) == (1, 2)


@pytest.mark.parametrize(("bulge", "drawn_twice"), [(0, False), (0.01, True)])
def test_only_glass_that_is_not_flat_is_drawn_wall_by_wall(bulge, drawn_twice):
    corners = quad().positions + np.outer((0, 0, 0, 1), (0, 0, bulge))
    mesh = sf.Mesh(np.zeros((4, 3)), quad().indices, dynamic=True)
    assert mesh._is_planar

    mesh.update(sf.Quat.from_euler(1, 2, 3) @ corners + (5, 6, 7))

    assert mesh._is_planar != drawn_twice


def test_each_glass_box_has_its_own_motion(world, offscreen):
    renderer, box = offscreen(motion_vectors=True), two_colour_box()
    front_camera(world)
    boxes = [put(world, GLASS, x, 0, x, mesh=box) for x in (-2, 2)]
    renderer.draw(world)
    world.get(boxes[1], sf.Transform).position.y = 0.5

    renderer.draw(world)

    assert renderer.read_motion()[32, [16, 48], 1] == pytest.approx([0, -4], abs=1e-3)


def bumps():
    """The normals of uneven hills, in the axes of their image: x to the right, and y up."""
    y, x = np.meshgrid(*[np.linspace(1, -1, 32)] * 2, indexing="ij")
    return np.dstack([0.6 * np.sin(3 * x + 1), 0.5 * np.cos(4 * y + x), np.ones_like(x)])


def normal_map(normals, **options):
    unit = normals / np.linalg.norm(normals, axis=2, keepdims=True)
    return sf.Texture(np.rint(127.5 + 127.5 * unit).astype(int), **options)


def lit_picture(renderer, texture, mesh=None):
    world = sf.Game(front_camera).start()
    world.spawn(looking((3, 2, 7), (0, 0, 0)), sf.DirectionalLight(intensity=2))
    put(world, sf.Material(normal_texture=texture, roughness=1), size=8, mesh=mesh or quad())
    return drawn(renderer, world).astype(int)


def quarter_turned(normals):
    """The same hills, turned clockwise."""
    return np.rot90(normals, -1)[..., [1, 0, 2]] * (1, -1, 1)


@pytest.mark.parametrize(
    ("options", "baked"),
    [
        ({"rotation": math.pi}, lambda n: quarter_turned(quarter_turned(n))),
        ({"rotation": math.pi / 2}, quarter_turned),
        ({"scale": (-1, 1)}, lambda n: n[:, ::-1] * (-1, 1, 1)),
        ({"scale": (2, 1)}, lambda n: np.tile(n, (1, 2, 1))),
        (
            {"rotation": math.pi / 2, "scale": (1, -1)},
            lambda n: quarter_turned(n)[::-1] * (1, -1, 1),
        ),
    ],
)
def test_a_transformed_normal_map_is_lit_as_a_transformed_image_is(renderer, options, baked):
    transformed = lit_picture(renderer, normal_map(bumps(), **options))

    assert np.abs(transformed - lit_picture(renderer, normal_map(baked(bumps())))).max() <= 2
    assert np.abs(transformed - lit_picture(renderer, normal_map(bumps()))).max() > 20


@pytest.mark.parametrize("dynamic", [False, True])
def test_a_normal_map_on_the_second_uv_set_gets_tangents_along_that(renderer, dynamic):
    mesh = quad(uvs1=np.roll(quad().uvs, 1, axis=0), dynamic=dynamic)
    plain = sf.Mesh(mesh.positions, mesh.indices, uvs=mesh.uvs1)
    texture = normal_map(bumps())

    found = lit_picture(renderer, texture.replace(uv_set=1), mesh)

    assert np.array_equal(found, lit_picture(renderer, texture, plain))
    if dynamic:
        mesh.update(uvs1=mesh.uvs)
        updated = lit_picture(renderer, texture.replace(uv_set=1), mesh)
        assert np.array_equal(updated, lit_picture(renderer, texture))


@pytest.mark.parametrize("facing", ["camera", "upright"])
@pytest.mark.parametrize(
    ("own", "parents", "colors"),
    [
        ((-1, 1, 1), 1, [GREEN, RED]),
        ((1, -1, 1), 1, [BLUE, WHITE]),
        ((-1, -1, 1), 1, [WHITE, BLUE]),
        ((1, 1, -1), 1, [RED, GREEN]),
        (1, (-1, 1, 1), [GREEN, RED]),
        ((-1, 1, 1), (-1, 1, 1), [RED, GREEN]),
    ],
)
def test_a_negative_scale_mirrors_a_billboard_sprite(world, renderer, facing, own, parents, colors):
    front_camera(world)
    corners = sf.Texture([[RED, GREEN], [BLUE, WHITE]], filter="nearest")
    parent = world.spawn(sf.Transform(scale=parents))
    pose = sf.Transform(rotation=sf.Quat.from_euler(1, 2, 3), scale=own)
    world.spawn(pose, sf.Sprite(corners, size=4, facing=facing), parent=parent)

    picture = drawn(renderer, world)

    assert [at(picture, x, 1) for x in (-1, 1)] == colors


@pytest.mark.parametrize("billboard", ["facing", "upright"])
@pytest.mark.parametrize(
    ("own", "parents", "corner"),
    [
        ((-1, 1, 1), 1, (-1, 1)),
        ((1, -1, 1), 1, (1, -1)),
        ((-1, -1, 1), 1, (-1, -1)),
        (1, (1, -1, 1), (1, -1)),
        ((1, -1, 1), (1, -1, 1), (1, 1)),
    ],
)
def test_a_negative_scale_flips_a_billboard_mesh(world, renderer, billboard, own, parents, corner):
    front_camera(world)
    put(world, "blue", z=-5, size=20)
    top_right = sf.Mesh(CORNERS + np.array([1, 1, 0]), [0, 1, 2, 0, 2, 3])
    red = sf.Material("red", unlit=True, billboard=billboard)
    board = put(world, red, mesh=top_right, size=own, rotation=sf.Quat.from_euler(1, 2, 3))
    world.set_parent(board, world.spawn(sf.Transform(scale=parents)))

    picture = drawn(renderer, world)

    assert [(x, y) for x in (-1, 1) for y in (-1, 1) if at(picture, x, y) == RED] == [corner]
    assert sf.entity_at(world, (32 + 8 * corner[0], 32 - 8 * corner[1]), (64, 64)) == board

"""`warm`: nothing is compiled or uploaded afterwards, and the picture is the same."""

import moderngl
import numpy as np
import pytest
from PIL import Image

import stepframe as sf
from stepframe.demos import arena, shapes
from stepframe.demos.arena import art
from stepframe.engine.assets import simplifying
from stepframe.overlay import Overlay
from stepframe.systems.render import renderer as rendering
from stepframe.systems.render.warming import Warming
from support.asset_samples import rich_gltf
from support.display import wait_for
from support.scenes import drawn, flat, front_camera, quad

pytestmark = pytest.mark.usefixtures("offscreen")


@pytest.fixture
def made(monkeypatch):
    """The name of each program and texture that a context makes."""
    names = []

    def counting(real):
        def make(*arguments, **options):
            names.append(real.__name__)
            return real(*arguments, **options)

        return make

    for name in ("program", "texture"):
        monkeypatch.setattr(moderngl.Context, name, counting(getattr(moderngl.Context, name)))
    return names


@pytest.fixture
def fresh():
    with sf.Renderer.offscreen((64, 64)) as renderer:
        yield renderer
        assert renderer.ctx.error == "GL_NO_ERROR"


def draw_until_warm(renderer, world):
    frames = []
    while world.cached(Warming).requests:
        renderer.draw(world)
        frames.append(renderer.stats.uploaded_bytes)
    return frames


def test_a_warm_world_compiles_nothing_for_what_it_shows_later(fresh, made, world):
    front_camera(world)
    world.spawn(sf.Transform(), flat("red"))
    noise = sf.Texture(np.full((4, 4), 9, np.uint8))
    cut_out = sf.Material(texture=noise, unlit=True, alpha_mode="mask")
    hidden = world.spawn(sf.Transform(), sf.Renderable(quad(), cut_out), sf.Hidden())
    before = world.checksum()
    sf.warm(world)
    picture = drawn(fresh, world)
    assert world.checksum() == before
    assert np.array_equal(picture, drawn(fresh, world))
    assert "program" in made
    made.clear()

    world.remove(hidden, sf.Hidden)
    world.spawn(sf.Hud(), sf.Text("Hello"))
    world.spawn(sf.Transform(), sf.Sprite(noise))
    for is_additive in (False, True):
        world.spawn(sf.Transform(), sf.Emitter(burst=3, additive=is_additive))
    overlay = Overlay(world)
    overlay.is_open = True
    world.advance(1 / 30)
    for is_on_top in (False, True):
        sf.draw_lines(world, (0, 0, 0), (1, 1, 0), on_top=is_on_top)
    overlay.update(fresh)
    fresh.draw(world)

    assert fresh.stats.draw_calls == 7
    assert made == []


@pytest.mark.parametrize("design", [64, 256])
def test_images_warmed_together_can_be_shown_in_any_number(fresh, made, world, design):
    world.set_resource(sf.DesignSize(design, design))
    images = [sf.HudImage(sf.Texture(np.full((2, 2, 4), 50 * i, np.uint8))) for i in range(4)]
    sf.warm(world, *images)
    world.spawn(sf.Hud(), sf.Bar())
    draw_until_warm(fresh, world)
    made.clear()

    for image in images:
        world.spawn(sf.Hud(size=(8, 8)), image)
        fresh.draw(world)

    assert made == []


def test_a_loads_progress_keeps_pace_with_the_shaders_left(
    fresh, made, world, tmp_path, monkeypatch
):
    monkeypatch.setattr(rendering, "_WARMING_SECONDS", 0)
    rich_gltf().write(path := tmp_path / "a.glb")
    world.spawn(sf.Hud(), sf.Bar())
    sf.preload(world, path)
    sf.warm(world, sf.DirectionalLight(shadows=True), *(sf.Material() for _ in range(5)))
    shown = []

    def frame():
        made.clear()
        fresh.draw(world)
        if "program" in made:
            shown.append(sf.preload_status(world).progress)
        return not sf.preload_status(world).waiting

    wait_for(frame, "the load")

    assert max(shown) < 0.9


def test_a_loading_screen_warms_a_model_for_the_level_to_come(fresh, made, world, tmp_path):
    rich_gltf().write(path := tmp_path / "a.glb")
    Image.new("RGB", (4, 4)).save(picture := tmp_path / "a.png")
    world.spawn(sf.Hud(), sf.Bar())
    sf.preload(world, path, picture)
    sf.warm(world, sf.DirectionalLight(shadows=True), sf.Fog())
    shown = []

    def frame():
        fresh.draw(world)
        shown.append(sf.preload_status(world).progress)
        return not sf.preload_status(world).waiting

    wait_for(frame, "the load")
    assert shown == sorted(shown)
    assert shown[-2] < shown[-1] == 1
    made.clear()

    front_camera(world)
    world.spawn(sf.Transform(), sf.DirectionalLight(shadows=True), sf.Fog())
    root = sf.spawn_model(world, sf.load_model(path))
    for entity, _ in world.query(sf.Camera):
        if entity > root:
            world.remove(entity, sf.Camera)
    fresh.draw(world)

    assert min(fresh.stats.draw_calls, fresh.stats.shadow_draw_calls) > 0
    assert made == []


def test_a_cameras_effects_outlines_and_levels_are_warmed_too(fresh, made, world):
    camera = sf.Camera(tonemap="agx", ambient_occlusion=1, temporal_antialiasing=True)
    sphere = sf.Mesh.sphere(segments=8)
    ball = sf.Renderable(sf.Mesh(sphere.positions, sphere.indices), sf.Material())
    sf.warm(world, camera, ball, sf.Outlined(), sf.LevelsOfDetail())
    world.spawn(sf.Hud(), sf.Bar())
    fresh.draw(world)
    assert len(simplifying._made[ball.mesh]) > 0
    made.clear()

    world.spawn(sf.Transform((0, 0, 30)), camera, sf.AmbientLight())
    for is_through in (False, True):
        line = sf.Outlined(through_walls=is_through)
        world.spawn(sf.Transform(), ball, line, sf.LevelsOfDetail())
    fresh.draw(world)

    assert fresh.stats.draw_calls == 5  # The picture, two depth passes and two masks.
    assert "program" not in made


@pytest.mark.parametrize("size", [(1024, 768), (1001, 600)])
def test_a_large_image_goes_up_in_bands_and_looks_the_same(offscreen, monkeypatch, rng, size):
    def squares(is_warmed):
        texture = sf.Texture(pixels)
        world = sf.Game(front_camera).start()
        renderer.draw(world)
        if is_warmed:
            sf.warm(world, texture)
            uploads = draw_until_warm(renderer, world)
            assert max(uploads) < 1.1 * 2**20 < pixels.nbytes < sum(uploads)
        look = sf.Renderable(quad(), sf.Material(texture=texture, unlit=True))
        for x, scale in enumerate((300, 100, 30, 5, 2, 0.5)):  # Each reads other mipmaps.
            world.spawn(sf.Transform((x - 3 + scale / 2, 0, x), scale=scale), look)
        picture = drawn(renderer, world)
        assert (renderer.stats.uploaded_bytes < pixels.nbytes) == is_warmed
        return picture.astype(int)

    monkeypatch.setattr(rendering, "_WARMING_SECONDS", 0)
    renderer = offscreen()
    ramp = np.linspace(0, 127, size[1])[:, None, None]
    pixels = (rng.integers(0, 128, (*size[::-1], 4)) + ramp).astype(np.uint8)

    assert np.abs(squares(True) - squares(False)).max() <= 1


def test_an_image_that_is_needed_while_half_uploaded_is_drawn_whole(renderer, monkeypatch, world):
    monkeypatch.setattr(rendering, "_WARMING_SECONDS", 0)
    front_camera(world)
    renderer.draw(world)
    texture = sf.Texture(np.full((1024, 1024), 255, np.uint8))
    sf.warm(world, texture)
    for _ in range(3):
        renderer.draw(world)
    material = sf.Material(texture=texture, unlit=True)
    world.spawn(sf.Transform(scale=8), sf.Renderable(quad(), material))

    assert (drawn(renderer, world) == 255).all()
    assert len(draw_until_warm(renderer, world)) <= 1


def test_a_shader_that_does_not_compile_is_reported_once(renderer, world):
    front_camera(world)
    broken = sf.Material(shader=sf.Shader("void fragment(inout Surface s) { oops; }"))
    sf.warm(world, sf.Renderable(quad(), broken))

    with pytest.raises(sf.Error, match="oops"):
        renderer.draw(world)
    renderer.draw(world)


def test_a_world_that_warms_nothing_makes_nothing_for_it(fresh, made, world):
    front_camera(world)
    world.spawn(sf.Transform(), flat("red"))

    fresh.draw(world)

    assert made.count("program") == 1


def test_the_arena_compiles_and_uploads_no_image_after_its_first_frame(fresh, made):
    world = arena.game.start()
    fresh.draw(world)
    made.clear()

    world.set_state("playing")
    world.input.press("f")
    for thing in (art.GEM, art.HEART, shapes.sparks(shapes.RED, 9, 1)):
        world.spawn(sf.Transform((2, 1, -9)), thing)
    for state in (None, None, "paused", "won"):
        if state:
            world.push_state(state)
        world.step(6)
        fresh.draw(world)

    assert made == []

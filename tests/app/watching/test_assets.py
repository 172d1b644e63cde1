"""Edits of images, shaders, models and sounds reach a running game."""

import io

import numpy as np
import pytest
import soundfile

import stepframe as sf
from support.gltf_builder import TRIANGLE, GltfBuilder, image_bytes

RED, GREEN, BLUE = [255, 0, 0], [0, 255, 0], [0, 0, 255]
SCENE = """
    def setup(world):
        world.spawn(sf.Transform(position=(0, 0, 2)), sf.Camera(tonemap="none"))
        material = sf.Material(unlit=True, %s)
        world.spawn(sf.Transform(), sf.Renderable(sf.Mesh.cube(2), material))
    sf.Game(setup).run()
"""
SHADER = "void fragment(inout Surface s) {\n    s.color = vec3(1, 0, 0);\n}"


def png(color, side=2):
    return image_bytes(np.full((side, side, 3), color, np.uint8))


def color_in(edited, renderer):
    return edited.picture(renderer)[32, 32].tolist()


def test_an_image_is_replaced_by_one_of_any_size_once_it_is_whole(edited, renderer):
    edited.write("a.png", png(RED))
    world = edited.start(SCENE % "texture=sf.load_texture('a.png')")
    assert color_in(edited, renderer) == RED

    edited.save("a.png", png(GREEN))
    assert color_in(edited, renderer) == GREEN
    edited.save("a.png", png(BLUE, 64)[:60])
    edited.play()
    assert (edited.said.partition(":")[0], world.time.tick) == ("a.png", 0)
    edited.save("a.png", png(BLUE, 64))

    assert (edited.said, color_in(edited, renderer)) == ("", BLUE)
    assert sf.load_texture("a.png") == world.get(2, sf.Renderable).material.texture


def test_an_image_is_replaced_though_the_game_has_read_the_new_file_first(edited, renderer):
    edited.write("a.png", png(RED))
    edited.start(SCENE % "texture=sf.load_texture('a.png')")

    edited.write("a.png", png(GREEN))
    sf.load_texture("a.png")
    edited.play()

    assert color_in(edited, renderer) == GREEN


@pytest.mark.parametrize("reach", [0, 1])
def test_a_shader_that_does_not_compile_is_named_over_the_last_that_did(edited, renderer, reach):
    edited.write("a.glsl", SHADER)
    world = edited.start(SCENE % f"shader=sf.load_shader('a.glsl', reach={reach})")
    assert color_in(edited, renderer) == RED

    edited.edit("1, 0, 0", "0, 1, 0", "a.glsl")
    assert color_in(edited, renderer) == GREEN
    edited.edit("0, 1, 0", "0, 0, oops", "a.glsl")
    corner = edited.picture(renderer)[-1, -1]
    edited.play()
    assert edited.said.startswith("a.glsl, line 2: ")
    assert (world.time.tick, corner[0], 0 < corner[1] < 255) == (0, 0, True)
    edited.edit("oops", "1", "a.glsl")

    assert (color_in(edited, renderer), edited.said) == (BLUE, "")


def test_a_new_uniform_is_zero_until_the_python_gives_it(edited, renderer):
    edited.write("a.glsl", SHADER)
    edited.start(SCENE % "shader=sf.load_shader('a.glsl')")

    edited.save("a.glsl", "uniform float more;\n" + SHADER.replace("1, 0, 0", "1, more, 0"))
    assert edited.picture(renderer)[0, 0].tolist() == RED
    assert "more in a.glsl is 0" in edited.watch.notices[0]
    edited.edit("unlit=True", "unlit=True, uniforms={'more': 1}")

    assert color_in(edited, renderer) == [255, 255, 0]


def test_a_shader_in_a_string_that_is_broken_leaves_only_the_message(edited, renderer):
    edited.start(SCENE % f"shader=sf.Shader({SHADER!r})")

    edited.edit("1, 0, 0", "0, oops, 0")
    picture = edited.picture(renderer)
    assert "oops" in edited.said
    assert picture.std() > 5
    edited.edit("oops", "1")

    assert color_in(edited, renderer) == GREEN


def export(edited, size=1, color=RED, height=0):
    built = GltfBuilder()
    material = built.material(texture=built.texture(uri="skin.png"))
    mesh = built.mesh(built.primitive(np.multiply(TRIANGLE, size), material=material))
    built.node(name="post", translation=[0, height, 0])
    flag = built.node(name="flag", mesh=mesh)
    built.animation((flag, "translation", [0, 1], [(0, 0, 0), (size, 0, 0)]), name="wave")
    built.write(edited.folder / "export.glb")
    edited.write("skin.png", png(color))
    edited.write("flag.glb", (edited.folder / "export.glb").read_bytes())


def meshes_in(world):
    return [look.mesh.positions.max() for _, look in world.query(sf.Renderable)]


def test_a_new_export_reaches_entities_and_constants_and_the_clip_plays_on(edited):
    export(edited)
    world = edited.start("""
        FLAG = sf.load_model("flag.glb")
        def setup(world):
            world.get(sf.spawn_model(world, FLAG), sf.Animator).play("wave")
        def plant(world):
            if world.time.tick in (2, 30):
                sf.spawn_model(world, FLAG)
        game = sf.Game(setup, fixed=[plant])
        game.run()
    """)
    edited.play(20)

    export(edited, size=3, height=5)
    edited.play(10)

    instance = world.get(1, sf.ModelInstance)
    post, flag = (world.get(instance.find(name), sf.Transform) for name in ("post", "flag"))
    assert (edited.said, edited.watch.notices, meshes_in(world)) == ("", [], [3, 3, 3])
    assert (post.position.y, flag.position.x) == pytest.approx((5, 1.5), abs=0.06)


def test_a_side_file_reaches_a_part_that_was_taken_from_a_model(edited):
    export(edited)
    world = edited.start("""
        def setup(world):
            part = sf.load_model("flag.glb").nodes[1].primitives[0]
            world.spawn(sf.Renderable(part.mesh, part.material))
        sf.Game(setup).run()
    """)
    edited.play()

    edited.save("skin.png", png(BLUE))

    assert world.get(1, sf.Renderable).material.texture.image.pixels[0, 0, :3].tolist() == BLUE


def test_a_sound_is_replaced_in_its_sources_and_its_constant(edited):
    def wav(samples):
        soundfile.write(file := io.BytesIO(), np.zeros(samples), 8000, format="WAV")
        return file.getvalue()

    edited.write("hum.wav", wav(800))
    world = edited.start("""
        SOUNDS = {"hum": sf.load_sound("hum.wav")}
        def setup(world): world.spawn(sf.SoundSource(SOUNDS["hum"], loop=True))
        sf.Game(setup).run()
    """)

    edited.save("hum.wav", wav(4000))

    sound = world.get(1, sf.SoundSource).sound
    assert (edited.said, sound.duration, sound) == ("", 0.5, edited.main.SOUNDS["hum"])

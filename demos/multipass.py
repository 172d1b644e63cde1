"""Three multipass layers side by side: a stencil mirror, an outline, and depth of field."""

import math

import numpy as np

import stepframe as sf
from stepframe.demos.common import quit_on_escape, spawn_caption

SCENE, GLASS, HERO, FRAME = (sf.Layers.of(layer) for layer in range(4))
SOLID = sf.Layers.of(0, 2, 3)
MIRROR_AT, MIRROR_FACES = (-1.1, 1.5, -1.8), 0.4
LENS_SAMPLES, APERTURE = 16, 0.1

SWOLLEN = sf.Shader(
    """
    void vertex(inout Vertex v) {
        v.position += v.normal * 0.006 * distance(v.position, view.eye);
    }
    """,
    reach=0.2,
)


class Circling(sf.ColumnComponent):
    angle: sf.Float


def mirror_passes() -> list[sf.Pass]:
    """Mark where the glass is, draw the reflected world there, then the glass and the world."""
    plane = MIRROR_AT, (math.sin(MIRROR_FACES), 0, math.cos(MIRROR_FACES))
    mark, marked = sf.StencilState(passed="replace"), sf.StencilState("==")
    return [
        sf.Pass(
            GLASS, color=sf.ColorState(write=""), depth=sf.DepthState(write=False), stencil=mark
        ),
        sf.Pass(SOLID, stencil=marked, mirror=plane, sky=True),
        sf.Pass(GLASS, color=sf.ColorState(blend="multiply"), depth=sf.DepthState(clear=True)),
        sf.Pass(SOLID),
    ]


def outline_passes() -> list[sf.Pass]:
    """Mark the hero, seen or not, then draw it swollen and plain wherever it is not marked."""
    mark = sf.StencilState(passed="replace", depth_failed="replace")
    rim = sf.Material("#ffe14d", unlit=True, shader=SWOLLEN)
    return [
        sf.Pass(SCENE),
        sf.Pass(HERO, stencil=mark),
        sf.Pass(HERO, stencil=sf.StencilState("!="), depth=sf.DepthState("always"), material=rim),
    ]


def focus_passes(focus: float) -> list[sf.Pass]:
    """The mean of pictures from points of a lens, which a sunflower's spiral covers evenly."""
    index = np.arange(LENS_SAMPLES)
    radius, turn = APERTURE * np.sqrt((index + 0.5) / LENS_SAMPLES), index * math.pi * (3 - 5**0.5)
    depth, share = sf.DepthState(clear=True), sf.Accumulation(1 / LENS_SAMPLES)
    return [
        sf.Pass(depth=depth, accumulation=share, sky=True, eye_shift=shift, focus=focus)
        for shift in zip(radius * np.cos(turn), radius * np.sin(turn), strict=True)
    ]


def setup(world: sf.World) -> None:
    world.spawn(sf.Sky())
    world.spawn(sf.Fog(density=0.02, start=12))
    sun = sf.DirectionalLight("#fff1dc", 2.6, shadows=True, shadow_distance=30)
    world.spawn(sf.Transform(rotation=sf.Quat.from_euler(-0.8, 0.7)), sun)
    build_scene(world)
    eye = (0.4, 2.0, 6.5)
    columns = mirror_passes(), outline_passes(), focus_passes(math.dist(eye, (0, 0.8, 0)))
    for index, passes in enumerate(columns):
        pose = sf.Transform(position=eye)
        pose.look_at((-0.4, 1.0, 0))
        viewport = sf.Viewport((index * 0.335, 0, 0.33, 1))
        seen = sf.Layers.of(0, 2) if index else sf.ALL_LAYERS  # Only the first has the mirror.
        world.spawn(pose, sf.Camera(0.95, viewport=viewport, passes=passes, layer_mask=seen))
    spawn_caption(world, "Three lists of passes: a stencil mirror, an outline, and depth of field.")


def build_scene(world: sf.World) -> None:
    squares = np.indices((256, 256)) // 128
    tiles = sf.Texture(np.where(squares.sum(axis=0) % 2, 255, 190), scale=(250, 250))
    floor = sf.Material("#c9c2b4", roughness=0.9, texture=tiles)
    world.spawn(sf.Transform(), sf.Renderable(sf.Mesh.plane(500), floor))
    hero = sf.Renderable(sf.Mesh.capsule(0.4, 1.6), sf.Material("#e8483f", roughness=0.3))
    world.spawn(sf.Transform(position=(0, 0.8, 0)), hero, HERO)
    cube = sf.Renderable(sf.Mesh.cube(0.5), sf.Material(roughness=0.4))
    for index, color in enumerate(("#3fa7d6", "#59cd90", "#fac05e")):
        world.spawn(sf.Transform(), cube, sf.Tint(color), Circling(angle=1.1 + 2.1 * index))
    ball = sf.Renderable(sf.Mesh.sphere(0.35), sf.Material("#f4f4f4", metallic=1, roughness=0.15))
    for z in (3, -3, -6, -9, -12):
        world.spawn(sf.Transform(position=(0.75 - 0.04 * z, 0.35, z)), ball)
    stand = world.spawn(sf.Transform(MIRROR_AT, sf.Quat.from_euler(y=MIRROR_FACES)))
    pane = sf.Renderable(sf.Mesh.plane(), sf.Material("#dcebf0", unlit=True), cast_shadows=False)
    upright = sf.Transform(rotation=sf.Quat.from_euler(x=math.pi / 2), scale=(2.0, 1, 2.7))
    world.spawn(upright, pane, GLASS, parent=stand)
    frame = sf.Renderable(sf.Mesh.cube((2.25, 3.0, 0.1)), sf.Material("#a5764f", roughness=0.6))
    world.spawn(sf.Transform(position=(0, 0, -0.06)), frame, FRAME, parent=stand)
    circle(world)


def circle(world: sf.World) -> None:
    for transform, circling in world.columns(sf.Transform, Circling):
        circling.angle += 0.6 * world.time.dt
        transform.rotation = sf.Quat.from_euler(y=-circling.angle)
        transform.position = transform.right * 1.15 + (0, 0.25, 0)


game = sf.Game(setup, fixed=[circle], frame=[quit_on_escape], title="Stepframe: multipass")

if __name__ == "__main__":
    game.run()

"""A game whose state holds every class that Stepframe exports for a game to keep."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import soundfile
from PIL import Image

import stepframe as sf
from stepframe.engine.text.font import default_font
from support.asset_samples import HDR_RUNS, hdr_file, rich_gltf
from support.sounds import RATE, sine, tone

PAINT = """
uniform sampler2D map; uniform float gain;
void fragment(inout Surface s) { }
"""
FILTER = "uniform vec3 shade; vec4 effect(vec2 uv) { return vec4(shade, 1.0); }"
EVENTS = (
    *(
        sf.Changed(1, "a", 0.5),
        sf.Dropped(1, None),
        sf.Clicked(1, "go"),
        sf.ClipEnded(1, "a"),
        sf.ClipEvent(1, "a", "b"),
        sf.Quit(),
    ),
    *(sf.ContactBegan(1, 2, (0.0, 0.0, 0.0), (0.0, 1.0, 0.0), 3.0), sf.ContactEnded(1, 2)),
    *(sf.TimerFired(1), sf.TriggerEntered(1, 2), sf.TriggerExited(1, 2)),
    *(sf.SaveFailed("a.save", "The disk is full."), sf.PlayerJoined(1), sf.PlayerLeft(1)),
    *(sf.Arrived(1), sf.Unreachable(1), sf.ScriptEnded(1, "cancelled")),
)


@dataclass
class Shelf:
    things: list


TYPES = [Shelf, sf.World.despawn, sf.World.has]


def write_files(folder):
    rich_gltf().write(folder / "thing.glb")
    Image.fromarray(np.arange(256, dtype=np.uint8).reshape(8, 8, 4)).save(folder / "tiles.png")
    (folder / "sky.hdr").write_bytes(hdr_file(b"-Y 1 +X 8", HDR_RUNS))
    (folder / "filter.glsl").write_text(FILTER)
    (folder / "face.ttf").write_bytes(default_font().data)
    soundfile.write(folder / "beep.wav", sine(), RATE)
    soundfile.write(folder / "song.ogg", sine(seconds=0.5), RATE)


def game_in(folder):
    """`write_files` must have filled the folder."""
    parts = scenery, cameras, bodies, effects, sounds, hud, walkers, scripts, shelf
    return sf.Game(
        lambda world: [part(world, Path(folder)) for part in parts], late=[stir], types=TYPES
    )


def scenery(world, folder):
    model = sf.load_model(folder / "thing.glb")
    root = sf.spawn_model(world, model, sf.Transform((-2, 1, 0)), sf.Tint("gold"), lights=True)
    world.get(root, sf.Animator).play(model.clips[0].with_events((0.1, "now")), fade=1)
    screen, pixels = sf.Texture.target((8, 8)), np.full((4, 4), 200, np.uint8)
    world.spawn(sf.Transform((0, 2, 9)), sf.Camera(target=screen, layer_mask=2))
    shaded = sf.Material(shader=sf.Shader(PAINT), uniforms={"map": screen, "gain": 2})
    cloth = sf.Mesh(sf.Mesh.cube().positions, sf.Mesh.cube().indices, dynamic=True)
    slide = sf.Clip("slide", [sf.Channel(None, "scale", [0, 1], [(1, 1, 1), (2, 1, 1)])])
    live = sf.Material(texture=sf.Texture(pixels, dynamic=True), emissive_texture=screen)
    flag = world.spawn(sf.Transform((2, 1, 0)), sf.Renderable(cloth, live), sf.Animator([slide]))
    world.get(flag, sf.Animator).play(0)
    world.spawn(sf.Transform((0, 3, 0)), sf.Renderable(sf.Mesh.sphere(), shaded), sf.Layers.of(0))
    for part in (sf.Outlined("red", 3), sf.DrawDistance(90, near=1), sf.LevelsOfDetail(pixels=2)):
        world.add(root, part)
    world.add(flag, sf.LevelsOfDetail([(9, sf.Mesh.plane())]))
    world.spawn(sf.Sky(sf.load_panorama(folder / "sky.hdr"), intensity=0.01), sf.Fog())
    world.spawn(sf.Sky(sf.Panorama.gradient("red")), sf.Hidden())
    world.spawn(sf.Transform(), sf.AmbientLight(), sf.DirectionalLight(), sf.PointLight(range=4))


def cameras(world, folder):
    hero = world.spawn(sf.Transform((0, 0, 2)), sf.Character(), name="hero")
    states = sf.Pass(
        color=sf.ColorState(write="rgb"), depth=sf.DepthState("<"), mirror=((0, 0, 0), (0, 1, 0)),
        stencil=sf.StencilState(passed="replace"), accumulation=sf.Accumulation(1),
    )  # fmt: skip
    effect = sf.Effect(sf.load_shader(folder / "filter.glsl"), {"shade": "teal"})
    corner = sf.Viewport((0, 0, 0.2, 0.2), order=1)
    world.spawn(sf.Camera(), sf.Orbit(hero, 8, offset=(0, 1, 0), drag="mouse_right"), sf.Listener())
    world.spawn(sf.Camera(viewport=corner, passes=[states]), sf.Follow(hero, (0, 3, 3)))
    world.spawn(sf.Camera(viewport=corner, effects=[effect]), sf.FirstPerson(hero))


def bodies(world, folder):
    model = sf.load_model(folder / "thing.glb")
    world.set_resource(sf.Gravity((0, -7, 0)))
    world.spawn(sf.Transform(), sf.Collider.mesh(sf.Mesh.plane(40)))
    world.spawn(sf.Transform((-6, 0, 0)), sf.Collider.mesh(model))
    world.spawn(sf.Transform((0, 1, 2)), sf.Collider.sphere(trigger=True))
    shapes = (
        *(sf.Collider.box(), sf.Collider.capsule(0.3, 1), sf.Collider.convex(sf.Mesh.cube())),
        sf.Collider.convex(np.vstack([np.eye(3), -np.eye(3)]) / 2, bounce=0.5),
    )
    first = world.spawn(sf.Transform((4, 0.7, -1.5)), sf.RigidBody(), shapes[0], name="crate")
    hinge = sf.HingeJoint(anchor=(1, 0, 0), motor_speed=1, motor_torque=9)
    joints = sf.FixedJoint(first), sf.BallJoint(anchor=(1, 1, 0)), hinge
    for z, (shape, joint) in enumerate(zip(shapes[1:], joints, strict=True)):
        world.spawn(sf.Transform((4, 1, 2 * z)), sf.RigidBody(), shape, joint)
    lift = sf.RigidBody("kinematic", velocity=(0, 1, 0))
    world.spawn(sf.Transform((9, 0, 0)), lift, sf.Collider.box())


def effects(world, folder):
    tiles = sf.load_texture(folder / "tiles.png", filter="nearest")
    world.spawn(sf.Transform(), sf.Emitter(rate=90, size=(0.5, 0), color=("red", "blue", "gold")))
    world.spawn(sf.Transform((1, 1, 0)), sf.Emitter(burst=9, texture=tiles, local=True, seed=3))
    sprite = sf.Sprite(sf.SpriteSheet(tiles, 2, 2), facing="upright", color="pink")
    sprite.play(fps=20)
    world.spawn(sf.Transform((0, 2, 2)), sprite, sf.Timer(0.1, repeat=True))
    world.spawn(sf.Transform((1, 2, 2)), sf.Sprite(tiles))


def sounds(world, folder):
    world.spawn(sf.SoundSource(sf.load_sound(folder / "song.ogg", stream=True), loop=True))
    world.spawn(sf.Transform(), sf.SoundSource(sf.load_sound(folder / "beep.wav"), range=30))
    world.spawn(sf.Transform(), sf.SoundSource(tone(), pitch=2))


def hud(world, folder):
    fonts = sf.load_font(folder / "face.ttf"), sf.Font(default_font().data + b"\0")
    panel = world.spawn(sf.Hud("bottom", stack="row", size=("50%", None)), sf.Panel())
    world.spawn(sf.Button(focused=True), sf.Text("Go", 9, font=fonts), parent=panel)
    world.spawn(sf.Bar(0.5), sf.HudImage(sf.load_texture(folder / "tiles.png")), parent=panel)
    world.spawn(sf.Slider(), sf.ForSetting("volume"))
    world.spawn(sf.Hud(), sf.ForKey("jump"))
    world.spawn(sf.Hud("top"), sf.Text("Paused"), sf.LocalMenu(), sf.ForPlayer(0))
    tiles = sf.load_texture(folder / "tiles.png")
    world.set_resource(sf.DesignSize(640, 360))
    theme = sf.Theme(font=fonts, button_image=sf.NineSlice(tiles, 0))
    box = world.spawn(sf.Hud(size=(90, 60), columns=2), sf.Scroll(offset=(0, 9)), theme)
    for widget in (sf.Slider(0.5), sf.Checkbox(), sf.Choice(["a"]), sf.TextField("b")):
        world.spawn(widget, parent=box)
    spans = [sf.Span("c", "gold", weight="bold"), sf.Span(icon=tiles)]
    world.spawn(sf.ItemSlot("d", accepts=["d"]), sf.Text(spans=spans), sf.Tooltip("e"), sf.Pin())


def walkers(world, folder):
    """On the floor that `bodies` lays."""
    part = sf.Primitive(sf.Mesh.cube(), sf.Material())
    wall = sf.Node("wall-col", primitives=(part, part), extras={"_notes": [1, {"a": "b"}]})
    sf.spawn_level(world, sf.make_model([wall]), sf.Transform((-9, 0.5, -9)))
    world.spawn(sf.Transform((-12, 0.5, -9)), sf.Collider.box(), sf.NavDoor(open=False))
    world.spawn(sf.Transform((-15, 0, -15)), sf.NavLink((-15, 0, -12)))
    world.set_resource(sf.NavMesh.bake(world))
    walker = world.spawn(
        sf.Transform((-9, 0, -6)), sf.NavAgent(), sf.Animator(), sf.RootMotion("pelvis")
    )
    world.get(walker, sf.NavAgent).go_to((-9, 0, -15))
    offset = sf.JointOffset((0, 0.1, 0))
    joint = pelvis = world.spawn(sf.Transform((0, 1, 0)), offset, parent=walker, name="pelvis")
    for name in ("thigh", "shin", "ankle"):
        joint = world.spawn(sf.Transform((0, -0.3, 0)), parent=joint, name=name)
    world.add(joint, sf.Reach(point=(0, 0.4, -0.2)))
    world.add(walker, sf.Feet(["ankle"]))
    world.add(walker, sf.LookAt(pelvis, point=(1, 1, -1)))


def scripts(world, folder):
    actor = world.spawn(sf.Transform())
    rise = sf.Tween(actor, sf.Transform, "position.y", 1, 0.2, relative=True)
    echo = sf.Emit(sf.ScriptEnded(actor, "finished")), sf.WaitFor(sf.ScriptEnded)
    never = sf.WaitUntil(sf.World.has, actor, sf.Hidden)
    loops = sf.Together(sf.Repeat(rise, sf.Wait(0.1)), sf.Repeat(echo), never)
    later = sf.WalkTo(actor, (1, 0, 1)), sf.PlayClip(actor, "walk")
    world.spawn(sf.Script(loops, later, sf.Call(sf.World.despawn, sf.SELF)))


def shelf(world, folder):
    hit = sf.cast_ray(world, (0, 9, 9), (0, -1, 0))
    hits = sf.cast_rays(world, (0, 9, 9), [(0, -1, 0), (0, 1, 0)])
    world.set_resource(Shelf([hit, sf.Rect(1, 2, 3, 4), sf.WASD, sf.Vec3(1, 2, 3), sf.Quat()]))
    skin = sf.NodeSkin((0,), np.eye(4, dtype=np.float32)[None])
    node = sf.Node("lid", primitives=(sf.Primitive(sf.Mesh.cube(), sf.Material()),), skin=skin)
    world.spawn(Shelf([node, sf.make_model([node]), hits]))
    saved = datetime(2025, 1, 2, 3, 4, tzinfo=UTC)
    world.spawn(Shelf([world.settings, sf.SaveSlot("quick", "Cave", saved, 1.5, None)]))
    status = sf.PreloadStatus(True, ("a.png is missing.",), 1, False)
    world.spawn(Shelf([world.input.player(0), status, sf.MouseAim(), sf.MouseLook(0.1)]))
    world.spawn(Shelf([sf.Saved("quick"), sf.SaveFailed("a.save", "The disk is full.")]))


def stir(world):
    """It leaves events that it has yet to hear, and a push that physics has yet to have."""
    world.resource(Shelf).things[5:] = world.events(object)
    for event in EVENTS:
        world.emit(event)
    world.get(world.find("hero"), sf.Character).move(world.rng.normal(size=3))
    world.get(world.find("crate"), sf.RigidBody).apply_impulse(world.rng.normal(size=3) / 9)

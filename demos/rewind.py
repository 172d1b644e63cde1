"""A cannon knocks a wall down. Hold R, and time runs backwards: bodies, sparks and all.

Each step leaves a snapshot, and each step of rewinding restores the latest one. Let go, and the
world runs on from there.
"""

from collections import deque

import stepframe as sf
from stepframe.demos.common import quit_on_escape, spawn_caption

STEPS_KEPT = 600
ROWS, COLUMNS, BRICK = 7, 10, (1.0, 0.5, 0.5)
COLORS = ("#f2545b", "#ff8c42", "#ffd23f", "#4cc38a", "#3fa7d6", "#7768e5", "#d46fd1")
FIRST_SHOT, RELOAD, ROUND = 20, 110, 900
"""In steps. Each round begins with a new wall."""


class Past(sf.Transient):
    """It is transient, so a restore leaves it alone."""

    def __init__(self) -> None:
        self.snapshots: deque[sf.Snapshot] = deque(maxlen=STEPS_KEPT)


class Brick:
    """Marks a piece of the wall."""


class Ball:
    """Marks a cannonball."""


def setup(world: sf.World) -> None:
    world.set_resource(Past())
    camera = sf.Transform(position=(7.5, 4.2, 9.5))
    camera.look_at((0, 1.2, -1))
    world.spawn(camera, sf.Camera(0.75, tonemap="agx", bloom=0.3))
    world.spawn(sf.Sky(sf.Panorama.gradient("#3a4c86", "#7d80a3", "#5a5c70")))
    world.spawn(sf.Fog("#7d80a3", 0.03, start=18))
    sun = sf.DirectionalLight("#ffe9cf", 2.4, shadows=True, shadow_distance=35)
    world.spawn(sf.Transform(rotation=sf.Quat.from_euler(-0.7, -0.6)), sun)
    floor = sf.Renderable(sf.Mesh.plane(600), sf.Material("#a9adb8", roughness=1))
    world.spawn(sf.Transform(), floor, sf.Collider.box((600, 2, 600), offset=(0, -1, 0)))
    build_wall(world)
    world.spawn(sf.Hud("top", (0, 16), size=(320, 24)), sf.Bar(0, radius=6), sf.Text("", 16))
    spawn_caption(
        world,
        "Every step is a snapshot, physics and particles included.",
        "Hold R: rewind. Space: fire.",
    )


def build_wall(world: sf.World) -> None:
    for row in range(ROWS):
        look = sf.Renderable(sf.Mesh.cube(BRICK), sf.Material(COLORS[row], roughness=0.6))
        count = COLUMNS - row
        for column in range(count):
            at = (1.04 * BRICK[0] * (column - (count - 1) / 2), BRICK[1] * (row + 0.5), 0)
            world.spawn(sf.Transform(at), look, sf.Collider.box(BRICK), sf.RigidBody(), Brick())


def run_the_range(world: sf.World) -> None:
    tick = world.time.tick
    if tick % ROUND == 0:
        for brick, _ in world.query(Brick):
            world.despawn(brick)
        build_wall(world)
    if tick % ROUND % RELOAD == FIRST_SHOT or world.input.pressed("space"):
        across, up = world.rng.uniform((-3.5, 3), (3.5, 5))
        trail = sf.Emitter(
            rate=240, lifetime=0.6, speed=0.5, size=(0.35, 0), color=("gold", "red"), additive=True
        )
        world.spawn(
            sf.Transform((0, 1, 11)),
            sf.Renderable(sf.Mesh.sphere(0.45), sf.Material("#30343c", roughness=0.3)),
            sf.Collider.sphere(0.45, bounce=0.3),
            sf.RigidBody(mass=9, velocity=(across, up, -15)),
            sf.Timer(5, despawn=True),
            trail,
            Ball(),
        )


def strike_sparks(world: sf.World) -> None:
    for contact in world.events(sf.ContactBegan):
        if any(world.exists(each) and world.has(each, Ball) for each in (contact.a, contact.b)):
            sparks = sf.Emitter(
                burst=90, lifetime=(0.5, 1.3), speed=(2, 7), gravity=(0, -6, 0), drag=1,
                size=(0.16, 0), color=((6, 5, 3), "gold", "red"), additive=True, despawn=True,
            )  # fmt: skip
            world.spawn(sf.Transform(contact.point), sparks)


def remember_or_rewind(world: sf.World) -> None:
    """Both act when this step ends, so what it simulates while rewinding is thrown away."""
    snapshots = world.resource(Past).snapshots
    if not (world.input.held("r") and snapshots):
        snapshots.append(world.snapshot())
        return
    if len(snapshots) > 1:  # The latest is the moment that is shown already.
        snapshots.pop()
    world.restore(snapshots[-1], smooth=True)


def show_past(world: sf.World) -> None:
    kept, is_rewinding = len(world.resource(Past).snapshots), world.input.held("r")
    for _, bar, text in world.query(sf.Bar, sf.Text):
        bar.value, bar.color = kept / STEPS_KEPT, "#d9822b" if is_rewinding else "#2f7fb0"
        text.text = f"{'Rewinding' if is_rewinding else 'Remembered'}: {kept * world.time.dt:.1f} s"


game = sf.Game(
    setup,
    fixed=[remember_or_rewind, run_the_range],
    late=[strike_sparks],
    frame=[show_past, quit_on_escape],
    types=[Ball, Brick],
    title="Stepframe: rewind",
)

if __name__ == "__main__":
    game.run()

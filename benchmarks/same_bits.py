"""Play some scenes and print their checksums, to compare machines.

    python benchmarks/same_bits.py --save here         on one machine
    python benchmarks/same_bits.py --against here      on another, with a copy of that folder

The second names the first step at which each scene differs, and exits with 1 if any does. It also
loads the first machine's save from half way and plays on, as a guest that joins late would.
STEPFRAME_MODELS adds real models.
"""

import argparse
import json
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import stepframe as sf
from stepframe import maths
from stepframe.engine.net.platforms import this_platform

EVERY = 10
"""Steps between checksums."""
MODELS = "Fox", "CesiumMan", "KayKitKnight", "AnimatedMorphCube", "OrientationTest", "BoxDraco"


@dataclass
class Notes:
    """What a scene has worked out in the latest step, so that checksums cover it."""

    values: list = field(default_factory=list)


def turned(rng):
    return sf.Quat.from_axis_angle(rng.normal(size=3), rng.uniform(-9, 9))


def numbers(world):
    rng = world.rng
    x, y = rng.uniform(-1, 1, 200), rng.normal(3, 40, 200)
    one, other = turned(rng), sf.Quat.from_euler(*rng.uniform(-4, 4, 3).tolist())
    vector = sf.Vec3(rng.normal(size=3))
    parent = world.spawn(sf.Transform(vector, one, rng.uniform(0.5, 2, 3)))
    child = world.spawn(sf.Transform(-vector, other, (-1, 2, 3)))
    world.set_parent(child, parent, keep_world=True)
    world.get(parent, sf.Transform).look_at((1, 2, 3))
    world.resource(Notes).values = [
        [getattr(maths, name)(x) for name in ("asin", "acos", "tanh", "expm1", "log1p")],
        [getattr(maths, name)(y) for name in ("sin", "cos", "tan", "atan", "exp", "cbrt")],
        [maths.atan2(x, y), maths.hypot(x, y), maths.pow(abs(x), y), maths.log(abs(y))],
        [rng.exponential(3, 200), rng.lognormal(1, 2, 200), rng.triangular(0, 1, 3, 200)],
        [rng.poisson(20, 9), rng.choice(9, 9, p=np.arange(9) / 36), rng.permutation(9)],
        [one.slerp(other, 0.3), one.slerp(other, x), one @ other.inverse() @ vector],
        [vector.length(), vector.normalized() @ vector, sf.pairs_within(y[:60].reshape(-1, 3), 40)],
        [world.world_matrix(child), sf.Material(f"#{world.time.tick % 256:02x}8040").color],
        [y.sum(), y.astype(np.float32).mean(), sf.Mesh.sphere(segments=world.time.tick % 9 + 5)],
    ]
    world.despawn(parent)


def ground(world):
    across = np.linspace(0, 9, 24)
    heights = maths.sin(across)[:, None] * maths.cos(1.3 * across) * 0.6
    world.spawn(sf.Transform(), sf.Collider.heightfield(heights, (40, 40)))
    # Its last bits are this system's, and must not count.
    look = sf.Mesh(np.sin(np.arange(900.0) * 0.37, dtype=np.float32).reshape(-1, 3))
    world.spawn(sf.Transform(), sf.Renderable(look, sf.Material(roughness=np.exp(-0.37))))


def crowd(world):
    ground(world)
    rng = world.rng
    dome, drum = sf.Collider.mesh(sf.Mesh.sphere(2)), sf.Collider.convex(sf.Mesh.cylinder(1, 2))
    for shape in (dome, drum, sf.Collider.box(2), sf.Collider.sphere(3, trigger=True)) * 3:
        world.spawn(sf.Transform(rng.uniform(-8, 8, 3) * (1, 0, 1), turned(rng)), shape)
    wheel = sf.RigidBody("kinematic", angular_velocity=(0, 0.8, 0))
    world.spawn(sf.Transform((0, 0.6, 0)), wheel, sf.Collider.box((7, 0.4, 3)))
    for _ in range(12):
        hero = world.spawn(sf.Transform(rng.uniform(-8, 8, 3) * (1, 0, 1) + (0, 5, 0)))
        world.add(hero, sf.Character())
    for rig in (sf.Orbit(hero), sf.FirstPerson(hero), sf.Follow(hero, (0, 3, 3))):
        world.spawn(sf.Transform(), sf.Camera(), rig)


def walk(world):
    rng = world.rng
    for entity, character in world.query(sf.Character):
        angle = entity + world.time.elapsed * 0.7
        character.move((4 * maths.sin(angle), 0, 4 * maths.cos(angle)))
        if rng.random() < 0.01:
            character.jump(1.2)
    for _, orbit in world.query(sf.Orbit):
        orbit.yaw += rng.uniform(-0.1, 0.2)
    world.resource(Notes).values = [
        sf.cast_rays(world, (0, 9, 0), rng.normal(size=(30, 3))),
        sf.cast_shape(world, sf.Collider.box(), (0, 9, 0), rng.normal(size=3)),
        sf.overlapping(world, sf.Collider.sphere(4), rng.normal(size=3)),
        world.events(sf.TriggerEntered),
    ]


def figures(world):
    rng = world.rng
    times = [0, 0.4, 1.1]
    clips = [
        sf.Clip(name, [sf.Channel(None, "rotation", times, [turned(rng) for _ in times])])
        for name in "ab"
    ]
    world.spawn(sf.Transform(), sf.Animator(clips))
    for name in MODELS if "STEPFRAME_MODELS" in os.environ else ():
        folder = Path(os.environ["STEPFRAME_MODELS"], name)
        model = sf.load_model(min([*folder.rglob("*.glb"), *folder.rglob("*.gltf")], key=str))
        sf.spawn_model(world, model, sf.Transform(rng.normal(size=3), turned(rng)))
        world.spawn(sf.Transform(), sf.Collider.mesh(model))


def animate(world):
    for _, animator in world.query(sf.Animator):
        if world.time.tick % 40 == 1 and len(animator.clips):
            clip = int(world.rng.integers(len(animator.clips)))
            animator.play(clip, fade=0.3, speed=world.rng.uniform(0.5, 2), root_motion=clip % 2 > 0)


def sparks(world):
    for local in (False, True):
        emitter = sf.Emitter(rate=900, spread=0.7, radius=2, drag=1.5, speed=(1, 5), local=local)
        world.spawn(sf.Transform((1, 2, 3), turned(world.rng)), emitter)


def heap(world):
    ground(world)
    rng = world.rng
    shapes = sf.Collider.box(), sf.Collider.sphere(bounce=0.6), sf.Collider.capsule(0.3, 1.4)
    shapes += sf.Collider.convex(sf.Mesh.cylinder()), sf.Collider.convex(rng.normal(0, 0.5, (9, 3)))
    for shape in shapes * 12:
        body = sf.RigidBody(angular_velocity=rng.normal(0, 6, 3), ccd=rng.random() < 0.2)
        world.spawn(sf.Transform(rng.uniform(-4, 4, 3) + (0, 7, 0), turned(rng)), body, shape)
    world.spawn(sf.Transform((0, 2, 6)), sf.Character())


def lumps(world):
    """Bodies of several colliders, whose principal axes rapier must find."""
    ground(world)
    rng = world.rng
    for _ in range(30):
        body = world.spawn(sf.Transform(rng.uniform(-5, 5, 3) + (0, 7, 0)), sf.RigidBody())
        for _ in range(3):
            part = sf.Transform(rng.normal(0, 0.4, 3), turned(rng))
            world.spawn(part, sf.Collider.box(rng.uniform(0.3, 1, 3)), parent=body)


def chains(make_joint):
    def setup(world):
        ground(world)
        for row in range(6):
            last = None
            for link in range(5):
                place = sf.Transform((1.2 * link, 5, row - 3.0))
                joint = make_joint(last, (-0.6, 0, 0), world.rng.normal(size=3))
                last = world.spawn(place, sf.RigidBody(), sf.Collider.box((1, 0.3, 0.4)), joint)

    return setup


def kick(world):
    for _, body in world.query(sf.RigidBody):
        if world.rng.random() < 0.02:
            body.apply_impulse(world.rng.normal(0, 2, 3), at=world.rng.normal(0, 1, 3))
    world.resource(Notes).values = list(world.events(sf.ContactBegan))


def hinges(**options):
    return chains(lambda other, at, axis: sf.HingeJoint(other, anchor=at, axis=axis, **options))


WITHOUT_BODIES = {
    "numbers": (None, [numbers]),
    "characters": (crowd, [walk]),
    "animation": (figures, [animate]),
    "particles": (sparks, []),
}
WITH_BODIES = {
    "bodies": (heap, [kick, walk]),
    "compounds": (lumps, [kick]),
    "fixed-joints": (chains(lambda other, at, axis: sf.FixedJoint(other)), [kick]),
    "ball-joints": (chains(lambda other, at, axis: sf.BallJoint(other, anchor=at)), [kick]),
    "hinges": (hinges(), [kick]),
    "hinge-limits": (hinges(min_angle=-0.5, max_angle=0.8), [kick]),
    "hinge-motors": (hinges(motor_speed=2, motor_torque=30), [kick]),
}
SCENES = WITHOUT_BODIES | WITH_BODIES


def game_of(name):
    build, systems = SCENES[name]

    def setup(world):
        world.set_resource(Notes())
        if build:
            build(world)

    return sf.Game(setup, fixed=systems, types=[Notes])


def play(world, until):
    """Checksums by step."""
    sums = {str(world.time.tick): world.checksum()}
    while world.time.tick < until:
        world.step(EVERY)
        sums[str(world.time.tick)] = world.checksum()
    return sums


def verdict(ours, theirs):
    differing = [step for step in ours if ours[step] != theirs[step]]
    return f"DIFFERS by step {differing[0]}" if differing else "agrees"


def run(name, steps, save, against):
    """Prints a line, and returns whether all agreed."""
    game = game_of(name)
    world = game.start(seed=5)
    sums = play(world, steps // 2)
    if save:
        world.save(save / f"{name}.save")
    sums |= play(world, steps)
    if save:
        (save / f"{name}.json").write_text(json.dumps(sums))
    line = f"{name:14}{world.checksum()}"
    if against:
        theirs = json.loads((against / f"{name}.json").read_text())
        late = play(game.load(against / f"{name}.save"), steps)
        line += f"  {verdict(sums, theirs)}; from their save, {verdict(late, theirs)}"
    print(line, flush=True)
    return "DIFFERS" not in line


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("scenes", nargs="*", help=f"some of: {' '.join(SCENES)}")
    parser.add_argument("--no-bodies", action="store_true", help="leave out what rapier solves")
    parser.add_argument("--steps", type=int, default=1200)
    parser.add_argument("--save", type=Path, metavar="FOLDER")
    parser.add_argument("--against", type=Path, metavar="FOLDER")
    flags = parser.parse_args()
    if flags.save:
        flags.save.mkdir(parents=True, exist_ok=True)
    print(*this_platform().values(), "Python", sys.version.split()[0], "numpy", np.__version__)
    names = flags.scenes or (WITHOUT_BODIES if flags.no_bodies else SCENES)
    agreed = [run(name, flags.steps, flags.save, flags.against) for name in names]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())

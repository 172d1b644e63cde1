"""Stepframe's side of the benchmarks, from public names only."""

import math

import common
from PIL import Image

import stepframe as sf


class Drift(sf.ColumnComponent):
    velocity: sf.Vec3


class Spin(sf.ColumnComponent):
    axis: sf.Vec3
    rate: sf.Float


def drift(world):
    for transform, moving in world.columns(sf.Transform, Drift):
        transform.position += moving.velocity * world.time.dt


def spin(world):
    for transform, turning in world.columns(sf.Transform, Spin):
        transform.rotate(turning.axis, turning.rate * world.time.dt)


def cube():
    return sf.Renderable(sf.Mesh.cube(), sf.Material("orange"))


def staged(setup, systems, eye=(0, 0, 140), rects=((0, 0, 1, 1),)):
    world = sf.Game(setup, fixed=systems).start()
    for rect in rects:
        pose = sf.Transform(position=eye)
        pose.look_at((0, 0, 0))
        world.spawn(pose, sf.Camera(math.radians(common.FOV_DEGREES), viewport=sf.Viewport(rect)))
    world.spawn(sf.Transform(rotation=sf.Quat.from_euler(-0.6, 0.4)), sf.DirectionalLight())
    renderer = sf.Renderer.offscreen(common.SIZE)
    world.advance(common.DT / 2)  # Every later frame runs one step and draws at alpha 0.5.

    def frame():
        world.advance(common.DT)
        renderer.draw(world)
        renderer.ctx.finish()

    def finish(picture):
        if picture:
            Image.fromarray(renderer.read()).save(picture)
        names = "draw_calls", "instances", "uploaded_bytes"
        return {name: getattr(renderer.stats, name) for name in names}

    return frame, finish


def swarm(n, **options):
    position, velocity, axis, rate = common.swarm(n)
    parts = Drift.many(velocity=velocity), Spin.many(axis=axis, rate=rate), cube()

    def setup(world):
        world.spawn_many(n, sf.Transform.many(position=position), *parts)

    return staged(setup, [drift, spin], **options)


def views(n):
    return swarm(n, rects=[(x, y, 0.5, 0.5) for x in (0, 0.5) for y in (0, 0.5)])


def hierarchy(n):
    position, _, axis, rate = common.swarm(n)

    def setup(world):
        link, parent = cube(), None
        for i in range(n):
            first = i % common.CHAIN == 0
            pose = sf.Transform(position=position[i] * 0.8 if first else (0, 1.2, 0))
            turn = Spin(axis=axis[i], rate=rate[i])
            parent = world.spawn(pose, turn, link, parent=None if first else parent)

    return staged(setup, [spin])


def crowd(n, fade_to=None):
    positions, phases, eye = common.crowd(n)
    fox = sf.load_model(common.model_path("Fox.glb"))

    def setup(world):
        for position, phase in zip(positions, phases, strict=True):
            root = sf.spawn_model(world, fox, sf.Transform(position, scale=common.FOX_SCALE))
            animator = world.get(root, sf.Animator)
            animator.play("Run", time=phase * fox.clips["Run"].duration)
            if fade_to:
                animator.play(fade_to, time=phase, fade=10)  # Longer than the whole run.

    return staged(setup, [], eye)


def fade(n):
    return crowd(n, "Walk")


def load(_):
    """Nothing keeps the model, so each call reads the file."""
    path = common.model_path("Knight.glb")
    return lambda: sf.spawn_model(sf.Game().start(), sf.load_model(path)), lambda _: {}


if __name__ == "__main__":
    common.main({f.__name__: f for f in (swarm, views, hierarchy, crowd, fade, load)})

"""Our workloads that draw meshes, and the stage that they are drawn on."""

import math

import common
import numpy as np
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


def cube(unlit=False):
    return sf.Renderable(sf.Mesh.cube(), sf.Material("orange", unlit=unlit))


def staged(setup, systems, eye=common.EYE, rects=((0, 0, 1, 1),), shadows=False):
    world = sf.Game(setup, fixed=systems).start()
    for rect in rects:
        pose = sf.Transform(position=eye)
        pose.look_at((0, 0, 0))
        world.spawn(pose, sf.Camera(math.radians(common.FOV_DEGREES), viewport=sf.Viewport(rect)))
    sun = sf.DirectionalLight(shadows=shadows)
    world.spawn(sf.Transform(rotation=sf.Quat.from_euler(-0.6, 0.4)), sun)
    renderer = sf.Renderer.offscreen(common.SIZE)
    world.advance(common.DT / 2)  # Every later frame runs one step and draws at alpha 0.5.

    def frame():
        world.advance(common.DT)
        renderer.draw(world)
        renderer.ctx.finish()

    def finish(picture):
        if picture:
            Image.fromarray(renderer.read()).save(picture)
        renderer.release()
        names = "draw_calls", "shadow_draw_calls", "instances", "uploaded_bytes"
        return {name: getattr(renderer.stats, name) for name in names}

    return frame, finish


def spawn_swarm(world, n, look):
    position, velocity, axis, rate = common.swarm(n)
    motion = Drift.many(velocity=velocity), Spin.many(axis=axis, rate=rate)
    return world.spawn_many(n, sf.Transform.many(position=position), *motion, look)


def swarm(n, **options):
    return staged(lambda world: spawn_swarm(world, n, cube()), [drift, spin], **options)


def unlit(n):
    return staged(lambda world: spawn_swarm(world, n, cube(unlit=True)), [drift, spin])


def replaced(n):
    """The swarm, spawned in turn with `n` still entities, and half of it replaced since.

    Each has a `Material` made anew. The still ones stand behind the camera, so that the picture
    is the plain swarm's.
    """
    position, velocity, axis, rate = common.swarm(n)

    def spawn(world, i):
        motion = Drift(velocity=velocity[i]), Spin(axis=axis[i], rate=rate[i])
        return world.spawn(sf.Transform(position[i]), *motion, cube())

    def setup(world):
        movers = []
        for i in range(n):
            movers.append(spawn(world, i))
            world.spawn(sf.Transform(np.add(position[i], (0, 0, 200))), cube())
        for i in world.rng.permutation(n)[: n // 2]:
            world.despawn(movers[i])
            spawn(world, i)

    return staged(setup, [drift, spin])


def static(n):
    def setup(world):
        world.spawn_many(n, sf.Transform.many(position=common.shell(n)), cube())

    def pan(world):
        for _, transform, _ in world.query(sf.Transform, sf.Camera):
            transform.rotate((0, 1, 0), common.PAN * world.time.dt)

    return staged(setup, [pan], eye=(0, 0, 0))


def churn(n):
    """A hundredth of the cubes, chosen at random, are replaced in each step."""
    cubes, look, steps = [], cube(), common.turnover(n, n // 100)

    def setup(world):
        poses = sf.Transform.many(position=common.swarm(n)[0])
        cubes.extend(world.spawn_many(n, poses, look).tolist())

    def replace(world):
        for i, position in next(steps):
            world.despawn(cubes[i])
            cubes[i] = world.spawn(sf.Transform(position), look)

    return staged(setup, [replace])


def assorted_looks():
    """200 pairs of a mesh and a material. Five of them, those of one material, are blended."""
    meshes = (
        sf.Mesh.cube(0.4),
        sf.Mesh.cube((0.2, 0.7, 0.2)),
        sf.Mesh.sphere(0.25, segments=8),
        sf.Mesh.capsule(0.15, 0.7, segments=8),
        sf.Mesh.cylinder(0.2, 0.4, segments=8),
    )
    colors = np.random.default_rng(4).uniform(0.05, 1, (39, 3)).tolist()
    materials = [sf.Material(tuple(color), roughness=color[0]) for color in colors]
    materials.append(sf.Material((0.3, 0.7, 1, 0.5), alpha_mode="blend"))
    return [sf.Renderable(mesh, material) for material in materials for mesh in meshes]


def mixed(n):
    """`n` props on a floor, half of them moving, with 32 moving lamps and the sun's shadows.

    At 20,000 there are 50 foxes, and 20 props are replaced in each step.
    """
    position, velocity, axis, rate = common.swarm(n)
    level, looks, props = np.array([1, 0, 1]), assorted_looks(), []
    steps = common.turnover(n, max(n // 1000, 1))
    fox = sf.load_model(common.model_path("Fox.glb"))

    def spawn(world, i, place):
        pose, moves = sf.Transform((place[0], 0.4, place[2])), i < n // 2
        motion = (
            (Drift(velocity=velocity[i] * level), Spin(axis=axis[i], rate=rate[i])) if moves else ()
        )
        return world.spawn(pose, looks[i % len(looks)], *motion)

    def setup(world):
        world.spawn(sf.Transform(), sf.Renderable(sf.Mesh.plane(100), sf.Material("gray")))
        props.extend(spawn(world, i, position[i]) for i in range(n))
        for i in range(32):
            lamp = sf.PointLight(tuple(world.rng.uniform(size=3)), 40, range=10)
            pose = sf.Transform(position[i] * level + (0, 3, 0))
            world.spawn(pose, lamp, Drift(velocity=velocity[i] * level))
        for place in position[: n // 400] * level + (0, 0.6, 0):
            spawn_fox(world, fox, place, world.rng.uniform())

    def replace(world):
        for i, place in next(steps):
            world.despawn(props[i])
            props[i] = spawn(world, i, place)

    return staged(setup, [drift, spin, replace], eye=(0, 35, 55), shadows=True)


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


def spawn_fox(world, fox, position, phase):
    root = sf.spawn_model(world, fox, sf.Transform(position, scale=common.FOX_SCALE))
    animator = world.get(root, sf.Animator)
    animator.play("Run", time=phase * fox.clips["Run"].duration)
    return animator


def crowd(n, fade_to=None):
    positions, phases, eye = common.crowd(n)
    fox = sf.load_model(common.model_path("Fox.glb"))

    def setup(world):
        for position, phase in zip(positions, phases, strict=True):
            animator = spawn_fox(world, fox, position, phase)
            if fade_to:
                animator.play(fade_to, time=phase, fade=10)  # Longer than the whole run.

    return staged(setup, [], eye)


def fade(n):
    return crowd(n, "Walk")

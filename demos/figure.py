"""A skinned figure with idle, walk and run clips, made from capsules. It faces -Z."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

import stepframe as sf

Point = tuple[float, float, float]

# Each joint's parent, where it rests in the figure's space, and its limb's end, radius and colour.
SKIN, SHIRT, TROUSERS, SHOES = (0.8, 0.5, 0.33), (0.75, 0.2, 0.06), (0.04, 0.09, 0.25), (0.02,) * 3
BONES: dict[str, tuple[str | None, Point, Point, float, tuple[float, ...]]] = {
    "hips": (None, (0, 0.95, 0), (0, 1.02, 0), 0.16, TROUSERS),
    "spine": ("hips", (0, 1.12, 0), (0, 1.34, 0), 0.175, SHIRT),
    "head": ("spine", (0, 1.63, 0), (0, 1.68, -0.01), 0.125, SKIN),
}
for side, x in (("left", -1), ("right", 1)):
    BONES |= {
        f"{side}_arm": ("spine", (0.23 * x, 1.4, 0), (0.25 * x, 1.13, 0), 0.06, SHIRT),
        f"{side}_forearm": (f"{side}_arm", (0.25 * x, 1.13, 0), (0.25 * x, 0.86, 0), 0.05, SKIN),
        f"{side}_thigh": ("hips", (0.09 * x, 0.9, 0), (0.1 * x, 0.5, 0), 0.085, TROUSERS),
        f"{side}_shin": (f"{side}_thigh", (0.1 * x, 0.5, 0), (0.1 * x, 0.1, 0), 0.068, TROUSERS),
        f"{side}_foot": (f"{side}_shin", (0.1 * x, 0.06, 0), (0.1 * x, 0.06, -0.14), 0.06, SHOES),
    }
NAMES = list(BONES)


@cache
def body() -> sf.Renderable:
    positions, normals, indices, colors, joints, weights = [], [], [], [], [], []
    vertices = 0
    for joint, (parent, start, end, radius, color) in enumerate(BONES.values()):
        along = sf.Vec3(end) - start
        limb = sf.Mesh.capsule(radius, float(along.length()) + 2 * radius, segments=10)
        aim = sf.Transform()
        aim.look_at(along)
        turn = aim.rotation @ sf.Quat.from_euler(x=-np.pi / 2)
        positions.append(turn @ limb.positions + along / 2 + start)
        normals.append(turn @ limb.normals)
        indices.append(limb.indices + vertices)
        count = len(limb.positions)
        vertices += count
        colors.append(np.tile(color, (count, 1)))
        # The cap at the joint leans on the parent, so that elbows and knees bend and do not break.
        lean = np.clip((-limb.positions[:, 1] - along.length() / 2) / radius + 0.5, 0, 1) / 2
        joints.append(np.tile((joint, NAMES.index(parent or "hips")), (count, 1)))
        weights.append(np.column_stack([1 - lean, lean]))
    mesh = sf.Mesh(
        np.concatenate(positions),
        np.concatenate(indices),
        normals=np.concatenate(normals),
        colors=np.concatenate(colors),
        joints=np.concatenate(joints),
        weights=np.concatenate(weights),
    )
    return sf.Renderable(mesh, sf.Material(roughness=0.7))


def turns(joint: str, times: ArrayLike, x: ArrayLike, y: ArrayLike = 0) -> sf.Channel:
    return sf.Channel(joint, "rotation", times, sf.Quat.from_euler(x, y))


def gait(name: str, seconds: float, swing: float, lean: float) -> sf.Clip:
    """Two strides. `swing` is the thighs' reach and `lean` the spine's, in radians."""
    times = np.linspace(0, seconds, 17)
    phase = 2 * np.pi * times / seconds
    pitches = {"spine": 0.02 * sf.maths.sin(2 * phase) - lean}
    for side, offset in (("left", 0.0), ("right", np.pi)):
        ahead, rising = sf.maths.sin(phase + offset), sf.maths.cos(phase + offset)
        pitches[f"{side}_thigh"] = swing * (ahead + 0.25)
        pitches[f"{side}_shin"] = -swing * (0.25 + 1.6 * np.maximum(rising, 0))
        pitches[f"{side}_arm"] = -swing * ahead
        pitches[f"{side}_forearm"] = 0.15 + 4 * lean + 0.3 * swing * (1 - ahead)
    channels = [turns(joint, times, pitch) for joint, pitch in pitches.items()]
    bob = sf.Vec3(0, 0.95 + 0.04 * swing * (sf.maths.cos(2 * phase) - 1), 0)
    return sf.Clip(name, [*channels, sf.Channel("hips", "position", times, bob)])


CLIPS = (gait("idle", 2.4, 0.02, 0), gait("walk", 1.05, 0.42, 0.04), gait("run", 0.65, 0.8, 0.25))


def spawn_joints(world: sf.World, root: int) -> dict[str, int]:
    """Returns each joint's entity, by name."""
    joints: dict[str, int] = {}
    for bone, (parent, start, *_) in BONES.items():
        offset = sf.Vec3(start) - (BONES[parent][1] if parent else (0, 0, 0))
        above = joints[parent] if parent else root
        joints[bone] = world.spawn(sf.Transform(offset), parent=above, name=bone)
    return joints


def spawn_figure(world: sf.World, *components: object, name: str | None = None) -> int:
    """Returns the root, which has `components` and an `Animator`."""
    root = world.spawn(sf.Animator(CLIPS), *components, name=name)
    joints = spawn_joints(world, root)
    inverse_bind = np.tile(np.eye(4), (len(BONES), 1, 1))
    inverse_bind[:, :3, 3] -= [start for _, start, *_ in BONES.values()]
    world.spawn(body(), sf.Skin(joints.values(), inverse_bind), parent=root)
    return root

"""Rigs for the tests of posing, and readings of them that do not use the engine's own sums."""

import io

import numpy as np
from scipy.spatial.transform import Rotation

import stepframe as sf
from support.needs import models_folder
from support.physical import block

JOINTS = {
    "hips": (None, (0, 0.95, 0)),
    "spine": ("hips", (0, 1.1, 0)),
    "neck": ("spine", (0, 1.5, 0)),
    "head": ("neck", (0, 1.6, 0)),
    "arm": ("spine", (0.2, 1.4, 0)),
    "forearm": ("arm", (0.5, 1.4, 0)),
    "hand": ("forearm", (0.75, 1.4, 0)),
}
for side, x in (("left", -0.15), ("right", 0.15)):
    JOINTS |= {
        f"{side}_thigh": ("hips", (x, 0.9, 0)),
        f"{side}_shin": (f"{side}_thigh", (x, 0.5, 0)),
        f"{side}_foot": (f"{side}_shin", (x, 0.1, 0)),
    }
FEET = ["left_foot", "right_foot"]

REAL = {
    "KayKitKnight": (1, "Walking_A", ["spine", "chest", "head"], ["foot.l", "foot.r"]),
    "CesiumMan": (1, 0, ["Skeleton_neck_joint_1", "Skeleton_neck_joint_2"],
                  ["leg_joint_L_3", "leg_joint_R_3"]),
    "Fox": (0.02, "Walk", ["b_Neck_04", "b_Head_05"],
            ["b_LeftHand_011", "b_RightHand_08",
             ("b_LeftLeg01_015", "b_LeftLeg02_016", "b_LeftFoot02_018"),
             ("b_RightLeg01_019", "b_RightLeg02_020", "b_RightFoot02_022")]),
    "QuaterniusRobot": (0.4, "Robot_Walking", ["Neck", "Head"],
                        [(f"UpperLeg.{s}", f"LowerLeg.{s}", f"Foot.{s}") for s in "LR"]),
}  # fmt: skip
"""By folder: a scale, a walk, the chain to the head, and the legs."""


class Rig:
    """A figure that faces -Z, with straight limbs. With a seed, each joint's axes are random."""

    def __init__(self, world, *components, seed=None, parent=None, joints=JOINTS):
        self.world, self.rest = world, {None: Rotation.identity()}
        given = (
            [] if any(isinstance(each, sf.Transform) for each in components) else [sf.Transform()]
        )
        self.root = world.spawn(*given, *components, parent=parent)
        self.joints, rng = {None: self.root}, np.random.default_rng(seed)
        for name, (above, place) in joints.items():
            turn = Rotation.identity() if seed is None else Rotation.from_quat(rng.normal(size=4))
            back = self.rest[above].inv()
            offset = back.apply(np.subtract(place, joints[above][1] if above else 0))
            pose = sf.Transform(offset, (back * turn).as_quat())
            self.joints[name] = world.spawn(pose, parent=self.joints[above], name=name)
            self.rest[name] = turn

    def __getitem__(self, name):
        return self.joints[name]

    def at(self, name):
        return self.world.world_matrix(self[name])[:3, 3].astype(float)

    def way(self, name, direction=(0, 0, -1)):
        """Where a joint now has what was `direction` of the figure at rest."""
        own = self.rest[name].inv().apply(direction)
        return unit(self.world.world_matrix(self[name])[:3, :3] @ own)

    def poses(self):
        parts = (self.world.get(joint, sf.Transform) for joint in list(self.joints.values())[1:])
        return np.array([[*each.position, *each.rotation, *each.scale] for each in parts])


def unit(vector):
    return np.asarray(vector, float) / np.linalg.norm(vector)


def stairs(world, rise=0.15, tread=0.35, count=8, start=1.0):
    """They climb towards -Z from `-start`, to a long landing."""
    for step in range(count):
        depth = (count - step) * tread + 5
        size = (30, rise, depth)
        place = (0, (step + 0.5) * rise, -start - step * tread - depth / 2)
        block(world, place, size)


def real_model(name):
    return sf.load_model(next((models_folder() / name).glob("*.glb")))


def run_and_resumed(game, before, after):
    """A world, and one loaded from the save that it wrote on the way, at the same tick."""
    world, file = game.start(), io.BytesIO()
    world.step(before)
    world.save(file)
    loaded = game.load(io.BytesIO(file.getvalue()))
    for each in (world, loaded):
        each.step(after)
    return world, loaded

"""MuJoCo's side of an agent's step. Its agent slides on two joints, and cannot fall or climb."""

import itertools

import common
import levels
import mujoco
import numpy as np
import reaching
from reaching import layouts

AGENT = """<body pos="0 -10 0.91">
<joint type="slide" axis="1 0 0"/><joint type="slide" axis="0 1 0"/>
<geom type="capsule" size="0.3 0.6"/></body>"""


def agent(n):
    geoms = [
        f'<geom type="box" pos="{x} {-z} {y}" size="{wide / 2} {deep / 2} {tall / 2}"/>'
        for (x, y, z), (wide, tall, deep) in zip(*levels.room(), strict=True)
    ]
    option, bodies = f'<option timestep="{common.DT}"/>', "".join([*geoms, AGENT])
    model = mujoco.MjModel.from_xml_string(
        f"<mujoco>{option}<worldbody>{bodies}</worldbody></mujoco>"
    )
    data, found, distances = mujoco.MjData(model), np.zeros(n, np.int32), np.zeros(n)
    fans = itertools.cycle((levels.fans(n)[..., [0, 2, 1]] * (1, -1, 1)).reshape(-1, 3 * n))

    def frame():
        fan = next(fans)
        data.qvel[:] = 5 * fan[:2]
        mujoco.mj_step(model, data)
        eye = data.xpos[1]
        mujoco.mj_multiRay(
            model, data, eye, fan, None, 1, 1, found, distances, None, n, levels.SIGHT
        )
        return np.where(distances < 0, levels.SIGHT, np.minimum(distances, levels.SIGHT))

    return frame, lambda _: {"mean": float(frame().mean())}


class Room:
    """For `reaching.Env`. The agent floats, so any contact is a crash."""

    def __init__(self):
        def box(middle, size):
            (x, y, z), (wide, tall, deep) = middle, np.divide(size, 2)
            return f'<geom type="box" pos="{x} {-z} {y}" size="{wide} {deep} {tall}"/>'

        crate = f'<body mocap="true">{box((0, 0, 0), layouts.CRATE)}</body>'
        fixed = "".join(box(*each) for each in (layouts.FLOOR, *layouts.WALLS))
        bodies = AGENT.replace("0 -10 ", "0 0 ") + crate * layouts.CRATES + fixed
        self.model = mujoco.MjModel.from_xml_string(
            f'<mujoco><option timestep="{common.DT}"/><worldbody>{bodies}</worldbody></mujoco>'
        )
        self.data = mujoco.MjData(self.model)
        self.place, self.velocity = self.data.qpos, self.data.qvel
        self.fan = (reaching.FAN[:, [0, 2, 1]] * (1, -1, 1)).ravel()
        self.found, self.distances = np.zeros(layouts.RAYS, np.int32), np.zeros(layouts.RAYS)
        self.eye = np.full(3, layouts.EYE)

    def furnish(self, crates, start):
        self.data.mocap_pos[:] = crates[:, [0, 2, 1]] * (1, -1, 1)
        self.place[:] = start[0], -start[2]
        mujoco.mj_kinematics(self.model, self.data)

    def walk(self, vx, vz):
        self.velocity[:] = vx, -vz
        mujoco.mj_step(self.model, self.data)
        x, y = self.place.tolist()
        return x, -y, self.data.ncon > 0

    def look(self):
        self.eye[:2] = self.place
        rays = self.found, self.distances, None, layouts.RAYS, layouts.SIGHT
        mujoco.mj_multiRay(self.model, self.data, self.eye, self.fan, None, 1, 1, *rays)
        return np.where(self.distances < 0, 1, np.minimum(self.distances / layouts.SIGHT, 1))


def reaching_alone(n):
    return reaching.timed(reaching.Env(Room(), n))


if __name__ == "__main__":
    common.main(common.by_name(agent, reaching_alone))

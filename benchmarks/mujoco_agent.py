"""MuJoCo's side of an agent's step. Its agent slides on two joints, and cannot fall or climb."""

import itertools

import common
import levels
import mujoco
import numpy as np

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


if __name__ == "__main__":
    common.main(common.by_name(agent))

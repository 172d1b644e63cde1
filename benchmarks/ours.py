"""Stepframe's side of the benchmarks: public names only, with the game's systems in plain numpy.

To time one workload alone:

    GALLIUM_NOOP=1 GALLIUM_THREAD=0 .venv/bin/python benchmarks/ours.py swarm 10000
"""

import common
from launch import launch, launch_cold, launch_cold_progress
from particles import counter, emitters, hud, particles, sprites
from physics import boxes
from scenes import churn, crowd, fade, hierarchy, mixed, replaced, static, swarm, unlit, views
from simulation import load, loop_vector, loop_x, rollback, rollback_churn, start, step

WORKLOADS = common.by_name(
    swarm, unlit, replaced, views, hierarchy, static, churn, crowd, fade, mixed,
    particles, emitters, sprites, hud, counter, boxes,
    start, step, loop_x, loop_vector, rollback, rollback_churn, load,
    launch, launch_cold, launch_cold_progress,
)  # fmt: skip

if __name__ == "__main__":
    common.main(WORKLOADS)

"""Writing the Transforms of the bodies that a step has moved."""

import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.collision import bodies, ledgers
from stepframe.engine.physics.scene import Scene

_NO_LEDGER = np.zeros(0, ledgers.BODY)


def empty_plan(scene: Scene) -> Array:
    """With room for a move of every body."""
    return scene.scratch("plan", len(scene.arrays["body_rows"]), bodies.MOVE)


def carry_out(scene: Scene, plan: Array, ledger: Array = _NO_LEDGER) -> bool:
    """Returns whether any of the bodies has a parent."""
    depths = plan["depth"]
    is_nested = bool(len(plan) and depths[depths.argmax()] > 1)
    bodies.make_moves(
        scene.address, plan[depths.argsort(kind="stable")] if is_nested else plan, ledger
    )
    return is_nested


def drive(scene: Scene, dt: float) -> None:
    """Move kinematic bodies by their velocities, in a step without rapier."""
    plan = empty_plan(scene)
    carry_out(scene, plan[: bodies.plan_driven(scene.address, dt, plan)])

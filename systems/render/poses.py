"""Stage: the items' world matrices and morph weights, part of the way between two steps."""

from stepframe.engine.arrays import grown
from stepframe.engine.kernels.capture import blend_weights
from stepframe.engine.kernels.layout import History
from stepframe.systems.render.scene import Scene

_NOW, _BEFORE = 0, 1
"""The columns of `Scene.weights`."""


def compose_poses(scene: Scene, history: History, alpha: float) -> None:
    """Begin the composer's pass. Later stages compose the cameras and lights in the same pass."""
    scene.composer.begin(history, alpha)
    scene.moved = scene.watchlist.compose(scene.anchors)
    pool = scene.weight_pool
    if pool.top or len(scene.weights):
        scene.weight_memory = grown(scene.weight_memory, pool.top)
        scene.weights = scene.weight_memory[: pool.top]
        scene.weights[:, _BEFORE] = scene.weights[:, _NOW]
        blend_weights(pool.array, alpha, scene.weights)

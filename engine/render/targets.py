"""The order in which a frame's targets are drawn."""

from stepframe.engine.assets.texture import Image
from stepframe.engine.render.commands import OBJECTS, Command, RenderOp


def in_drawing_order(viewports: list[list[Command]]) -> list[Command]:
    """Each texture's viewports before those that show it, and the frame's own picture last.

    Where textures show each other, or one shows itself, something is seen a frame late.
    """
    by_target: dict[Image | None, list[Command]] = {}
    for commands in viewports:
        by_target.setdefault(commands[0].data.target, []).extend(commands)
    last = by_target.pop(None, [])
    return [each for target in list(by_target) for each in _take(target, by_target)] + last


def _take(target: Image | None, waiting: dict[Image | None, list[Command]]) -> list[Command]:
    own = waiting.pop(target, [])
    shown = set[Image]()
    for op, data in own:
        if op is OBJECTS:
            shown.update(*(batch.material._images for batch in data))
        elif op is RenderOp.START_LAYER:
            shown.update(*(effect._images for effect in data.effects))
    needed = [other for other in waiting if other in shown]
    return [each for other in needed for each in _take(other, waiting)] + own

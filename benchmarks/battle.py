"""The battle demo's step in mid-fight. Nothing is drawn."""

from functools import partial

import common

import stepframe as sf
from stepframe.demos import battle

MID_FIGHT = 600
"""Steps until the front has formed, units are dying and their replacements are on the march."""


def fight(n):
    """`n` units, which fire 3 shots a step for every 50 of them."""
    setup = partial(battle.setup, size=n // 2, volley=3 * n // 100)
    world = sf.Game(setup, fixed=battle.RULES).start()
    world.step(MID_FIGHT)

    def finish(_):
        before = {entity for entity, _ in world.query(battle.Shot)}
        world.step()
        after = {entity for entity, _ in world.query(battle.Shot)}
        return {
            "units": world.count(battle.Unit),
            "shots": len(after),
            "fired": len(after - before),
        }

    return world.step, finish


if __name__ == "__main__":
    common.main(common.by_name(fight))

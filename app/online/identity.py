"""Whether a guest could agree with the host: the same game and engine, on a platform that fits."""

import hashlib
import inspect
import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from stepframe.components.bodies import RigidBody
from stepframe.components.joints import HingeJoint
from stepframe.engine.errors import describe
from stepframe.engine.input.packing import Packing
from stepframe.engine.introspection import is_engine_module
from stepframe.engine.net.platforms import disagreement, this_platform
from stepframe.engine.replay.origin import Origin
from stepframe.engine.world.world import World

_WHOLE_TURN = 2 * math.pi - 1e-5
_SAME_GAME = "Both need the same version of the game."
_PARTS = {
    "title": "The host's game is {ours}, and the guest's is {theirs}.",
    "stepframe": "The host has Stepframe {ours}, and the guest {theirs}. Use the same on both.",
    "save_version": f"The host's save_version is {{ours}}, the guest's {{theirs}}. {_SAME_GAME}",
    "players": f"The host's game is for {{ours}} players, the guest's for {{theirs}}. {_SAME_GAME}",
    "hz": "The host runs {ours} steps a second, and the guest {theirs}. Give both the same hz.",
    "actions": f"The host's game has other actions than the guest's. {_SAME_GAME}",
    "systems": f"The host's game has other systems than the guest's. {_SAME_GAME}",
}


class GameIdentity:
    def __init__(self, world: World) -> None:
        """It reads files, which is best done before any peer is waiting."""
        self.about = _describe(world)

    def refusal(self, world: World, about: Mapping[str, Any]) -> str | None:
        ours = self.about
        for key, sentence in _PARTS.items():
            if about.get(key) != ours[key]:
                return sentence.format(ours=describe(ours[key]), theirs=describe(about.get(key)))
        # A packaged game has no source, and may still be the same game.
        if ours["source"] and about.get("source") and about["source"] != ours["source"]:
            return f"The code of a system differs between the host and the guest. {_SAME_GAME}"
        hinges = (hinge for _, hinge in world.query(HingeJoint))
        return disagreement(
            ours["platform"],
            about.get("platform"),
            rigid_bodies=any("dynamic" in bodies.kind for (bodies,) in world.columns(RigidBody)),
            hinge_limits=any(it.max_angle - it.min_angle < _WHOLE_TURN for it in hinges),
        )


def _describe(world: World) -> dict[str, Any]:
    blueprint, origin = world._parts.blueprint, Origin.here()
    slots = [*blueprint.setup, *blueprint.step]
    slots += (slot for it in blueprint.states.values() for slot in (it.enter, it.exit) if slot)
    names = [*blueprint.states, *blueprint.added, *(slot.name for slot in slots)]
    try:
        source = _digest([line for slot in slots for line in _source_of(slot.system)])
    except (OSError, TypeError):
        source = None
    return {
        "title": blueprint.title[:200],
        "stepframe": f"{origin.stepframe}/{origin.checksum_scheme}",
        "save_version": blueprint.patches.version,
        "players": blueprint.players,
        "hz": world.time._hz,
        "actions": Packing(world.input._bindings).signature,
        "systems": _digest(names),
        "source": source,
        "platform": this_platform(),
    }


def _source_of(system: Any) -> Iterator[str]:
    """Its lines, less what makes no difference. The engine's own systems go by its version."""
    while isinstance(system, partial):
        system = system.func
    code = system if inspect.isroutine(system) else type(system)
    module = getattr(code, "__module__", None) or ""
    if not is_engine_module(module):
        lines = map(str.strip, inspect.getsource(code).splitlines())
        yield from (line for line in lines if line and not line.startswith("#"))


def _digest(lines: list[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:16]

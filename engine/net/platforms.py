"""Whether two machines can reach the same bits. docs/determinism.md says what was compared."""

import platform
import sys
from functools import cache
from importlib import metadata

from stepframe.engine.net.line import printable

_PROCESSORS = {"amd64": "x86-64", "x86_64": "x86-64", "aarch64": "ARM64", "arm64": "ARM64"}
_LONGEST = 40
"""Characters of a peer's word that a message shows."""


def this_platform() -> dict[str, str]:
    """For a peer to pass to `disagreement`."""
    return dict(_describe())


@cache
def _describe() -> dict[str, str]:
    machine = platform.machine().lower()
    if sys.platform == "win32" and "AMD64" in sys.version:  # It may be emulated on ARM64.
        machine = "amd64"
    return {
        "system": platform.system().replace("Darwin", "macOS"),
        "processor": _PROCESSORS.get(machine, machine),
        "rapier3d": metadata.version("rapier3d"),
    }


def disagreement(ours: dict[str, str], theirs: object, *, rigid_bodies: bool) -> str | None:
    """Why the two cannot play together, or None. `theirs` is whatever a peer has sent.

    `rigid_bodies` is whether the game has any that are dynamic, which rapier solves.
    """
    if not isinstance(theirs, dict) or not all(isinstance(theirs.get(key), str) for key in ours):
        return "The other machine does not say what it is. Use one version of Stepframe on both."
    if not rigid_bodies:
        return None
    other = {key: printable(theirs[key][:_LONGEST]) for key in ours}
    if other["processor"] != ours["processor"]:
        return (
            f"One machine is {ours['processor']} and the other {other['processor']}, on which "
            "rigid bodies move differently. Play this game on processors of one kind."
        )
    if other["rapier3d"] != ours["rapier3d"]:
        return (
            f"One machine has rapier3d {ours['rapier3d']} and the other {other['rapier3d']}, with "
            "which rigid bodies move differently. Install the same version on both."
        )
    return None

"""Where a recording was made: all but the game that its checksums may depend on."""

import platform
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.introspect import opt_func_info

from stepframe.engine import checks

CHECKSUM_SCHEME = 2
"""Raise this whenever the same game, given the same input, gets another checksum than before.

Scheme 1 hashed the whole document that `Saving.summary` gives, and had other physics.
"""

_LONGEST = 60
"""Characters of a name or version from a file that a message shows."""


class Origin(NamedTuple):
    stepframe: str
    checksum_scheme: int
    platform: dict[str, str]
    """The system, the processor, Python and libraries. Empty if a recording does not say."""

    @staticmethod
    @cache
    def here() -> "Origin":
        return Origin(_version_of("stepframe"), CHECKSUM_SCHEME, _platform())

    @staticmethod
    def of_header(header: dict[str, Any]) -> "Origin":
        """The first recordings have only the key "stepframe"."""
        scheme = checks.integer(header.get("checksum_scheme", 1), "its checksum_scheme", 1)
        parts = checks.instance(header.get("platform", {}), dict, "its platform")
        named = {name: str(value) for name, value in parts.items()}
        return Origin(str(header.get("stepframe")), scheme, named)

    def header(self) -> dict[str, Any]:
        return self._asdict()

    def differences(self, here: "Origin") -> list[str]:
        """Each as in "numpy 2.0.1, not 2.4.6"."""
        ours, theirs = here._parts(), self._parts()
        found = [
            f"{name} {theirs[name][:_LONGEST]}, not {value}"
            for name, value in ours.items()
            if theirs.get(name, value) != value
        ]
        if not self.platform:
            found.append("a platform and libraries that it does not name")
        return found

    def _parts(self) -> dict[str, str]:
        own = {"Stepframe": self.stepframe, "checksum scheme": str(self.checksum_scheme)}
        return self.platform | own


def _platform() -> dict[str, str]:
    """numba is not among them: kernels give the same bits, whichever version compiled them."""
    return {
        "system": _system(),
        "processor": _processor(),
        "Python": platform.python_version(),
        "numpy": np.__version__,  # A packaged game keeps this, but not always numpy's metadata.
        "rapier3d": _version_of("rapier3d"),
    }


def _version_of(package: str) -> str:
    from importlib.metadata import version  # It is slow to import, and most runs do not record.

    return version(package)


def _system() -> str:
    """With the version of what supplies `sin` and `exp`, whose last bits vary with it."""
    name = platform.system()
    if name == "Linux":
        return " ".join([name, *platform.libc_ver()]).strip()
    if name == "Darwin":
        return f"macOS {platform.mac_ver()[0]}"
    return f"{name} {platform.version()}"


def _processor() -> str:
    """With the instructions that numpy uses on it: its `sin` and `exp` differ between those."""
    functions = opt_func_info("^(sin|exp)$", "float(32|64)").values()
    targets = {loop["current"] for loops in functions for loop in loops.values()}
    return " ".join([platform.machine(), *sorted(targets)])

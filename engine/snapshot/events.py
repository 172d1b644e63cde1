"""The events of a save or a load that ended too late for its system to learn the outcome."""

from dataclasses import dataclass


class Outcome:
    """News from this machine's disk. As with input, no checksum covers it, and no save holds it."""


@dataclass(frozen=True)
class Saved(Outcome):
    """An event. A save that a step asked for has been written. `path` is as given, or a slot."""

    path: str


@dataclass(frozen=True)
class SaveFailed(Outcome):
    """An event. A save or a load failed at the end of the step in which a system asked for it.

    The world and any earlier save are as they were. `message` can be shown to the player.
    """

    path: str
    message: str

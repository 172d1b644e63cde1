"""`Blueprint`: all that a world needs to know of its game. Worlds share it, and none changes it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import esper

from stepframe.engine.assets.loading import Reader
from stepframe.engine.input.settings import Settings
from stepframe.engine.snapshot.names import Registry
from stepframe.engine.snapshot.patches import Patches

SystemLike = Callable[[Any], object] | esper.Processor

NEWER = "sf-"
"""The reserved prefix of the names of the newer built-in features, and of their systems."""


class Slot(NamedTuple):
    """A system's place in a step or a frame."""

    system: SystemLike
    name: str
    takes_dt: bool = False
    """Of a processor."""
    state: str | None = None
    """It runs only while this state is current."""
    freezes: bool = False
    uses: frozenset[type] = frozenset()
    """If there are any, it runs only while the world has a component or a resource of one."""


class Stage(NamedTuple):
    """What a world needs of a game's `State`, whose other systems are among the slots."""

    enter: Slot | None
    exit: Slot | None
    frozen: bool
    modal: bool = False
    hides_below: bool = False


class Added(NamedTuple):
    """What a load needs of a feature that is not built in."""

    setup: Slot | None
    after_load: Slot | None
    types: tuple[type, ...]


class WatcherLike(Protocol):
    """As `sf.Watcher`."""

    def before_frame(self, world: Any, seconds: float) -> None: ...
    def before_manual_steps(self, world: Any, count: int) -> None: ...
    def after_step(self, world: Any) -> None: ...
    def on_input(self, world: Any, event: tuple[Any, ...]) -> None: ...


@dataclass(frozen=True)
class Blueprint:
    features: tuple[Any, ...] = ()
    setup: Sequence[Slot] = ()
    after_setup: Sequence[Slot] = ()
    """They also follow each change of state."""
    after_load: Sequence[Slot] = ()
    """Those of the built-in features, which also run when a save is tried out."""
    added: Mapping[str, Added] = field(default_factory=dict)
    """The game's own features, by name."""
    step: Sequence[Slot] = ()
    frame: Sequence[Slot] = ()
    states: Mapping[str, Stage] = field(default_factory=dict)
    """The game begins in the first."""
    types: Registry = field(default_factory=Registry)
    natives: Mapping[type, tuple[str, str | None]] = field(default_factory=dict)
    """For each class, its name in saves, and its feature's unless that is built in."""
    readers: Mapping[str, Reader] = field(default_factory=dict)
    """By suffix."""
    folder: Path = Path()
    """The game's own, from which saves name the files that it loaded."""
    patches: Patches = field(default_factory=Patches)
    players: int | None = None
    title: str = ""
    settings: type[Settings] = Settings

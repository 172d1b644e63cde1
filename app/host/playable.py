"""What the host needs of a `Game`, which imports the host and so cannot be imported by it."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol

from stepframe.engine.features.feature import Feature
from stepframe.engine.world.world import World


class Playable(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def actions(self) -> Mapping[str, Any]: ...

    @property
    def features(self) -> tuple[Feature, ...]: ...

    @property
    def _name(self) -> str: ...

    @property
    def _settings(self) -> type | None: ...

    def _preparing(self, prepare: Callable[[World], object]) -> AbstractContextManager[None]: ...

    def start(self, seed: int = 0, *, hz: float | None = None) -> World: ...

    def schedule(self) -> str: ...

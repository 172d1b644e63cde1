"""Public names: saves."""

from stepframe.engine.snapshot.events import Saved

__all__ = ["Saved"]

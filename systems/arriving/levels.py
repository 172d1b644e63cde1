"""Public names: levels."""

from stepframe.systems.models.levels import spawn_level

__all__: list[str] = ["spawn_level"]
